//! `countersign check`: the server's own analysis, on files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use countersign_schema::{Conflict, Format, Level, Reading, Schema, SchemaError, intake, text};
use serde_json::json;

use crate::exit::{Exit, say};

#[derive(clap::Args)]
pub struct Options {
    /// The schema to check, or - for standard input
    new: PathBuf,

    /// An earlier version. Repeat it for a history, oldest first
    #[arg(long, value_name = "OLD")]
    against: Vec<PathBuf>,

    /// NONE, BACKWARD, FORWARD or FULL, the last three also with _TRANSITIVE
    #[arg(long, default_value = "BACKWARD", value_parser = Level::named)]
    level: Level,

    /// The schema language
    #[arg(long, default_value = "avro", value_parser = Format::named)]
    format: Format,

    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

struct Unreadable<'a> {
    file: &'a Path,
    error: SchemaError,
}

struct Verdict {
    fingerprint: String,
    conflicts: Vec<Conflict>,
}

pub fn run(options: &Options) -> Exit {
    match options.judge() {
        Ok(verdict) => {
            options.print_verdict(&verdict);
            if verdict.conflicts.is_empty() { Exit::Fine } else { Exit::Refused }
        }
        Err(Unreadable { file, error }) => {
            if options.json {
                let (line, column) = error.position.map(|at| (at.line, at.column)).unzip();
                let error = json!({
                    "file": file.to_string_lossy(),
                    "message": error.message,
                    "line": line,
                    "column": column,
                });
                say(json!({ "valid": false, "compatible": false, "error": error }));
            } else {
                eprintln!("error: {}: {error}", file.display());
            }
            Exit::Invalid
        }
    }
}

impl Options {
    fn judge(&self) -> Result<Verdict, Unreadable<'_>> {
        let (text, new) = self.load(&self.new, Reading::New)?;
        let history = (1..)
            .zip(&self.against)
            .map(|(number, file)| Ok((number, self.load(file, Reading::Stored)?.1)));
        let conflicts = self.level.conflicts(&new, &history.collect::<Result<Vec<_>, _>>()?);
        Ok(Verdict { fingerprint: text::fingerprint(&text), conflicts })
    }

    fn load<'a>(
        &self,
        file: &'a Path,
        reading: Reading,
    ) -> Result<(String, Schema), Unreadable<'a>> {
        let load = || {
            let bytes = read_bounded(file).map_err(|error| SchemaError {
                message: format!("Cannot read it: {error}."),
                position: None,
            })?;
            let text = intake::read(&bytes)?;
            let schema = Schema::parse(self.format, &text, reading)?;
            Ok((text, schema))
        };
        load().map_err(|error| Unreadable { file, error })
    }

    fn print_verdict(&self, Verdict { fingerprint, conflicts }: &Verdict) {
        let Self { level, format, .. } = self;
        if self.json {
            return say(json!({
                "valid": true,
                "compatible": conflicts.is_empty(),
                "format": format.to_string(),
                "level": level,
                "fingerprint": fingerprint,
                "conflicts": conflicts,
            }));
        }
        match (self.against.is_empty(), conflicts.is_empty()) {
            (true, _) => say("The schema is valid."),
            (false, true) => {
                say(format_args!("The schema is valid, and compatible under {level}."))
            }
            (false, false) => say(format_args!("Schema is not compatible under {level}.")),
        }
        for (number, file) in (1..).zip(&self.against) {
            let mut against =
                conflicts.iter().filter(|conflict| conflict.version == number).peekable();
            if against.peek().is_some() {
                say(format_args!("\nAgainst version {number} ({}):", file.display()));
            }
            against.for_each(|conflict| say(format_args!("  - {conflict}")));
        }
    }
}

/// Stops just past the limit, so that a huge file is refused without being read.
fn read_bounded(file: &Path) -> std::io::Result<Vec<u8>> {
    let source: Box<dyn Read> =
        if file == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(file)?) };
    let mut bytes = Vec::new();
    source.take(intake::MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
