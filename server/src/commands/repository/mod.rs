//! The commands that work on a folder of schemas.

pub mod check;
mod compare;
mod folder;
mod git;
pub mod init;
mod report;
mod selection;
pub mod submit;

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use countersign_schema::repository::{File, FileError, Lines, MANIFEST, Manifest, Repository};
use countersign_schema::{Source, intake};
use serde_json::{Value, json};

use super::pipeline::report::place_violations;
use super::progress::Progress;
use crate::remote::text;

/// A folder, and the subjects in it.
pub struct Checkout {
    files: Vec<File>,
    manifest: Option<Manifest>,
    repository: Repository,
    /// What goes before a file's path, so that it holds from where the command was run.
    pub prefix: String,
}

impl Checkout {
    /// Without a manifest, each schema is a subject that is named by its path.
    fn open(directory: &Path, needs_manifest: bool, progress: &Progress) -> Result<Self> {
        let files = folder::read(directory, None, progress)?;
        progress.step("Following imports");
        let manifest = Manifest::among(&files)?;
        let repository = match &manifest {
            Some(manifest) => Repository::read_with(manifest, &files),
            None if needs_manifest => Repository::read(&files),
            None => Repository::read_by_path(&files),
        }?;
        anyhow::ensure!(
            !repository.entries.is_empty(),
            "{} holds no schema. Give a folder with .avsc, .avdl, .json or .proto files",
            directory.display()
        );
        for warning in &repository.warnings {
            eprintln!("warning: {warning}");
        }
        let parts = directory.components().filter(|part| part.as_os_str() != ".");
        let prefix = (parts.filter(|_| directory.is_relative()))
            .map(|part| format!("{}/", part.as_os_str().to_string_lossy()))
            .collect();
        Ok(Self { files, manifest, repository, prefix })
    }

    /// The manifest and the files that it reaches, as the API takes them.
    fn for_a_server(&self) -> Result<Vec<Value>, FileError> {
        let is_needed = |file: &&File| {
            file.path == MANIFEST || self.repository.reached.binary_search(&file.path).is_ok()
        };
        let decoded = |File { path, bytes }: &File| {
            let text = intake::text(bytes).map_err(|error| FileError::new(path, error))?;
            Ok(json!({ "path": path, "text": text }))
        };
        self.files.iter().filter(is_needed).map(decoded).collect()
    }

    /// Gives each change in `subjects` the `line` that it has in its subject's file.
    pub fn add_lines(&self, subjects: &mut Value) {
        let entries: HashMap<&str, _> =
            self.repository.entries.iter().map(|entry| (&*entry.subject, entry)).collect();
        let files: HashMap<&String, _> =
            self.files.iter().map(|file| (&file.path, &file.bytes)).collect();
        for subject in subjects.as_array_mut().into_iter().flatten() {
            let Some(entry) = entries.get(text(&subject["subject"])) else { continue };
            // The entry's text will not do, since Avro IDL has been compiled there.
            let own = files.get(&entry.path).and_then(|bytes| intake::text(bytes).ok());
            let source =
                Source { format: entry.format, text: own.unwrap_or_default(), imports: Vec::new() };
            place_violations(subject, &source);
            let Some(Value::Array(changes)) = subject.pointer_mut("/explanation/changes") else {
                continue;
            };
            let lines = Lines::of(&source);
            for change in changes.iter_mut().filter(|change| change.is_object()) {
                change["line"] = json!(lines.line(text(&change["path"])));
            }
        }
    }
}
