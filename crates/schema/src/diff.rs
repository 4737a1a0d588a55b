//! A line diff of two schemas that ignores how each was formatted.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Same,
    Removed,
    Added,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub mark: Mark,
    pub old_number: Option<usize>,
    pub new_number: Option<usize>,
    pub text: String,
}

/// The changed stretches of `new` against `old`, each with a few lines of context.
pub fn hunks(old: &str, new: &str) -> Vec<Vec<Line>> {
    const CONTEXT: usize = 4;
    let (old, new) = (text::layout(old), text::layout(new));
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    // Adding a field puts a comma on the line before it, which is no change to a reader.
    let (old_keys, new_keys) = (without_commas(&old), without_commas(&new));
    let diff = TextDiff::configure()
        .timeout(Duration::from_millis(300))
        .indent_heuristic(true)
        .diff_slices(&old_keys, &new_keys);

    let line = |change: similar::Change<&str>| Line {
        mark: match change.tag() {
            ChangeTag::Equal => Mark::Same,
            ChangeTag::Delete => Mark::Removed,
            ChangeTag::Insert => Mark::Added,
        },
        old_number: change.old_index().map(|index| index + 1),
        new_number: change.new_index().map(|index| index + 1),
        text: (change.new_index().map(|index| new[index]))
            .or(change.old_index().map(|index| old[index]))
            .unwrap_or_default()
            .to_owned(),
    };
    (diff.grouped_ops(CONTEXT).iter())
        .map(|group| group.iter().flat_map(|op| diff.iter_changes(op)).map(line).collect())
        .collect()
}

fn without_commas<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    lines.iter().map(|line| line.strip_suffix(',').unwrap_or(line)).collect()
}
