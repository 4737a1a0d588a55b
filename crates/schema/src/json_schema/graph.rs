use jsonschema::JsonType;
use serde_json::Value;

use super::model::{Model, NodeId, Rules, Shape};
use crate::error::shorten;
use crate::graph::{Edge, Graph, Kind, Node, ROOT, TAGS, digest};
use crate::path::join;

const DOCS: [&str; 5] = ["description", "title", "$comment", "markdownDescription", "connect.doc"];

/// Connect numbers a column anew when another is added before it.
const POSITION: &str = "connect.index";

pub fn is_marked(model: &Model) -> bool {
    let mut notes = model.nodes.iter().map(|node| &node.notes);
    notes.any(|notes| notes.contains_key(TAGS) || notes.contains_key("deprecated"))
}

/// From the keyword's value as a note holds it: a list as JSON, and a string as it is.
pub fn tags(note: Option<&str>) -> Vec<String> {
    match note.map(|text| (text, serde_json::from_str(text))) {
        Some((_, Ok(Value::Array(all)))) => {
            all.iter().filter_map(Value::as_str).map(str::to_owned).collect()
        }
        Some((text, Err(_))) => vec![text.to_owned()],
        _ => Vec::new(),
    }
}

/// The model's nodes follow the root in their own order, and the properties follow those.
fn index(id: NodeId) -> usize {
    ROOT + 1 + id.0
}

pub fn graph(model: &Model) -> Graph {
    let mut graph = Graph::new();
    let ids = || (0..model.nodes.len()).map(NodeId);
    graph.nodes.extend(ids().map(|id| node(model, id)));
    // A list of types, or a keyword beside a `$ref`, makes nodes that the text does not have.
    let mut owners: Vec<NodeId> = ids().collect();
    for id in ids() {
        if let Shape::All(parts) | Shape::Choice { branches: parts, .. } = &model[id].shape {
            for part in parts.iter().filter(|&&part| model[part].is_implied) {
                owners[part.0] = id;
            }
        }
    }
    for id in ids() {
        let owner = owners[owners[id.0].0];
        graph.nodes[index(id)].is_own = graph.nodes[index(owner)].is_own;
        if owner != id && graph.nodes[index(id)].is_record {
            graph.nodes[index(id)].tags = graph.nodes[index(owner)].tags.clone();
        }
        link(model, &mut graph, id, owner);
    }
    graph.link(ROOT, "", index(model.root));
    for (name, id) in &model.spare {
        graph.name_row(&model.root.0.to_string(), &shorten(name), index(*id));
        graph.spare.push(Edge { step: join("$defs", name), to: index(*id) });
    }
    graph
}

fn node(model: &Model, id: NodeId) -> Node {
    let (own, note) = (&model[id], |keyword| model[id].notes.get(keyword).map(String::as_str));
    let is_said = |(keyword, _): &(&String, _)| {
        !DOCS.contains(&keyword.as_str()) && ![TAGS, POSITION].contains(&keyword.as_str())
    };
    let (shape, is_record) = match &own.shape {
        Shape::Nothing => (0, false),
        Shape::All(parts) => (digest(parts.len()), false),
        Shape::Choice { only_one, .. } => (digest(only_one), false),
        Shape::Rules(ty, rules) => (
            digest((ty.map(|ty| ty.as_str()), rules_digest(rules))),
            ty.is_none_or(|ty| ty == JsonType::Object) && !rules.properties.is_empty(),
        ),
    };
    // On a plain value, a title is a label for people.
    let title =
        note("title").filter(|_| id == model.root || model.is_object(id) && own.alias.is_none());
    let place = own.place.as_ref();
    let name = place.and_then(|place| place.definition.as_deref()).or(title);
    let name = name.map(|name| name[..name.floor_char_boundary(1000)].to_owned());
    Node {
        kind: if name.is_some() { Kind::Type } else { Kind::Unnamed },
        key: digest(&name),
        full_name: name.clone().unwrap_or_default(),
        name: name.unwrap_or_default(),
        is_own: place.is_some_and(|place| !place.is_condition),
        at: place.map(|place| place.at),
        digest: digest((shape, &own.alias, own.notes.iter().filter(is_said).collect::<Vec<_>>())),
        doc: digest(DOCS.map(note)),
        has_doc: note("description").is_some_and(|doc| !doc.trim().is_empty()),
        is_record,
        tags: tags(note(TAGS)),
        is_deprecated: model.note(id, "deprecated") == Some("true"),
        ..Node::default()
    }
}

