use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use countersign_schema::intake;
use countersign_workflow::in_url;
use countersign_workflow::manage::Export;
use serde_json::{Value, json};

use super::files;
use crate::exit::{Exit, say};
use crate::remote::{self, Remote, list, text};
use crate::storage::Storage;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    source: Option<Source>,

    /// The environment whose registry to read. Repeat it for more [default: all]
    #[arg(long, short, value_name = "NAME")]
    environment: Vec<String>,

    #[command(flatten)]
    remote: remote::Options,
}

#[derive(clap::Subcommand)]
enum Source {
    /// Assign owners and links from a CSV file
    Owners {
        file: PathBuf,
        /// Say what would change, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Apply the other rows when some have an error
        #[arg(long)]
        skip_errors: bool,
        #[command(flatten)]
        remote: remote::Options,
    },
    /// Read Klaw's export files straight into the database
    Klaw {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Its name or id, if the export has several
        #[arg(long)]
        tenant: Option<String>,
        /// Say what would be added, and add nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        storage: Storage,
    },
}

pub async fn run(options: Options) -> Result<Exit> {
    match options.source {
        None => registries(&options.remote.connect()?, options.environment).await,
        Some(Source::Owners { file, dry_run, skip_errors, remote }) => {
            owners(&remote.connect()?, &file, dry_run, skip_errors).await
        }
        Some(Source::Klaw { files, tenant, dry_run, storage }) => {
            klaw(&files, tenant.as_deref(), dry_run, &storage).await
        }
    }
}

async fn registries(remote: &Remote, mut names: Vec<String>) -> Result<Exit> {
    if names.is_empty() {
        names = remote
            .all("/environments?")
            .await?
            .iter()
            .map(|each| text(&each["name"]).to_owned())
            .collect();
    }
    anyhow::ensure!(!names.is_empty(), "there is no environment; add one under Admin");
    let mut exit = Exit::Fine;
    for name in names {
        let path = format!("/environments/{}/sync", in_url(&name));
        remote.post(&path, json!({})).await?;
        let show = |sync: &Value| {
            show_progress(&format!("{name}: {} of {} subjects", sync["done"], sync["total"]));
            sync["state"] != "running"
        };
        let sync = remote.follow(&path, show).await;
        show_progress("");
        let sync = sync?;
        if sync["state"] != "done" {
            eprintln!("error: {name}: {}", text(&sync["error"]));
            exit = Exit::Unreachable;
            continue;
        }
        say(format_args!(
            "{name}: subjects {}, versions {}, problems {}, open drift {}",
            sync["subjects"], sync["versions"], sync["problems"], sync["open_drift"]
        ));
        for problem in remote.all(&format!("{path}/problems?")).await? {
            let version = problem["version"]
                .as_i64()
                .map_or(String::new(), |number| format!(" version {number}, kept as text"));
            say(format_args!(
                "  {}{version}: {}",
                text(&problem["subject"]),
                text(&problem["problem"])
            ));
        }
    }
    if !list(&remote.get("/unowned?limit=1").await?["items"]).is_empty() {
        say(format_args!("Assign owners at {}", remote.page("/unowned")));
    }
    Ok(exit)
}

/// Replaces the last line of a terminal. A log gets nothing.
fn show_progress(line: &str) {
    if std::io::stderr().is_terminal() {
        eprint!("\r\x1b[K{line}");
    }
}

async fn owners(remote: &Remote, file: &Path, dry_run: bool, skip_errors: bool) -> Result<Exit> {
    let csv = files::read(file, intake::text)
        .map_err(|unreadable| anyhow!("{}: {}", file.display(), unreadable.error))?;
    let report = remote
        .post("/assignments", json!({ "csv": csv, "dry_run": dry_run, "skip_errors": skip_errors }))
        .await?;
    let (changes, errors) = (list(&report["changes"]), list(&report["errors"]));
    for change in changes {
        let [name, team, role] = ["name", "team", "role"].map(|key| text(&change[key]));
        let place = change["environment"].as_str().map(|name| format!(" in {name}"));
        let was = change["was"].as_str().map(|team| format!(", in place of {team}"));
        say(format_args!("{name}: {team} as {role}{}", place.or(was).unwrap_or_default()));
    }
    for each in list(&report["namespaces"]) {
        say(format_args!("{}: a namespace of {}", text(&each["name"]), text(&each["team"])));
    }
    for column in list(&report["ignored_columns"]) {
        eprintln!("note: the column {column} is ignored");
    }
    for error in errors {
        eprintln!("error: row {}: {}", error["row"], text(&error["message"]));
    }
    let done = if report["is_applied"] == true {
        "Changed"
    } else {
        "Nothing was changed. It would change"
    };
    say(format_args!("{done}: {}. Already up to date: {}.", changes.len(), report["unchanged"]));
    Ok(if errors.is_empty() || skip_errors { Exit::Fine } else { Exit::Invalid })
}

async fn klaw(
    files: &[PathBuf],
    tenant: Option<&str>,
    is_dry_run: bool,
    storage: &Storage,
) -> Result<Exit> {
    let mut export = Export::default();
    for file in files {
        let bytes =
            std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        export.read(&bytes).with_context(|| file.display().to_string())?;
    }
    // A dry run leaves no database behind.
    let scratch = tempfile::tempdir()?;
    let empty = Storage::in_folder(scratch.path().to_owned());
    let storage = if is_dry_run && storage.must_exist().is_err() { &empty } else { storage };
    let report = storage
        .open_as_operator(None)
        .await?
        .operator_import_klaw(export, tenant, is_dry_run)
        .await?;
    report.notes.iter().for_each(say);
    say(format_args!(
        "{} {}.",
        if is_dry_run { "Nothing was changed. It would add" } else { "Added" },
        report.added
    ));
    Ok(Exit::Fine)
}
