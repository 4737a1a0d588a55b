//! From text to checked JSON documents. A `$ref` can reach those documents and nothing else.

use std::sync::Arc;

use jsonc_parser::common::Ranged;
use referencing::{Draft, Registry};
use serde_json::Value;

use super::addresses;
use super::imports::{Imported, Retriever};
use super::lower::lower;
use super::model::Model;
use super::places::{Place, Places};
use crate::error::{quote, shorten};
use crate::limits::Expansion;
use crate::{Import, Reading, SchemaError, json, text};

/// What a relative `$ref` is resolved against, unless the schema has an `$id`.
pub const BASE: &str = "countersign:///schema";

#[derive(Debug)]
pub struct Documents {
    pub root: Value,
    pub draft: Draft,
    pub imports: Arc<[Imported]>,
}

pub fn parse(text: &str, imports: &[Import], reading: Reading) -> Result<Model, SchemaError> {
    let mut expansion = Expansion::default();
    let (root, draft, syntax) = document(text, reading, &mut expansion)?;
    let imported = imports.iter().map(|import| {
        let (document, ..) = document(&import.text, Reading::Stored, &mut expansion)
            .map_err(|error| import.blame(error))?;
        Ok(Imported { name: import.name.clone(), document, bytes: import.text.len() })
    });
    let imports = imported.collect::<Result<_, _>>()?;
    let retriever = Retriever::new(&imports);
    let registry = (Registry::new().draft(draft).retriever(retriever.clone()))
        .add(BASE, &root)
        .and_then(|registry| registry.prepare())
        .map_err(|error| retriever.refusal().unwrap_or_else(|| unresolved(text, &error)))?;
    let mut lowered = lower(&registry, &root, draft, text, reading)?;
    drop(registry);
    let start = syntax.start();
    let mut places = Places { nodes: &mut lowered.nodes, known: &lowered.known };
    places.note(&syntax, &root, Place { at: start, ..Place::default() });
    let documents = Documents { root, draft, imports };
    Ok(Model { nodes: lowered.nodes, root: lowered.root, spare: lowered.spare, start, documents })
}

fn document<'a>(
    text: &'a str,
    reading: Reading,
    expansion: &mut Expansion,
) -> Result<(Value, Draft, jsonc_parser::ast::Value<'a>), SchemaError> {
    let syntax = json::parse(text)?;
    let mut value: Value = serde_json::from_str(&text::compact(&syntax)).map_err(|_| {
        SchemaError::whole(
            "The schema is nested too deeply, or holds a number that is too large. The limit is \
             127 levels of JSON. Move parts of it to `$defs`.",
        )
    })?;
    let draft = draft_of(&value);
    // In one spelling, since an unknown one would be looked up.
    if let Some(marker) = value.get_mut("$schema").filter(|marker| marker.is_string()) {
        *marker = DRAFTS.iter().find(|known| known.1 == draft).map_or("", |known| known.2).into();
    }
    if !(value.is_object() || value.is_boolean()) {
        return Err(SchemaError::at(
            text,
            syntax.start(),
            "A JSON Schema is an object, in braces.",
        ));
    }
    addresses::check(&mut value, reading, expansion).map_err(SchemaError::whole)?;
    let rules = match draft {
        _ if reading == Reading::Stored => return Ok((value, draft, syntax)),
        Draft::Draft4 => jsonschema::draft4::meta::validator(),
        Draft::Draft6 => jsonschema::draft6::meta::validator(),
        Draft::Draft201909 => jsonschema::draft201909::meta::validator(),
        Draft::Draft202012 => jsonschema::draft202012::meta::validator(),
        _ => jsonschema::draft7::meta::validator(),
    };
    // Each registry has its own dialect of patterns, and has the last word on them.
    if let Some(error) = rules.iter_errors(&value).find(|error| error.kind().keyword() != "format")
    {
        return Err(against_the_draft(text, &syntax, &error));
    }
    Ok((value, draft, syntax))
}

const DRAFTS: [(&str, Draft, &str); 5] = [
    ("draft-04", Draft::Draft4, "http://json-schema.org/draft-04/schema#"),
    ("draft-06", Draft::Draft6, "http://json-schema.org/draft-06/schema#"),
    ("draft-07", Draft::Draft7, "http://json-schema.org/draft-07/schema#"),
    ("2019-09", Draft::Draft201909, "https://json-schema.org/draft/2019-09/schema"),
    ("2020-12", Draft::Draft202012, "https://json-schema.org/draft/2020-12/schema"),
];

/// Registries take draft 7 unless the schema names another.
fn draft_of(value: &Value) -> Draft {
    let marker = value.get("$schema").and_then(Value::as_str).unwrap_or_default();
    DRAFTS.iter().find(|(word, ..)| marker.contains(word)).map_or(Draft::Draft7, |known| known.1)
}

fn against_the_draft(
    text: &str,
    syntax: &jsonc_parser::ast::Value<'_>,
    error: &jsonschema::ValidationError<'_>,
) -> SchemaError {
    use jsonc_parser::ast::Value::{Array, Object};
    let (mut place, mut keyword) = (syntax, String::new());
    for step in error.instance_path().iter().map(|step| step.to_string()) {
        let inner = match place {
            Array(list) => step.parse().ok().and_then(|index: usize| list.elements.get(index)),
            Object(object) => {
                keyword.clone_from(&step);
                json::get(object, &step)
            }
            _ => None,
        };
        place = inner.unwrap_or(place);
    }
    let advice = match keyword.as_str() {
        "type" => "Use object, array, string, number, integer, boolean or null.".to_owned(),
        "required" => "List the names of the required properties, beside `properties`.".to_owned(),
        _ => format!("{}.", shorten(&error.to_string())),
    };
    SchemaError::at(text, place.start(), format!("{} is not valid here. {advice}", quote(&keyword)))
}

pub fn unresolved(text: &str, error: &referencing::Error) -> SchemaError {
    use referencing::Error::{NoSuchAnchor, PointerToNowhere, Unretrievable};
    let missing = |target: &str| {
        format!("The `$ref` to {} leads nowhere. Define it, or correct the name.", quote(target))
    };
    let (target, message) = match error {
        Unretrievable { uri, .. } => {
            let name = uri.strip_prefix("countersign:///").unwrap_or(uri);
            let message = format!(
                "{} is not among the references, and no file or URL is ever read. Add a reference \
                 with that name, or copy it into `$defs`.",
                quote(name)
            );
            (name.rsplit('/').next().unwrap_or(name), message)
        }
        PointerToNowhere { pointer } => (pointer.as_str(), missing(pointer)),
        NoSuchAnchor { anchor } => (anchor.as_str(), missing(anchor)),
        other => {
            return SchemaError::whole(format!(
                "A `$ref` or `$id` is invalid. {}.",
                shorten(&other.to_string())
            ));
        }
    };
    let in_a_ref = |(at, _): &(usize, &str)| text[..*at].rsplit('"').nth(2) == Some("$ref");
    match text.match_indices(target).take(100).find(in_a_ref) {
        Some((offset, _)) => SchemaError::at(text, offset, message),
        None => SchemaError::whole(message),
    }
}
