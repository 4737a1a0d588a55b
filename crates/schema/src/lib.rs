//! Reads and compares event schemas. Nothing here does I/O.
//!
//! Bytes become text in [`intake`], text becomes a [`Schema`], and an [`Explanation`] says
//! what it changes and whom that hurts.

mod avro;
mod change;
pub mod diff;
mod error;
mod explanation;
pub mod intake;
mod json;
mod level;
pub mod text;

use std::collections::BTreeSet;

pub use change::{Change, ChangeKind, Direction, Grade, Harm};
pub use error::{Position, SchemaError};
pub use explanation::{Counts, Explanation, UpgradeOrder};
pub use level::Level;

/// A schema language.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Format {
    #[default]
    Avro,
}

impl Format {
    /// Reads a format's name as a user typed it.
    pub fn named(name: &str) -> Result<Self, String> {
        name.parse().map_err(|_| format!("The format `{name}` is not supported. Use `avro`."))
    }
}

/// Registries hold versions that they would refuse today, so there are two ways to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A proposal: names must be ASCII, and defaults must fit their types.
    New,
    /// A version that a registry already holds: defaults and namespaces go unchecked.
    Stored,
}

/// A valid schema.
#[derive(Debug)]
pub struct Schema(avro::Model);

impl Schema {
    pub fn parse(format: Format, text: &str, reading: Reading) -> Result<Self, SchemaError> {
        match format {
            Format::Avro => avro::parse(text, reading).map(Self),
        }
    }

    /// Whether data flows in `direction` between this schema and `old`.
    pub fn resolves(&self, old: &Self, direction: Direction) -> bool {
        let (reader, writer) = self.reader_and_writer(old, direction);
        avro::resolves(reader, writer)
    }

    /// The codes by which Confluent would say why it does not.
    pub fn registry_codes(&self, old: &Self, direction: Direction) -> BTreeSet<&'static str> {
        let (reader, writer) = self.reader_and_writer(old, direction);
        avro::codes(reader, writer)
    }

    fn differences_from(&self, old: &Self) -> Vec<change::Difference> {
        avro::differences(&self.0, &old.0)
    }

    fn reader_and_writer<'a>(
        &'a self,
        old: &'a Self,
        direction: Direction,
    ) -> (&'a avro::Model, &'a avro::Model) {
        match direction {
            Direction::Backward => (&self.0, &old.0),
            Direction::Forward => (&old.0, &self.0),
        }
    }
}

/// A key that two schemas share when Confluent would store them as one version. It is looser than
/// [`text::fingerprint`]: it also ignores how names and primitive types are spelled.
pub fn registry_identity(format: Format, text: &str) -> Result<String, SchemaError> {
    match format {
        Format::Avro => Ok(text::fingerprint(&avro::respell(text)?)),
    }
}
