use std::collections::HashMap;

use serde_json::{Value, json};

use super::shape::{Object, Shape};

const LONGEST_NAME: usize = 200;

pub fn draft(shape: &Shape, name: &str) -> Value {
    any_type(shape, name, shape.null, &mut Names::default())
}

fn any_type(shape: &Shape, name: &str, nullable: bool, records: &mut Names) -> Value {
    let primitives = [
        (nullable, "null"),
        (shape.boolean, "boolean"),
        (shape.integer && !shape.decimal, "long"),
        (shape.decimal, "double"),
        (shape.takes_text(), "string"),
    ];
    let mut branches: Vec<Value> =
        primitives.into_iter().filter(|(is, _)| *is).map(|(_, ty)| json!(ty)).collect();
    if let Some(object) = &shape.object {
        branches.push(record(object, name, records));
    }
    if let Some(items) = &shape.items {
        let items = any_type(items, &format!("{name} item"), items.null, records);
        branches.push(json!({ "type": "array", "items": items }));
    }
    if branches.len() == 1 { branches.swap_remove(0) } else { branches.into() }
}

fn record(object: &Object, name: &str, records: &mut Names) -> Value {
    let name = records.unique(type_name(name));
    // A key that is a valid name keeps it, whichever other key would be respelled to the same.
    let mut names = Names(object.fields().map(|(key, ..)| (key.to_owned(), 1)).collect());
    let field = |(key, shape, always): (&str, &Shape, bool)| {
        let optional = shape.null || !always;
        let mut field = json!({ "name": key, "type": any_type(shape, key, optional, records) });
        if optional {
            field["default"] = Value::Null;
        }
        if field_name(key) != key {
            field["name"] = names.unique(field_name(key)).into();
            field["aliases"] = json!([key]);
        }
        field
    };
    json!({ "type": "record", "name": name, "fields": object.fields().map(field).collect::<Value>() })
}

/// The names that are taken, each with the last number that was put after it.
#[derive(Default)]
struct Names(HashMap<String, usize>);

impl Names {
    fn unique(&mut self, wanted: String) -> String {
        let mut name = wanted.clone();
        while self.0.contains_key(&name) {
            let number = self.0.entry(wanted.clone()).and_modify(|last| *last += 1).or_default();
            name = format!("{wanted}_{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

fn field_name(key: &str) -> String {
    let name: String = (key.chars().take(LONGEST_NAME))
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    if name.starts_with(|c: char| !c.is_ascii_digit()) { name } else { format!("_{name}") }
}

/// `OrdersPlaced` for `orders.placed`.
pub fn type_name(words: &str) -> String {
    let words = words.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let name: String = words.map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    field_name(if name.is_empty() { "Record" } else { &name })
}
