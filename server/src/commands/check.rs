//! `countersign check`: the server's own analysis, on files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use countersign_schema::{
    Explanation, Format, Grade, Level, Reading, Schema, SchemaError, intake, text,
};
use serde_json::json;

use crate::exit::{Exit, say};
use crate::explanation::ExplanationOut;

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
    explanation: Option<Explanation>,
}

impl Verdict {
    fn is_compatible(&self) -> bool {
        self.explanation.as_ref().is_none_or(|found| found.grade() != Grade::Breaking)
    }
}

pub fn run(options: &Options) -> Exit {
    match options.judge() {
        Ok(verdict) => {
            options.print_verdict(&verdict);
            if verdict.is_compatible() { Exit::Fine } else { Exit::Refused }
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
        let explanation =
            Explanation::of(&new, &history.collect::<Result<Vec<_>, _>>()?, self.level);
        Ok(Verdict { fingerprint: text::fingerprint(&text), explanation })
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

    fn print_verdict(&self, verdict: &Verdict) {
        let Self { level, format, .. } = self;
        if self.json {
            return say(json!({
                "valid": true,
                "compatible": verdict.is_compatible(),
                "format": format.to_string(),
                "level": level,
                "fingerprint": verdict.fingerprint,
                "explanation": verdict.explanation.clone().map(ExplanationOut::from),
            }));
        }
        let Some(explanation) = &verdict.explanation else {
            return say("The schema is valid.");
        };
        let outcome = if verdict.is_compatible() { "compatible" } else { "not compatible" };
        say(format_args!("Schema is {outcome} under {level}.\n{explanation}"));
        let named: Vec<i64> =
            explanation.changes.iter().filter_map(|change| change.conflicts_with).collect();
        for (number, file) in (1..).zip(&self.against).filter(|(number, _)| named.contains(number))
        {
            say(format_args!("Version {number} is {}.", file.display()));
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
