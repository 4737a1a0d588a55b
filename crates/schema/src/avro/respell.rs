//! One spelling for what Avro lets you write in several ways: every name in full, and
//! `"long"` for `{"type": "long"}`. Docs, defaults and other properties stay.

use serde_json::Value;

use super::model::Primitive;
use super::names::Name;
use crate::{SchemaError, json};

pub fn respell(text: &str) -> Result<String, SchemaError> {
    let mut schema = Value::from(json::parse(text)?);
    respell_type(&mut schema, "");
    Ok(schema.to_string())
}

fn respell_type(ty: &mut Value, enclosing: &str) {
    match ty {
        Value::String(name) if name.parse::<Primitive>().is_err() => {
            *name = Name::new(name, enclosing).full().to_owned();
        }
        Value::Array(branches) => {
            branches.iter_mut().for_each(|branch| respell_type(branch, enclosing));
        }
        Value::Object(object) if object.len() == 1 => {
            if let Some(bare) = object.remove("type") {
                *ty = bare;
                respell_type(ty, enclosing);
            }
        }
        Value::Object(object) => {
            for key in ["items", "values"] {
                object.get_mut(key).into_iter().for_each(|inner| respell_type(inner, enclosing));
            }
            let Some(written) = object.get("name").and_then(Value::as_str) else {
                return;
            };
            let namespace = object.get("namespace").and_then(Value::as_str);
            let name = Name::new(written, namespace.unwrap_or(enclosing));
            object.remove("namespace");
            object.insert("name".to_owned(), name.full().into());
            let fields = object.get_mut("fields").and_then(Value::as_array_mut);
            for inner in fields.into_iter().flatten().filter_map(|field| field.get_mut("type")) {
                respell_type(inner, name.namespace());
            }
        }
        _ => {}
    }
}
