//! `countersign check --subject`: the registry's verdict and the consumers' fate, with nothing filed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use countersign_schema::{Format, Source, intake};
use serde_json::Value;

use super::output::Line;
use super::{Output, proposal, report};
use crate::commands::files;
use crate::exit::Exit;
use crate::remote::{self, text};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Against a server")]
pub struct Options {
    /// Check against this subject's versions and consumers, in place of files
    #[arg(long, short, requires = "environment", conflicts_with_all = ["against", "level"])]
    pub subject: Option<String>,

    /// Check against this environment. One file also needs --subject
    #[arg(long, short, conflicts_with_all = ["against", "level"])]
    pub environment: Option<String>,

    /// A JSON file with Confluent's `metadata`, `ruleSet` or both [default: as they are]
    #[arg(long, requires = "subject", value_name = "FILE")]
    data_contract: Option<PathBuf>,

    /// Exit with 1 on any breaking verdict, such as a broken contract. This is the default
    #[arg(long, requires = "environment", overrides_with = "no_strict")]
    strict: bool,

    /// Exit with 1 only if the registry would refuse it
    #[arg(long, requires = "environment")]
    no_strict: bool,

    #[command(flatten)]
    pub remote: remote::Options,
}

impl Options {
    /// For the server's answer on one schema or on several.
    pub fn exit(&self, answer: &Value) -> Exit {
        let passes = match self.no_strict {
            true => answer["compatible"] == true,
            false => answer["verdict"]["grade"] != "breaking",
        };
        if passes { Exit::Fine } else { Exit::Refused }
    }
}

pub async fn run(
    options: &Options,
    file: &Path,
    format: Option<String>,
    references: &[String],
    output: Output,
) -> Result<Exit> {
    let subject = options.subject.as_deref().with_context(|| super::needs_a_subject(file))?;
    let environment = options.environment.as_deref().unwrap_or_default();
    let mut answer = options
        .remote
        .connect()?
        .post(
            "/checks",
            proposal(
                file,
                subject,
                environment,
                format,
                references,
                options.data_contract.as_ref(),
            )?,
        )
        .await?;
    if let Ok(text) = files::read(file, intake::text) {
        report::place_violations(
            &mut answer,
            &Source { format: Format::Avro, text, imports: Vec::new() },
        );
    }
    let (grade, is_compatible) = (text(&answer["verdict"]["grade"]), answer["compatible"] == true);
    let verdict = match (grade, answer["version"].as_i64()) {
        (_, Some(number)) => format!("Already published, as version {number}"),
        _ if !is_compatible => "Schema is not compatible".to_owned(),
        _ if report::breaks_a_rule(&answer) => {
            "The registry would take it, but it breaks a house rule".to_owned()
        }
        ("breaking", _) => "The registry would take it, but it is a breaking change".to_owned(),
        _ if answer["base_version"].is_null() => "Valid, and the first version".to_owned(),
        _ => "Schema is compatible".to_owned(),
    };
    let tone = report::tone(grade);
    let mut lines = vec![Line::Title(tone, format!("{verdict}: `{subject}` in {environment}"))];
    lines.extend(report::refusals(&answer));
    lines.extend(report::analysis(&answer, None));
    output.print(&answer, lines);
    Ok(options.exit(&answer))
}
