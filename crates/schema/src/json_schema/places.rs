//! Which nodes the schema's own text declares, and where.

use foldhash::HashMap;
use jsonc_parser::ast::Value as Syntax;
use jsonc_parser::common::Ranged;
use serde_json::Value;

use super::model::{Node, NodeId};
use crate::graph::digest;

#[derive(Clone, Debug, Default)]
pub struct Place {
    /// The offset of its name.
    pub at: usize,
    /// A digest of the names of the properties and definitions that lead to it.
    pub key: u64,
    /// Its name, if it is a definition.
    pub definition: Option<String>,
    /// Whether it only adds a condition to what is declared elsewhere, as under `if`.
    pub is_condition: bool,
}

pub struct Places<'a> {
    pub nodes: &'a mut [Node],
    /// By the address of a schema's value.
    pub known: &'a HashMap<usize, NodeId>,
}

impl Places<'_> {
    pub fn note(&mut self, syntax: &Syntax<'_>, value: &Value, place: Place) {
        let Place { key, is_condition, .. } = place;
        let inner = |at| Place { at, key, definition: None, is_condition };
        let id = self.known.get(&std::ptr::from_ref(value).addr());
        if let Some(node) = id.and_then(|id| self.nodes.get_mut(id.0)) {
            node.place = Some(place);
        }
        if let (Syntax::Array(list), Value::Array(items)) = (syntax, value) {
            for (syntax, item) in list.elements.iter().zip(items) {
                self.note(syntax, item, inner(syntax.start()));
            }
        }
        for keyword in syntax.as_object().into_iter().flat_map(|object| &object.properties) {
            let (word, Some(value)) = (keyword.name.as_str(), value.get(keyword.name.as_str()))
            else {
                continue;
            };
            let ("properties" | "definitions" | "$defs", Syntax::Object(named)) =
                (word, &keyword.value)
            else {
                let is_condition = is_condition || ["if", "not"].contains(&word);
                self.note(&keyword.value, value, Place { is_condition, ..inner(keyword.start()) });
                continue;
            };
            for each in &named.properties {
                let (name, is_property) = (each.name.as_str(), word == "properties");
                let Some(value) = value.get(name) else { continue };
                let key = digest((key, is_property, name));
                let definition = (!is_property).then(|| name.to_owned());
                self.note(&each.value, value, Place { key, definition, ..inner(each.start()) });
            }
        }
    }
}
