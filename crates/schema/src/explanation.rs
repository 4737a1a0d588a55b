//! A new schema against a subject's history: graded changes, and who must upgrade first.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Change, Direction, Grade, Level, Schema};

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
        let ((number, latest), earlier) = history.split_last()?;
        let mut differences = new.differences_from(latest, earlier);
        for difference in &mut differences {
            if let Some(unchecked) =
                difference.formality.filter(|way| !level.directions().contains(way))
            {
                *difference.harm(unchecked) = None;
            }
        }
        let mut backward =
            differences.iter().all(|difference| !difference.fails(Direction::Backward));
        let mut forward =
            differences.iter().all(|difference| !difference.fails(Direction::Forward));
        let mut changes: Vec<Change> =
            differences.into_iter().map(|each| each.grade(level, *number)).collect();

        for (number, old) in earlier.iter().rev().filter(|_| level.is_transitive()) {
            let holds = |direction| {
                !level.directions().contains(&direction) || new.resolves(old, direction)
            };
            let (reads, is_read) = (holds(Direction::Backward), holds(Direction::Forward));
            (backward, forward) = (backward && reads, forward && is_read);
            if !(reads && is_read) {
                let all = new
                    .differences_from(old, &[])
                    .into_iter()
                    .map(|each| each.grade(level, *number));
                add_conflicts(&mut changes, all.filter(|change| change.grade == Grade::Breaking));
            }
        }

        let count = |grade| changes.iter().filter(|change| change.grade == grade).count();
        let counts = Counts {
            breaking: count(Grade::Breaking),
            risky: count(Grade::Risky),
            safe: count(Grade::Safe),
        };
        changes.sort_by_key(|change| Reverse(change.grade));
        changes.truncate(MAX_CHANGES);
        let upgrade_order = match (backward, forward) {
            (true, true) => UpgradeOrder::Any,
            (true, false) => UpgradeOrder::ConsumersFirst,
            (false, true) => UpgradeOrder::ProducersFirst,
            (false, false) => UpgradeOrder::Together,
        };
        Some(Self { upgrade_order, counts, changes })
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
        format!("{others}{count} {grade} {noun}. {order}")
    }
}

/// A field that breaks against many versions is listed once, against the newest of them.
fn add_conflicts(changes: &mut Vec<Change>, conflicts: impl Iterator<Item = Change>) {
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
