//! Changing a contract, and copying or removing a link. Each can release a waiting request.

use super::add::{ask_to_accept, insert_link};
use super::contract::read_contract;
use super::{NewContract, NewLink};
use crate::base::{Conn, Explain, Json, Tx, edit};
use crate::catalog::accounts::same_person;
use crate::catalog::links::find;
use crate::catalog::{Contract, Link, LinkRole, environments, links};
use crate::notify::{Audience, Category, Notice};
use crate::requests::{Edited, Reach};
use crate::{
    Actor, Context, Edit, Error, LinkId, Result, Settings, TeamId, in_url, notify, requests,
};

/// The owners of the topics for which `link` has been accepted.
async fn accepting_teams(tx: &mut Tx, link: &Link) -> Result<Vec<TeamId>> {
    let query = "SELECT DISTINCT COALESCE(t.team_id, 0)
        FROM acceptances a JOIN topics t ON t.id = a.topic_id WHERE a.link_id = $1";
    sql!(query, link.id).values(tx).await
}

/// Whether the new contract drops any of the team's protection, and whether it adds any.
fn narrows_and_widens(
    (role, before, after): (LinkRole, Option<Contract>, Option<Contract>),
) -> Result<(bool, bool)> {
    Ok(match (before, after) {
        (Some(old), Some(new)) => {
            (old.demands_more_than(&new, role), new.demands_more_than(&old, role))
        }
        (old, new) => (old.is_some(), new.is_some()),
    })
}

/// Requires a real member, or a superadmin could drop a team's protection and then file a change.
async fn must_speak_for_team(tx: &mut Tx, actor: &Actor, link: &Link) -> Result<()> {
    let team = &link.team;
    let why = match actor.role_in(link.team_id) {
        None => format!("Only members of {team} can narrow or remove its accepted contract."),
        Some(_) if same_person::has_shared_password(tx, actor.id).await? => format!(
            "A superadmin could read the link that set your password, so another member of {team} \
             must narrow or remove its accepted contract."
        ),
        Some(_) => return Ok(()),
    };
    Err(Error::forbidden(why))
}

/// `None` takes the contract away.
pub async fn set_contract(
    cx: &Context,
    actor: &Actor,
    id: LinkId,
    contract: Option<&NewContract<'_>>,
    edit: Edit,
) -> Result<Link> {
    let link = links::link(&cx.db, id).await?;
    actor.must_act_for(link.team_id, &link.team)?;
    let environment = environments::environment(&cx.db, &link.environment).await?;
    let contract = match contract {
        Some(contract) => {
            Some(read_contract(cx, link.as_scope(), &environment, link.role, contract).await?)
        }
        None => None,
    };
    store_contract(cx, actor, id, contract, edit, Vec::new()).await
}

/// Copies a link and its contract to the next environment. If the team is linked there already, its
/// contract there is never erased, and is replaced only if `is_confirmed`.
pub async fn copy_link(
    cx: &Context,
    actor: &Actor,
    id: LinkId,
    to: &str,
    is_confirmed: bool,
) -> Result<Link> {
    let link = links::link(&cx.db, id).await?;
    actor.must_act_for(link.team_id, &link.team)?;
    let target = environments::find(&mut cx.db.read(), to).await.named_in("to")?;
    if target.promotes_from.as_ref() != Some(&link.environment) {
        refuse!(Invalid.at("to"), "Pick an environment that promotes from {}.", link.environment);
    }
    let query = "SELECT n.id FROM links l JOIN links n ON n.team_id = l.team_id AND n.role = l.role
            AND (n.topic_id = l.topic_id OR n.prefix = l.prefix)
        WHERE l.id = $1 AND n.environment_id = $2";
    let twin = sql!(query, id, target.id);
    let Some(twin) = twin.values(&mut cx.db.read()).await?.pop() else {
        let (scope, team, role) = (link.as_scope(), &link.team, link.role);
        let new = NewLink { scope, environment: to, team, role, contract: None };
        return insert_link(cx, actor, &new, &target, link.contract.clone()).await;
    };
    let twin = links::link(&cx.db, twin).await?;
    let Some(contract) = link.contract.filter(|own| Some(own) != twin.contract.as_ref()) else {
        return Ok(twin);
    };
    let replaced = twin.contract.map(|theirs| {
        let (old, new) = (theirs.in_words(), contract.in_words());
        format!("The contract in {} is {old}, and would become {new}.", target.name)
    });
    let edit = Edit { revision: Some(twin.revision), is_confirmed };
    store_contract(cx, actor, twin.id, Some(contract), edit, Vec::from_iter(replaced)).await
}

