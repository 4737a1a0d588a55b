//! From JSON documents to nodes. It works through a queue, so a long chain of `$ref`s uses no stack.

use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use jsonschema::JsonType;
use referencing::{Draft, Registry, Resolver};
use serde_json::{Map, Value};

use super::model::{BOUNDS, Node, NodeId, Pattern, Rules, Shape, Unanalysed};
use super::parse::{BASE, unresolved};
use crate::SchemaError;
use crate::error::shorten;

/// How many `$ref`s, choices and `allOf`s may lie inside one another at one place in the data.
const MAX_DEPTH_IN_PLACE: usize = 40;

const COMBINING: [&str; 4] = ["allOf", "anyOf", "oneOf", "$ref"];

type Object = Map<String, Value>;
type Lowering<T> = Result<T, referencing::Error>;

pub struct Lowered {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub spare: Vec<(String, NodeId)>,
}

pub fn lower<'a>(
    registry: &'a Registry<'a>,
    root: &'a Value,
    draft: Draft,
    text: &str,
) -> Result<Lowered, SchemaError> {
    let mut lower =
        Lower { nodes: vec![Node::default()], known: HashMap::default(), queue: Vec::new() };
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
        lower.drain().map(|()| (id, spare))
    };
    let (root, spare) = run().map_err(|error| unresolved(text, &error))?;
    let mut depths = vec![None; lower.nodes.len()];
    for id in (0..lower.nodes.len()).map(NodeId) {
        depth_in_place(&lower.nodes, id, MAX_DEPTH_IN_PLACE, &mut depths).ok_or_else(|| {
            SchemaError::whole(format!(
                "A `$ref` leads back to itself, or through more than {MAX_DEPTH_IN_PLACE} others, \
                 without going into a property or an item. Break the chain."
            ))
        })?;
    }
    Ok(Lowered { nodes: lower.nodes, root, spare })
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
}

fn digest(value: &Value) -> u64 {
    foldhash::fast::FixedState::default().hash_one(value)
}

fn texts(list: &Value) -> impl Iterator<Item = String> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned)
}

impl<'a> Lower<'a> {
    fn add(&mut self, shape: Shape) -> NodeId {
        self.nodes.push(Node { shape, ..Node::default() });
        NodeId(self.nodes.len() - 1)
    }

    fn visit(&mut self, schema: &'a Value, scope: Scope<'a>) -> NodeId {
        let address = std::ptr::from_ref(schema).addr();
        if let Some(&id) = self.known.get(&address) {
            return id;
        }
        let id = self.add(Shape::default());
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
        let (schema, resolver, draft) = scope.resolver.lookup(reference)?.into_inner();
        Ok(self.visit(schema, Scope { resolver, draft }))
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
                    has_rules = true
                }
                _ => {
                    let text = match value {
                        Value::String(text) if keyword != "default" => text.clone(),
                        _ => value.to_string(),
                    };
                    self.nodes[id.0].notes.push((keyword.clone(), text));
                }
            }
        }
        // What counts as evaluated depends on the schemas around.
        let around: Vec<NodeId> = (rules.unanalysed.values().flat_map(|each| &each.parts))
            .chain(&parts)
            .copied()
            .collect();
        for (_, each) in
            rules.unanalysed.iter_mut().filter(|(key, _)| key.starts_with("unevaluated"))
        {
            each.parts.clone_from(&around);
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
        let stands_alone = || {
            !COMBINING.iter().chain(&["if", "dependentSchemas", "$dynamicRef"]).any(|key| has(key))
        };
        let mut numeric = BOUNDS.iter().map(|bound| bound.0).chain(["multipleOf"]);
        match (keyword, value) {
            (_, Value::Number(number))
                if let Some(known) = numeric.find(|known| *known == keyword) =>
            {
                rules.numbers.insert(known, number.clone());
            }
            ("const", _) if !has("enum") => {
                (rules.values, rules.is_const) = (Some(vec![value.clone()]), true)
            }
            ("enum", Value::Array(values)) => rules.values = Some(values.clone()),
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
                    rules.patterns.push(Pattern {
                        text: text.clone(),
                        schema,
                        compiled: OnceLock::new(),
                    });
                }
            }
            ("additionalProperties", _) => rules.others = Some(self.child(value, scope)?),
            ("unevaluatedProperties", _)
                if knows(keyword) && stands_alone() && !has("additionalProperties") =>
            {
                (rules.others, rules.others_are_unevaluated) =
                    (Some(self.child(value, scope)?), true);
            }
            ("dependencies" | "dependentRequired", Value::Object(lists))
                if (keyword == "dependencies" || knows(keyword))
                    && lists.values().all(Value::is_array) =>
            {
                let pairs = lists
                    .iter()
                    .flat_map(|(name, list)| texts(list).map(|needed| (shorten(name), needed)));
                rules.dependencies.extend(pairs);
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
            _ => {
                let Some(parts) = self.unanalysed_parts((keyword, value), scope)? else {
                    return Ok(false);
                };
                let excerpt = shorten(&value.to_string());
                rules.unanalysed.insert(
                    keyword.to_owned(),
                    Unanalysed { digest: digest(value), excerpt, parts },
                );
            }
        }
        Ok(true)
    }

    fn unanalysed_parts(
        &mut self,
        (keyword, value): (&str, &'a Value),
        scope: &Scope<'a>,
    ) -> Lowering<Option<Vec<NodeId>>> {
        if !(scope.draft.is_known_keyword(keyword) || keyword == "dependencies") {
            return Ok(None);
        }
        Ok(Some(match (keyword, value) {
            (
                "if"
                | "then"
                | "else"
                | "contains"
                | "propertyNames"
                | "unevaluatedProperties"
                | "unevaluatedItems",
                _,
            ) => {
                vec![self.child(value, scope)?]
            }
            ("dependencies" | "dependentSchemas", Value::Object(all)) => {
                all.values().map(|schema| self.child(schema, scope)).collect::<Lowering<_>>()?
            }
            ("$dynamicRef" | "$recursiveRef", Value::String(target)) => {
                vec![self.target(target, scope)?]
            }
            ("minContains" | "maxContains" | "const", _) => Vec::new(),
            _ => return Ok(None),
        }))
    }
}
