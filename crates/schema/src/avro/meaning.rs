//! One text for all that clients make of a schema when they parse it and print it again.
//!
//! Each named type stands by itself, since a client may write out one that is a reference here.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::model::Primitive;
use super::names::Name;
use crate::{Import, SchemaError, json};

/// For a schema that is known to be valid.
pub fn meaning(text: &str, imports: &[Import]) -> Result<String, SchemaError> {
    let mut types = Types::default();
    for import in imports {
        types.plain(json::parse(&import.text)?.into(), "", &mut Vec::new());
    }
    let mut needed = Vec::new();
    let root = types.plain(json::parse(text)?.into(), "", &mut needed);
    let mut reached = BTreeMap::new();
    while let Some(name) = needed.pop() {
        if let Some((definition, uses)) = types.0.remove(&name) {
            needed.extend(uses);
            reached.insert(name, definition);
        }
    }
    Ok(json!([root, reached]).to_string())
}

/// By its full name, each definition with the names that it uses.
#[derive(Default)]
struct Types(HashMap<String, (Value, Vec<String>)>);

impl Types {
    fn plain(&mut self, ty: Value, namespace: &str, uses: &mut Vec<String>) -> Value {
        let mut object = match ty {
            Value::String(name) if name.parse::<Primitive>().is_err() => {
                let full = Name::new(&name, namespace).full().to_owned();
                // A bare name also finds a type that has no namespace.
                let is_bare = !self.0.contains_key(&full) && self.0.contains_key(&name);
                return uses.push_mut(if is_bare { name } else { full }).as_str().into();
            }
            Value::Array(union) => {
                return union.into_iter().map(|each| self.plain(each, namespace, uses)).collect();
            }
            Value::Object(object) => object,
            other => return other,
        };
        tidy(&mut object);
        let kind = object.get("type").and_then(Value::as_str).unwrap_or_default().to_owned();
        match kind.as_str() {
            "record" | "error" | "enum" | "fixed" => {
                return uses.push_mut(self.define(object, namespace)).as_str().into();
            }
            "array" | "map" => {
                if let Some(inner) = object.get_mut(if kind == "map" { "values" } else { "items" })
                {
                    *inner = self.plain(inner.take(), namespace, uses);
                }
            }
            _ if object.len() > 1 && kind.parse::<Primitive>().is_ok() => {}
            _ => return self.plain(kind.into(), namespace, uses),
        }
        object.into()
    }

    /// Gives its full name.
    fn define(&mut self, mut object: Map<String, Value>, enclosing: &str) -> String {
        let [name, namespace] = ["name", "namespace"].map(|key| object.remove(key));
        let name = Name::new(
            name.as_ref().and_then(Value::as_str).unwrap_or_default(),
            namespace.as_ref().and_then(Value::as_str).unwrap_or(enclosing),
        );
        let is_first = !self.0.contains_key(name.full());
        self.0.entry(name.full().to_owned()).or_default();
        sort_aliases(&mut object, |alias| Name::new(alias, name.namespace()).full().to_owned());
        let (mut uses, is_record) =
            (Vec::new(), object["type"] != "enum" && object["type"] != "fixed");
        let fields = object.get_mut("fields").and_then(Value::as_array_mut).filter(|_| is_record);
        for field in fields.into_iter().flatten().filter_map(Value::as_object_mut) {
            tidy(field);
            sort_aliases(field, str::to_owned);
            let order = field.remove("order");
            let order = order.as_ref().and_then(Value::as_str).unwrap_or("ascending");
            field.insert("order".to_owned(), order.to_lowercase().into());
            if let Some(ty) = field.get_mut("type") {
                *ty = self.plain(ty.take(), name.namespace(), &mut uses);
            }
        }
        if is_first {
            self.0.insert(name.full().to_owned(), (object.into(), uses));
        }
        name.full().to_owned()
    }
}

/// Drops what says nothing, and what Java's code generator adds to choose a class for strings.
fn tidy(object: &mut Map<String, Value>) {
    let is_decimal = object.get("logicalType").is_some_and(|name| name == "decimal");
    object.retain(|key, value| match key.as_str() {
        "avro.java.string" => false,
        "doc" => !value.is_null(),
        "scale" => !(is_decimal && *value == 0),
        "type" | "fields" | "items" | "values" => true,
        _ => {
            write_whole_numbers(value);
            true
        }
    });
}

/// Java prints the default 1 of a `double` as 1.0, and JavaScript prints 1.0 as 1.
fn write_whole_numbers(value: &mut Value) {
    const EXACT: f64 = (1_u64 << 53) as f64;
    match value {
        Value::Number(number) if number.is_f64() => {
            let whole =
                number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() <= EXACT);
            whole.into_iter().for_each(|float| *number = (float as i64).into());
        }
        Value::Array(items) => items.iter_mut().for_each(write_whole_numbers),
        Value::Object(entries) => entries.values_mut().for_each(write_whole_numbers),
        _ => {}
    }
}

fn sort_aliases(object: &mut Map<String, Value>, spell: impl Fn(&str) -> String) {
    let written = object.remove("aliases").unwrap_or_default();
    let aliases = written.as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut aliases: Vec<String> = aliases.map(spell).collect();
    aliases.sort_unstable();
    aliases.dedup();
    object.insert("aliases".to_owned(), aliases.into());
}
