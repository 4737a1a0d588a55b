//! Adding a namespace, moving it to another team, changing its mode and removing it.

use super::rules;
use super::shared_subjects::set_shared_owner;
use super::topics::set_owner;
use crate::base::{Explain, Tx, audit};
use crate::catalog::{Namespace, NamespaceMode, Team, covers, namespaces, teams};
use crate::notify::{Audience, Category, Notice};
use crate::requests::Reach;
use crate::{
    Actor, Context, Entry, Result, Settings, SubjectId, TeamId, TopicId, notify, requests,
};

#[derive(Clone, Copy, Debug)]
pub struct NewNamespace<'a> {
    pub prefix: &'a str,
    pub team: &'a str,
    pub mode: NamespaceMode,
}

/// Adds the namespace, or changes the one with that prefix.
pub async fn set_namespace(
    cx: &Context,
    actor: &Actor,
    new: &NewNamespace<'_>,
) -> Result<Namespace> {
    let mut tx = cx.db.write().await?;
    let entry = put(&cx.settings, &mut tx, actor, new).await?;
    let saved = namespaces::find(&mut tx, new.prefix).await?;
    tx.commit(entry).await.map(|()| saved)
}

pub(super) async fn put(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    new: &NewNamespace<'_>,
) -> Result<Entry> {
    actor.must_be_superadmin()?;
    let (prefix, mode) = (namespaces::checked_prefix(new.prefix)?, new.mode);
    let team = teams::find(tx, new.team).await.named_in("team")?;
    let before = namespaces::optional(tx, prefix).await?;
    let query = "INSERT INTO namespaces (id, prefix, team_id, mode) VALUES ($1, $2, $3, $4)
        ON CONFLICT (prefix) DO UPDATE SET team_id = $3, mode = $4";
    sql!(query, tx.next_id("namespaces").await?, prefix, team.id, mode).run(tx).await?;
    let moved_from = before.as_ref().filter(|before| before.team_id != team.id);
    let count = take_over(tx, actor, prefix, &team, moved_from.map(|it| it.team_id)).await?;
    if let Some(Namespace { team_id, team: from, .. }) = moved_from {
        requests::reassess_open(settings, tx, Reach::owners_under(prefix)).await?;
        let body = format!(
            "{} moved it from {from} to {}, who now review its requests, open ones included. \
             Topics and shared subjects that moved: {count}.",
            actor.name, team.name
        );
        let both = Audience::of(Category::Reviews, "namespace.moved").teams([*team_id, team.id]);
        notify::notify(settings, tx, &both.except(actor), &notice("New owners", prefix, body))
            .await?;
    }
    if mode == NamespaceMode::Observed && before.is_none_or(|before| !before.observes(team.id)) {
        announce_observed(settings, tx, actor, prefix, team.id).await?;
    }
    let detail = format!("{prefix}* is owned by {}, and {mode}", team.name);
    Ok(Entry::new(&actor.name, "namespace.set", detail).team(&team.name))
}

fn notice(title: &str, prefix: &str, body: String) -> Notice {
    let (title, path) = (format!("{title}: {prefix}*"), "/namespaces".to_owned());
    Notice { title, body, link_label: "See the namespaces", path }
}

/// Gives `team` what the namespace covers and nobody owns, or its former owners do. What a third
/// team owns stays theirs. Returns how many topics and shared subjects that was.
async fn take_over(
    tx: &mut Tx,
    actor: &Actor,
    prefix: &str,
    team: &Team,
    former: Option<TeamId>,
) -> Result<usize> {
    let query = "SELECT name, id, is_topic FROM (
            SELECT name, id, team_id, 1 AS is_topic FROM topics
            UNION ALL SELECT name, id, team_id, 0 FROM subjects WHERE topic_id IS NULL) AS named
        WHERE SUBSTR(name, 1, LENGTH($1)) = $1 AND (team_id IS NULL OR team_id = $2)";
    let mut found: Vec<(String, i64, i64)> = sql!(query, prefix, former).all(tx).await?;
    let all = namespaces::all(tx).await?;
    found.retain(|(name, ..)| namespaces::among(&all, name).is_some_and(|it| it.prefix == prefix));
    let mut entries = Vec::new();
    for (name, id, is_topic) in found {
        let detail = format!("Owned by {}, with the namespace {prefix}*", team.name);
        let entry = |action| Entry::new(&actor.name, action, detail).team(&team.name);
        entries.push(if is_topic == 1 {
            set_owner(tx, TopicId(id), team.id).await?;
            entry("topic.assigned").topic(&name)
        } else {
            set_shared_owner(tx, SubjectId(id), team.id).await?;
            Entry { subject: Some(name), ..entry("subject.assigned") }
        });
    }
    audit::write_all(tx, &entries).await.map(|()| entries.len())
}

/// It takes the review away, so everyone who relied on that is told.
async fn announce_observed(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    prefix: &str,
    owners: TeamId,
) -> Result<()> {
    let query = concat!(
        "SELECT DISTINCT l.team_id FROM topics t JOIN links l ON ",
        covers!(),
        " WHERE SUBSTR(t.name, 1, LENGTH($1)) = $1 AND t.team_id = $2"
    );
    let mut teams: Vec<TeamId> = sql!(query, prefix, owners).values(tx).await?;
    teams.push(owners);
    let body = format!(
        "The superadmin {} made this namespace observed. Versions that are registered there \
         without a review no longer count as drift. A team is alerted if one breaks its contract.",
        actor.name
    );
    let told = Audience::of(Category::Alerts, "namespace.observed").teams(teams).except(actor);
    notify::notify(settings, tx, &told, &notice("Now observed", prefix, body)).await
}

/// Its topics keep their owners, and its rules go with it.
pub async fn remove_namespace(
    cx: &Context,
    actor: &Actor,
    prefix: &str,
    is_confirmed: bool,
) -> Result<()> {
    transaction!(cx.db.write(), |tx| {
        let entry = delete(&mut tx, actor, prefix).await?;
        rules::conclude(cx, tx, actor, entry, is_confirmed).await
    })
}

pub(super) async fn delete(tx: &mut Tx, actor: &Actor, prefix: &str) -> Result<Entry> {
    actor.must_be_superadmin()?;
    let Namespace { id, prefix, team, .. } = namespaces::find(tx, prefix).await?;
    sql!("DELETE FROM namespaces WHERE id = $1", id).run(tx).await?;
    Ok(Entry::new(&actor.name, "namespace.removed", format!("{prefix}*")).team(&team))
}
