//! A parsed schema. Each node has one shape: a list of types becomes a choice, and a `$ref`
//! becomes "all of" its target, so that recursion and reuse need no special case.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::sync::Arc;

use foldhash::HashMap;
use jsonschema::JsonType;
use serde_json::{Number, Value};

use super::parse::Documents;
use super::pattern::Pattern;
use super::places::Place;
use crate::error::shorten;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash)]
pub struct NodeId(pub usize);

/// The first node of every model.
pub const ANYTHING: NodeId = NodeId(0);

#[derive(Debug)]
pub struct Model {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    /// The definitions that the root does not reach. Other schemas may refer to them.
    pub spare: Vec<(String, NodeId)>,
    /// The offset of the root in the text.
    pub start: usize,
    pub documents: Documents,
}

impl Index<NodeId> for Model {
    type Output = Node;

    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }
}

#[derive(Debug, Default)]
pub struct Node {
    pub shape: Shape,
    /// The keywords that allow or refuse no value, or that no draft defines.
    pub notes: BTreeMap<String, String>,
    /// For a `$ref`, the last part of its target.
    pub alias: Option<String>,
    /// For a branch or a part, a hash of its text.
    pub digest: Option<u64>,
    /// `None` unless the schema's own text has it.
    pub place: Option<Place>,
    /// Whether it stands for some keywords of another node, such as one of its types.
    pub is_implied: bool,
}

#[derive(Debug)]
pub enum Shape {
    Nothing,
    /// Without a type, each rule holds for the values that it is about.
    Rules(Option<JsonType>, Arc<Rules>),
    Choice {
        only_one: bool,
        branches: Vec<NodeId>,
    },
    All(Vec<NodeId>),
}

impl Default for Shape {
    fn default() -> Self {
        Self::All(Vec::new())
    }
}

#[derive(Debug, Default)]
pub struct Rules {
    pub values: Option<Vec<Value>>,
    pub is_const: bool,
    /// By keyword, with `multipleOf`, `minContains` and `maxContains`.
    pub numbers: BTreeMap<&'static str, Number>,
    pub pattern: Option<String>,
    pub not: Option<NodeId>,

    pub properties: Vec<(String, NodeId)>,
    pub by_name: HashMap<String, NodeId>,
    pub required: BTreeSet<String>,
    pub patterns: Vec<Pattern>,
    /// For the properties that are neither named nor matched.
    pub others: Option<NodeId>,
    pub others_are_unevaluated: bool,
    /// A property, and those that must come with it.
    pub dependencies: BTreeMap<String, BTreeSet<String>>,
    /// A property, and what the object must then fit.
    pub dependent_schemas: BTreeMap<String, NodeId>,

    pub positions: Vec<NodeId>,
    /// For the items after those.
    pub items: Option<NodeId>,
    pub has_prefix_items: bool,
    pub unique: bool,

    /// The other keywords that hold a schema, such as `if` and `contains`.
    pub conditions: BTreeMap<&'static str, NodeId>,
    /// The schemas beside these rules that a value must fit too, where an `unevaluated` keyword
    /// depends on them.
    pub beside: Vec<NodeId>,
    /// The length of the names, values and patterns here, which each use of them reads.
    pub bytes: usize,
}

/// A keyword, the type that it is about, and whether it is an upper bound.
pub const BOUNDS: [(&str, JsonType, bool); 10] = [
    ("minimum", JsonType::Number, false),
    ("exclusiveMinimum", JsonType::Number, false),
    ("maximum", JsonType::Number, true),
    ("exclusiveMaximum", JsonType::Number, true),
    ("minLength", JsonType::String, false),
    ("maxLength", JsonType::String, true),
    ("minItems", JsonType::Array, false),
    ("maxItems", JsonType::Array, true),
    ("minProperties", JsonType::Object, false),
    ("maxProperties", JsonType::Object, true),
];

