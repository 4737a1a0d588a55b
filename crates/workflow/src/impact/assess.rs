//! What a schema would do to each linked team.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_schema::contract::{Breach, MAX_BREACHES, Proposed};
use countersign_schema::{Reading, Source};

use crate::base::{Conn, Flag, Json};
use crate::catalog::links::of_subject;
use crate::catalog::subjects::value_subject;
use crate::catalog::{Contract, Link, LinkRole, Subject, subjects};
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
    /// `breaches` is `None` if they are unknown.
    fn on(link: &Link, breaches: Option<Vec<Breach>>, is_exposed: bool) -> Self {
        let status = breaches.as_ref().map_or(Status::Unknown, |found| {
            if found.is_empty() { Status::Safe } else { Status::Breaks }
        });
        Self {
            team_id: link.team_id,
            team: link.team.clone(),
            role: link.role,
            status,
            breaches: breaches.unwrap_or_default(),
            is_exposed,
            binds: status == Status::Breaks && link.is_accepted,
        }
    }

    /// What the topic breaks `already` is not the doing of this change.
    pub(super) fn without(mut self, already: &[Breach]) -> Self {
        // A list that was cut short may hide a new one.
        if self.breaches.len() < MAX_BREACHES {
            self.breaches.retain(|it| is_unassessed(it) || !already.contains(it));
        }
        if self.status == Status::Breaks && self.breaches.is_empty() {
            (self.status, self.binds) = (Status::Safe, false);
        }
        self
    }

    /// The first breaches, as a list for a message.
    pub(crate) fn breach_list(&self) -> String {
        const SHOWN: usize = 10;
        Vec::from_iter(self.breaches.iter().take(SHOWN).map(|each| format!("- {each}"))).join("\n")
    }
}

/// What a subject's latest version would be after a change.
#[derive(Hash)]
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

/// How a change is checked against the links.
enum Check {
    Nothing,
    Contracts(Box<Proposed>),
    /// It cannot be compared with any contract, so it breaks them all for this reason.
    Impossible(&'static str),
    /// These breaches apply to every link that has a contract or has been accepted.
    Everyone(Vec<Breach>),
}

const ONLY_VERSION: &str = "It deletes the only version. Consumers can then no longer look up the \
    schema of the records on the topic, and the registry takes any schema next.";
const UNREADABLE_SCHEMA: &str =
    "The schema that the topic would have cannot be read, so nobody can tell what it does to them.";
const UNREADABLE_BASE: &str =
    "The current version cannot be read, so nobody can tell what the change does to them.";
const UNREADABLE_CONTRACT: &str = "Their contract cannot be read, so nobody can tell what the \
    change does to them. They can save it again, or sign off.";

/// Whether it says only that the change could not be judged.
fn is_unassessed(breach: &Breach) -> bool {
    [UNREADABLE_SCHEMA, UNREADABLE_BASE, UNREADABLE_CONTRACT].contains(&breach.why.as_str())
}

impl Check {
    /// `before` is `None` for a subject's first version.
    fn of(before: Option<Option<Source>>, after: After, is_key: bool) -> Self {
        let parse = |source: Option<Source>| source?.parse(Reading::Stored).ok();
        let after = match after {
            After::Unchanged => return Self::Nothing,
            After::NoVersion => return Self::Everyone(vec![Breach::whole(ONLY_VERSION)]),
            // Nothing says how the keys were serialised until now.
            After::Schema(_) if is_key && before.is_none() => return Self::Nothing,
            After::Schema(source) => parse(source),
        };
        let proposed = match (before.map(parse), after) {
            (_, None) => Err(UNREADABLE_SCHEMA),
            (Some(None), _) => Err(UNREADABLE_BASE),
            (before, Some(after)) => Ok(Proposed::new(after, before.flatten().as_ref())),
        };
        match (proposed, is_key) {
            (Ok(proposed), true) => Self::Everyone(proposed.as_a_key()),
            (Ok(proposed), false) => Self::Contracts(Box::new(proposed)),
            (Err(why), true) => Self::Everyone(vec![Breach::whole(why)]),
            (Err(why), false) => Self::Impossible(why),
        }
    }

