//! Whether a schema keeps to what one team says that it reads or writes.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::change::Difference;
use crate::{ChangeKind, Direction, Field, Format, Model, Schema, protobuf};

const MAX_BREACHES: usize = 20;
const MISSING: &str = "They read this field, and the schema would not have it.";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Breach {
    /// As the contract names it. Empty for the schema as a whole.
    pub path: String,
    pub why: String,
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
    fields: Vec<Field>,
    positions: HashMap<String, usize>,
    fields_before: Vec<Field>,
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

impl Proposed {
    pub fn new(new: Schema, base: Option<&Schema>) -> Self {
        let mut changes = base.map_or(Vec::new(), |base| new.differences_from(base, &[]));
        changes.retain(|change| change.kind != ChangeKind::DocChanged);
        let changed = changes.iter().flat_map(|change| [change.path.clone(), old_path(change)]);
        let fields = new.fields();
        Self {
            changed: changed.map(|path| last_step(&path).to_owned()).collect(),
            positions: fields
                .iter()
                .enumerate()
                .map(|(index, field)| (field.path.clone(), index))
                .collect(),
            fields_before: base.map_or(Vec::new(), Schema::fields),
            new,
            changes,
            fields,
        }
    }

    /// For a consumer that reads with `schema`.
    pub fn against_reader(&self, schema: &Schema) -> Vec<Breach> {
        self.against(schema, Direction::Forward)
    }

    /// For a producer that writes with `schema`.
    pub fn against_writer(&self, schema: &Schema) -> Vec<Breach> {
        self.against(schema, Direction::Backward)
    }

    /// What stops the data counts wherever it is. A contract differs from the schema in many
    /// harmless ways, so what only alters meaning counts where this proposal changes something.
    fn against(&self, contract: &Schema, direction: Direction) -> Vec<Breach> {
        let differences = match (&self.new.0, &contract.0) {
            (Model::Protobuf(new), Model::Protobuf(old)) => {
                protobuf::differences_of_events(new, old)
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

    /// For a consumer that names the fields it reads. A field stands for all that is inside it.
    pub fn against_fields(&self, paths: &[String]) -> Vec<Breach> {
        let inside = self.reached_from(paths);
        let mut breaches: Vec<Breach> = Vec::new();
        for path in paths.iter().chain(inside) {
            if breaches.len() == MAX_BREACHES
                || breaches.iter().any(|known| is_within(path, &known.path))
            {
                continue;
            }
            let why = match self.positions.get(path) {
                Some(&index) => self.harm_to(&self.fields[index]),
                None if self
                    .fields
                    .iter()
                    .any(|field| field.is_cut && is_within(path, &field.path)) =>
                {
                    Some("It lies too deep in the schema to be checked.".to_owned())
                }
                None => Some(MISSING.to_owned()),
            };
            breaches.extend(
                why.map(|why| Breach { path: path.clone(), why: in_words_of_a_contract(why) }),
            );
        }
        breaches
    }

    /// The earlier fields at or inside `paths`. The tree does not repeat a record inside itself, so
    /// a field that holds one reaches that record's fields further up.
    fn reached_from(&self, paths: &[String]) -> Vec<&String> {
        let fields = &self.fields_before;
        let mut is_read: Vec<bool> = fields
            .iter()
            .map(|field| paths.iter().any(|ticked| is_within(&field.path, ticked)))
            .collect();
        let mut recurring: HashSet<&String> = HashSet::default();
        loop {
            let (known, mut outer) = (recurring.len(), None::<&Field>);
            for (index, field) in fields.iter().enumerate() {
                outer = outer
                    .filter(|outer| field.depth > outer.depth)
                    .or(recurring.contains(&field.declared_in).then_some(field));
                is_read[index] |= outer.is_some();
                recurring.extend(field.repeats.iter().filter(|_| is_read[index]));
            }
            if recurring.len() == known {
                return fields
                    .iter()
                    .zip(is_read)
                    .filter(|(_, is_read)| *is_read)
                    .map(|(field, _)| &field.path)
                    .collect();
            }
        }
    }

    /// From a change to the field, to what holds it, or to the same type at another place.
    fn harm_to(&self, field: &Field) -> Option<String> {
        let is_about_it = |change: &&Difference| {
            let place = change.path.trim_end_matches(['[', ']', '{', '}']);
            let twin = self.positions.get(place).map(|&index| &self.fields[index]);
            match change.kind {
                ChangeKind::FieldAdded | ChangeKind::FieldRemoved | ChangeKind::TypeAdded => false,
                ChangeKind::FormatChanged | ChangeKind::Other => true,
                ChangeKind::TypeChanged | ChangeKind::TypeRenamed | ChangeKind::PresenceChanged
                    if place.is_empty() || is_within(&field.path, place) =>
                {
                    true
                }
                _ => twin.is_some_and(|twin| {
                    let is_of_its_type = matches!(
                        change.kind,
                        ChangeKind::SymbolsAdded
                            | ChangeKind::SymbolRenamed
                            | ChangeKind::NumberChanged
                            | ChangeKind::SizeChanged
                    ) || self.new.format() == Format::Json;
                    (twin.declared_in == field.declared_in && twin.name == field.name)
                        || (is_of_its_type
                            && twin.named_type.is_some()
                            && twin.named_type == field.named_type)
                }),
            }
        };
        let harm = |change: &Difference| {
            change.forward.as_ref().or(change.meaning.as_ref()).map(|harm| harm.why.clone())
        };
        self.changes
            .iter()
            .filter(is_about_it)
            .filter(|change| change.overlooked != Some(Direction::Backward))
            .find_map(harm)
    }
}

fn in_words_of_a_contract(why: String) -> String {
    why.replace("Consumers on the old schema", "They").replace("existing data", "what they write")
}
