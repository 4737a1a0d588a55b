//! What a schema says of a type or a field that resolution ignores, and a reviewer should not.

use jsonc_parser::ast::Object;

use super::model::{Logical, Notes};
use crate::{json, text};

const OF_A_FIELD: &[&str] = &["name", "type", "doc", "default", "aliases"];
const OF_A_TYPE: &[&str] = &[
    "type",
    "name",
    "namespace",
    "doc",
    "aliases",
    "fields",
    "symbols",
    "default",
    "size",
    "items",
    "values",
    "logicalType",
    "precision",
    "scale",
];

pub fn on_field(object: &Object<'_>) -> Notes {
    read(object, OF_A_FIELD)
}

pub fn on_type(object: &Object<'_>) -> Notes {
    let number = |key| json::get(object, key)?.as_number_lit()?.value.parse().ok();
    let logical = json::string(object, "logicalType").map(|name| Logical {
        name: name.to_owned(),
        precision: number("precision"),
        scale: number("scale").unwrap_or(0),
    });
    Notes { logical, ..read(object, OF_A_TYPE) }
}

fn read(object: &Object<'_>, understood: &[&str]) -> Notes {
    const HINTS: &[&str] = &["logicalType", "scale", "connect.name", "connect.parameters"];
    let list = |wanted: &dyn Fn(&str) -> bool| {
        let others = object.properties.iter().map(|each| (each.name.as_str(), &each.value));
        let others = others.filter(|(key, _)| !understood.contains(key) && wanted(key));
        let mut others: Vec<String> =
            others.map(|(key, value)| format!("{key}: {}", text::sorted(value))).collect();
        others.sort_unstable();
        (!others.is_empty()).then(|| others.join(", "))
    };
    let properties = list(&|_| true);
    Notes {
        doc: json::string(object, "doc").map(str::to_owned),
        hints: properties.as_ref().and_then(|_| list(&|key| HINTS.contains(&key))),
        properties,
        logical: None,
    }
}
