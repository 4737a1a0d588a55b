//! From JSON documents to nodes. It works through a queue, so a long chain of `$ref`s uses no stack.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use jsonschema::JsonType;
use referencing::{Draft, Registry, Resolver};
use serde_json::{Map, Value};

use super::imports::UNRESOLVED;
use super::model::{BOUNDS, Node, NodeId, Rules, Shape};
use super::parse::{BASE, unresolved};
use super::pattern::Pattern;
use crate::error::shorten;
use crate::{Reading, SchemaError, json};

/// How many `$ref`s, choices and `allOf`s may lie inside one another at one place in the data.
const MAX_DEPTH_IN_PLACE: usize = 40;

/// The keywords through which another schema can evaluate a value's properties or items.
const COMBINING: [&str; 9] = [
    "allOf",
    "anyOf",
    "oneOf",
    "$ref",
    "if",
    "dependencies",
    "dependentSchemas",
    "$dynamicRef",
    "$recursiveRef",
];

const CONDITIONS: [&str; 7] = [
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
    "unevaluatedProperties",
    "unevaluatedItems",
];

type Object = Map<String, Value>;
type Lowering<T> = Result<T, referencing::Error>;

pub struct Lowered {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub spare: Vec<(String, NodeId)>,
    /// By the address of a schema's value.
    pub known: HashMap<usize, NodeId>,
}

pub fn lower<'a>(
    registry: &'a Registry<'a>,
    root: &'a Value,
    draft: Draft,
    text: &str,
    reading: Reading,
) -> Result<Lowered, SchemaError> {
    let mut lower = Lower {
        nodes: vec![Node::default()],
        known: HashMap::default(),
        queue: Vec::new(),
        reading,
    };
    let mut run = || {
        let scope = Scope { resolver: registry.resolver(referencing::uri::from_str(BASE)?), draft };
        let id = lower.child(root, &scope)?;
        lower.drain()?;
        let (reached, scope, mut spare) = (lower.nodes.len(), scope.enter(root)?, Vec::new());
        let sections = ["definitions", "$defs"].map(|key| root.get(key).and_then(Value::as_object));
        for (name, definition) in sections.into_iter().flatten().flatten() {
            spare.push((name.clone(), lower.child(definition, &scope)?));
        }
        spare.retain(|(_, id)| id.0 >= reached);
        lower.drain().map(|()| (id, reached, spare))
    };
    let (root, reached, mut spare) = run().map_err(|error| unresolved(text, &error))?;
    let mut depths = vec![None; lower.nodes.len()];
    let is_endless = |&id: &usize| {
        depth_in_place(&lower.nodes, NodeId(id), MAX_DEPTH_IN_PLACE, &mut depths).is_none()
    };
    match (0..lower.nodes.len()).find(is_endless) {
        None => {}
        // What the root does not reach shapes no data.
        Some(id) if id >= reached && reading == Reading::Stored => {
            lower.nodes.truncate(reached);
            spare.clear();
        }
        Some(_) => {
            return Err(SchemaError::whole(format!(
                "A `$ref` leads back to itself, or through more than {MAX_DEPTH_IN_PLACE} others, \
                 without going into a property or an item. Break the chain."
            )));
        }
    }
    Ok(Lowered { nodes: lower.nodes, root, spare, known: lower.known })
}

fn depth_in_place(
    nodes: &[Node],
    id: NodeId,
    room: usize,
    known: &mut [Option<usize>],
) -> Option<usize> {
    if known[id.0].is_none() {
        let mut deepest = 0;
        if let Shape::All(inner) | Shape::Choice { branches: inner, .. } = &nodes[id.0].shape {
            for &part in inner {
                deepest =
                    deepest.max(1 + depth_in_place(nodes, part, room.checked_sub(1)?, known)?);
            }
        }
        known[id.0] = Some(deepest);
    }
    known[id.0].filter(|&depth| depth <= room)
}

