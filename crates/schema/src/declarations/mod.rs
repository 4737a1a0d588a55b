//! What a schema declares and tags, as facts for a team's rules to judge.

mod personal;
mod tags;

use foldhash::{HashMap, HashSet};

pub use self::personal::looks_personal;
pub use self::tags::{TagChange, TagEvent, tag_changes, tagged_fields};
use crate::graph::{Graph, Kind, Node, Pairs, digest};
use crate::repository::Lines;
use crate::{Format, Schema, Source, intake};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Type,
    Field,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub kind: DeclarationKind,
    /// Without a namespace.
    pub name: String,
    /// A field's path as changes name it, or a type's full name.
    pub path: String,
    /// From 1. A descriptor has no lines.
    pub line: Option<usize>,
    /// False for one that the old schema has too.
    pub is_new: bool,
    /// In Avro and JSON Schema, a field can have it from its type.
    pub has_doc: bool,
    pub tags: Vec<String>,
    /// Whether it is a record or holds one, and not only values.
    pub holds_fields: bool,
}

/// The named types and the fields that `source` itself declares, and that `old` lacks or has in
/// another form. Each comes once, in the order of the text. A change to a field is none to the
/// record around it.
pub fn added_or_changed(source: &Source, new: &Schema, old: Option<&Schema>) -> Vec<Declaration> {
    let before: HashSet<_> =
        old.iter().flat_map(|old| states(&old.graph())).map(|(_, state)| state).collect();
    let names: HashSet<u64> = before.iter().map(|(key, _)| *key).collect();
    let graph = new.graph();
    let mut changed = states(&graph);
    changed.retain(|(index, state)| graph.nodes[*index].is_own && !before.contains(state));
    changed.sort_by_key(|(index, _)| graph.nodes[*index].at);

    let (pairs, records) = (Pairs::of(&graph, None), graph.records());
    let paths: HashMap<_, _> = pairs.all.iter().map(|pair| (pair.indexes[1], &pair.path)).collect();
    let line_ends: Vec<usize> = source.text.match_indices('\n').map(|(at, _)| at).collect();
    // The offsets are then those in the JSON that it compiles to.
    let idl =
        (source.format == Format::Avro && intake::is_idl(&source.text)).then(|| Lines::of(source));
    let declaration = |(index, _): (usize, _)| {
        let node = &graph.nodes[index];
        let (kind, path) = match node.is_field() {
            true => (DeclarationKind::Field, paths.get(&Some(index)).copied()),
            false => (DeclarationKind::Type, None),
        };
        let line = match &idl {
            Some(lines) => lines.line(path.unwrap_or(&node.name)),
            None => node.at.map(|at| 1 + line_ends.partition_point(|&end| end < at)),
        };
        Declaration {
            kind,
            name: node.name.clone(),
            path: path.unwrap_or(&node.full_name).clone(),
            line,
            is_new: !names.contains(&node.key),
            has_doc: node.has_doc,
            tags: node.tags.clone(),
            holds_fields: records[index],
        }
    };
    let mut declarations: Vec<Declaration> = changed.into_iter().map(declaration).collect();
    declarations.sort_by_key(|each| each.line);
    declarations
}

/// Each field and named type, with its key and a digest of all that is written with it.
fn states(graph: &Graph) -> Vec<(usize, (u64, u64))> {
    let mut seen = HashSet::default();
    let state = |(index, node): (usize, &Node)| {
        let (mut all, mut stack) = (digest((&node.tags, node.is_deprecated)), vec![node]);
        while let Some(node) = stack.pop() {
            all = digest((all, node.digest, node.doc));
            let parts = node.through.map_or_else(
                || node.edges.iter().map(|edge| edge.to).collect(),
                |reference| vec![reference],
            );
            let is_inline = |part: &usize| {
                let Node { kind, is_own, .. } = graph.nodes[*part];
                kind == Kind::Unnamed && is_own && seen.insert(*part)
            };
            stack.extend(parts.into_iter().filter(is_inline).map(|part| &graph.nodes[part]));
        }
        (index, (node.key, all))
    };
    let declared = graph.nodes.iter().enumerate().filter(|(_, node)| node.kind != Kind::Unnamed);
    declared.map(state).collect()
}
