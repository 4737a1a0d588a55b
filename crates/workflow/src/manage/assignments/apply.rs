//! Carries a plan out.

use std::collections::HashSet;

use super::plan::Plan;
use super::{Assignment, Report};
use crate::base::{Conn, Tx, audit};
use crate::catalog::{Environment, LinkRole, NamespaceMode, subjects, teams, topics};
use crate::manage::topics::hand_over;
use crate::manage::{NewNamespace, namespaces, shared_subjects};
use crate::requests::Reach;
use crate::{Actor, Entry, EnvironmentId, Result, Settings, TeamId, TopicId, requests};

/// What makes a link unique: its topic or prefix, environment, team and role.
type Key = (Option<TopicId>, Option<String>, EnvironmentId, TeamId, String);

/// Links to add, of which none exists yet.
pub(crate) struct NewLinks {
    taken: HashSet<Key>,
    new: Vec<(Key, Entry)>,
}

impl NewLinks {
    pub async fn load(conn: &mut Conn) -> Result<Self> {
        let taken = sql!("SELECT topic_id, prefix, environment_id, team_id, role FROM links")
            .all(conn)
            .await?;
        Ok(Self { taken: taken.into_iter().collect(), new: Vec::new() })
    }

    /// Without a topic, `name` is a prefix. Returns whether it is new.
    pub fn add(
        &mut self,
        (topic, name): (Option<TopicId>, &str),
        environment: &Environment,
        (team_id, team): &(TeamId, String),
        role: LinkRole,
    ) -> bool {
        let key = (
            topic,
            topic.is_none().then(|| name.to_owned()),
            environment.id,
            *team_id,
            role.to_string(),
        );
        let is_new = self.taken.insert(key.clone());
        if is_new {
            let detail =
                format!("{team} as {role} of {name}{}", if topic.is_some() { "" } else { "*" });
            let entry =
                Entry::new("", "link.added", detail).team(team).environment(&environment.name);
            self.new.push((key, Entry { topic: topic.map(|_| name.to_owned()), ..entry }));
        }
        is_new
    }
}

/// The owners' own links count as accepted, and with `are_accepted` all that name a topic do.
pub async fn link_all(tx: &mut Tx, actor: &str, links: NewLinks, are_accepted: bool) -> Result<()> {
    let (ids, now) = (tx.next_ids("links", links.new.len()).await?, tx.now());
    let rows = links.new.iter().zip(ids.clone());
    let rows = rows.map(|(((topic, prefix, environment, team, role), _), id)| {
        row![id, topic, prefix, environment, team, role, now]
    });
    tx.insert_all(
        "links (id, topic_id, prefix, environment_id, team_id, role, created_at)",
        rows.collect(),
    )
    .await?;
    let query = "INSERT INTO acceptances (link_id, topic_id)
        SELECT l.id, t.id FROM links l JOIN topics t ON t.id = l.topic_id
        WHERE l.id >= $1 AND (l.team_id = t.team_id OR $2 = 1)";
    sql!(query, ids.start, are_accepted).run(tx).await?;
    let entries =
        links.new.into_iter().map(|(_, entry)| Entry { actor: actor.to_owned(), ..entry });
    audit::write_all(tx, &entries.collect::<Vec<_>>()).await
}

pub(super) async fn apply(
    settings: &Settings,
    mut tx: Tx,
    actor: &Actor,
    Plan { report, owners, links }: Plan,
) -> Result<Report> {
    let report = Report { is_applied: true, ..report };
    if report.changes.is_empty() && report.namespaces.is_empty() {
        return Ok(report);
    }
    let mut entries = Vec::new();
    for (thing, team_id, team) in &owners {
        let entry = |action| Entry::new(&actor.name, action, format!("Owned by {team}")).team(team);
        let Some(topic_id) = thing.topic_id else {
            let subject = subjects::find(&mut tx, &thing.name).await?;
            shared_subjects::hand_over_shared(settings, &mut tx, actor, &subject, (*team_id, team))
                .await?;
            entries.push(Entry { subject: Some(thing.name.clone()), ..entry("subject.assigned") });
            continue;
        };
        if thing.team_id.is_some() {
            let (topic, team) =
                (topics::find(&mut tx, &thing.name).await?, teams::find(&mut tx, team).await?);
            hand_over(settings, &mut tx, actor, &topic, &team).await?;
            sql!("UPDATE subjects SET assigned = 1 WHERE topic_id = $1", topic_id)
                .run(&mut tx)
                .await?;
        } else {
            sql!("UPDATE topics SET team_id = $2 WHERE id = $1", topic_id, team_id)
                .run(&mut tx)
                .await?;
        }
        entries.push(entry("topic.assigned").topic(&thing.name));
    }
    sql!(
        "DELETE FROM claims WHERE team_id = (SELECT t.team_id FROM topics t
        WHERE t.id = claims.topic_id)"
    )
    .run(&mut tx)
    .await?;
    audit::write_all(&mut tx, &entries).await?;
    for Assignment { name, team, .. } in &report.namespaces {
        let new = NewNamespace { prefix: name, team, mode: NamespaceMode::Reviewed };
        namespaces::put(settings, &mut tx, actor, &new).await?.write(&mut tx).await?;
    }
    link_all(&mut tx, &actor.name, links, false).await?;
    requests::reassess_open(settings, &mut tx, Reach::ALL).await?;
    let detail =
        format!("Owners: {}; links: {}", owners.len(), report.changes.len() - owners.len());
    tx.commit(Entry::new(&actor.name, "import.assigned", detail)).await?;
    Ok(report)
}