/// Only the linked team or a superadmin may remove a link, so the owners cannot silence it.
pub async fn remove_link(
    cx: &Context,
    actor: &Actor,
    id: LinkId,
    is_confirmed: bool,
) -> Result<()> {
    transaction!(cx.db.write(), |tx| {
        let link = find(&mut tx, id).await?;
        actor.must_act_for(link.team_id, &link.team)?;
        let mut owners = accepting_teams(&mut tx, &link).await?;
        owners.retain(|_| link.contract.is_some());
        if !owners.is_empty() {
            must_speak_for_team(&mut tx, actor, &link).await?;
        }
        sql!("DELETE FROM links WHERE id = $1", id).run(&mut tx).await?;
        let effects =
            follow_edit(&cx.settings, &mut tx, actor, &link, "removed the link", owners).await?;
        Edit { revision: None, is_confirmed }.must_confirm(effects)?;
        tx.commit(link.audit(actor, "link.removed")).await
    })
}

/// `effects` are what the caller must confirm besides the requests that it releases.
async fn store_contract(
    cx: &Context,
    actor: &Actor,
    id: LinkId,
    contract: Option<Contract>,
    edit: Edit,
    effects: Vec<String>,
) -> Result<Link> {
    transaction!(cx.db.write(), |tx| {
        let (before, mut effects) = (find(&mut tx, id).await?, effects.clone());
        if before.contract == contract {
            return Ok(before);
        }
        let is_own = before.revised_by == Some(actor.id);
        edit::must_be_current("the contract", edit.revision, before.revision, is_own)?;
        let owners = accepting_teams(&mut tx, &before).await?;
        let (narrows, widens) = match owners.is_empty() {
            true => (false, false),
            false => {
                let contracts = (before.role, before.contract.clone(), contract.clone());
                Conn::compute(&mut tx, contracts, narrows_and_widens).await?
            }
        };
        if narrows {
            must_speak_for_team(&mut tx, actor, &before).await?;
        }
        let query = "UPDATE links SET contract_json = $2, revision = revision + 1, revised_by = $3
        WHERE id = $1";
        sql!(query, id, Json(&contract), actor.id).run(&mut tx).await?;
        let declined =
            sql!("DELETE FROM declined_links WHERE link_id = $1", id).run(&mut tx).await?;
        let link = find(&mut tx, id).await?;
        if before.contract.is_none() || declined > 0 {
            ask_to_accept(&cx.settings, &mut tx, actor, &link).await?;
        }
        if widens {
            tell_of_wider_contract(&cx.settings, &mut tx, actor, &link, owners.clone()).await?;
        }
        let phrase =
            if contract.is_some() { "changed the contract" } else { "removed the contract" };
        let owners = if narrows { owners } else { Vec::new() };
        effects.extend(follow_edit(&cx.settings, &mut tx, actor, &link, phrase, owners).await?);
        edit.must_confirm(effects)?;
        tx.commit(link.audit(actor, "link.contract_set")).await?;
        Ok(link)
    })
}

/// Tells the owners that the contract now covers more than what they accepted.
async fn tell_of_wider_contract(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    link: &Link,
    mut owners: Vec<TeamId>,
) -> Result<()> {
    let Some(contract) = &link.contract else { return Ok(()) };
    let Link { team, team_id, environment, .. } = link;
    owners.retain(|owner| owner != team_id);
    let notice = Notice {
        title: format!("Contract widened: {team} on {} in {environment}", link.scope()),
        body: format!(
            "You accepted the link of {team}, and {} has since widened its contract. It is \
             now {}.",
            actor.name,
            contract.in_words()
        ),
        link_label: "See the link",
        path: link.path(),
    };
    let owners = Audience::of(Category::Reviews, "link.widened").teams(owners).except(actor);
    notify::notify(settings, tx, &owners, &notice).await
}

/// Call this after changing or removing `link`. Returns what that does to waiting requests.
/// `owners` had accepted more than now protects the team. Both sides hear of that, since one member
/// could otherwise drop the contract quietly and then submit the change that breaks it.
async fn follow_edit(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    link: &Link,
    phrase: &str,
    owners: Vec<TeamId>,
) -> Result<Vec<String>> {
    let Link { team, team_id, role, environment, .. } = link;
    let what = format!("{} {phrase} of {team} as a {role}.", actor.name);
    if actor.role_in(*team_id).is_none() || !owners.is_empty() {
        let less = if owners.is_empty() { "" } else { " It now protects the team from less." };
        let notice = Notice {
            title: format!("Link changed: {} in {environment}", link.scope()),
            body: format!("{what}{less}"),
            link_label: "See the links",
            path: (link.topic.as_ref()).map_or(format!("/links?team={}", in_url(team)), |topic| {
                format!("/topics/{topic}/links")
            }),
        };
        let told = Audience::of(Category::Alerts, "link.changed").except(actor);
        let told = told.teams(owners.into_iter().chain([*team_id]));
        notify::notify(settings, tx, &told, &notice).await?;
    }
    let edited = Edited { by: actor, what: &what, for_team: Some((*team_id, team)) };
    requests::reassess_after(settings, tx, edited, Reach::of_link(link)).await
}
