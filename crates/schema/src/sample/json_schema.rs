use serde_json::{Map, Value, json};

use super::shape::Shape;

/// Draft 7, which every registry reads.
pub fn draft(shape: &Shape, title: &str) -> Value {
    let mut schema = Map::new();
    schema.insert("$schema".to_owned(), "http://json-schema.org/draft-07/schema#".into());
    schema.insert("title".to_owned(), title.into());
    schema.extend(keywords(shape));
    schema.into()
}

fn keywords(shape: &Shape) -> Map<String, Value> {
    let types = [
        (shape.object.is_some(), "object"),
        (shape.items.is_some(), "array"),
        (shape.takes_text(), "string"),
        (shape.decimal, "number"),
        (shape.integer && !shape.decimal, "integer"),
        (shape.boolean, "boolean"),
        (shape.null, "null"),
    ];
    let types: Vec<&str> = types.into_iter().filter_map(|(is, ty)| is.then_some(ty)).collect();
    let mut schema = Map::new();
    let mut set = |key: &str, value: Value| schema.insert(key.to_owned(), value);
    set("type", if let [only] = types[..] { json!(only) } else { json!(types) });
    if let Some(items) = &shape.items {
        set("items", keywords(items).into());
    }
    if let Some(object) = &shape.object {
        set("properties", object.fields().map(|(key, shape, _)| (key, keywords(shape))).collect());
        let required: Vec<&str> =
            object.fields().filter_map(|(key, _, always)| always.then_some(key)).collect();
        if !required.is_empty() {
            set("required", json!(required));
        }
        // Under BACKWARD, only a closed object can gain properties.
        set("additionalProperties", false.into());
    }
    schema
}
