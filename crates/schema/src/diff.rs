//! Two schemas side by side, line by line, whatever their formatting.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::text;

/// More than anyone reviews line by line, and a bound on a page's size.
pub const MAX_ROWS: usize = 5000;

/// The unchanged lines kept on each side of a change.
const CONTEXT: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub number: usize,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Row {
    Same {
        old: Line,
        new: Line,
    },
    Changed {
        old: Option<Line>,
        new: Option<Line>,
    },
    /// So many unchanged lines, left out.
    Folded(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// Empty when nothing differs.
    pub rows: Vec<Row>,
    pub added: usize,
    pub removed: usize,
    /// Whether `rows` stops at [`MAX_ROWS`]. The counts are whole either way.
    pub is_cut: bool,
}

impl Diff {
    fn extend(&mut self, mut rows: impl Iterator<Item = Row>) {
        self.rows.extend(rows.by_ref().take(MAX_ROWS - self.rows.len()));
        self.is_cut |= rows.next().is_some();
    }

    fn fold(&mut self, lines: usize) {
        self.extend((lines > 0).then_some(Row::Folded(lines)).into_iter());
    }
}

pub fn between(old: &str, new: &str) -> Diff {
    let (old, new) = (text::layout(old), text::layout(new));
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    // Adding a field puts a comma on the line before it, which is no change to a reader.
    let (old_keys, new_keys) = (without_commas(&old), without_commas(&new));
    let groups = TextDiff::configure()
        .timeout(Duration::from_millis(300))
        .indent_heuristic(true)
        .diff_slices(&old_keys, &new_keys)
        .grouped_ops(CONTEXT);

    let line =
        |lines: &[&str], index: usize| Line { number: index + 1, text: lines[index].to_owned() };
    let (mut diff, mut reached) = (Diff::default(), 0);
    for (tag, mut from, mut to) in groups.iter().flatten().map(|op| op.as_tag_tuple()) {
        if tag == DiffTag::Equal {
            diff.fold(from.start.saturating_sub(reached));
            reached = from.end;
            diff.extend(
                from.zip(to)
                    .map(|(from, to)| Row::Same { old: line(&old, from), new: line(&new, to) }),
            );
            continue;
        }
        reached += from.len();
        diff.removed += from.len();
        diff.added += to.len();
        diff.extend((0..from.len().max(to.len())).map(|_| Row::Changed {
            old: from.next().map(|index| line(&old, index)),
            new: to.next().map(|index| line(&new, index)),
        }));
    }
    if !groups.is_empty() {
        diff.fold(old.len().saturating_sub(reached));
    }
    diff
}

fn without_commas<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    lines.iter().map(|line| line.strip_suffix(',').unwrap_or(line)).collect()
}
