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

/// More than anyone reviews line by line, and a bound on a page's size.
pub const MAX_LINES: usize = 5000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// The changed stretches, each with a few lines of context.
    pub hunks: Vec<Vec<Line>>,
    pub added: usize,
    pub removed: usize,
    /// Whether `hunks` stops at [`MAX_LINES`]. The counts are whole either way.
    pub is_cut: bool,
}

pub fn between(old: &str, new: &str) -> Diff {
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
    let (mut result, mut room) = (Diff::default(), MAX_LINES);
    for group in diff.grouped_ops(CONTEXT) {
        let mut hunk = Vec::new();
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            result.added += usize::from(change.tag() == ChangeTag::Insert);
            result.removed += usize::from(change.tag() == ChangeTag::Delete);
            result.is_cut = room == 0;
            hunk.extend((room > 0).then(|| line(change)));
            room = room.saturating_sub(1);
        }
        result.hunks.extend((!hunk.is_empty()).then_some(hunk));
    }
    result
}

fn without_commas<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    lines.iter().map(|line| line.strip_suffix(',').unwrap_or(line)).collect()
}
