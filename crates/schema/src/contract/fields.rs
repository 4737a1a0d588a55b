//! What a schema does to a consumer that names the fields it reads.

use foldhash::{HashMap, HashSet};

use super::{Breach, MAX_BREACHES, MISSING, in_words_of_a_contract, is_within};
use crate::change::Difference;
use crate::{ChangeKind, Direction, Field, Format, Schema};

pub struct ChangedFields {
    fields: Vec<Field>,
    positions: HashMap<String, usize>,
    fields_before: Vec<Field>,
    /// Why each harmful change hurts. The maps below point into this.
    harms: Vec<String>,
    /// By path, for all that lies at or inside it. The empty path is the whole schema.
    at_path: HashMap<String, usize>,
    /// By record and name, since a reused type's change is reported at its first use only.
    on_field: HashMap<(String, String), usize>,
    on_type: HashMap<String, usize>,
}

/// `path` and each path that leads to it, the longest first.
fn on_the_way(path: &str) -> impl Iterator<Item = &str> {
    let outer = path.rmatch_indices(['.', '[', '{']).map(|(at, _)| &path[..at]);
    std::iter::once(path).chain(outer)
}

impl ChangedFields {
    pub fn new(new: &Schema, base: Option<&Schema>, changes: &[Difference]) -> Self {
        let fields = new.fields();
        let mut this = Self {
            positions: fields.iter().map(|field| field.path.clone()).zip(0..).collect(),
            fields,
            fields_before: base.map_or(Vec::new(), Schema::fields),
            harms: Vec::new(),
            at_path: HashMap::default(),
            on_field: HashMap::default(),
            on_type: HashMap::default(),
        };
        for change in changes.iter().filter(|each| each.overlooked != Some(Direction::Backward)) {
            this.note(change, new.format());
        }
        this
    }

    fn note(&mut self, change: &Difference, format: Format) {
        use ChangeKind::*;
        let Some(harm) = change.forward.as_ref().or(change.meaning.as_ref()) else { return };
        let (place, number) =
            (change.path.trim_end_matches(['[', ']', '{', '}']), self.harms.len());
        self.harms.push(harm.why.clone());
        let holds_for = match change.kind {
            // A reader of some fields misses those by name, and does not mind the others.
            FieldAdded | FieldRemoved | TypeAdded => return,
            FormatChanged | Other => Some(""),
            TypeChanged | TypeRenamed | PresenceChanged | OrderChanged => Some(place),
            NotAnalysed if format == Format::Json => Some(place),
            _ => None,
        };
        if let Some(path) = holds_for {
            self.at_path.entry(path.to_owned()).or_insert(number);
        }
        // A map's key or a union's branch is no field, so its change belongs to the field around it.
        let steps = if change.kind == OneofChanged { 1 } else { usize::MAX };
        let field = on_the_way(place).take(steps).find_map(|path| self.positions.get(path));
        let Some(Field { declared_in, name, named_type, .. }) = field.map(|&at| &self.fields[at])
        else {
            return;
        };
        self.on_field.entry((declared_in.clone(), name.clone())).or_insert(number);
        let is_of_its_type = format == Format::Json
            || matches!(change.kind, SymbolsAdded | SymbolRenamed | NumberChanged | SizeChanged);
        if let Some(named_type) = named_type.as_ref().filter(|_| is_of_its_type) {
            self.on_type.entry(named_type.clone()).or_insert(number);
        }
    }

    pub fn named_type_at(&self, path: &str) -> Option<&String> {
        let at = self.positions.get(path.trim_end_matches(['[', ']', '{', '}']))?;
        self.fields[*at].named_type.as_ref()
    }

    /// A break anywhere on a field's path breaks the field.
    fn harm_to(&self, path: &str) -> Option<&String> {
        let at = |step: &str| {
            let field = self.positions.get(step).map(|&at| &self.fields[at]);
            let on_field = field.and_then(|field| {
                (self.on_field.get(&(field.declared_in.clone(), field.name.clone())))
                    .or_else(|| self.on_type.get(field.named_type.as_ref()?))
            });
            self.at_path.get(step).or(on_field)
        };
        on_the_way(path).chain([""]).find_map(at).map(|&number| &self.harms[number])
    }

    pub fn breaches(&self, paths: &[String]) -> Vec<Breach> {
        let mut breaches: Vec<Breach> = Vec::new();
        for path in paths.iter().chain(self.reached_from(paths)) {
            if breaches.len() == MAX_BREACHES {
                break;
            }
            if breaches.iter().any(|known| is_within(path, &known.path)) {
                continue;
            }
            let is_cut = |step| self.positions.get(step).is_some_and(|&at| self.fields[at].is_cut);
            let why = match self.positions.contains_key(path) {
                true => self.harm_to(path).cloned(),
                false if on_the_way(path).any(is_cut) => {
                    Some("It lies too deep in the schema to be checked.".to_owned())
                }
                false => Some(MISSING.to_owned()),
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
        let ticked: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let mut is_read: Vec<bool> = fields
            .iter()
            .map(|field| on_the_way(&field.path).any(|step| ticked.contains(step)))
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
}
