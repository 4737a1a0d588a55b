//! What a schema would do to each linked team.

use std::collections::{BTreeMap, HashMap};

use countersign_schema::contract::{Breach, Proposed};
use countersign_schema::{Reading, Source};

use super::{Contract, Link, LinkRole, of_subject};
use crate::db::{Conn, Flag, Json};
use crate::environments::EnvironmentId;
use crate::subjects::{Subject, value_subject};
use crate::teams::TeamId;
use crate::{Result, Workflow, compute, versions};

word_enum! {
    /// The worst first.
    #[derive(PartialOrd, Ord)]
    pub enum Status {
        Breaks,
        /// There is no contract to go by.
        Unknown,
        Safe,
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Impact {
    pub team_id: TeamId,
    pub team: String,
    pub role: LinkRole,
    pub status: Status,
    #[sqlx(rename = "breaches_json", try_from = "Json<Vec<Breach>>")]
    pub breaches: Vec<Breach>,
    /// Whether the team is on the side that a change can break.
    #[sqlx(try_from = "Flag")]
    pub is_exposed: bool,
    /// Whether a link that breaks has been accepted by the owners.
    #[sqlx(try_from = "Flag")]
    pub binds: bool,
}

/// One entry for each team, the worst first. `after` is the schema that the subject would have.
pub(crate) async fn assess(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
    before: Option<Source>,
    after: Option<Source>,
) -> Result<Vec<Impact>> {
    let links = of_subject(conn, subject, environment).await?;
    let centre: Option<LinkRole> =
        sql!("SELECT centre FROM topics WHERE id = $1", subject.topic_id).values(conn).await?.pop();
    // Contracts are about values, so nothing is known of what a key's change does.
    let is_value =
        subject.topic.as_deref().is_some_and(|topic| subject.name == value_subject(topic));
    let after = after.filter(|_| is_value && links.iter().any(|link| link.contract.is_some()));
    compute(move || {
        let parse = |source: Source| source.parse(Reading::Stored).ok();
        let proposed = after
            .and_then(parse)
            .map(|after| Proposed::new(after, before.and_then(parse).as_ref()));
        by_team(&links, centre, proposed.as_ref())
    })
    .await
}

impl Workflow {
    /// Where a link's contract does not hold against the latest version. That is allowed, since it may
    /// be written for the next, but it holds up every change until then.
    pub async fn misfit(&self, link: &Link) -> Result<Vec<Breach>> {
        let (Some(topic), Some(contract)) = (&link.topic, link.contract.clone()) else {
            return Ok(Vec::new());
        };
        let subject = self.subject(&value_subject(topic)).await?;
        let latest = versions::latest(&mut self.db.read(), subject.id, link.environment_id).await?;
        let role = link.role;
        let found =
            compute(move || breaches(&Proposed::new(latest?.parse()?, None), &contract, role));
        Ok(found.await?.unwrap_or_default())
    }
}

fn by_team(links: &[Link], centre: Option<LinkRole>, proposed: Option<&Proposed>) -> Vec<Impact> {
    let mut checked: HashMap<&Contract, Option<Vec<Breach>>> = HashMap::new();
    let mut teams: BTreeMap<TeamId, Impact> = BTreeMap::new();
    for link in links {
        let is_exposed = Some(link.role) != centre;
        let breaches = link.contract.as_ref().filter(|_| is_exposed).zip(proposed).and_then(
            |(contract, proposed)| {
                checked
                    .entry(contract)
                    .or_insert_with(|| breaches(proposed, contract, link.role))
                    .clone()
            },
        );
        let status = breaches.as_ref().map_or(Status::Unknown, |found| {
            if found.is_empty() { Status::Safe } else { Status::Breaks }
        });
        let impact = Impact {
            team_id: link.team_id,
            team: link.team.clone(),
            role: link.role,
            status,
            breaches: breaches.unwrap_or_default(),
            is_exposed,
            binds: status == Status::Breaks && link.is_accepted,
        };
        // Of a team's links, one that says something outweighs one that says nothing.
        let weight = |each: &Impact| {
            (
                each.is_exposed,
                each.binds,
                each.status == Status::Breaks,
                each.status == Status::Safe,
            )
        };
        if teams.get(&link.team_id).is_none_or(|known| weight(known) < weight(&impact)) {
            teams.insert(link.team_id, impact);
        }
    }
    let mut impacts: Vec<Impact> = teams.into_values().collect();
    impacts.sort_by(|a, b| (a.status, &a.team).cmp(&(b.status, &b.team)));
    impacts
}

fn breaches(proposed: &Proposed, contract: &Contract, role: LinkRole) -> Option<Vec<Breach>> {
    if let Contract::Fields { paths } = contract {
        return Some(proposed.against_fields(paths));
    }
    let schema = contract.source()?.parse(Reading::Stored).ok()?;
    Some(match role {
        LinkRole::Consumer => proposed.against_reader(&schema),
        LinkRole::Producer => proposed.against_writer(&schema),
    })
}
