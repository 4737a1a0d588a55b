//! Tags and deprecations in a list of changes.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::tags::MAX_TAGS;
use super::{Graph, Kind, Node, Pair, Pairs, ROOT};
use crate::change::{Difference, too_complex};
use crate::{Change, ChangeKind, Schema};

const TYPE: &str = "type";
const ENUM_VALUE: &str = "enum value";

/// To find the fields of all the changes in a list.
const MAX_STEPS: usize = 20_000_000;

/// Adds each change of tags or of deprecation, at the first use of what it is on.
pub fn differences(new: &Schema, old: &Schema, found: &mut Vec<Difference>) {
    if (new.1.is_none() && old.1.is_none()) || new.format() != old.format() {
        return;
    }
    let (new, old) = (new.graph(), old.graph());
    let pairs = Pairs::of(&new, Some(&old));
    let flips = |pair: &Pair<'_>| {
        pair.old.zip(pair.new).is_some_and(|(old, new)| old.is_deprecated != new.is_deprecated)
    };
    let mut seen = HashSet::default();
    for pair in pairs.order.iter().map(|&index| &pairs.all[index]) {
        let (Some(old), Some(new), true) = (pair.old, pair.new, seen.insert(pair.indexes)) else {
            continue;
        };
        // A type's change shows on the fields that hold it or are in it, if there are any.
        let parent = pair.parent.map(|parent| &pairs.all[parent]);
        if old.tags != new.tags && (new.is_field() || (parent.is_none() && !new.is_record)) {
            let [before, after] =
                [old, new].map(|node| Some(node.tags.join(", ")).filter(|list| !list.is_empty()));
            let kind = ChangeKind::TagsChanged;
            found.push(Difference::new(&pair.path, kind, before.as_deref(), after.as_deref()));
        }
        if flips(pair) && (new.is_field() || !parent.is_some_and(flips)) {
            let what = match new.kind {
                Kind::Field => None,
                Kind::Type => Some(format!("{TYPE} {}", new.name)),
                Kind::Unnamed => Some(TYPE.to_owned()),
            };
            found.push(deprecation(&pair.path, new.is_deprecated, what.as_deref()));
        }
        let before: HashMap<_, _> = old.values.iter().map(|(name, flag)| (name, flag)).collect();
        for (name, is_deprecated) in &new.values {
            if before.get(name).is_some_and(|&was| was != is_deprecated) {
                let what = format!("{ENUM_VALUE} {name}");
                found.push(deprecation(&pair.path, *is_deprecated, Some(&what)));
            }
        }
    }
    if !pairs.is_complete && !found.iter().any(|each| each.kind == ChangeKind::Other) {
        found.push(too_complex());
    }
}

/// `what` is `None` for a field.
fn deprecation(path: &str, is_deprecated: bool, what: Option<&str>) -> Difference {
    match is_deprecated {
        true => Difference::new(path, ChangeKind::Deprecated, None, what),
        false => Difference::new(path, ChangeKind::DeprecationRemoved, what, None),
    }
}

/// How many there are, and such words as "2 fields and 1 enum value deprecated".
pub fn deprecations(changes: &[Change]) -> Option<(usize, String)> {
    let all = || changes.iter().filter(|change| change.kind == ChangeKind::Deprecated);
    let counted = ["field", TYPE, ENUM_VALUE].into_iter().filter_map(|noun| {
        let is_one =
            |change: &&Change| change.after.as_deref().unwrap_or("field").starts_with(noun);
        let count = all().filter(is_one).count();
        (count > 0).then(|| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
    });
    let words = counted.collect::<Vec<_>>().join(" and ");
    (!words.is_empty()).then(|| (all().count(), words + " deprecated"))
}

/// Gives each change the tags that its field has in `schema`, which is the old or the new one.
pub fn add_tags(changes: &mut [Change], schema: &Schema) {
    use ChangeKind::{FieldAdded, FieldRemoved, FieldRenamed, TypeAdded, TypeRemoved};
    let Some(graph) = schema.1.as_ref().filter(|_| schema.has_tags()) else { return };
    let mut search = Search { graph, steps: 0 };
    for change in changes {
        let mut nodes = search.at(&change.path);
        if let (FieldRenamed, Some(before), Some(after), true) =
            (change.kind, &change.before, &change.after, nodes.is_empty())
            && let Some(around) = change.path.strip_suffix(after)
        {
            nodes = search.at(&[around, before].concat());
        }
        if matches!(change.kind, FieldAdded | FieldRemoved | TypeAdded | TypeRemoved) {
            search.add_all_inside(&mut nodes);
        }
        let found = nodes.iter().flat_map(|&node| &graph.nodes[node].tags);
        let tags: BTreeSet<&String> =
            found.inspect(|_| search.steps += 1).chain(&change.tags).collect();
        change.tags = tags.into_iter().take(MAX_TAGS).cloned().collect();
    }
}

struct Search<'a> {
    graph: &'a Graph,
    steps: usize,
}

impl Search<'_> {
    /// The last field on each way that spells `path`, or the type that it starts at.
    fn at(&mut self, path: &str) -> Vec<usize> {
        // Neither a map's key nor a list's item is a field of its own.
        let mut path = path.trim_end_matches("{key}");
        while let Some(outer) = path.strip_suffix("[]").or(path.strip_suffix("{}")) {
            path = outer;
        }
        let after = |rest: &str, step: &str| {
            let left = rest.strip_prefix('.').unwrap_or(rest).strip_prefix(step)?;
            let is_whole = step.is_empty() || left.is_empty() || left.starts_with(['.', '[', '{']);
            is_whole.then_some(left.len())
        };
        self.steps += self.graph.spare.len();
        let spare = self.graph.spare.iter();
        let spare = spare.filter_map(|edge| Some((edge.to, after(path, &edge.step)?, edge.to)));
        let mut stack: Vec<_> = spare.chain([(ROOT, path.len(), ROOT)]).collect();
        let (mut found, mut seen) = (Vec::new(), HashSet::default());
        while let Some((node, left, field)) = stack.pop().filter(|_| self.steps < MAX_STEPS) {
            if left == 0 {
                found.push(field);
            } else if seen.insert((node, left)) {
                let Node { edges, .. } = &self.graph.nodes[node];
                self.steps += 1 + edges.len();
                stack.extend(edges.iter().filter_map(|edge| {
                    let left = after(&path[path.len() - left..], &edge.step)?;
                    let is_field = self.graph.nodes[edge.to].is_field();
                    Some((edge.to, left, if is_field { edge.to } else { field }))
                }));
            }
        }
        found
    }

    fn add_all_inside(&mut self, nodes: &mut Vec<usize>) {
        let (mut seen, mut next) = (nodes.iter().copied().collect::<HashSet<_>>(), 0);
        while let Some(&node) = nodes.get(next).filter(|_| self.steps < MAX_STEPS) {
            let edges = &self.graph.nodes[node].edges;
            self.steps += 4 * (1 + edges.len());
            nodes.extend(edges.iter().map(|edge| edge.to).filter(|&to| seen.insert(to)));
            next += 1;
        }
    }
}
