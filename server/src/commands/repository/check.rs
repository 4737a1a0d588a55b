//! `countersign check DIR`: by itself, against an earlier state of the folder, or against a server.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use countersign_schema::Level;
use countersign_schema::repository::{FileError, Manifest, Repository};
use serde_json::json;

use super::compare::compare;
use super::report::{self, counted, error_json};
use super::{Checkout, folder, git};
use crate::commands::pipeline::report::tone;
use crate::commands::pipeline::{self, Line, Output, Tone};
use crate::commands::progress::Progress;
use crate::exit::Exit;
use crate::remote::{list, text};

/// `against` is a folder, or else a git revision.
pub fn without_a_server(
    directory: &Path,
    against: Option<&Path>,
    level: Level,
    output: Output,
) -> Result<Exit> {
    let progress = Progress::start();
    let new = match Checkout::open(directory, false, &progress) {
        Ok(new) => new,
        Err(error) => {
            drop(progress);
            return report_mistake(error, output);
        }
    };
    let old = against.map(|against| earlier(directory, against, &new, &progress)).transpose()?;
    let mut answer = compare(&new.repository, old.as_ref(), level, &progress);
    new.add_lines(&mut answer["subjects"]);
    drop(progress);

    let (mistakes, subjects) = (list(&answer["errors"]).len(), list(&answer["subjects"]).len());
    let (exit, title) = match (mistakes, &old) {
        (1.., _) => (Exit::Invalid, format!("Found {}", counted(mistakes, "invalid schema"))),
        (_, None) => (Exit::Fine, format!("Found {}", counted(subjects, "valid schema"))),
        _ if answer["compatible"] == false => {
            (Exit::Refused, format!("The schemas are not compatible under {level}"))
        }
        _ if subjects == 0 && list(&answer["removed"]).is_empty() => {
            (Exit::Fine, "No schema has changed".to_owned())
        }
        _ => (Exit::Fine, format!("The schemas are compatible under {level}")),
    };
    let grade = answer["verdict"]["grade"].as_str().unwrap_or("breaking");
    let mut lines = vec![Line::Title(tone(grade), title)];
    lines.extend(report::errors(&answer, &new.prefix));
    lines.extend(old.iter().flat_map(|_| report::subjects(&answer, &new.prefix)));
    output.print(&answer, lines);
    Ok(exit)
}

/// An import that cannot be followed is reported as any other mistake in a file is.
fn report_mistake(error: anyhow::Error, output: Output) -> Result<Exit> {
    let mistake = error_json(&error.downcast::<FileError>()?);
    let answer =
        json!({ "valid": false, "compatible": false, "error": mistake, "errors": [mistake] });
    let mut lines = vec![Line::Title(Tone::Bad, "The folder could not be checked".to_owned())];
    lines.extend(report::errors(&answer, ""));
    output.print(&answer, lines);
    Ok(Exit::Invalid)
}

/// The earlier side has its own imports, and its own manifest if both sides have one.
fn earlier(
    directory: &Path,
    against: &Path,
    new: &Checkout,
    progress: &Progress,
) -> Result<Repository> {
    ensure!(!against.is_file(), "{} is a file. Give a folder or a git revision", against.display());
    progress.step("Reading the earlier files");
    let files = match against.is_dir() {
        true => folder::read(against, new.manifest.as_ref(), progress)?,
        false => git::read(directory, &against.to_string_lossy(), new.manifest.as_ref())?,
    };
    progress.step("Following the earlier imports");
    let read = || match (&new.manifest, Manifest::among(&files)?) {
        (None, _) => Repository::read_by_path(&files),
        (Some(_), Some(own)) => Repository::read_with(&own, &files),
        (Some(newer), None) => Repository::read_with(&newer.only_for(&files), &files),
    };
    read().with_context(|| format!("in {}", against.display()))
}

pub async fn against_a_server(
    directory: &Path,
    environment: &str,
    options: &pipeline::check::Options,
    output: Output,
) -> Result<Exit> {
    let (remote, progress) = (options.remote.connect()?, Progress::start());
    let checkout = Checkout::open(directory, true, &progress)?;
    let body = json!({ "environment": environment, "files": checkout.for_a_server()? });
    let subjects = counted(checkout.repository.entries.len(), "subject");
    progress.step(format!("Waiting for the server to check {subjects}"));
    let mut answer = remote.post("/change-set-checks", body).await?;
    if let Some(subjects) = answer.get_mut("subjects") {
        checkout.add_lines(subjects);
    }
    drop(progress);

    let grade = text(&answer["verdict"]["grade"]);
    let title = match grade {
        _ if answer["compatible"] != true => "The schemas are not compatible",
        _ if list(&answer["subjects"]).iter().any(pipeline::report::breaks_a_rule) => {
            "The schemas break a house rule"
        }
        "breaking" => "The registry would take the schemas, but the change is breaking",
        _ if list(&answer["subjects"]).is_empty() => "Every schema is already published",
        _ => "The schemas are compatible",
    };
    let mut lines = vec![Line::Title(tone(grade), format!("{title} in {environment}"))];
    lines.extend(report::subjects(&answer, &checkout.prefix));
    output.print(&answer, lines);
    Ok(options.exit(&answer))
}
