//! The sandbox's configs and modes. As in Confluent, a subject's own config hides the whole of the
//! global one.

use std::collections::HashMap;

use countersign_schema::Level;
use serde_json::{Map, Value};

use crate::wire::Failure;

#[derive(Clone, Default)]
pub struct Entry {
    pub level: Level,
    pub settings: Map<String, Value>,
}

impl Entry {
    /// Replies to a read and to a write have different keys for the level.
    pub fn describe(&self, level_key: &str) -> Value {
        let mut reply = self.settings.clone();
        reply.insert(level_key.to_owned(), <&str>::from(self.level).into());
        reply.into()
    }
}

/// By subject, where `None` is the whole registry.
#[derive(Default)]
pub struct Configs {
    entries: HashMap<Option<String>, Entry>,
    modes: HashMap<Option<String>, String>,
}

impl Configs {
    pub fn set(
        &mut self,
        subject: Option<String>,
        level: Option<Level>,
        settings: Map<String, Value>,
    ) {
        let mut entry = self.entries.remove(&subject).unwrap_or_default();
        entry.settings.extend(settings);
        entry.settings.retain(|_, value| !value.is_null());
        self.entries.extend(level.map(|level| (subject, Entry { level, ..entry })));
    }

    pub fn own(&self, subject: Option<&str>) -> Option<Entry> {
        self.entries.get(&subject.map(str::to_owned)).cloned()
    }

    pub fn in_force(&self, subject: Option<&str>) -> Entry {
        self.own(subject).or_else(|| self.own(None)).unwrap_or_default()
    }

    pub fn set_mode(&mut self, subject: Option<String>, mode: Option<String>) {
        self.modes.remove(&subject);
        self.modes.extend(mode.map(|mode| (subject, mode)));
    }

    pub fn mode(&self, subject: Option<&str>) -> &str {
        let mode = self.modes.get(&subject.map(str::to_owned)).or(self.modes.get(&None));
        mode.map_or("READWRITE", String::as_str)
    }

    pub fn must_be_in(&self, subject: Option<&str>, modes: &[&str]) -> Result<(), Failure> {
        match self.mode(subject) {
            mode if modes.contains(&mode) => Ok(()),
            mode => Err(Failure::new(42205, format!("The mode is {mode}."))),
        }
    }
}
