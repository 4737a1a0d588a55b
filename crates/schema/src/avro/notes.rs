//! What a schema says of a type or a field that resolution ignores, and a reviewer should not.

use jsonc_parser::ast::{Object, Value};

use super::model::{Logical, Notes};
use crate::graph::TAGS;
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
    let tags: Vec<String> = match json::get(object, TAGS) {
        Some(Value::Array(all)) => {
            all.elements.iter().filter_map(json::as_str).map(str::to_owned).collect()
        }
        one => one.and_then(json::as_str).map(str::to_owned).into_iter().collect(),
    };
    let properties = list(&|key| key != "deprecated" && (key != TAGS || tags.is_empty()));
    let (doc, deprecated) = (json::string(object, "doc"), json::get(object, "deprecated"));
    Notes {
        doc: doc.map(str::to_owned),
        hints: properties.as_ref().and_then(|_| list(&|key| HINTS.contains(&key))),
        properties,
        logical: None,
        tags,
        deprecated: deprecated.map(text::sorted),
        is_deprecated: deprecated.is_some_and(is_set) || doc.is_some_and(says_deprecated),
    }
}

/// Avro defines no such property, so people give it a flag or a reason.
fn is_set(deprecated: &Value<'_>) -> bool {
    match deprecated {
        Value::BooleanLit(flag) => flag.value,
        Value::StringLit(why) => !why.value.is_empty() && !why.value.eq_ignore_ascii_case("false"),
        _ => false,
    }
}

fn says_deprecated(doc: &str) -> bool {
    ["@deprecated", "deprecated:"].iter().any(|opening| {
        doc.trim_start()
            .get(..opening.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(opening))
    })
}
