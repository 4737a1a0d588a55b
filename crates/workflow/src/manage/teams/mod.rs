//! Adding teams, and changing their members.

mod merge;
mod rename;

pub(crate) use merge::merge_teams;
pub(crate) use rename::{remove_team, rename_team};

use crate::base::{Explain, Tx, input};
use crate::catalog::accounts::find_user;
use crate::catalog::teams::{checked_name, find, name_key};
use crate::catalog::{Role, Team, User};
use crate::notify::{Audience, Category, Notice};
use crate::{
    Actor, Code, Context, Database, Entry, Error, Result, Settings, TeamId, UserId, notify,
    requests,
};

pub async fn insert(tx: &mut Tx, name: &str, email: Option<&str>) -> Result<TeamId> {
    let id = TeamId(tx.next_id("teams").await?);
    let inserted = tx
        .insert_all(
            "teams (id, name, name_key, email)",
            vec![row![id, name, name_key(name), email]],
        )
        .await;
    inserted.map(|()| id).on_duplicate(|| {
        Code::Duplicate.because(format!("There is already a team `{name}`.")).at("name")
    })
}

fn checked_mailbox(email: &str) -> Result<Option<&str>> {
    Some(email.trim()).filter(|email| !email.is_empty()).map(input::email).transpose()
}

/// An empty `email` means that the team has no mailbox.
pub async fn add_team(db: &Database, actor: &Actor, name: &str, email: &str) -> Result<Team> {
    actor.must_be_superadmin()?;
    let (name, email) = (checked_name(name)?, checked_mailbox(email)?);
    let mut tx = db.write().await?;
    insert(&mut tx, name, email).await?;
    let team = find(&mut tx, name).await?;
    tx.commit(Entry::new(&actor.name, "team.added", email.unwrap_or_default()).team(name)).await?;
    Ok(team)
}

pub async fn change_team_mailbox(
    db: &Database,
    actor: &Actor,
    team: &str,
    email: &str,
) -> Result<()> {
    let mut tx = db.write().await?;
    let team = find(&mut tx, team).await?;
    actor.must_lead(team.id, &team.name)?;
    let entry = put_mailbox(&mut tx, actor, &team, email).await?;
    tx.commit(entry).await
}

pub(super) async fn put_mailbox(
    tx: &mut Tx,
    actor: &Actor,
    team: &Team,
    email: &str,
) -> Result<Entry> {
    let email = checked_mailbox(email)?;
    sql!("UPDATE teams SET email = $2 WHERE id = $1", team.id, email).run(tx).await?;
    Ok(Entry::new(&actor.name, "team.mailbox_changed", email.unwrap_or("None")).team(&team.name))
}

pub async fn set_fallback(
    cx: &Context,
    actor: &Actor,
    team: &str,
    fallback: Option<&str>,
) -> Result<Team> {
    let mut tx = cx.db.write().await?;
    let team = find(&mut tx, team).await?;
    actor.must_lead(team.id, &team.name)?;
    let entry = put_fallback(&cx.settings, &mut tx, actor, &team, fallback).await?;
    let team = find(&mut tx, &team.name).await?;
    tx.commit(entry).await.map(|()| team)
}

pub(super) async fn put_fallback(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    team: &Team,
    fallback: Option<&str>,
) -> Result<Entry> {
    let fallback = match fallback {
        Some(name) => Some(find(tx, name).await.named_in("fallback")?.id),
        None => None,
    };
    if fallback == Some(team.id) {
        refuse!(Invalid.at("fallback"), "Name another team.");
    }
    sql!("UPDATE teams SET fallback_team_id = $2 WHERE id = $1", team.id, fallback).run(tx).await?;
    requests::recount(settings, tx, team.id).await?;
    let (before, team) = (team.fallback.clone(), find(tx, &team.name).await?);
    if team.fallback != before {
        let phrase = match &team.fallback {
            Some(fallback) => format!("let {fallback} review in place of {}", team.name),
            None => format!("removed the fallback team of {}", team.name),
        };
        announce_if_superadmin(settings, tx, actor, &team, None, &phrase).await?;
    }
    let entry =
        Entry::new(&actor.name, "team.fallback_set", team.fallback.as_deref().unwrap_or("None"));
    Ok(entry.team(&team.name))
}

