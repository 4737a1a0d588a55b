//! The tags that a version's `metadata` gives to fields by name.

use std::collections::BTreeMap;

use foldhash::HashMap;
use regex::RegexSet;

use super::{Graph, Node, Pairs, tags};
use crate::limits::Expansion;
use crate::{Format, Schema};

/// The length of the keys with wildcards times that of the names, which bounds the search.
const MAX_SEARCH: usize = 2_000_000_000;

/// Keys that match many fields are many times the work.
const MAX_TAGS_GIVEN: usize = 1_000_000;

impl Schema {
    /// With a version's `metadata.tags`, which then count as if the text had them. A key is a
    /// field's full name, or its path from `$` in JSON Schema, and may have `*`, `**` and `?`.
    #[must_use]
    pub fn with_tags(self, tags: &BTreeMap<String, Vec<String>>) -> Self {
        if tags.is_empty() {
            return self;
        }
        let (mut graph, goes_by_path) = (self.graph().into_owned(), self.format() == Format::Json);
        let names = names(&graph, goes_by_path);
        let (mut exact, mut patterns) = (HashMap::<_, Vec<String>>::default(), Vec::new());
        for (key, tags) in tags {
            let key = if goes_by_path { without_positions(key) } else { key.clone() };
            let tags: Vec<String> = tags.iter().filter_map(|tag| tags::tidy(tag)).collect();
            match key.contains(['*', '?']) {
                true => patterns.push((as_regex(&key), tags)),
                false => exact.entry(key).or_default().extend(tags),
            }
        }
        let search = (patterns.iter().map(|(pattern, _)| pattern.len()).sum::<usize>())
            .saturating_mul(names.iter().map(|(name, _)| name.len()).sum());
        let wildcards = (search <= MAX_SEARCH)
            .then(|| RegexSet::new(patterns.iter().map(|(pattern, _)| pattern)).ok())
            .flatten()
            .unwrap_or_default();
        let given = names.iter().flat_map(|(name, node)| {
            let matched = wildcards.matches(name).into_iter().map(|index| &patterns[index].1);
            exact.get(name).into_iter().chain(matched).flatten().map(move |tag| (*node, tag))
        });
        let mut total = Expansion::default();
        for (node, tag) in given.take(MAX_TAGS_GIVEN) {
            // A tag that a limit leaves out shows as lost, so padding hides none from its team.
            let _ = tags::add(&mut graph.nodes[node], tag, &mut total);
        }
        Self(self.0, Some(graph))
    }
}

/// Each name that a key can give for a field, with the field.
fn names(graph: &Graph, goes_by_path: bool) -> Vec<(String, usize)> {
    let fields = graph.nodes.iter().zip(0..);
    let fields = fields.filter(|(node, _)| node.is_field() && node.full_name != node.name);
    let mut names: Vec<_> = fields.map(|(node, index)| (node.full_name.clone(), index)).collect();
    if goes_by_path {
        let pairs = Pairs::of(graph, None);
        for (path, pair) in pairs.uses(|pair| pairs.all[pair].new.is_some_and(Node::is_field)) {
            let path = without_positions(&path.replace("{}", ""));
            let path = format!("$.{}", path.trim_start_matches('.'));
            names.extend(pairs.all[pair].indexes[1].map(|index| (path, index)));
        }
    }
    names
}

/// Clients number a list's items, and one schema holds for them all.
fn without_positions(path: &str) -> String {
    let mut parts = path.split('[');
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| part.split_once(']').map_or(part, |(_, after)| after));
    std::iter::once(first).chain(rest).collect()
}

/// `*` and `?` stay between two dots, and `**` goes across them.
fn as_regex(key: &str) -> String {
    let within_a_name =
        |part: &str| regex::escape(part).replace(r"\*", "[^.]*").replace(r"\?", "[^.]");
    let parts: Vec<String> = key.replace("**.*", "**").split("**").map(within_a_name).collect();
    format!("(?s)^{}$", parts.join(".*"))
}
