//! Comparing a schema with the contracts on a topic. Nothing here reads the database.

use std::cell::LazyCell;
use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_schema::contract::{Breach, MAX_BREACHES, Proposed};
use countersign_schema::{Reading, Source};

use super::{After, Impact, Status};
use crate::catalog::{Contract, Link, LinkRole};
use crate::{Result, TeamId};

/// What counts of a link. Its id and its time would differ in each run of a transaction that adds it.
#[derive(Hash)]
pub(super) struct LinkedTeam {
    team_id: TeamId,
    team: String,
    role: LinkRole,
    contract: Option<Contract>,
    is_accepted: bool,
}

impl From<Link> for LinkedTeam {
    fn from(Link { team_id, team, role, contract, is_accepted, .. }: Link) -> Self {
        Self { team_id, team, role, contract, is_accepted }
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
        link: &'a LinkedTeam,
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

/// Which of the breaches that a topic has without a change are no doing of that change.
#[derive(Hash)]
pub(super) enum Excused {
    /// Those at the paths that a team has signed off on before.
    SignedOff(BTreeSet<(TeamId, String)>),
    /// All that this schema causes. It is the topic's, without the change to what it imports.
    CausedBy(Option<Source>),
}

impl Excused {
    fn covers(&self, team: TeamId, breach: &Breach) -> bool {
        match self {
            Self::SignedOff(paths) => paths.contains(&(team, breach.path.clone())),
            Self::CausedBy(_) => true,
        }
    }
}

/// All that the impact of a change depends on.
#[derive(Hash)]
pub(super) struct Case {
    pub links: Vec<LinkedTeam>,
    pub centre: Option<LinkRole>,
    pub is_key: bool,
    pub before: Option<Option<Source>>,
    pub after: After,
    pub excused: Excused,
}

impl Case {
    /// One entry for each team, the worst first.
    pub fn judge(self) -> Result<Vec<Impact>> {
        // Consumers rely on keys and on there being a schema, whichever side defines it.
        let hits_all = self.is_key || matches!(self.after, After::NoVersion);
        let check = Check::of(self.before.clone(), self.after.clone(), self.is_key);
        let without_it = LazyCell::new(|| self.without_the_change());
        let (mut checked, mut checked_without) = (HashMap::new(), HashMap::new());
        let mut impacts = Vec::new();
        for link @ LinkedTeam { role, team_id, .. } in &self.links {
            let is_exposed =
                Some(*role) != self.centre || (hits_all && *role == LinkRole::Consumer);
            let mut breaches = is_exposed.then(|| check.breaches(link, &mut checked)).flatten();
            // A list that was cut short may hide a new one.
            if let Some(found) = breaches.as_mut().filter(|found| found.len() < MAX_BREACHES)
                && found.iter().any(|it| self.excused.covers(*team_id, it))
                && let Some((earlier, change)) = &*without_it
            {
                let old = earlier.breaches(link, &mut checked_without).unwrap_or_default();
                // The same words can tell of a new harm, such as one more enum symbol.
                found.retain(|it| {
                    !(self.excused.covers(*team_id, it) && old.contains(it))
                        || change.touches(&it.path)
                });
            }
            impacts.push(Impact::on(link, breaches, is_exposed));
        }
        Ok(by_team(impacts))
    }

    /// How the links fare without the change, and what it alters. `None` if nobody can tell.
    fn without_the_change(&self) -> Option<(Check, Proposed)> {
        let After::Schema(Some(with)) = &self.after else { return None };
        let without = match &self.excused {
            Excused::SignedOff(_) => self.before.clone().flatten()?,
            Excused::CausedBy(source) => source.clone()?,
        };
        let parse = |source: &Source| source.parse(Reading::Stored).ok();
        let change = Proposed::new(parse(with)?, Some(&parse(&without)?));
        Some((Check::of(self.before.clone(), After::Schema(Some(without)), self.is_key), change))
    }
}

impl Impact {
    /// `breaches` is `None` if they are unknown.
    fn on(link: &LinkedTeam, breaches: Option<Vec<Breach>>, is_exposed: bool) -> Self {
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
}

fn by_team(on_links: Vec<Impact>) -> Vec<Impact> {
    // If a team has several links, a known result outweighs an unknown one.
    let weight = |each: &Impact| {
        (each.is_exposed, each.binds, each.status == Status::Breaks, each.status == Status::Safe)
    };
    let mut teams: BTreeMap<TeamId, Impact> = BTreeMap::new();
    for mut impact in on_links {
        let known = teams.entry(impact.team_id).or_insert_with(|| impact.clone());
        match weight(&impact).cmp(&weight(known)) {
            Ordering::Greater => *known = impact,
            Ordering::Equal => {
                impact.breaches.retain(|it| !known.breaches.contains(it));
                known.breaches.append(&mut impact.breaches);
            }
            Ordering::Less => {}
        }
    }
    let mut impacts: Vec<Impact> = teams.into_values().collect();
    impacts.sort_by(|a, b| (a.status, &a.team).cmp(&(b.status, &b.team)));
    impacts
}

pub(super) fn breaches(proposed: &Proposed, contract: &Contract, role: LinkRole) -> Vec<Breach> {
    if let Contract::Fields { paths } = contract {
        return proposed.against_fields(paths);
    }
    match (contract.parse(), role) {
        (Some(own), LinkRole::Consumer) => proposed.against_reader(&own, contract.message()),
        (Some(own), LinkRole::Producer) => proposed.against_writer(&own, contract.message()),
        (None, _) => vec![Breach::whole(UNREADABLE_CONTRACT)],
    }
}