#[derive(Clone)]
struct Scope<'a> {
    resolver: Resolver<'a>,
    draft: Draft,
}

impl Scope<'_> {
    fn enter(&self, schema: &Value) -> Lowering<Self> {
        let resolver = self.resolver.in_subresource(self.draft.create_resource_ref(schema))?;
        Ok(Self { resolver, draft: self.draft })
    }
}

struct Lower<'a> {
    nodes: Vec<Node>,
    /// By the address of a schema's value.
    known: HashMap<usize, NodeId>,
    queue: Vec<(NodeId, &'a Value, Scope<'a>)>,
    reading: Reading,
}

fn digest(value: &Value) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}

fn texts(list: &Value) -> impl Iterator<Item = String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned)
}

/// In the one spelling of those that JSON Schema takes for equal, such as 1 and 1.0.
fn canonical(value: &Value) -> Value {
    const EXACT: f64 = (1_u64 << 53) as f64;
    match value {
        Value::Number(number) => match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) if float.fract() == 0.0 && float.abs() <= EXACT => (float as i64).into(),
            _ => value.clone(),
        },
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(all) => {
            all.iter().map(|(key, each)| (key.clone(), canonical(each))).collect()
        }
        _ => value.clone(),
    }
}

/// What a rule costs to read, apart from the schemas inside it.
fn own_bytes(keyword: &str, value: &Value) -> usize {
    let list = |each: &Value| if each.is_array() { json::size(each) } else { 0 };
    match (keyword, value) {
        ("enum" | "const" | "pattern" | "required", _) => json::size(value),
        (_, Value::Object(all)) => all.iter().map(|(key, each)| key.len() + list(each)).sum(),
        _ => 0,
    }
}

impl<'a> Lower<'a> {
    fn add(&mut self, shape: Shape) -> NodeId {
        self.nodes.push(Node { shape, is_implied: true, ..Node::default() });
        NodeId(self.nodes.len() - 1)
    }

    fn visit(&mut self, schema: &'a Value, scope: Scope<'a>) -> NodeId {
        let address = std::ptr::from_ref(schema).addr();
        if let Some(&id) = self.known.get(&address) {
            return id;
        }
        let id = self.add(Shape::default());
        self.nodes[id.0].is_implied = false;
        self.known.insert(address, id);
        self.queue.push((id, schema, scope));
        id
    }

    fn child(&mut self, schema: &'a Value, scope: &Scope<'a>) -> Lowering<NodeId> {
        Ok(self.visit(schema, scope.enter(schema)?))
    }

    fn children(&mut self, list: &'a Value, scope: &Scope<'a>) -> Lowering<Vec<NodeId>> {
        let each = |schema| {
            let id = self.child(schema, scope)?;
            self.nodes[id.0].digest = Some(digest(schema));
            Ok(id)
        };
        list.as_array().into_iter().flatten().map(each).collect()
    }

    fn target(&mut self, reference: &str, scope: &Scope<'a>) -> Lowering<NodeId> {
        let document = reference.split('#').next().filter(|document| !document.is_empty());
        let missing = document.and_then(|document| {
            scope.resolver.lookup(document).ok()?.contents().get(UNRESOLVED)?.as_str()
        });
        match (scope.resolver.lookup(reference), missing, self.reading) {
            (Ok(found), None, _) => {
                let (schema, resolver, draft) = found.into_inner();
                Ok(self.visit(schema, Scope { resolver, draft }))
            }
            (_, _, Reading::Stored) => {
                let id = self.add(Shape::default());
                self.nodes[id.0].notes.insert(UNRESOLVED.to_owned(), shorten(reference));
                Ok(id)
            }
            (_, Some(uri), Reading::New) => Err(referencing::Error::Unretrievable {
                uri: uri.to_owned(),
                source: "not a reference".into(),
            }),
            (Err(error), None, Reading::New) => Err(error),
        }
    }

