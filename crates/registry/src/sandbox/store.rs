//! The sandbox's subjects, and the rules of a registry.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use countersign_schema::{Explanation, Import, Level, MAX_IMPORTS, Reading, Schema, Source, text};
use serde_json::{Map, Value};

use super::config::{Configs, Entry};
use super::content::{Content, Identity};
use super::journal::{Change, Journal};
use crate::wire::Failure;
use crate::{Config, Reference};

type Result<T> = std::result::Result<T, Failure>;

/// The modes in which a config may change and a version be deleted.
const WRITABLE: &[&str] = &["READWRITE", "IMPORT"];

#[derive(Clone, Copy, Debug)]
pub struct Version {
    pub number: i64,
    pub id: i64,
    deleted: bool,
}

/// How a URL names a version.
#[derive(Clone, Copy, Debug)]
pub enum Which {
    Latest,
    Number(i64),
}

#[derive(Default)]
pub struct Store {
    journal: Option<Journal>,
    subjects: BTreeMap<String, Vec<Version>>,
    contents: HashMap<i64, Content>,
    /// One text has one id under every subject.
    ids: HashMap<Identity, i64>,
    configs: Configs,
}

impl Store {
    pub fn replay(journal: Journal, changes: Vec<Change>) -> Self {
        let mut store = Self { journal: Some(journal), ..Self::default() };
        changes.into_iter().for_each(|change| store.apply(change));
        store
    }

