//! Whether a schema keeps to what one team says that it reads or writes.

mod fields;
mod key;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use self::fields::ChangedFields;
use crate::change::Difference;
use crate::{ChangeKind, Direction, Format, Model, Schema, protobuf};

pub const MAX_BREACHES: usize = 20;
const MISSING: &str = "They read this field, and the schema would not have it.";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Breach {
    /// As the contract names it. Empty for the schema as a whole.
    pub path: String,
    pub why: String,
}

impl Breach {
    /// One that belongs to no field.
    pub fn whole(why: impl Into<String>) -> Self {
        Self { path: String::new(), why: why.into() }
    }
}

impl std::fmt::Display for Breach {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.path.as_str() {
            "" => f.write_str(&self.why),
            path => write!(f, "`{path}`: {}", self.why),
        }
    }
}

/// One proposed schema, ready to be held against many contracts.
pub struct Proposed {
    new: Schema,
    /// Against the version that it follows.
    changes: Vec<Difference>,
    /// The last step of each change's path. A reused type may be reached by another path in a contract.
    changed: HashSet<String>,
    fields: ChangedFields,
    messages_before: HashSet<String>,
}

fn last_step(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path).trim_end_matches(['[', ']', '{', '}'])
}

/// Whether `path` is `outer`, or lies inside it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '{']))
}

fn old_path(difference: &Difference) -> String {
    match (difference.kind, &difference.before, &difference.after) {
        (ChangeKind::FieldRenamed, Some(before), Some(after)) => {
            [difference.path.strip_suffix(after).unwrap_or_default(), before].concat()
        }
        _ => difference.path.clone(),
    }
}

impl Schema {
    /// For Protobuf, the messages that a contract can name. Other formats have none.
    pub fn message_names(&self) -> Vec<String> {
        match &self.0 {
            Model::Protobuf(model) => protobuf::message_names(model),
            Model::Avro(_) | Model::Json(_) => Vec::new(),
        }
    }
}

impl Proposed {
    pub fn new(new: Schema, base: Option<&Schema>) -> Self {
        let mut changes = base.map_or(Vec::new(), |base| new.differences_from(base, &[]));
        changes.retain(|change| change.kind != ChangeKind::DocChanged);
        let changed = changes.iter().flat_map(|change| [change.path.clone(), old_path(change)]);
        Self {
            changed: changed.map(|path| last_step(&path).to_owned()).collect(),
            fields: ChangedFields::new(&new, base, &changes),
            messages_before: base.into_iter().flat_map(Schema::message_names).collect(),
            new,
            changes,
        }
    }

    /// For a consumer that reads with `schema`, and in Protobuf perhaps with one `message` of it.
    pub fn against_reader(&self, schema: &Schema, message: Option<&str>) -> Vec<Breach> {
        self.against(schema, message, Direction::Forward)
    }

    /// The same for a producer that writes with `schema`.
    pub fn against_writer(&self, schema: &Schema, message: Option<&str>) -> Vec<Breach> {
        self.against(schema, message, Direction::Backward)
    }

    /// For a consumer that names the fields it reads. A field stands for all that is inside it.
    pub fn against_fields(&self, paths: &[String]) -> Vec<Breach> {
        self.fields.breaches(paths)
    }

    /// Whether it changes anything at or inside `path`, also through a type that is reused there.
    pub fn touches(&self, path: &str) -> bool {
        let named_type = self.fields.named_type_at(path);
        let is_there = |change: &Difference| {
            path.is_empty()
                || is_within(&change.path, path)
                || named_type.is_some_and(|it| self.fields.named_type_at(&change.path) == Some(it))
        };
        self.changed.contains(last_step(path)) || self.changes.iter().any(is_there)
    }

    /// What stops the data counts wherever it is. A contract differs from the schema in many
    /// harmless ways, so what only alters meaning counts where this proposal changes something.
    fn against(
        &self,
        contract: &Schema,
        message: Option<&str>,
        direction: Direction,
    ) -> Vec<Breach> {
        let differences = match (&self.new.0, &contract.0) {
            (Model::Protobuf(new), Model::Protobuf(old)) => {
                protobuf::differences_of_events(new, old, message, &self.messages_before)
            }
            _ => self.new.differences_from(contract, &[]),
        };
        let is_protobuf_reader =
            contract.format() == Format::Protobuf && direction == Direction::Forward;
        let breach = |mut each: Difference| {
            let path = old_path(&each);
            // A contract's field and one that it leaves out can look like a rename that never was.
            let is_real =
                |change: &Difference| change.kind == each.kind && change.before == each.before;
            if each.kind == ChangeKind::FieldRenamed
                && contract.format() != Format::Protobuf
                && !self.changes.iter().any(is_real)
            {
                each.harm(direction).take()?;
                return (each.theoretical != Some(direction)).then(|| match direction {
                    Direction::Forward => Breach { path, why: MISSING.to_owned() },
                    Direction::Backward => Breach {
                        path: each.path,
                        why: "The schema needs this field, and they do not write it.".to_owned(),
                    },
                });
            }
            let is_new = self.changed.contains(last_step(&path)) || each.kind == ChangeKind::Other;
            // Neither a record's own name nor a oneof's other members keep a reader from its fields.
            let is_formal = each.kind == ChangeKind::OneofChanged
                || (each.kind == ChangeKind::TypeRenamed && path.is_empty());
            let is_named_anew = each.kind != ChangeKind::TypeRenamed
                || self.changes.iter().any(|change| change.kind == each.kind);
            let overlooked = each.overlooked;
            let why =
                match each.harm(direction).take().filter(|_| each.theoretical != Some(direction)) {
                    Some(harm) if !is_formal || (is_new && is_named_anew) => harm.why,
                    _ if each.kind == ChangeKind::FieldRemoved && is_protobuf_reader => {
                        "The schema has no field with this number, so they would silently read an \
                     empty value."
                            .to_owned()
                    }
                    _ if each.kind == ChangeKind::FieldRemoved
                        || each.kind == ChangeKind::FieldAdded =>
                    {
                        return None;
                    }
                    _ if overlooked.is_some_and(|way| way != direction) => return None,
                    _ => each.meaning.filter(|_| is_new)?.why,
                };
            Some(Breach { path, why: in_words_of_a_contract(why) })
        };
        differences.into_iter().filter_map(breach).take(MAX_BREACHES).collect()
    }
}

fn in_words_of_a_contract(why: String) -> String {
    why.replace("Consumers on the old schema", "They").replace("existing data", "what they write")
}
