//! Works out what rules would change, without changing it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::sheet::Sheet;
use super::{Assignment, NewLinks, Report, RowError, Rule};
use crate::base::{Conn, input};
use crate::catalog::{Environment, LinkRole, Namespace, environments, namespaces, subjects, teams};
use crate::{Result, TeamId, TopicId};

/// A topic, or a shared subject.
#[derive(Clone, sqlx::FromRow)]
pub(super) struct TopicOrSubject {
    pub name: String,
    pub topic_id: Option<TopicId>,
    pub team_id: Option<TeamId>,
}

pub(super) struct Plan {
    pub report: Report,
    pub owners: Vec<(TopicOrSubject, TeamId, String)>,
    pub links: NewLinks,
}

struct Catalogue {
    /// By name, and a topic before a shared subject of the same name.
    things: Vec<TopicOrSubject>,
    /// `None` where two names differ only in case.
    by_lower_case: HashMap<String, Option<usize>>,
    teams: HashMap<String, (TeamId, String)>,
    environments: Vec<Environment>,
    namespaces: Vec<Namespace>,
}

/// How closely a rule names a thing, its row, and the team.
type Claim<'a> = (usize, u64, &'a (TeamId, String));

impl Catalogue {
    async fn load(conn: &mut Conn) -> Result<Self> {
        let mut things: Vec<TopicOrSubject> = sql!(
            "SELECT name, id AS topic_id, team_id FROM topics
             UNION ALL SELECT name, topic_id, team_id FROM subjects WHERE topic_id IS NULL"
        )
        .all(conn)
        .await?;
        things
            .sort_by(|a, b| (&a.name, a.topic_id.is_none()).cmp(&(&b.name, b.topic_id.is_none())));
        let mut by_lower_case = HashMap::new();
        for (index, thing) in things.iter().enumerate() {
            by_lower_case
                .entry(thing.name.to_lowercase())
                .and_modify(|twin| *twin = None)
                .or_insert(Some(index));
        }
        let teams: Vec<(String, TeamId, String)> =
            sql!("SELECT name_key, id, name FROM teams WHERE removed_at IS NULL").all(conn).await?;
        let teams = teams.into_iter().map(|(key, id, name)| (key, (id, name))).collect();
        let (environments, namespaces) =
            (environments::all(conn).await?, namespaces::all(conn).await?);
        Ok(Self { things, by_lower_case, teams, environments, namespaces })
    }

    fn under(&self, prefix: &str) -> std::ops::Range<usize> {
        let start = self.things.partition_point(|thing| thing.name.as_str() < prefix);
        start..start + self.things[start..].partition_point(|thing| thing.name.starts_with(prefix))
    }

    /// A topic can also be named by one of its subjects.
    fn named(&self, name: &str) -> Result<usize, String> {
        let exact =
            |name: &str| self.under(name).next().filter(|&index| self.things[index].name == name);
        let loose = |name: &str| self.by_lower_case.get(name).copied().flatten();
        let lower = name.to_lowercase();
        (exact(name).or_else(|| exact(subjects::topic_of(name)?)))
            .or_else(|| loose(&lower).or_else(|| loose(subjects::topic_of(&lower)?)))
            .ok_or_else(|| {
                format!("There is no topic or shared subject `{name}`. Import or add it first.")
            })
    }

    /// Tries the whole cell as one name first, since a team's name may contain a list separator.
    fn teams(&self, cell: &str) -> Result<Vec<&(TeamId, String)>, String> {
        let team = |name: &str| {
            let spaced = name.split_whitespace().collect::<Vec<_>>().join(" ");
            [name, &spaced].iter().find_map(|name| self.teams.get(&teams::name_key(name)))
        };
        match team(cell) {
            Some(team) => Ok(vec![team]),
            None => listed(cell)
                .map(|name| {
                    team(name).ok_or_else(|| format!("There is no team `{name}`. Add it first."))
                })
                .collect(),
        }
    }

    fn environments(&self, cell: &str) -> Result<Vec<&Environment>, String> {
        let find = |name: &str| {
            let found = self.environments.iter().find(|each| each.name.eq_ignore_ascii_case(name));
            found.ok_or_else(|| format!("There is no environment `{name}`."))
        };
        if cell.is_empty() {
            Ok(self.environments.iter().collect())
        } else {
            listed(cell).map(find).collect()
        }
    }