/// Adds a member, or changes their role.
pub async fn set_member(
    cx: &Context,
    actor: &Actor,
    team: &str,
    user: &str,
    role: Role,
) -> Result<()> {
    change_member(cx, actor, team, user, Some(role)).await
}

pub async fn remove_member(cx: &Context, actor: &Actor, team: &str, user: &str) -> Result<()> {
    change_member(cx, actor, team, user, None).await
}

async fn change_member(
    cx: &Context,
    actor: &Actor,
    team: &str,
    user: &str,
    role: Option<Role>,
) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let team = find(&mut tx, team).await?;
    actor.must_lead(team.id, &team.name)?;
    let user = find_user(&mut tx, user).await?;
    let entry = put_role(&cx.settings, &mut tx, actor, &team, &user, role).await?;
    tx.commit(entry).await
}

/// Like [`put_member`], for a change that a person makes.
pub(super) async fn put_role(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    team: &Team,
    user: &User,
    role: Option<Role>,
) -> Result<Entry> {
    let entry = put_member(settings, tx, &actor.name, team, user, role).await?;
    let (leaver, phrase) = match role {
        Some(role) => {
            (None, format!("made {} ({}) a {role} of {}", user.name, user.email, team.name))
        }
        None => (Some(user.id), format!("removed {} from {}", user.name, team.name)),
    };
    announce_if_superadmin(settings, tx, actor, team, leaver, &phrase).await.map(|()| entry)
}

/// A superadmin can make accounts, so a team hears whenever one changes who decides for it. A team
/// that decides on nothing yet is still being set up.
async fn announce_if_superadmin(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    team: &Team,
    leaver: Option<UserId>,
    phrase: &str,
) -> Result<()> {
    let relying = "SELECT id FROM teams WHERE fallback_team_id = $1
        UNION ALL SELECT id FROM teams WHERE id = $1 AND (
            EXISTS (SELECT 1 FROM topics WHERE team_id = $1)
            OR EXISTS (SELECT 1 FROM subjects WHERE team_id = $1)
            OR EXISTS (SELECT 1 FROM links WHERE team_id = $1)
            OR EXISTS (SELECT 1 FROM tag_reviewers WHERE team_id = $1)
            OR EXISTS (SELECT 1 FROM environments WHERE further_team_id = $1))";
    let mut teams: Vec<TeamId> = sql!(relying, team.id).values(tx).await?;
    if !actor.is_superadmin() || teams.is_empty() {
        return Ok(());
    }
    teams.push(team.id);
    let notice = Notice {
        title: format!("Team changed: {}", team.name),
        body: format!("The superadmin {} {phrase}.", actor.name),
        link_label: "See the team",
        path: format!("/teams/{}", input::in_url(&team.name)),
    };
    let audience =
        Audience::of(Category::Alerts, "team.changed").teams(teams).users(leaver).except(actor);
    notify::notify(settings, tx, &audience, &notice).await
}

/// With `None` for `role`, the user is removed from the team.
pub async fn put_member(
    settings: &Settings,
    tx: &mut Tx,
    by: &str,
    team: &Team,
    user: &User,
    role: Option<Role>,
) -> Result<Entry> {
    let was_in = sql!("DELETE FROM members WHERE team_id = $1 AND user_id = $2", team.id, user.id)
        .run(tx)
        .await?
        > 0;
    let entry = match role {
        Some(role) => {
            tx.insert_all("members (team_id, user_id, role)", vec![row![team.id, user.id, role]])
                .await?;
            Entry::new(by, "team.member_set", format!("{} as {role}", user.name))
        }
        None if was_in => Entry::new(by, "team.member_removed", &user.name),
        None => return Err(Error::not_found("member", &user.name)),
    };
    requests::recount(settings, tx, team.id).await?;
    Ok(entry.team(&team.name))
}