    fn drain(&mut self) -> Lowering<()> {
        while let Some((id, schema, scope)) = self.queue.pop() {
            match schema {
                Value::Object(object) => self.node(id, object, &scope)?,
                Value::Bool(false) => self.nodes[id.0].shape = Shape::Nothing,
                _ => {}
            }
        }
        Ok(())
    }

    fn node(&mut self, id: NodeId, object: &'a Object, scope: &Scope<'a>) -> Lowering<()> {
        let (mut parts, mut rules, mut has_rules) = (Vec::new(), Rules::default(), false);
        let reference = object.get("$ref").and_then(Value::as_str);
        if let Some(reference) = reference {
            parts.push(self.target(reference, scope)?);
            self.nodes[id.0].alias =
                reference.rsplit(['/', '#']).find(|name| !name.is_empty()).map(shorten);
        }
        // Up to draft 7, what stands beside a `$ref` has no effect.
        let is_inert = reference.is_some()
            && matches!(scope.draft, Draft::Draft4 | Draft::Draft6 | Draft::Draft7);
        for (keyword, value) in object {
            match keyword.as_str() {
                "$ref" | "definitions" | "$defs" => {}
                "type" if !is_inert => {}
                "allOf" if !is_inert => parts.extend(self.children(value, scope)?),
                "anyOf" | "oneOf" if !is_inert => {
                    let branches = self.children(value, scope)?;
                    parts.push(self.add(Shape::Choice { only_one: keyword == "oneOf", branches }));
                }
                _ if !is_inert && self.rule(&mut rules, (keyword, value), object, scope)? => {
                    has_rules = true;
                    rules.bytes += own_bytes(keyword, value);
                }
                _ => {
                    let text = match value {
                        Value::String(text) if keyword != "default" => text.clone(),
                        _ => value.to_string(),
                    };
                    self.nodes[id.0].notes.insert(keyword.clone(), text);
                }
            }
        }
        if rules.conditions.keys().any(|keyword| keyword.starts_with("unevaluated")) {
            rules.beside.clone_from(&parts);
        }

        let mut types: Vec<JsonType> = match object.get("type").filter(|_| !is_inert) {
            Some(Value::String(only)) => only.parse().into_iter().collect(),
            list => list.into_iter().flat_map(texts).filter_map(|name| name.parse().ok()).collect(),
        };
        types.sort_unstable_by_key(|ty| (*ty == JsonType::Null, ty.as_str()));
        types.dedup();
        let rules = Arc::new(rules);
        let own = match types[..] {
            [] => has_rules.then_some(Shape::Rules(None, rules)),
            [only] => Some(Shape::Rules(Some(only), rules)),
            _ => {
                let typed =
                    types.iter().map(|&ty| self.add(Shape::Rules(Some(ty), Arc::clone(&rules))));
                Some(Shape::Choice { only_one: false, branches: typed.collect() })
            }
        };
        self.nodes[id.0].shape = match own {
            Some(own) if parts.is_empty() => own,
            own => Shape::All(own.map(|own| self.add(own)).into_iter().chain(parts).collect()),
        };
        Ok(())
    }

