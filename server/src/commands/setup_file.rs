//! `countersign export` and `countersign apply`: the set-up as a file.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use countersign_schema::intake;
use countersign_workflow::manage::Setup;
use serde_json::{Value, json};

use super::files;
use super::pipeline::{Line, Output, Tone};
use crate::exit::{Exit, say};
use crate::remote::{self, list, text};

#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    remote: remote::Options,
}

#[derive(clap::Args)]
pub struct Apply {
    /// A file as `countersign export` writes it
    file: PathBuf,
    /// Show the difference, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Go on even if that publishes requests that are waiting
    #[arg(long)]
    confirm: bool,
    #[command(flatten)]
    pub output: Output,
    #[command(flatten)]
    remote: remote::Options,
}

/// TOML has no null, and leaves the key out.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, each| !each.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub async fn export(options: &Export) -> Result<Exit> {
    let mut setup = options.remote.connect()?.get("/setup").await?;
    drop_nulls(&mut setup);
    say(toml::to_string(&setup)?.trim_end());
    Ok(Exit::Fine)
}

pub async fn apply(options: &Apply) -> Result<Exit> {
    let name = options.file.display();
    let file =
        files::read(&options.file, intake::text).map_err(|it| anyhow!("{name}: {}", it.error))?;
    // Read into its type here, so that a mistake is reported with its line.
    let setup: Setup = toml::from_str(&file).with_context(|| name.to_string())?;
    let body = json!({ "setup": setup, "dry_run": options.dry_run, "confirm": options.confirm });
    let answer = options.remote.connect()?.post("/setup", body).await?;
    let changes = list(&answer["changes"]);
    let count = format!("{} change{}", changes.len(), if changes.len() == 1 { "" } else { "s" });
    let title = match options.dry_run {
        _ if changes.is_empty() => "The set-up matches the file already".to_owned(),
        true => format!("Nothing was changed. It would make {count}"),
        false => format!("Made {count}"),
    };
    let change = |change: &Value| {
        let action = text(&change["action"]);
        let tone = if action == "add" { Tone::Good } else { Tone::Warning };
        let details = Vec::from_iter(list(&change["details"]).iter().map(text)).join("; ");
        let words = format!("{}: {details}", text(&change["what"]));
        Line::Item(tone, action.to_owned(), words.trim_end_matches([':', ' ']).to_owned())
    };
    let notes = list(&answer["notes"]).iter().map(|note| Line::Text(text(note).to_owned()));
    let lines = [Line::Title(Tone::Plain, title)].into_iter().chain(changes.iter().map(change));
    options.output.print(&answer, lines.chain(notes).collect());
    Ok(Exit::Fine)
}