/// Without the schemas inside them, and without what they say of a declared property.
fn rules_digest(rules: &Rules) -> u64 {
    let required = rules.required.iter().filter(|name| !rules.by_name.contains_key(*name));
    let values = rules.values.iter().flatten().map(Value::to_string);
    digest((
        (values.collect::<Vec<_>>(), &rules.numbers, &rules.pattern, rules.unique),
        (required.collect::<Vec<_>>(), &rules.dependencies, rules.not.is_some()),
        rules.patterns.iter().map(|pattern| &pattern.text).collect::<Vec<_>>(),
        (
            rules.conditions.keys().collect::<Vec<_>>(),
            rules.dependent_schemas.keys().collect::<Vec<_>>(),
        ),
    ))
}

/// `owner` is the node that the text has for `id`.
fn link(model: &Model, graph: &mut Graph, id: NodeId, owner: NodeId) {
    let (from, row) = (index(id), id.0.to_string());
    match &model[id].shape {
        Shape::Nothing => {}
        Shape::All(parts) => parts.iter().for_each(|&part| graph.link(from, "", index(part))),
        Shape::Choice { branches, .. } => {
            let is_choice = branches.iter().filter(|&&each| model.is_object(each)).count() > 1;
            for &branch in branches {
                let label = model.label(branch).filter(|_| is_choice && model.is_object(branch));
                label.iter().for_each(|label| graph.name_row(&row, &shorten(label), index(branch)));
                graph.link(from, label.unwrap_or_default(), index(branch));
            }
        }
        Shape::Rules(ty, rules) => {
            if ty.is_none_or(|ty| ty == JsonType::Object) {
                for (name, schema) in &rules.properties {
                    let mut field = property(model, graph, owner, name, *schema);
                    field.digest = digest((field.digest, rules.required.contains(name)));
                    let field = graph.add(field);
                    graph.name_row(&row, &shorten(name), field);
                    graph.link(from, name, field);
                }
                for other in rules.patterns.iter().map(|each| each.schema).chain(rules.others) {
                    graph.link(from, "{}", index(other));
                }
            }
            if ty.is_none_or(|ty| ty == JsonType::Array) {
                for (position, &item) in rules.positions.iter().enumerate() {
                    let step = format!("[{position}]");
                    graph.name_row(&row, &step, index(item));
                    graph.link(from, step, index(item));
                }
                rules.items.into_iter().for_each(|items| graph.link(from, "[]", index(items)));
            }
            let conditions = rules.conditions.values().chain(rules.dependent_schemas.values());
            conditions.chain(&rules.not).for_each(|&each| graph.link(from, "", index(each)));
        }
    }
}

/// Its edge passes over a `$ref`, so that moving a schema to `$defs` keeps its fields in place.
fn property(model: &Model, graph: &Graph, owner: NodeId, name: &str, id: NodeId) -> Node {
    let chain = || model.chain(id).map(|id| &graph.nodes[index(id)]);
    let (own, target) = (&graph.nodes[index(id)], model.resolve(id));
    Node {
        kind: Kind::Field,
        name: name.to_owned(),
        full_name: join(&graph.nodes[index(owner)].name, name),
        key: model[id].place.as_ref().map_or(0, |place| place.key),
        is_own: own.is_own,
        at: own.at,
        digest: digest((name, chain().map(|node| node.digest).collect::<Vec<_>>())),
        doc: own.doc,
        has_doc: chain().any(|node| node.has_doc),
        is_deprecated: own.is_deprecated,
        likeness: digest((graph.nodes[index(target)].digest, own.doc)),
        edges: vec![Edge { step: String::new(), to: index(target) }],
        through: (target != id).then_some(index(id)),
        ..Node::default()
    }
}
