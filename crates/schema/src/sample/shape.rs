//! All that the samples hold at one place.

use std::collections::HashMap;

use serde_json::Value;

#[derive(Default)]
pub struct Shape {
    /// How many values were seen here.
    count: usize,
    pub null: bool,
    pub boolean: bool,
    pub integer: bool,
    /// Also a whole number too large for 64 bits.
    pub decimal: bool,
    pub string: bool,
    pub items: Option<Box<Shape>>,
    pub object: Option<Object>,
}

#[derive(Default)]
pub struct Object {
    count: usize,
    fields: Vec<(String, Shape)>,
    positions: HashMap<String, usize>,
}

impl Shape {
    pub fn take_in(&mut self, value: &Value) {
        self.count += 1;
        match value {
            Value::Null => self.null = true,
            Value::Bool(_) => self.boolean = true,
            Value::Number(number) if number.is_i64() => self.integer = true,
            Value::Number(_) => self.decimal = true,
            Value::String(_) => self.string = true,
            Value::Array(items) => {
                let shape = self.items.get_or_insert_default();
                items.iter().for_each(|item| shape.take_in(item));
            }
            Value::Object(entries) => {
                let Object { count, fields, positions } = self.object.get_or_insert_default();
                *count += 1;
                for (key, value) in entries {
                    let position = *positions.entry(key.clone()).or_insert_with(|| {
                        fields.push((key.clone(), Self::default()));
                        fields.len() - 1
                    });
                    fields[position].1.take_in(value);
                }
            }
        }
    }

    /// Whether it holds text, or nothing but null to go by, where text is the best guess.
    pub fn takes_text(&self) -> bool {
        let is_other = self.boolean || self.integer || self.decimal;
        self.string || !(is_other || self.items.is_some() || self.object.is_some())
    }
}

impl Object {
    /// In the order first seen, each with whether every sample had it.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &Shape, bool)> {
        self.fields.iter().map(|(key, shape)| (key.as_str(), shape, shape.count == self.count))
    }
}