impl Model {
    /// A node, and then each that it merely refers to.
    pub fn chain(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |&id| match &self[id].shape {
            Shape::All(parts) if parts.len() == 1 => Some(parts[0]),
            _ => None,
        })
    }

    pub fn resolve(&self, id: NodeId) -> NodeId {
        self.chain(id).last().unwrap_or(id)
    }

    pub fn shape(&self, id: NodeId) -> &Shape {
        &self[self.resolve(id)].shape
    }

    /// A choice's branches, with those of a list of types inside it, or else the node itself.
    pub fn branches(&self, id: NodeId) -> Vec<NodeId> {
        let Shape::Choice { branches, .. } = self.shape(id) else { return vec![id] };
        let mut seen = foldhash::HashSet::default();
        let inner = |branch| match self.shape(branch) {
            Shape::Choice { only_one: false, branches }
                if branches.iter().all(|&each| self[each].digest.is_none()) =>
            {
                branches.clone()
            }
            _ => vec![branch],
        };
        branches.iter().copied().flat_map(inner).filter(|&branch| seen.insert(branch)).collect()
    }

    /// The parts of an `allOf` that refuse anything, each once, or else the node itself.
    pub fn parts(&self, id: NodeId) -> Vec<NodeId> {
        let Shape::All(parts) = self.shape(id) else { return vec![id] };
        let mut seen = foldhash::HashSet::default();
        let counts = |&part: &NodeId| {
            !self.allows_anything(part) && self[part].digest.is_none_or(|text| seen.insert(text))
        };
        parts.iter().copied().filter(counts).collect()
    }

    pub fn defines(&self, name: &str) -> bool {
        ["definitions", "$defs"].iter().any(|key| self.documents.root[key].get(name).is_some())
    }

    pub fn allows_anything(&self, id: NodeId) -> bool {
        matches!(self.shape(id), Shape::All(parts) if parts.is_empty())
    }

    pub fn allows_nothing(&self, id: NodeId) -> bool {
        matches!(self.shape(id), Shape::Nothing)
    }

    pub fn note(&self, id: NodeId, keyword: &str) -> Option<&str> {
        self.chain(id).find_map(|id| self[id].notes.get(keyword)).map(String::as_str)
    }

    /// What to call a branch: its tag, its title or its definition's name.
    pub fn label(&self, id: NodeId) -> Option<String> {
        self.tag(id).or(self.note(id, "title")).or(self[id].alias.as_deref()).map(shorten)
    }

    /// The value of an object's first constant property.
    pub fn tag(&self, id: NodeId) -> Option<&str> {
        let constant = |&(_, id): &(String, NodeId)| match self.shape(id) {
            Shape::Rules(_, rules) => match rules.values.as_deref()? {
                [Value::String(only)] => Some(only.as_str()),
                _ => None,
            },
            _ => None,
        };
        match self.shape(id) {
            Shape::Rules(_, rules) => rules.properties.iter().take(20).find_map(constant),
            _ => None,
        }
    }

    pub fn is_object(&self, id: NodeId) -> bool {
        match self.shape(id) {
            Shape::Rules(Some(ty), _) => *ty == JsonType::Object,
            Shape::Rules(None, rules) => rules.is_about_objects(),
            Shape::All(parts) => parts.len() > 1,
            _ => false,
        }
    }

    /// A node in a few words, for a message.
    pub fn describe(&self, id: NodeId) -> String {
        self.describe_to_depth(id, 3)
    }

    fn describe_to_depth(&self, id: NodeId, depth: u8) -> String {
        const SHOWN: usize = 4;
        let list = |ids: &[NodeId], word: &str| match depth > 0 && ids.len() <= SHOWN {
            true => {
                let all = ids.iter().map(|&id| self.describe_to_depth(id, depth - 1));
                all.collect::<Vec<_>>().join(word)
            }
            false => format!("{} schemas joined by{}", ids.len(), word.trim_end()),
        };
        match self.shape(id) {
            Shape::Nothing => "nothing".to_owned(),
            Shape::All(parts) if parts.is_empty() => "anything".to_owned(),
            Shape::All(parts) => list(parts, " and "),
            Shape::Choice { branches, .. } => list(branches, " or "),
            Shape::Rules(Some(JsonType::Array), rules) => match rules.items {
                Some(items) if rules.positions.is_empty() && depth > 0 => {
                    format!("array<{}>", self.describe_to_depth(items, depth - 1))
                }
                _ => "array".to_owned(),
            },
            Shape::Rules(..) if self.is_object(id) => {
                self.label(id).map_or("object".to_owned(), |label| format!("object {label}"))
            }
            Shape::Rules(Some(ty), _) => ty.to_string(),
            Shape::Rules(None, rules) if rules.values.is_some() => "enum".to_owned(),
            Shape::Rules(None, rules) => match (rules.numbers.first_key_value(), &rules.pattern) {
                (Some((keyword, number)), _) => format!("{keyword} {number}"),
                (_, Some(pattern)) => format!("pattern {}", shorten(pattern)),
                _ => "any type".to_owned(),
            },
        }
    }
}

impl Rules {
    pub fn condition(&self, keyword: &str) -> Option<NodeId> {
        self.conditions.get(keyword).copied()
    }

    /// The schemas that hold the value itself, and nothing inside it, to a condition.
    pub fn in_place(&self) -> impl Iterator<Item = NodeId> {
        let keywords = ["if", "then", "else", "$dynamicRef", "$recursiveRef"];
        let conditions = keywords.into_iter().filter_map(|keyword| self.condition(keyword));
        conditions.chain(self.dependent_schemas.values().copied())
    }

    pub fn is_about_objects(&self) -> bool {
        !(self.properties.is_empty() && self.required.is_empty()) || self.others.is_some()
    }
}
