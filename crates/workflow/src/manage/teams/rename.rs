//! Renaming and removing a team. Its row and its old name stay, for the history that names it.

use super::announce_if_superadmin;
use crate::base::{Explain, Tx, input};
use crate::catalog::Team;
use crate::catalog::teams::{checked_name, find, name_key, optional};
use crate::{Actor, Code, Context, Entry, Refusal, Result, Settings, TeamId};

/// From now on `name` finds the team `id`, unless another team has it.
pub(super) async fn keep_name(tx: &mut Tx, name: &str, id: TeamId) -> Result<()> {
    let query = "INSERT INTO former_team_names (name_key, name, team_id) VALUES ($1, $2, $3)
        ON CONFLICT (name_key) DO UPDATE SET name = $2, team_id = $3";
    sql!(query, name_key(name), name, id).run(tx).await.map(drop)
}

/// Whether a rule of single sign-on sets its members.
pub(super) async fn follows_groups(settings: &Settings, tx: &mut Tx, team: &Team) -> Result<bool> {
    for rule in &settings.sign_on.teams {
        if optional(tx, &rule.team).await?.is_some_and(|named| named.id == team.id) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// It takes a superadmin, since manifests and the rules of single sign-on go by the name.
pub async fn rename_team(cx: &Context, actor: &Actor, team: &str, name: &str) -> Result<Team> {
    actor.must_be_superadmin()?;
    let (mut tx, name) = (cx.db.write().await?, checked_name(name)?);
    let before = find(&mut tx, team).await?;
    if before.name == name {
        return Ok(before);
    }
    let query = "UPDATE teams SET name = $2, name_key = $3 WHERE id = $1";
    sql!(query, before.id, name, name_key(name)).run(&mut tx).await.on_duplicate(|| {
        Code::Duplicate
            .because(format!("There is already a team `{name}`. You can merge the two."))
            .at("name")
    })?;
    keep_name(&mut tx, &before.name, before.id).await?;
    let (team, phrase) = (find(&mut tx, name).await?, format!("renamed {} to {name}", before.name));
    announce_if_superadmin(&cx.settings, &mut tx, actor, &team, None, &phrase).await?;
    let entry = Entry::new(&actor.name, "team.renamed", format!("Was {}", before.name));
    tx.commit(entry.team(name)).await.map(|()| team)
}

/// What would be left without a team, each in a sentence.
async fn duties(settings: &Settings, tx: &mut Tx, team: &Team) -> Result<Vec<String>> {
    let mut duties = Vec::new();
    for (phrase, query) in [
        (
            "owns the topics",
            "SELECT name FROM topics WHERE team_id = $1 AND archived_at IS NULL ORDER BY 1",
        ),
        (
            "owns the shared subjects",
            "SELECT name FROM subjects WHERE team_id = $1 AND archived_at IS NULL ORDER BY 1",
        ),
        ("owns the namespaces", "SELECT prefix FROM namespaces WHERE team_id = $1 ORDER BY 1"),
        (
            "is linked to",
            "SELECT DISTINCT COALESCE(t.name, l.prefix || '*') FROM links l
             LEFT JOIN topics t ON t.id = l.topic_id
             WHERE l.team_id = $1 AND t.archived_at IS NULL ORDER BY 1",
        ),
        ("reviews the tags", "SELECT tag FROM tag_reviewers WHERE team_id = $1 ORDER BY 1"),
        (
            "is the additional reviewer in",
            "SELECT name FROM environments WHERE further_team_id = $1 ORDER BY 1",
        ),
        ("is the fallback of", "SELECT name FROM teams WHERE fallback_team_id = $1 ORDER BY 1"),
    ] {
        let names: Vec<String> = sql!(query, team.id).values(tx).await?;
        duties
            .extend((!names.is_empty()).then(|| format!("It {phrase} {}.", input::listed(&names))));
    }
    if follows_groups(settings, tx, team).await? {
        duties.push("A rule of single sign-on names it, and would add it again.".to_owned());
    }
    Ok(duties)
}

pub async fn remove_team(cx: &Context, actor: &Actor, name: &str) -> Result<()> {
    actor.must_be_superadmin()?;
    let mut tx = cx.db.write().await?;
    let team = find(&mut tx, name).await?;
    let reasons = duties(&cx.settings, &mut tx, &team).await?;
    if !reasons.is_empty() {
        let message = format!(
            "{} is still needed. Hand these over first, or merge it into another team.",
            team.name
        );
        return Err(Refusal { reasons, ..Code::InUse.because(message) }.into());
    }
    keep_name(&mut tx, &team.name, team.id).await?;
    retire(&mut tx, team.id).await?;
    tx.commit(Entry::new(&actor.name, "team.removed", "").team(&team.name)).await
}

/// Frees the name, and ends all that could still act for the team.
pub(super) async fn retire(tx: &mut Tx, team: TeamId) -> Result<()> {
    let query =
        "UPDATE teams SET removed_at = $2, name_key = $3, fallback_team_id = NULL WHERE id = $1";
    sql!(query, team, tx.now(), format!("/{team}")).run(tx).await?;
    for query in [
        "UPDATE topics SET team_id = NULL WHERE team_id = $1",
        "UPDATE subjects SET team_id = NULL WHERE team_id = $1",
        "DELETE FROM api_token_teams WHERE team_id = $1",
        "DELETE FROM api_tokens WHERE team_id = $1",
        "DELETE FROM centre_sign_offs WHERE team_id = $1",
        "DELETE FROM claims WHERE team_id = $1",
        "DELETE FROM links WHERE team_id = $1",
        "DELETE FROM members WHERE team_id = $1",
        "DELETE FROM schema_fetches WHERE team_id = $1",
        "DELETE FROM webhooks WHERE team_id = $1",
    ] {
        sql!(query, team).run(tx).await?;
    }
    Ok(())
}