    /// `None` if the impact is unknown. `checked` caches the contracts that were already compared.
    fn breaches<'a>(
        &self,
        link: &'a Link,
        checked: &mut HashMap<&'a Contract, Vec<Breach>>,
    ) -> Option<Vec<Breach>> {
        match (self, &link.contract) {
            (Self::Everyone(all), contract) if link.is_accepted || contract.is_some() => {
                Some(all.clone())
            }
            (Self::Impossible(why), Some(_)) => Some(vec![Breach::whole(*why)]),
            (Self::Contracts(proposed), Some(contract)) => {
                let compare = || breaches(proposed, contract, link.role);
                Some(checked.entry(contract).or_insert_with(compare).clone())
            }
            _ => None,
        }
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
    let links = with_contracts_for(conn, subject, environment).await?;
    if links.is_empty() {
        return Ok(Vec::new());
    }
    let centre: Option<LinkRole> =
        sql!("SELECT centre FROM topics WHERE id = $1", subject.topic_id).values(conn).await?.pop();
    let is_key = subject.is_key();
    let is_of_interest = |link: &Link| link.contract.is_some() || link.is_accepted;
    let after = if links.iter().any(is_of_interest) { after } else { After::Unchanged };
    let released = released_breaches(conn, subject, environment).await?;
    let case = Case { links, centre, is_key, before: before.map(Version::source), after, released };
    conn.compute(case, Case::judge).await
}

/// All that the impact of a change depends on.
#[derive(Hash)]
struct Case {
    links: Vec<Link>,
    centre: Option<LinkRole>,
    is_key: bool,
    before: Option<Option<Source>>,
    after: After,
    /// The paths of breaches that a team has signed off on before.
    released: BTreeSet<(TeamId, String)>,
}

impl Case {
    fn judge(self) -> Result<Vec<Impact>> {
        let Self { links, centre, is_key, before, after, released } = self;
        // Consumers rely on keys and on there being a schema, whichever side defines it.
        let hits_all = is_key || matches!(after, After::NoVersion);
        let is_exposed = |role| Some(role) != centre || (hits_all && role == LinkRole::Consumer);
        let latest = before.clone().flatten().filter(|_| !hits_all && !released.is_empty());
        let latest =
            latest.map_or(Check::Nothing, |it| Check::of(None, After::Schema(Some(it)), false));
        let check = Check::of(before, after, is_key);
        let (mut checked, mut checked_before) = (HashMap::new(), HashMap::new());
        let mut impacts = Vec::new();
        for link in &links {
            let is_exposed = is_exposed(link.role);
            let breaches = is_exposed.then(|| check.breaches(link, &mut checked)).flatten();
            let mut already = Vec::new();
            if released.iter().any(|(team, _)| *team == link.team_id) {
                already = latest.breaches(link, &mut checked_before).unwrap_or_default();
                already.retain(|it| released.contains(&(link.team_id, it.path.clone())));
            }
            impacts.push(Impact::on(link, breaches, is_exposed).without(&already));
        }
        Ok(by_team(impacts))
    }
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

fn by_team(on_links: Vec<Impact>) -> Vec<Impact> {
    let mut teams: BTreeMap<TeamId, Impact> = BTreeMap::new();
    for impact in on_links {
        // If a team has several links, a known result outweighs an unknown one.
        let weight = |each: &Impact| {
            (
                each.is_exposed,
                each.binds,
                each.status == Status::Breaks,
                each.status == Status::Safe,
            )
        };
        if teams.get(&impact.team_id).is_none_or(|known| weight(known) < weight(&impact)) {
            teams.insert(impact.team_id, impact);
        }
    }
    let mut impacts: Vec<Impact> = teams.into_values().collect();
    impacts.sort_by(|a, b| (a.status, &a.team).cmp(&(b.status, &b.team)));
    impacts
}

fn breaches(proposed: &Proposed, contract: &Contract, role: LinkRole) -> Vec<Breach> {
    if let Contract::Fields { paths } = contract {
        return proposed.against_fields(paths);
    }
    match (contract.parse(), role) {
        (Some(own), LinkRole::Consumer) => proposed.against_reader(&own, contract.message()),
        (Some(own), LinkRole::Producer) => proposed.against_writer(&own, contract.message()),
        (None, _) => vec![Breach::whole(UNREADABLE_CONTRACT)],
    }
}