    fn commit(&mut self, change: Change) -> Result<()> {
        if let Some(journal) = &mut self.journal {
            (journal.append(&change))
                .map_err(|error| Failure::new(50001, format!("Could not store it: {error}")))?;
        }
        self.apply(change);
        Ok(())
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Register { subject, version, id, content } => {
                self.ids.extend(content.identity().ok().map(|identity| (identity, id)));
                self.contents.entry(id).or_insert(content);
                let version = Version { number: version, id, deleted: false };
                self.subjects.entry(subject).or_default().push(version);
            }
            Change::Delete { subject, versions, permanent } => {
                self.subjects.entry(subject).or_default().retain_mut(|version| {
                    let named = versions.contains(&version.number);
                    version.deleted |= named;
                    !(named && permanent)
                });
            }
            Change::SetLevel { subject, level, settings } => {
                self.configs.set(subject, level, settings)
            }
            Change::SetMode { subject, mode } => self.configs.set_mode(subject, mode),
        }
    }

    pub fn subjects(&self, with_deleted: bool) -> Vec<&str> {
        (self.subjects.keys().map(String::as_str))
            .filter(|subject| self.versions(subject, with_deleted).is_ok())
            .collect()
    }

    /// Never empty: a subject without versions does not exist.
    pub fn versions(&self, subject: &str, with_deleted: bool) -> Result<Vec<Version>> {
        let all = self.subjects.get(subject).into_iter().flatten().copied();
        let versions: Vec<Version> =
            all.filter(|version| with_deleted || !version.deleted).collect();
        if versions.is_empty() { Err(Failure::no_subject(subject)) } else { Ok(versions) }
    }

    pub fn version(&self, subject: &str, which: Which, with_deleted: bool) -> Result<Version> {
        let versions = self.versions(subject, with_deleted)?;
        let found = match which {
            Which::Latest => versions.last(),
            Which::Number(number) => versions.iter().find(|version| version.number == number),
        };
        found.copied().ok_or_else(Failure::no_version)
    }

    pub fn content(&self, id: i64) -> Result<&Content> {
        self.contents.get(&id).ok_or_else(Failure::no_schema)
    }

    fn parse(&self, content: &Content, reading: Reading) -> Result<Schema> {
        let mut imports = Vec::new();
        self.gather(content, &mut Vec::new(), &mut imports)?;
        let source = Source { format: content.format, text: content.schema.clone(), imports };
        source.parse(reading).map_err(Failure::invalid_schema)
    }

    fn gather(
        &self,
        content: &Content,
        names: &mut Vec<String>,
        imports: &mut Vec<Import>,
    ) -> Result<()> {
        for Reference { name, subject, version } in &content.references {
            if names.contains(name) || names.len() > MAX_IMPORTS {
                continue;
            }
            names.push(name.clone());
            let found = self.version(subject, Which::Number(*version), false).map_err(|_| {
                Failure::invalid_schema(format!(
                    "There is no version {version} of '{subject}' to refer to."
                ))
            })?;
            let referred = self.content(found.id)?;
            self.gather(referred, names, imports)?;
            imports.push(Import { name: name.clone(), text: referred.schema.clone() });
        }
        Ok(())
    }

    /// The ids of the live schemas that refer to one of `numbers`.
    pub fn referring_to(&self, subject: &str, numbers: &[i64]) -> BTreeSet<i64> {
        let is_wanted =
            |each: &Reference| each.subject == subject && numbers.contains(&each.version);
        let live = self.subjects.values().flatten().filter(|version| !version.deleted);
        live.map(|version| version.id)
            .filter(|id| {
                self.contents
                    .get(id)
                    .is_some_and(|content| content.references.iter().any(is_wanted))
            })
            .collect()
    }

    fn delete(&mut self, subject: &str, versions: Vec<i64>, permanent: bool) -> Result<()> {
        self.configs.must_be_in(Some(subject), WRITABLE)?;
        if !self.referring_to(subject, &versions).is_empty() {
            return Err(Failure::new(42206, "Another schema refers to it."));
        }
        self.commit(Change::Delete { subject: subject.to_owned(), versions, permanent })
    }

    pub fn lookup(&self, subject: &str, schema: &Content, with_deleted: bool) -> Result<Version> {
        let versions = self.versions(subject, with_deleted)?;
        self.parse(schema, Reading::Stored)?;
        for content in [schema, &self.completed(subject, schema)] {
            let id = self.ids.get(&content.identity()?);
            if let Some(found) = versions.iter().rfind(|version| Some(&version.id) == id) {
                return Ok(*found);
            }
        }
        Err(Failure::no_schema())
    }

    /// With the metadata and rules that it gets from the latest version and the config.
    fn completed(&self, subject: &str, schema: &Content) -> Content {
        let latest =
            self.version(subject, Which::Latest, false).and_then(|last| self.content(last.id));
        let previous = latest.map(|latest| latest.data_contract.clone()).unwrap_or_default();
        let Entry { level, settings } = self.configs.in_force(Some(subject));
        let data_contract = Config::of(level, settings).apply(&schema.data_contract, &previous);
        Content { data_contract, ..schema.clone() }
    }

    /// Why `schema` conflicts with one version, or with `None` with all that the level covers.
    /// Under a transitive level the whole history counts either way, as it does in Karapace.
    pub fn dry_run(
        &self,
        subject: &str,
        schema: &Content,
        which: Option<Which>,
    ) -> Result<Vec<String>> {
        let new = self.parse(schema, Reading::New)?;
        let Entry { level, settings } = self.configs.in_force(Some(subject));
        let mut against = self.versions(subject, false).unwrap_or_default();
        if let Some(which) = which {
            let named = self.version(subject, which, false).map_err(|_| Failure::no_version())?;
            if !level.is_transitive() {
                against = vec![named];
            }
        }
        if let Some(property) = settings.get("compatibilityGroup").and_then(Value::as_str) {
            let group = |content: &Content| {
                content.data_contract.metadata()?["properties"].get(property).cloned()
            };
            against.retain(|old| self.content(old.id).is_ok_and(|old| group(old) == group(schema)));
        }
        let history = (level.scope(&against).iter())
            .map(|version| {
                Ok((version.number, self.parse(self.content(version.id)?, Reading::Stored)?))
            })
            .collect::<Result<Vec<_>>>()?;
        let mut reasons =
            Explanation::of(&new, &history, level).map_or(Vec::new(), |found| found.conflicts());
        if !reasons.is_empty() {
            let checks = history
                .iter()
                .flat_map(|(_, old)| level.directions().iter().map(move |&way| (old, way)));
            let codes: BTreeSet<_> =
                checks.flat_map(|(old, way)| new.registry_codes(old, way)).collect();
            reasons.extend(codes.into_iter().map(str::to_owned));
        }
        Ok(reasons)
    }

    pub fn register(&mut self, subject: &str, schema: &Content) -> Result<i64> {
        if subject.contains(char::is_control) {
            return Err(Failure::new(42208, "A subject's name cannot hold control characters."));
        }
        if let Ok(held) = self.lookup(subject, schema, false) {
            return Ok(held.id);
        }
        self.configs.must_be_in(Some(subject), &["READWRITE"])?;
        let schema = &self.completed(subject, schema);
        let conflicts = self.dry_run(subject, schema, None)?;
        if !conflicts.is_empty() {
            let (level, reasons) =
                (self.configs.in_force(Some(subject)).level, conflicts.join(" "));
            return Err(Failure::new(409, format!("Incompatible under {level}. {reasons}")));
        }
        let id =
            self.ids.get(&schema.identity()?).copied().unwrap_or(self.contents.len() as i64 + 1);
        let version = self.version(subject, Which::Latest, true).map_or(1, |last| last.number + 1);
        let content = Content { schema: text::plain(&schema.schema), ..schema.clone() };
        self.commit(Change::Register { subject: subject.to_owned(), version, id, content })?;
        Ok(id)
    }

    pub fn delete_subject(&mut self, subject: &str, permanent: bool) -> Result<Vec<i64>> {
        let all = self.versions(subject, true)?;
        let doomed = match (self.versions(subject, false), permanent) {
            (Ok(live), false) => live,
            (Err(_), true) => all,
            (Ok(_), true) => return Err(Failure::new(40405, "Soft-delete the subject first.")),
            (Err(_), false) => return Err(Failure::new(40404, "The subject is soft-deleted.")),
        };
        let versions: Vec<i64> = doomed.iter().map(|version| version.number).collect();
        self.delete(subject, versions.clone(), permanent)?;
        Ok(versions)
    }

    pub fn delete_version(&mut self, subject: &str, which: Which, permanent: bool) -> Result<i64> {
        let with_deleted = permanent || matches!(which, Which::Number(_));
        let version = self.version(subject, which, with_deleted)?;
        match (version.deleted, permanent) {
            (true, false) => return Err(Failure::new(40406, "The version is soft-deleted.")),
            (false, true) => return Err(Failure::new(40407, "Soft-delete the version first.")),
            _ => {}
        }
        self.delete(subject, vec![version.number], permanent)?;
        Ok(version.number)
    }

    pub fn configs(&self) -> &Configs {
        &self.configs
    }

    pub fn set_config(
        &mut self,
        subject: Option<String>,
        level: Option<Level>,
        settings: Map<String, Value>,
    ) -> Result<()> {
        self.configs.must_be_in(subject.as_deref(), WRITABLE)?;
        self.commit(Change::SetLevel { subject, level, settings })
    }

    pub fn set_mode(&mut self, subject: Option<String>, mode: Option<String>) -> Result<()> {
        self.commit(Change::SetMode { subject, mode })
    }
}
