//! Reads and compares event schemas. Nothing here does I/O.
//!
//! Bytes become text in [`intake`], text becomes a [`Schema`], and an [`Explanation`] says
//! what it changes and whom that hurts. Each format has a module behind [`Schema`].

mod advice;
mod avro;
mod change;
pub mod contract;
pub mod declarations;
pub mod diff;
mod edit;
mod envelope;
mod error;
mod explanation;
mod format;
mod graph;
pub mod intake;
mod json;
mod json_schema;
mod level;
mod limits;
pub mod message;
mod path;
mod protobuf;
pub mod repository;
pub mod restore;
pub mod sample;
mod source;
pub mod text;
mod tree;
pub mod wire;

use std::collections::BTreeSet;

pub use advice::Advice;
pub use change::{Change, ChangeKind, Direction, Grade, Harm};
pub use edit::Edit;
pub use error::{Position, SchemaError};
pub use explanation::{Counts, Explanation, UpgradeOrder};
pub use format::Format;
pub use level::Level;
pub use source::{Import, MAX_IMPORT_BYTES, MAX_IMPORTS, Source};
pub use tree::Field;

use self::change::Difference;
use self::graph::Graph;

/// Registries hold versions that they would refuse today, so there are two ways to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// A proposal: names must be ASCII, and defaults must fit their types.
    New,
    /// A version that a registry already holds: only what shapes its data must be sound.
    Stored,
}

/// A valid schema, with all that it refers to.
#[derive(Debug)]
pub struct Schema(Model, Option<Graph>);

#[derive(Debug)]
enum Model {
    Avro(avro::Model),
    Json(json_schema::Model),
    Protobuf(protobuf::Model),
}

impl Schema {
    /// For a schema that refers to no other. [`Source::parse`] takes one that does.
    pub fn parse(format: Format, text: &str, reading: Reading) -> Result<Self, SchemaError> {
        Self::parse_with(format, text, &[], reading)
    }

    fn parse_with(
        format: Format,
        text: &str,
        imports: &[Import],
        reading: Reading,
    ) -> Result<Self, SchemaError> {
        intake::check_size(text)?;
        let model = match format {
            Format::Avro => avro::parse(text, imports, reading).map(Model::Avro),
            Format::Json => json_schema::parse(text, imports, reading).map(Model::Json),
            Format::Protobuf => protobuf::parse(text, imports, reading).map(Model::Protobuf),
        };
        // Nearly any message is a valid JSON Schema, which then allows everything.
        if reading == Reading::New
            && (model.is_err() || format == Format::Json)
            && sample::is_sample(text)
        {
            return Err(SchemaError::whole(
                "This looks like a message, not a schema. Countersign can draft a schema from it.",
            ));
        }
        let model = model?;
        Graph::if_marked(&model).map(|graph| Self(model, graph))
    }

    pub fn format(&self) -> Format {
        match self.0 {
            Model::Avro(_) => Format::Avro,
            Model::Json(_) => Format::Json,
            Model::Protobuf(_) => Format::Protobuf,
        }
    }

    /// Whether a registry lets data flow in `direction` between this schema and `old`.
    pub fn resolves(&self, old: &Self, direction: Direction) -> bool {
        match self.avro_reader_and_writer(old, direction) {
            Some((reader, writer)) => avro::resolves(reader, writer, &mut 0),
            None => (self.differences_from(old, &[]).iter_mut())
                .all(|difference| difference.harm(direction).is_none()),
        }
    }

    /// For Avro, the codes by which Confluent would say why it does not.
    pub fn registry_codes(&self, old: &Self, direction: Direction) -> BTreeSet<&'static str> {
        self.avro_reader_and_writer(old, direction)
            .map_or_else(BTreeSet::new, |(reader, writer)| avro::codes(reader, writer))
    }

    /// Its fields, each followed by those inside it.
    pub fn fields(&self) -> Vec<Field> {
        let mut fields = match &self.0 {
            Model::Avro(model) => tree::of(model),
            Model::Json(model) => tree::of(model),
            Model::Protobuf(model) => tree::of(model),
        };
        if let Some(graph) = &self.1 {
            fields.iter_mut().for_each(|field| graph.mark(field));
        }
        fields
    }

    /// What would make it a better schema. `is_first` says that it follows no version.
    pub fn advice(&self, is_first: bool) -> Vec<Advice> {
        let mut advice = match &self.0 {
            Model::Avro(model) => avro::advice(model),
            Model::Json(model) if is_first => json_schema::advice(model),
            Model::Json(_) | Model::Protobuf(_) => Vec::new(),
        };
        advice.truncate(advice::MOST);
        advice.extend(self.advice_on_docs());
        advice
    }

    /// The part of [`Self::advice`] that is about fields without a doc.
    pub fn advice_on_docs(&self) -> Option<Advice> {
        advice::on_missing_docs(&self.fields(), self.format())
    }

    /// The name by which another schema usually refers to this one, which `subject` holds.
    pub fn reference_name(&self, subject: &str) -> String {
        let file =
            |ending: &str| [subject.strip_suffix(ending).unwrap_or(subject), ending].concat();
        match &self.0 {
            Model::Avro(model) => model.name().unwrap_or(subject).to_owned(),
            Model::Json(_) => file(".json"),
            Model::Protobuf(_) => file(".proto"),
        }
    }

    /// `earlier` is what came before `old`, oldest first.
    fn differences_from(&self, old: &Self, earlier: &[(i64, Self)]) -> Vec<Difference> {
        let mut differences = self.compare(old, &mut 0);
        let mut reuse = protobuf::Reuse::among(&mut differences);
        for (number, version) in earlier.iter().rev() {
            version.show_reuse(*number, &mut reuse, &mut differences);
        }
        differences
    }

    /// As the earlier version `number`, whose field numbers a new one may take.
    fn show_reuse(&self, number: i64, reuse: &mut protobuf::Reuse, found: &mut [Difference]) {
        if let Model::Protobuf(model) = &self.0 {
            reuse.look_in(number, model, found);
        }
    }

    /// Adds its steps to `work`.
    fn compare(&self, old: &Self, work: &mut usize) -> Vec<Difference> {
        match (&self.0, &old.0) {
            (Model::Avro(new), Model::Avro(old)) => avro::differences(new, old, work),
            (Model::Json(new), Model::Json(old)) => json_schema::differences(new, old, work),
            (Model::Protobuf(new), Model::Protobuf(old)) => protobuf::differences(new, old, work),
            _ => {
                let [before, after] = [old, self].map(|schema| Some(schema.format().in_words()));
                let mut changed = Difference::new("", ChangeKind::FormatChanged, before, after);
                changed.hurts_both("the format is another", "Keep the format, or use a new topic.");
                vec![changed]
            }
        }
    }

    fn avro_reader_and_writer<'a>(
        &'a self,
        old: &'a Self,
        direction: Direction,
    ) -> Option<(&'a avro::Model, &'a avro::Model)> {
        let (Model::Avro(new), Model::Avro(old)) = (&self.0, &old.0) else { return None };
        Some(direction.reader_and_writer(old, new))
    }
}

/// A key that two schemas share when Confluent would store them as one version. It is looser than
/// [`text::fingerprint`]: it also ignores how Avro's names and primitive types are spelled.
pub fn registry_identity(format: Format, text: &str) -> Result<String, SchemaError> {
    match format {
        Format::Avro => Ok(text::fingerprint(&avro::respell(text)?)),
        Format::Json | Format::Protobuf => Ok(text::fingerprint(text)),
    }
}
