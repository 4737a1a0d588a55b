//! Puts the resolver's faults into words, each at its field's path.

use super::model::Model;
use super::resolve::{Fault, Pair, Step, resolve};
use crate::error::quote;
use crate::{Conflict, ConflictKind, Direction};

const MAX_CONFLICTS: usize = 100;

pub fn conflicts(new: &Model, old: &Model, version: i64, direction: Direction) -> Vec<Conflict> {
    let (reader, writer) = match direction {
        Direction::Backward => (new, old),
        Direction::Forward => (old, new),
    };
    let wording = Wording { reader, writer, version, direction };
    let Some(pairs) = resolve(reader, writer) else {
        return vec![wording.over_limit("The schemas are too complex to compare. Simplify them.")];
    };

    // Depth first from the roots, so that a type used in many places is reported at the first.
    let mut conflicts = Vec::new();
    let mut seen = vec![false; pairs.len()];
    let mut path: Vec<Step<'_>> = Vec::new();
    let mut stack = vec![(0, 0, None)];
    while let Some((index, depth, step)) = stack.pop() {
        let pair = &pairs[index];
        if pair.readable || std::mem::replace(&mut seen[index], true) {
            continue;
        }
        path.truncate(depth);
        path.extend(step);
        for fault in &pair.faults {
            if conflicts.len() == MAX_CONFLICTS {
                conflicts.push(wording.over_limit("There are more conflicts. Fix these first."));
                return conflicts;
            }
            conflicts.push(wording.conflict(fault, pair, &path));
        }
        stack.extend(pair.needs.iter().rev().map(|&(step, need)| (need, path.len(), Some(step))));
    }
    conflicts
}

/// Recursive types can meet thousands of steps down, so the middle of a long path is left out.
fn dotted(steps: &[Step<'_>], field: Option<&str>) -> String {
    const ENDS: usize = 64;
    const LONGEST_NAME: usize = 200;
    let (head, tail) = steps.split_at(steps.len().min(ENDS));
    let kept = &tail[tail.len().saturating_sub(ENDS)..];
    let gap = (kept.len() < tail.len()).then_some(Step::Field("…"));
    let mut path = String::new();
    for step in
        head.iter().copied().chain(gap).chain(kept.iter().copied()).chain(field.map(Step::Field))
    {
        match step {
            Step::Field(name) => {
                path.extend((!path.is_empty()).then_some('.'));
                path.push_str(&name[..name.floor_char_boundary(LONGEST_NAME)]);
            }
            Step::Items => path.push_str("[]"),
            Step::Values => path.push_str("{}"),
            Step::WriterBranch | Step::ReaderBranch => {}
        }
    }
    path
}

struct Wording<'a> {
    reader: &'a Model,
    writer: &'a Model,
    version: i64,
    direction: Direction,
}

impl Wording<'_> {
    fn over_limit(&self, message: &str) -> Conflict {
        Conflict {
            kind: ConflictKind::OverLimit,
            path: String::new(),
            version: self.version,
            direction: self.direction,
            message: message.to_owned(),
        }
    }

    fn conflict(&self, fault: &Fault<'_>, pair: &Pair<'_>, steps: &[Step<'_>]) -> Conflict {
        let field = match fault {
            Fault::MissingDefault(field) | Fault::AmbiguousField(field) => {
                Some(field.name.as_str())
            }
            _ => None,
        };
        let one_branch = matches!(steps.last(), Some(Step::WriterBranch));
        let (kind, change, fix) = self.words(fault, pair, one_branch);
        let version = self.version;
        let harm = self.pick(
            format!("the new schema cannot read data written with version {version}"),
            format!("readers of version {version} cannot read new data"),
        );
        Conflict {
            kind,
            path: dotted(steps, field),
            version,
            direction: self.direction,
            message: format!("{change}, so {harm}. {fix}"),
        }
    }

    fn pick<T>(&self, backward: T, forward: T) -> T {
        match self.direction {
            Direction::Backward => backward,
            Direction::Forward => forward,
        }
    }

    fn old_and_new<T: Copy>(&self, reader: T, writer: T) -> (T, T) {
        self.pick((writer, reader), (reader, writer))
    }

    /// The kind, what changed, and what to do about it.
    fn words(
        &self,
        fault: &Fault<'_>,
        pair: &Pair<'_>,
        one_branch: bool,
    ) -> (ConflictKind, String, &'static str) {
        const NEW_FIELD: &str =
            "Keep the old type, and put the new one in a new field with a default.";
        let read = quote(&self.reader.describe(pair.reader));
        let written = quote(&self.writer.describe(pair.writer));
        match fault {
            Fault::TypeMismatch | Fault::MissingBranch => {
                let kind = match fault {
                    Fault::MissingBranch => ConflictKind::MissingUnionBranch,
                    _ => ConflictKind::TypeMismatch,
                };
                if one_branch {
                    let change = format!("It can {} be {written}", self.pick("no longer", "now"));
                    (kind, change, self.pick("Keep that type in its union.", NEW_FIELD))
                } else {
                    let (old, new) = self.old_and_new(&read, &written);
                    (kind, format!("The type changed from {old} to {new}"), NEW_FIELD)
                }
            }
            Fault::NameMismatch { reader, writer } => {
                let (old, new) = self.old_and_new(reader.name.full(), writer.name.full());
                (
                    ConflictKind::NameMismatch,
                    format!("The type was renamed from {} to {}", quote(old), quote(new)),
                    self.pick("Add the old full name to its aliases.", "Keep the old name."),
                )
            }
            Fault::FixedSize { reader, writer } => {
                let (old, new) = self.old_and_new(reader, writer);
                let change = format!("The size changed from {old} to {new} bytes");
                (ConflictKind::FixedSizeMismatch, change, NEW_FIELD)
            }
            Fault::MissingSymbols(symbols) => (
                ConflictKind::MissingEnumSymbols,
                format!("The enum {} {}", self.pick("lost", "gained"), quote(&symbols.join(", "))),
                self.pick(
                    "Keep every symbol, or give the enum a default.",
                    "First publish a version in which the enum has a default.",
                ),
            ),
            Fault::MissingDefault(_) => (
                ConflictKind::MissingDefault,
                self.pick(
                    "The field was added without a default",
                    "The field was removed and had no default",
                )
                .to_owned(),
                self.pick(
                    "Give it a default, or an alias if it was renamed.",
                    "Keep it, or first publish a version that gives it a default.",
                ),
            ),
            Fault::AmbiguousField(_) => (
                ConflictKind::AmbiguousField,
                "The field matches twice through its name and aliases".to_owned(),
                self.pick("Remove the extra alias.", "Do not use its alias as a field's name."),
            ),
        }
    }
}
