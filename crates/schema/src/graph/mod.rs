//! A schema's types and fields in one form for every format. Each is held once, so unlike the tree
//! of fields it is never cut.

mod changes;
mod metadata;
mod pairs;
mod tags;

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use foldhash::HashMap;

pub use self::changes::{add_tags, deprecations, differences};
pub use self::pairs::{Pair, Pairs};
pub use self::tags::KEY as TAGS;
use crate::{Field, Model, Schema, SchemaError, avro, json_schema, protobuf};

/// The node that holds the schema's top type.
pub const ROOT: usize = 0;

#[derive(Clone, Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// The types that can be used without the root, such as a file's other messages.
    pub spare: Vec<Edge>,
    /// The node behind each row of the tree, by the digest of its `declared_in` and its name.
    rows: HashMap<u64, usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    Field,
    Type,
    /// A type without a name, such as a list.
    #[default]
    Unnamed,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    pub full_name: String,
    /// Equal in two versions for the same declaration.
    pub key: u64,
    /// Whether the schema's own text declares it, and not an import.
    pub is_own: bool,
    /// The offset of its name in that text.
    pub at: Option<usize>,
    /// Of all that it says itself, apart from its doc and its tags.
    pub digest: u64,
    /// The digest of its own doc.
    pub doc: u64,
    pub has_doc: bool,
    pub is_record: bool,
    /// Sorted. Once they are spread, also those that it takes from types.
    pub tags: Vec<String>,
    pub is_deprecated: bool,
    /// A Protobuf enum's values, each with whether it is deprecated.
    pub values: Vec<(String, bool)>,
    /// What else a field goes by: its aliases, or its number.
    pub aliases: Vec<String>,
    /// Equal for two fields that are likely one under two names.
    pub likeness: u64,
    pub edges: Vec<Edge>,
    /// A `$ref` that its edge passes over, and whose tags count too.
    pub through: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Edge {
    /// What a path gains on its way there.
    pub step: String,
    pub to: usize,
}

/// Keyed at random, so that nobody can write a change that looks like none. It is never stored.
pub fn digest(value: impl Hash) -> u64 {
    static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEYS.hash_one(value)
}

impl Node {
    pub fn is_field(&self) -> bool {
        self.kind == Kind::Field
    }
}

impl Graph {
    pub fn new() -> Self {
        Self { nodes: vec![Node::default()], spare: Vec::new(), rows: HashMap::default() }
    }

    /// `None` for a schema without tags and deprecations, which most uses then need no graph of.
    pub(crate) fn if_marked(model: &Model) -> Result<Option<Self>, SchemaError> {
        let is_marked = match model {
            Model::Avro(model) => avro::is_marked(model),
            Model::Json(model) => json_schema::is_marked(model),
            Model::Protobuf(model) => model.is_marked(),
        };
        let Some(mut graph) = is_marked.then(|| Self::of(model)) else { return Ok(None) };
        graph.spread_tags().map_err(SchemaError::whole)?;
        Ok(Some(graph))
    }

    fn of(model: &Model) -> Self {
        match model {
            Model::Avro(model) => avro::graph(model),
            Model::Json(model) => json_schema::graph(model),
            Model::Protobuf(model) => protobuf::graph(model),
        }
    }

    pub fn add(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn link(&mut self, from: usize, step: impl Into<String>, to: usize) {
        self.nodes[from].edges.push(Edge { step: step.into(), to });
    }

    pub fn name_row(&mut self, declared_in: &str, name: &str, node: usize) {
        self.rows.insert(digest((declared_in, name)), node);
    }

    pub fn mark(&self, row: &mut Field) {
        if let Some(&node) = self.rows.get(&digest((&row.declared_in, &row.name))) {
            row.tags.clone_from(&self.nodes[node].tags);
            row.is_deprecated = self.nodes[node].is_deprecated;
        }
    }

    /// For each type, the fields and the types that hold it directly.
    pub fn holders(&self) -> Vec<Vec<usize>> {
        let mut holders = vec![Vec::new(); self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            let held = node.edges.iter().map(|edge| edge.to).chain(node.through);
            for held in held.filter(|&held| !self.nodes[held].is_field()) {
                holders[held].push(index);
            }
        }
        holders
    }

    /// For each node, whether it is a record or holds one.
    pub fn records(&self) -> Vec<bool> {
        spread(self.nodes.iter().map(|node| node.is_record).collect(), &self.holders())
    }
}

/// Sets every flag that `next` leads to from one that is set.
fn spread(mut flags: Vec<bool>, next: &[Vec<usize>]) -> Vec<bool> {
    let mut stack: Vec<usize> = (0..flags.len()).filter(|&index| flags[index]).collect();
    while let Some(index) = stack.pop() {
        stack.extend(next[index].iter().filter(|&&to| !std::mem::replace(&mut flags[to], true)));
    }
    flags
}

impl Schema {
    pub(crate) fn graph(&self) -> Cow<'_, Graph> {
        self.1.as_ref().map_or_else(|| Cow::Owned(Graph::of(&self.0)), Cow::Borrowed)
    }

    pub(crate) fn has_tags(&self) -> bool {
        self.1.iter().flat_map(|graph| &graph.nodes).any(|node| !node.tags.is_empty())
    }
}
