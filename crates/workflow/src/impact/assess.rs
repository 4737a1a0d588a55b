//! What a schema would do to each linked team.

use std::collections::BTreeSet;

use countersign_schema::Source;
use countersign_schema::contract::{Breach, Proposed};

use super::judge::{Case, Excused, breaches};
use crate::base::{Conn, Flag, Json};
use crate::catalog::links::{of_new_topic, of_subject};
use crate::catalog::subjects::value_subject;
use crate::catalog::{Link, LinkRole, Subject, subjects, topic_of};
use crate::mirror::{Version, versions};
use crate::{Database, EnvironmentId, Result, TeamId, compute};

string_enum! {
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
    /// Whether it breaks a link that the owners have accepted, and so may need a sign-off.
    #[sqlx(try_from = "Flag")]
    pub binds: bool,
}

impl Impact {
    /// The first breaches, as a list for a message.
    pub(crate) fn breach_list(&self) -> String {
        const SHOWN: usize = 10;
        Vec::from_iter(self.breaches.iter().take(SHOWN).map(|each| format!("- {each}"))).join("\n")
    }
}

/// What a subject's latest version would be after a change.
#[derive(Clone, Hash)]
pub(crate) enum After {
    Unchanged,
    /// `None` in a format that we do not know.
    Schema(Option<Source>),
    /// Its only version is deleted.
    NoVersion,
}

impl After {
    /// After deleting the latest version, which leaves `previous`.
    pub fn falling_back_to(previous: Option<&Version>) -> Self {
        previous.map_or(Self::NoVersion, |version| Self::Schema(version.source()))
    }
}

/// The topic's links. On a topic with several records, a contract counts only for those it names.
pub(super) async fn with_contracts_for(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
) -> Result<Vec<Link>> {
    let mut links = of_subject(conn, subject, environment).await?;
    if let Some(name) = subject.record().and_then(|record| record.rsplit('.').next()) {
        let is_edge = |each: char| !each.is_alphanumeric() && each != '_';
        let names_it = |source: &Source| source.text.split(is_edge).any(|word| word == name);
        for link in &mut links {
            link.contract.take_if(|contract| !contract.source().is_some_and(names_it));
        }
    }
    Ok(links)
}

/// The paths that each team has signed off on, or been overridden for, in published requests.
/// While the latest version still breaks them in that way, it is no doing of the next change.
async fn released_breaches(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
) -> Result<BTreeSet<(TeamId, String)>> {
    let query = "SELECT i.team_id, i.breaches_json FROM requests r
        JOIN sign_offs w ON w.request_id = r.id AND w.revision = r.revision AND w.word <> 'objected'
        JOIN impacts i ON i.request_id = r.id AND i.team_id = w.team_id
        WHERE r.subject_id = $1 AND r.environment_id = $2 AND r.published_version_id IS NOT NULL";
    let rows: Vec<(TeamId, Json<Vec<Breach>>)> =
        sql!(query, subject.id, environment).all(conn).await?;
    Ok(rows
        .into_iter()
        .flat_map(|(team, all)| all.0.into_iter().map(move |it| (team, it.path)))
        .collect())
}

/// One entry for each team, the worst first.
pub async fn assess(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
    before: Option<&Version>,
    after: After,
) -> Result<Vec<Impact>> {
    assess_apart_from(conn, (subject, environment), before, after, None).await
}

/// The same, leaving out what is `excused`, or without that what has been signed off on.
pub(super) async fn assess_apart_from(
    conn: &mut Conn,
    (subject, environment): (&Subject, EnvironmentId),
    before: Option<&Version>,
    after: After,
    excused: Option<Excused>,
) -> Result<Vec<Impact>> {
    let links = with_contracts_for(conn, subject, environment).await?;
    if links.is_empty() {
        return Ok(Vec::new());
    }
    let centre: Option<LinkRole> =
        sql!("SELECT centre FROM topics WHERE id = $1", subject.topic_id).values(conn).await?.pop();
    let is_key = subject.is_key();
    let is_of_interest = |link: &Link| link.contract.is_some() || link.is_accepted;
    let after = if links.iter().any(is_of_interest) { after } else { After::Unchanged };
    let excused = match excused {
        Some(excused) => excused,
        None => Excused::SignedOff(released_breaches(conn, subject, environment).await?),
    };
    let links = links.into_iter().map(Into::into).collect();
    let case = Case { links, centre, is_key, before: before.map(Version::source), after, excused };
    conn.compute(case, Case::judge).await
}

/// What the first version of a subject outside the catalogue would do to the links by prefix.
pub async fn assess_new_subject(
    conn: &mut Conn,
    subject: &str,
    environment: EnvironmentId,
    proposed: Source,
) -> Result<Vec<Impact>> {
    let Some(topic) = topic_of(subject) else { return Ok(Vec::new()) };
    let case = Case {
        links: of_new_topic(conn, topic, environment).await?.into_iter().map(Into::into).collect(),
        centre: Some(LinkRole::Producer),
        is_key: subject != value_subject(topic),
        before: None,
        after: After::Schema(Some(proposed)),
        excused: Excused::SignedOff(BTreeSet::new()),
    };
    conn.compute(case, Case::judge).await
}

/// How the latest version breaks a link's contract. That is allowed, since the contract may be
/// written for the next version, but until then every change counts as breaking it, unless the team
/// has signed off on that.
pub async fn contract_breaches(db: &Database, link: &Link) -> Result<Vec<Breach>> {
    let (Some(topic), Some(contract)) = (&link.topic, link.contract.clone()) else {
        return Ok(Vec::new());
    };
    let subject = subjects::subject(db, &value_subject(topic)).await?;
    let latest = versions::latest(&mut db.read(), subject.id, link.environment_id).await?;
    let role = link.role;
    let found =
        compute(move || Some(breaches(&Proposed::new(latest?.parse()?, None), &contract, role)));
    Ok(found.await?.unwrap_or_default())
}
