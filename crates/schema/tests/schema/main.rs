#![allow(clippy::unwrap_used)]

mod changes;
mod connect;
mod contracts;
mod corpus;
mod costs;
mod declarations;
mod decoding;
mod deprecation;
mod drafts;
mod files;
mod fixes;
mod idl;
mod json_conditions;
mod json_schema;
mod json_validator;
mod labels;
mod levels;
mod limits;
mod messages;
mod printing;
mod protobuf;
mod protobuf_dialects;
mod references;
mod repository;
mod repository_drafts;
mod repository_lines;
mod tags;
mod testing;
mod tree;
mod wire;

use countersign_schema::message::{Message, Outcome};
use countersign_schema::{Explanation, Format, Level, Reading, Schema, SchemaError, intake};

/// Reads a file the way an upload is read.
fn upload(file: impl AsRef<[u8]>) -> Result<Schema, SchemaError> {
    let text = intake::read(file.as_ref())?;
    Schema::parse(Format::of(&text).unwrap_or_default(), &text, Reading::New)
}

fn stored(text: &str) -> Result<Schema, SchemaError> {
    Schema::parse(Format::of(text).unwrap_or_default(), text, Reading::Stored)
}

fn explain(old: &str, new: &str, level: Level) -> Explanation {
    Explanation::of(&upload(new).unwrap(), &[(1, stored(old).unwrap())], level).unwrap()
}

/// Each change as its grade, path and kind, with a star where registries differ.
fn listed(explanation: &Explanation) -> Vec<String> {
    let changes = explanation.changes.iter().map(|change| {
        let star = if change.registries_differ { " *" } else { "" };
        format!("{} {} {}{star}", change.grade, change.path, change.kind.in_words())
    });
    changes.collect()
}

fn test(schema: &Schema, message: impl Into<Vec<u8>>) -> Outcome {
    schema.test(&Message { bytes: message.into(), ..Message::default() }).unwrap()
}

/// JSON that is written with single quotes.
fn json(text: &str) -> String {
    text.replace('\'', "\"")
}

fn order(fields: &str) -> String {
    format!(r#"{{"type":"record","name":"Order","fields":[{fields}]}}"#)
}
