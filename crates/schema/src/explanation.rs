//! A new schema against a subject's history: graded changes, and who must upgrade first.

use std::borrow::Borrow;
use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::change::{Difference, too_complex};
use crate::error::shorten;
use crate::limits::MAX_STEPS_IN_HISTORY;
use crate::protobuf::Reuse;
use crate::{
    Change, ChangeKind, Direction, Grade, Level, Schema, SchemaError, avro, envelope, graph,
};

/// The worst are kept.
const MAX_CHANGES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UpgradeOrder {
    Any,
    ConsumersFirst,
    ProducersFirst,
    /// Neither schema reads the other's data.
    Together,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Counts {
    pub breaking: usize,
    pub risky: usize,
    pub safe: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Explanation {
    pub upgrade_order: UpgradeOrder,
    /// Of all changes, also when the list is cut.
    pub counts: Counts,
    /// The worst first, and otherwise in the schema's order.
    pub changes: Vec<Change>,
}

impl Explanation {
    /// `history` holds numbered versions, oldest first. `None` if it is empty. Under any level,
    /// the earlier ones show whether a Protobuf field's number was used before.
    pub fn of(new: &Schema, history: &[(i64, Schema)], level: Level) -> Option<Self> {
        Self::of_stored(new, history, level, |(number, old)| (*number, Ok(old)))
    }

    /// The same, for versions that `read` parses as they are needed, so that only one is held at
    /// a time. One that cannot be read makes the change risky, if the level asks about it.
    pub fn of_stored<'a, V, S: Borrow<Schema>>(
        new: &Schema,
        history: &'a [V],
        level: Level,
        mut read: impl FnMut(&'a V) -> (i64, Result<S, SchemaError>),
    ) -> Option<Self> {
        let (latest, earlier) = history.split_last()?;
        let ((latest, old), mut work) = (read(latest), 0);
        // No order of upgrading is known to be safe against a version that cannot be read.
        let mut is_known = old.is_ok();
        let mut differences = match &old {
            Ok(old) => {
                let mut found = new.compare(old.borrow(), &mut work);
                graph::differences(new, old.borrow(), &mut found);
                envelope::name_columns_once(found, new, old.borrow(), &mut work)
            }
            Err(error) => vec![unreadable(latest, error)],
        };
        let tagged = old.ok().filter(|old| old.borrow().has_tags());
        let (mut reuse, mut conflicts) = (Reuse::among(&mut differences), Conflicts::default());
        for version in earlier.iter().rev() {
            if !level.is_transitive() && reuse.is_settled() {
                break;
            }
            if work > MAX_STEPS_IN_HISTORY {
                differences.push(too_complex());
                break;
            }
            match read(version) {
                (number, Ok(old)) => {
                    old.borrow().show_reuse(number, &mut reuse, &mut differences);
                    if level.is_transitive() {
                        conflicts.add(new, (number, old.borrow()), level, &mut work);
                    }
                }
                (number, Err(error)) if level.is_transitive() => {
                    is_known = false;
                    differences.push(unreadable(number, &error));
                }
                (_, Err(_)) => {}
            }
        }

        for difference in &mut differences {
            if let Some(unchecked) =
                difference.formality.filter(|way| !level.directions().contains(way))
            {
                *difference.harm(unchecked) = None;
            }
        }
        let [backward, forward] = Direction::BOTH.map(|direction| {
            is_known
                && !conflicts.directions.contains(&direction)
                && differences.iter().all(|difference| !difference.fails(direction))
        });
        let mut changes: Vec<Change> =
            differences.into_iter().map(|each| each.grade(level, latest)).collect();
        add_conflicts(&mut changes, conflicts.changes);

        let count = |grade| changes.iter().filter(|change| change.grade == grade).count();
        let counts = Counts {
            breaking: count(Grade::Breaking),
            risky: count(Grade::Risky),
            safe: count(Grade::Safe),
        };
        changes.sort_by_key(|change| Reverse(change.grade));
        changes.truncate(MAX_CHANGES);
        for schema in tagged.iter().map(Borrow::borrow).chain([new]) {
            graph::add_tags(&mut changes, schema);
        }
        let upgrade_order = match (backward, forward) {
            (true, true) => UpgradeOrder::Any,
            (true, false) => UpgradeOrder::ConsumersFirst,
            (false, true) => UpgradeOrder::ProducersFirst,
            (false, false) => UpgradeOrder::Together,
        };
        Some(Self { upgrade_order, counts, changes })
    }

    /// With changes that the schema's text does not show.
    #[must_use]
    pub fn and(mut self, more: Vec<Change>) -> Self {
        for change in &more {
            *match change.grade {
                Grade::Breaking => &mut self.counts.breaking,
                Grade::Risky => &mut self.counts.risky,
                Grade::Safe => &mut self.counts.safe,
            } += 1;
        }
        self.changes.splice(0..0, more);
        self.changes.sort_by_key(|change| Reverse(change.grade));
        self.changes.truncate(MAX_CHANGES);
        self
    }

    /// That of the worst change.
    pub fn grade(&self) -> Grade {
        self.changes.first().map_or(Grade::Safe, |change| change.grade)
    }

    /// How many changes the list leaves out.
    pub fn unlisted(&self) -> usize {
        (self.counts.breaking + self.counts.risky + self.counts.safe)
            .saturating_sub(self.changes.len())
    }

    /// Each breaking change, in words.
    pub fn conflicts(&self) -> Vec<String> {
        self.changes
            .iter()
            .filter(|change| change.grade == Grade::Breaking)
            .map(Change::to_string)
            .collect()
    }

    /// One line, such as "1 risky and 2 safe changes. Consumers must upgrade first."
    pub fn summary(&self) -> String {
        let Counts { breaking, risky, safe } = self.counts;
        let counts = [(breaking, Grade::Breaking), (risky, Grade::Risky), (safe, Grade::Safe)];
        let mut counts: Vec<_> = counts.into_iter().filter(|(count, _)| *count > 0).collect();
        let Some((count, grade)) = counts.pop() else {
            return "No change in what the schema says.".to_owned();
        };
        let others: Vec<String> =
            counts.iter().map(|(count, grade)| format!("{count} {grade}")).collect();
        let others = if others.is_empty() { String::new() } else { others.join(", ") + " and " };
        let noun = if count == 1 { "change" } else { "changes" };
        let order = match self.upgrade_order {
            UpgradeOrder::Any => "Producers and consumers can upgrade in any order.",
            UpgradeOrder::ConsumersFirst => "Consumers must upgrade first.",
            UpgradeOrder::ProducersFirst => "Producers must upgrade first.",
            UpgradeOrder::Together => "No order of upgrading is safe.",
        };
        match graph::deprecations(&self.changes) {
            Some((all, words)) if all == breaking + risky + safe => format!("{words}. {order}"),
            Some((_, words)) => format!("{others}{count} {grade} {noun}, with {words}. {order}"),
            None => format!("{others}{count} {grade} {noun}. {order}"),
        }
    }
}

fn unreadable(version: i64, error: &SchemaError) -> Difference {
    let mut unknown =
        Difference::new("", ChangeKind::NotAnalysed, Some(&format!("version {version}")), None);
    unknown.risks(
        format!(
            "Countersign cannot read it, so nothing was compared with it. {}",
            shorten(&error.to_string())
        ),
        "Compare the two by hand.",
    );
    unknown
}

/// What breaks against the versions before the latest.
#[derive(Default)]
struct Conflicts {
    changes: Vec<Change>,
    directions: Vec<Direction>,
    /// A field that breaks against many versions is listed once, against the newest of them.
    paths: HashMap<String, i64>,
}

impl Conflicts {
    fn add(&mut self, new: &Schema, (number, old): (i64, &Schema), level: Level, work: &mut usize) {
        // Avro's resolver clears most versions at a fraction of the cost.
        let mut resolves = |&direction| {
            (new.avro_reader_and_writer(old, direction))
                .is_some_and(|(reader, writer)| avro::resolves(reader, writer, work))
        };
        if level.directions().iter().all(&mut resolves) {
            return;
        }
        for mut difference in envelope::name_columns_once(new.compare(old, work), new, old, work) {
            for &direction in level.directions() {
                if difference.harm(direction).is_some() && !self.directions.contains(&direction) {
                    self.directions.push(direction);
                }
            }
            let change = difference.grade(level, number);
            if change.grade == Grade::Breaking
                && *self.paths.entry(change.path.clone()).or_insert(number) == number
            {
                // What is kept counts for more than what is only compared.
                *work += 16;
                self.changes.push(change);
            }
        }
    }
}

/// A conflict takes the place of a milder change of its kind.
fn add_conflicts(changes: &mut Vec<Change>, conflicts: Vec<Change>) {
    let mut worst_at: HashMap<String, usize> = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        let worst = worst_at.entry(change.path.clone()).or_insert(index);
        if change.grade > changes[*worst].grade {
            *worst = index;
        }
    }
    for conflict in conflicts {
        match worst_at.get(&conflict.path).map(|&index| &mut changes[index]) {
            Some(Change { grade: Grade::Breaking, .. }) => {}
            Some(milder) if milder.kind == conflict.kind => *milder = conflict,
            _ => changes.push(conflict),
        }
    }
}

/// The summary, then a line for each change. A precision, as in `{:.10}`, limits the lines.
impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = f.precision().unwrap_or(usize::MAX).min(self.changes.len());
        f.write_str(&self.summary())?;
        for change in &self.changes[..shown] {
            write!(f, "\n- [{}] {change}", change.grade)?;
        }
        match self.changes.len() - shown + self.unlisted() {
            0 => Ok(()),
            more => write!(f, "\n- and {more} more"),
        }
    }
}