    /// An exact name beats a prefix, and a long prefix a short one. A prefix skips what is owned.
    fn claim<'a>(
        &'a self,
        rule: &Rule,
        claims: &mut BTreeMap<usize, Claim<'a>>,
    ) -> Result<(), String> {
        let [team] = self.teams(&rule.team)?[..] else {
            return Err(format!("`{}` can have one owning team.", rule.name));
        };
        let (closeness, things) = match rule.name.strip_suffix('*') {
            Some(prefix) if self.under(prefix).is_empty() => {
                return Err(format!("No name starts with `{prefix}`."));
            }
            Some(prefix) => {
                let is_free = |index: &usize| {
                    self.things[*index].team_id.is_none_or(|owners| owners == team.0)
                };
                (prefix.len(), self.under(prefix).filter(is_free).collect())
            }
            None => (usize::MAX, vec![self.named(&rule.name)?]),
        };
        for index in things {
            match claims.get(&index) {
                Some((other, row, (id, name))) if *other == closeness && *id != team.0 => {
                    return Err(format!(
                        "Row {row} gives `{}` to {name}. Keep one of the two.",
                        rule.name
                    ));
                }
                Some((other, ..)) if *other >= closeness => {}
                _ => drop(claims.insert(index, (closeness, rule.row, team))),
            }
        }
        Ok(())
    }

    fn namespace_named(&self, rule: &Rule) -> Option<&Namespace> {
        self.namespaces.iter().find(|each| Some(&*each.prefix) == rule.name.strip_suffix('*'))
    }

    fn must_not_be_taken(&self, rule: &Rule) -> Result<(), String> {
        let teams = self.teams(&rule.team)?;
        match self.namespace_named(rule).filter(|it| teams.iter().all(|(id, _)| *id != it.team_id))
        {
            Some(Namespace { prefix, team, .. }) => {
                Err(format!("`{prefix}` is a namespace of {team}. Move it under Namespaces."))
            }
            None => Ok(()),
        }
    }

    /// A prefix with an owner stays in force as a namespace. A bare `*` is assigned only once.
    fn add_namespace(&self, rule @ Rule { row, name, .. }: &Rule, report: &mut Report) {
        let is_prefix = name.ends_with('*') && namespaces::checked_prefix(name).is_ok();
        let is_new = self.namespace_named(rule).is_none()
            && report.namespaces.iter().all(|each| each.name != *name);
        if is_prefix
            && is_new
            && let Ok([(_, team)]) = self.teams(&rule.team).as_deref()
        {
            let (row, name, team) = (*row, name.clone(), team.clone());
            report.namespaces.push(Assignment {
                row,
                name,
                team,
                role: "owner",
                environment: None,
                was: None,
            });
        }
    }

    fn link(&self, rule: &Rule, role: LinkRole, plan: &mut Plan) -> Result<(), String> {
        let (topic, name) = match rule.name.strip_suffix('*') {
            Some(prefix) => (
                None,
                input::name("prefix", prefix, "._-", 249)
                    .map_err(|error| format!("As a prefix: {error}"))?,
            ),
            None => match &self.things[self.named(&rule.name)?] {
                TopicOrSubject { topic_id: None, name, .. } => {
                    return Err(format!(
                        "`{name}` is a shared subject, and only topics have a {role}."
                    ));
                }
                TopicOrSubject { topic_id, name, .. } => (*topic_id, name.as_str()),
            },
        };
        let environments = self.environments(&rule.environment)?;
        for team in self.teams(&rule.team)? {
            for environment in &environments {
                if !plan.links.add((topic, name), environment, team, role) {
                    plan.report.unchanged += 1;
                    continue;
                }
                plan.report.changes.push(Assignment {
                    row: rule.row,
                    name: if topic.is_some() { name.to_owned() } else { format!("{name}*") },
                    team: team.1.clone(),
                    role: role.into(),
                    environment: Some(environment.name.clone()),
                    was: None,
                });
            }
        }
        Ok(())
    }
}

fn listed(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([',', ';', '|', '\n']).map(str::trim).filter(|name| !name.is_empty())
}

/// A row with an error is left out whole, also those of its cells that are in order.
pub(super) async fn make(
    conn: &mut Conn,
    Sheet { mut rules, mut errors, ignored_columns }: Sheet,
) -> Result<Plan> {
    let catalogue = Catalogue::load(conn).await?;
    loop {
        let mut plan = follow(&catalogue, &rules, NewLinks::load(conn).await?);
        if plan.report.errors.is_empty() {
            errors.sort_by_key(|error| error.row);
            return Ok(Plan { report: Report { errors, ignored_columns, ..plan.report }, ..plan });
        }
        let faulty: HashSet<u64> = plan.report.errors.iter().map(|error| error.row).collect();
        rules.retain(|rule| !faulty.contains(&rule.row));
        errors.append(&mut plan.report.errors);
    }
}

fn follow(catalogue: &Catalogue, rules: &[Rule], links: NewLinks) -> Plan {
    let mut plan = Plan { report: Report::default(), owners: Vec::new(), links };
    let (mut claims, mut seen) = (BTreeMap::new(), HashSet::new());
    for rule in rules {
        let outcome = match rule.role {
            None => (catalogue.must_not_be_taken(rule))
                .and_then(|()| catalogue.claim(rule, &mut claims))
                .map(|()| catalogue.add_namespace(rule, &mut plan.report)),
            Some(role) => catalogue.link(rule, role, &mut plan),
        };
        let message = outcome.err().filter(|message| seen.insert((rule.row, message.clone())));
        plan.report.errors.extend(message.map(|message| RowError { row: rule.row, message }));
    }
    let names: HashMap<TeamId, &String> =
        catalogue.teams.values().map(|(id, name)| (*id, name)).collect();
    for (index, (_, row, (id, team))) in claims {
        let thing = &catalogue.things[index];
        if thing.team_id == Some(*id) {
            plan.report.unchanged += 1;
            continue;
        }
        let was = thing.team_id.and_then(|id| names.get(&id)).map(|name| (*name).clone());
        plan.report.changes.push(Assignment {
            row,
            name: thing.name.clone(),
            team: team.clone(),
            role: "owner",
            environment: None,
            was,
        });
        plan.owners.push((thing.clone(), *id, team.clone()));
    }
    plan.report.changes.sort_by_key(|change| (change.row, change.role != "owner", change.role));
    plan
}
