#![allow(clippy::unwrap_used)]

mod changes;
mod corpus;
mod decoding;
mod files;
mod labels;
mod levels;
mod limits;
mod messages;
mod printing;

use countersign_schema::{Explanation, Format, Level, Reading, Schema, SchemaError, intake};

/// Reads a file the way an upload is read.
fn upload(file: impl AsRef<[u8]>) -> Result<Schema, SchemaError> {
    Schema::parse(Format::Avro, &intake::read(file.as_ref())?, Reading::New)
}

fn stored(text: &str) -> Result<Schema, SchemaError> {
    Schema::parse(Format::Avro, text, Reading::Stored)
}

fn explain(old: &str, new: &str, level: Level) -> Explanation {
    Explanation::of(&upload(new).unwrap(), &[(1, stored(old).unwrap())], level).unwrap()
}

fn order(fields: &str) -> String {
    format!(r#"{{"type":"record","name":"Order","fields":[{fields}]}}"#)
}