    /// False for a keyword that is no rule.
    fn rule(
        &mut self,
        rules: &mut Rules,
        (keyword, value): (&str, &'a Value),
        object: &'a Object,
        scope: &Scope<'a>,
    ) -> Lowering<bool> {
        let has = |key: &str| object.contains_key(key);
        let knows = |key: &str| scope.draft.is_known_keyword(key);
        let stands_alone = || !COMBINING.iter().any(|key| has(key));
        let counts = ["minContains", "maxContains"].into_iter().filter(|key| knows(key));
        let mut numeric = BOUNDS.iter().map(|bound| bound.0).chain(["multipleOf"]).chain(counts);
        // Whether the draft's own keyword for the items after the positions is there.
        let has_rest = || match object.get("items") {
            Some(Value::Array(_)) => has("additionalItems"),
            items => items.is_some(),
        };
        match (keyword, value) {
            (_, Value::Number(number))
                if let Some(known) = numeric.find(|known| *known == keyword) =>
            {
                rules.numbers.insert(known, number.clone());
            }
            // Draft 4 has a flag beside the bound.
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(is_exclusive)) => {
                let (own, bound) = match keyword {
                    "exclusiveMinimum" => ("exclusiveMinimum", "minimum"),
                    _ => ("exclusiveMaximum", "maximum"),
                };
                let number = object.get(bound).and_then(Value::as_number).filter(|_| *is_exclusive);
                rules.numbers.extend(number.map(|number| (own, number.clone())));
            }
            ("const", _) if has("enum") => {}
            ("const", _) => (rules.values, rules.is_const) = (Some(vec![canonical(value)]), true),
            ("enum", Value::Array(values)) => {
                let only = object.get("const").map(canonical);
                let allowed = |each: &Value| only.as_ref().is_none_or(|only| only == each);
                rules.values = Some(values.iter().map(canonical).filter(allowed).collect());
            }
            ("pattern", Value::String(pattern)) => rules.pattern = Some(pattern.clone()),
            ("not", _) => rules.not = Some(self.child(value, scope)?),
            ("required", Value::Array(_)) => rules.required = texts(value).collect(),
            ("properties", Value::Object(properties)) => {
                for (name, schema) in properties {
                    rules.properties.push((name.clone(), self.child(schema, scope)?));
                }
                rules.by_name = rules.properties.iter().cloned().collect();
            }
            ("patternProperties", Value::Object(patterns)) => {
                for (text, schema) in patterns {
                    let schema = self.child(schema, scope)?;
                    rules.patterns.push(Pattern::new(text.clone(), schema));
                }
            }
            ("additionalProperties", _) => rules.others = Some(self.child(value, scope)?),
            ("unevaluatedProperties", _)
                if knows(keyword) && stands_alone() && !has("additionalProperties") =>
            {
                (rules.others, rules.others_are_unevaluated) =
                    (Some(self.child(value, scope)?), true);
            }
            ("dependencies" | "dependentRequired" | "dependentSchemas", Value::Object(all))
                if keyword == "dependencies" || knows(keyword) =>
            {
                for (name, needed) in all {
                    if needed.is_array() {
                        rules.dependencies.entry(name.clone()).or_default().extend(texts(needed));
                        continue;
                    }
                    let mut schema = self.child(needed, scope)?;
                    if let Some(&other) = rules.dependent_schemas.get(name) {
                        schema = self.add(Shape::All(vec![other, schema]));
                    }
                    rules.dependent_schemas.insert(name.clone(), schema);
                }
            }
            ("items", Value::Array(_)) => rules.positions = self.children(value, scope)?,
            ("prefixItems", Value::Array(_)) if knows(keyword) => {
                (rules.positions, rules.has_prefix_items) = (self.children(value, scope)?, true);
            }
            ("items", _) => rules.items = Some(self.child(value, scope)?),
            ("additionalItems", _) if object.get("items").is_some_and(Value::is_array) => {
                rules.items = Some(self.child(value, scope)?);
            }
            ("uniqueItems", Value::Bool(unique)) => rules.unique = *unique,
            ("unevaluatedItems", _)
                if knows(keyword) && stands_alone() && !has("contains") && !has_rest() =>
            {
                rules.items = Some(self.child(value, scope)?);
            }
            ("$dynamicRef", Value::String(target)) if knows(keyword) => {
                rules.conditions.insert("$dynamicRef", self.target(target, scope)?);
            }
            ("$recursiveRef", Value::String(target)) if knows(keyword) => {
                rules.conditions.insert("$recursiveRef", self.target(target, scope)?);
            }
            _ => match CONDITIONS.into_iter().find(|known| *known == keyword && knows(keyword)) {
                Some(known) => drop(rules.conditions.insert(known, self.child(value, scope)?)),
                None => return Ok(false),
            },
        }
        Ok(true)
    }
}
