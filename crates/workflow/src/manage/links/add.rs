//! Linking a team to a topic or a prefix, and asking the owners to accept the link.

use super::NewContract;
use super::contract::read_contract;
use crate::base::{Explain, Json, Tx, input};
use crate::catalog::links::find;
use crate::catalog::{
    Contract, Environment, Link, LinkRole, covers, environments, links, teams, topics,
};
use crate::notify::{Audience, Category, Notice};
use crate::requests::Reach;
use crate::{Actor, Code, Context, LinkId, Result, Settings, TeamId, notify, requests};

#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Topic(&'a str),
    /// Every topic whose name starts with this, including topics that are added later.
    Prefix(&'a str),
}

pub struct NewLink<'a> {
    pub scope: Scope<'a>,
    pub environment: &'a str,
    pub team: &'a str,
    pub role: LinkRole,
    pub contract: Option<NewContract<'a>>,
}

pub async fn add_link(cx: &Context, actor: &Actor, new: &NewLink<'_>) -> Result<Link> {
    let team = teams::team(&cx.db, new.team).await.named_in("team")?;
    actor.must_act_for(team.id, &team.name)?;
    let environment =
        environments::environment(&cx.db, new.environment).await.named_in("environment")?;
    let contract = match &new.contract {
        Some(contract) => {
            Some(read_contract(cx, new.scope, &environment, new.role, contract).await?)
        }
        None => None,
    };
    insert_link(cx, actor, new, &environment, contract).await
}

pub(super) async fn insert_link(
    cx: &Context,
    actor: &Actor,
    new: &NewLink<'_>,
    environment: &Environment,
    contract: Option<Contract>,
) -> Result<Link> {
    transaction!(cx.db.write(), |tx| {
        let team = teams::find(&mut tx, new.team).await?;
        let (topic, prefix) = match new.scope {
            Scope::Topic(name) => (Some(topics::find(&mut tx, name).await?), None),
            Scope::Prefix(prefix) => (
                None,
                Some(input::name("prefix", prefix.trim().trim_end_matches('*'), "._-", 249)?),
            ),
        };
        let id = LinkId(tx.next_id("links").await?);
        insert!(&mut tx, links => {
        id, topic_id: topic.as_ref().map(|topic| topic.id), prefix, environment_id: environment.id,
        team_id: team.id, role: new.role, contract_json: Json(&contract), created_at: tx.now(),
    })
    .await
    .on_duplicate(|| {
        Code::Duplicate
            .because(format!("{} is already a {} in {}.", team.name, new.role, environment.name))
            .at("team")
    })?;
        // The owners' own link is accepted at once.
        if let Some(topic) = topic.filter(|topic| topic.team_id == team.id) {
            links::accept(&mut tx, id, topic.id).await?;
        }
        let link = find(&mut tx, id).await?;
        ask_to_accept(&cx.settings, &mut tx, actor, &link).await?;
        requests::reassess_open(&cx.settings, &mut tx, Reach::of_link(&link)).await?;
        tx.commit(link.audit(actor, "link.added")).await?;
        Ok(link)
    })
}

/// Asks the owners to accept a link. One without a contract does not prompt them.
pub(super) async fn ask_to_accept(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    link: &Link,
) -> Result<()> {
    let Some(contract) = &link.contract else { return Ok(()) };
    let query = concat!(
        "SELECT t.team_id, t.centre FROM links l JOIN topics t ON ",
        covers!(),
        " WHERE l.id = $1 AND t.team_id IS NOT NULL
            AND NOT EXISTS (SELECT 1 FROM acceptances a
                            WHERE a.link_id = l.id AND a.topic_id = t.id)"
    );
    let topics: Vec<(TeamId, LinkRole)> = sql!(query, link.id).all(tx).await?;
    let Link { team, role, environment, .. } = link;
    let policy = environments::find(tx, environment).await?.policy;
    let effect = link.effect(&policy, topics.iter().map(|&(_, centre)| centre));
    let notice = Notice {
        title: format!("Link to accept: {team} on {} in {environment}", link.scope()),
        body: format!("{team} is a {role}, with {}. {effect}", contract.in_words()),
        link_label: "See the link",
        path: link.path(),
    };
    let owners = Audience::of(Category::Reviews, "link.proposed")
        .teams(topics.iter().map(|&(owners, _)| owners))
        .except(actor);
    notify::notify(settings, tx, &owners, &notice).await
}

impl Link {
    pub(super) fn as_scope(&self) -> Scope<'_> {
        self.prefix
            .as_deref()
            .map_or(Scope::Topic(self.topic.as_deref().unwrap_or_default()), Scope::Prefix)
    }
}
