//! `countersign check`: the server's own analysis, on files.

use std::path::PathBuf;

use countersign_schema::{Advice, Explanation, Format, Grade, Level, Reading};
use serde_json::json;

use super::files::{SchemaOptions, Unreadable};
use super::pipeline::{self, Output};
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

    #[command(flatten)]
    schema: SchemaOptions,

    #[command(flatten)]
    output: Output,

    #[command(flatten)]
    server: pipeline::check::Options,
}

struct Verdict {
    format: Format,
    fingerprint: String,
    advice: Vec<Advice>,
    explanation: Option<Explanation>,
}

impl Verdict {
    fn is_compatible(&self) -> bool {
        self.explanation.as_ref().is_none_or(|found| found.grade() != Grade::Breaking)
    }
}

pub async fn run(options: &Options) -> Exit {
    let Options { new, schema, output, server, .. } = options;
    if server.subject.is_some() {
        let (format, references) = schema.for_a_server();
        return output
            .conclude(pipeline::check::run(server, new, format, &references, *output).await);
    }
    if output.markdown {
        eprintln!("error: --markdown needs --subject and --environment");
        return Exit::Invalid;
    }
    match options.judge() {
        Ok(verdict) => {
            options.print_verdict(&verdict);
            if verdict.is_compatible() { Exit::Fine } else { Exit::Refused }
        }
        Err(unreadable) => unreadable
            .report(options.output.json.then(|| json!({ "valid": false, "compatible": false }))),
    }
}

impl Options {
    fn judge(&self) -> Result<Verdict, Unreadable<'_>> {
        let (source, new) = self.schema.load(&self.new, Reading::New, Format::default())?;
        let history = (1..).zip(&self.against).map(|(number, file)| {
            Ok((number, self.schema.load(file, Reading::Stored, source.format)?.1))
        });
        let explanation =
            Explanation::of(&new, &history.collect::<Result<Vec<_>, _>>()?, self.level);
        let advice = new.advice(self.against.is_empty());
        Ok(Verdict {
            format: source.format,
            fingerprint: source.fingerprint(),
            explanation,
            advice,
        })
    }

    fn print_verdict(&self, verdict: &Verdict) {
        let (level, format) = (self.level, verdict.format);
        if self.output.json {
            return say(json!({
                "valid": true,
                "compatible": verdict.is_compatible(),
                "format": format.to_string(),
                "level": level,
                "fingerprint": verdict.fingerprint,
                "explanation": verdict.explanation.clone().map(ExplanationOut::from),
            "advice": verdict.advice.iter().map(|each| &each.text).collect::<Vec<_>>(),
            }));
        }
        let Some(explanation) = &verdict.explanation else {
            say("The schema is valid.");
            return verdict
                .advice
                .iter()
                .for_each(|each| say(format_args!("- [advice] {}", each.text)));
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
