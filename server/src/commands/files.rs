//! Reading the files that a command is given. Only those: a schema's own imports open none.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use countersign_schema::{Format, Import, Reading, Schema, SchemaError, Source, intake};
use serde_json::{Value, json};

use crate::exit::{Exit, say};

#[derive(clap::Args)]
pub struct SchemaOptions {
    /// avro, json or protobuf [default: as the text shows, or else avro]
    #[arg(long, value_parser = Format::named)]
    format: Option<Format>,

    /// A schema that it refers to, with the name that its import or $ref has. With --subject, [NAME=]SUBJECT[@VERSION]
    #[arg(long = "reference", value_name = "[NAME=]FILE")]
    references: Vec<PathBuf>,
}

pub struct Unreadable<'a> {
    pub file: &'a Path,
    pub error: SchemaError,
}

impl Unreadable<'_> {
    /// As part of `json`, if that is wanted.
    pub fn report(self, json: Option<Value>) -> Exit {
        let Self { file, error } = self;
        let (line, column) = error.position.map(|at| (at.line, at.column)).unzip();
        match json {
            Some(mut json) => {
                json["error"] = json!({ "file": file.to_string_lossy(), "message": error.message, "line": line, "column": column });
                say(json);
            }
            None => eprintln!("error: {}: {error}", file.display()),
        }
        Exit::Invalid
    }
}

impl SchemaOptions {
    /// There, a reference names a subject and not a file.
    pub fn for_a_server(&self) -> (Option<String>, Vec<String>) {
        (
            self.format.map(|format| format.to_string()),
            self.references.iter().map(|each| each.to_string_lossy().into_owned()).collect(),
        )
    }

    /// `otherwise` is the format of a text that could be in several.
    pub fn load<'a>(
        &'a self,
        file: &'a Path,
        reading: Reading,
        otherwise: Format,
    ) -> Result<(Source, Schema), Unreadable<'a>> {
        let imports = self.references.iter().map(|reference| {
            let named = reference.to_str().and_then(|both| both.split_once('='));
            let file = named.map_or(reference.as_path(), |(_, file)| Path::new(file));
            let name = named.map_or(reference.to_string_lossy(), |(name, _)| name.into());
            Ok(Import { name: name.into_owned(), text: read(file, intake::read)? })
        });
        let (imports, text) = (imports.collect::<Result<_, _>>()?, read(file, intake::read)?);
        let source = Source {
            format: self.format.or_else(|| Format::of(&text)).unwrap_or(otherwise),
            text,
            imports,
        };
        let schema = source.parse(reading).map_err(|error| Unreadable { file, error })?;
        Ok((source, schema))
    }
}

/// Stops just past the limit, so that a huge file is refused without being read. `-` is standard input.
pub fn read<T>(
    file: &Path,
    take: impl FnOnce(&[u8]) -> Result<T, SchemaError>,
) -> Result<T, Unreadable<'_>> {
    let read = || {
        let source: Box<dyn Read> =
            if file == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(file)?) };
        let mut bytes = Vec::new();
        source.take(intake::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = read().map_err(|error| SchemaError {
        message: format!("Cannot read it: {error}."),
        position: None,
    });
    bytes.and_then(|bytes| take(&bytes)).map_err(|error| Unreadable { file, error })
}
