//! `countersign pull`: a version's text, as it was approved.

use std::path::PathBuf;

use anyhow::{Context, Result};
use countersign_workflow::in_url;

use crate::exit::{Exit, say};
use crate::remote::{self, text};

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, short)]
    subject: String,

    #[arg(long, short)]
    environment: String,

    /// [default: the latest]
    #[arg(long, value_name = "N")]
    version: Option<i64>,

    /// Write it here, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Print it as JSON, with its number, id and references
    #[arg(long, conflicts_with = "output")]
    pub json: bool,

    #[command(flatten)]
    remote: remote::Options,
}

pub async fn run(
    Options { subject, environment, version, output, json, remote }: &Options,
) -> Result<Exit> {
    let path =
        format!("/subjects/{}/versions?environment={}", in_url(subject), in_url(environment));
    let versions = remote.connect()?.all(&path).await?;
    let found =
        versions.iter().rfind(|each| version.is_none_or(|number| each["version"] == number));
    let found = found.with_context(|| format!("{environment} has no such version of {subject}"))?;
    if found["origin"] == "drift" && found["acknowledged"] == false {
        eprintln!("warning: version {} was registered without review", found["version"]);
    }
    let schema = text(&found["schema"]);
    match output {
        Some(file) => std::fs::write(file, schema)
            .with_context(|| format!("cannot write {}", file.display()))?,
        None if *json => say(found),
        None => say(schema.trim_end_matches('\n')),
    }
    Ok(Exit::Fine)
}
