//! `countersign check --subject`: the registry's verdict and the consumers' fate, with nothing filed.

use std::path::Path;

use anyhow::Result;

use super::output::{Line, Tone};
use super::{Output, proposal, report};
use crate::exit::Exit;
use crate::remote::{self, list, text};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Against a server")]
pub struct Options {
    /// Check against this subject's versions and consumers, in place of files
    #[arg(long, short, requires = "environment", conflicts_with_all = ["against", "level"])]
    pub subject: Option<String>,

    #[arg(long, short, requires = "subject")]
    environment: Option<String>,

    /// Also exit with 1 if it breaks a linked team's contract
    #[arg(long, requires = "subject")]
    strict: bool,

    #[command(flatten)]
    remote: remote::Options,
}

pub async fn run(
    options: &Options,
    file: &Path,
    format: Option<String>,
    references: &[String],
    output: Output,
) -> Result<Exit> {
    let [subject, environment] =
        [&options.subject, &options.environment].map(|name| name.as_deref().unwrap_or_default());
    let answer = options
        .remote
        .connect()?
        .post("/checks", proposal(file, subject, environment, format, references)?)
        .await?;
    let broken = list(&answer["impact"]).iter().filter(|each| each["status"] == "breaks").count();
    let is_compatible = answer["compatible"] == true;
    let (tone, verdict) = match answer["version"].as_i64() {
        Some(number) => (Tone::Good, format!("Already published, as version {number}")),
        None if !is_compatible => (Tone::Bad, "Schema is not compatible".to_owned()),
        None if broken > 0 => {
            (Tone::Warning, format!("Compatible, and it breaks {broken} of the linked teams"))
        }
        None if answer["base_version"].is_null() => {
            (Tone::Good, "Valid, and the first version".to_owned())
        }
        None => (Tone::Good, "Schema is compatible".to_owned()),
    };
    let mut lines = vec![Line::Title(tone, format!("{verdict}: `{subject}` in {environment}"))];
    // Our own reasons are among the changes. The registry's are not.
    if answer["explanation"]["grade"] != "breaking" {
        lines.extend(
            list(&answer["reasons"])
                .iter()
                .map(|reason| Line::Item(Tone::Bad, "refused".to_owned(), text(reason).to_owned())),
        );
    }
    lines.extend(report::analysis(&answer));
    output.print(&answer, lines);
    Ok(if is_compatible && !(options.strict && broken > 0) { Exit::Fine } else { Exit::Refused })
}
