//! The fields of two records.

use std::collections::HashMap;

use super::{Walk, join, unreadable};
use crate::Direction::{Backward, Forward};
use crate::avro::model::{Field, Model, Record, Type};
use crate::error::quote;
use crate::{ChangeKind, Harm};

impl Walk<'_> {
    pub(super) fn fields(&mut self, path: &str, old: &Record, new: &Record) {
        self.steps += old.fields.len() + new.fields.len();
        let partners = self.pair_fields(old, new);
        let mut kept = vec![false; old.fields.len()];
        partners.iter().flatten().for_each(|&position| kept[position] = true);

        for (field, _) in old.fields.iter().zip(kept).filter(|(_, kept)| !kept) {
            let ty = self.old.describe(field.ty);
            let removed =
                self.report(&join(path, &field.name), ChangeKind::FieldRemoved, Some(&ty), None);
            if is_stranded(field, new) {
                let fix = "Keep the field, or first publish a version that gives it a default.";
                removed.forward =
                    unreadable(Forward, "they need this field and have no default for it", fix);
            }
        }
        for (field, partner) in new.fields.iter().zip(&partners) {
            let path = join(path, &field.name);
            match partner {
                Some(position) => self.field(path, (&old.fields[*position], old), (field, new)),
                None => self.added(&path, field),
            }
        }
        if !partners.iter().flatten().is_sorted() {
            self.report(path, ChangeKind::OrderChanged, None, None);
        }
    }

    fn added(&mut self, path: &str, field: &Field) {
        let ty = self.new.describe(field.ty);
        let after =
            field.default.as_ref().map_or(ty.clone(), |default| format!("{ty}, default {default}"));
        let fix = give_a_default(self.new, field);
        let added = self.report(path, ChangeKind::FieldAdded, None, Some(&after));
        if field.default.is_none() {
            added.backward =
                unreadable(Backward, "that data lacks this field and there is no default", fix);
        }
    }

    fn field(
        &mut self,
        path: String,
        (old, old_record): (&Field, &Record),
        (new, new_record): (&Field, &Record),
    ) {
        if old.name != new.name {
            let renamed =
                self.report(&path, ChangeKind::FieldRenamed, Some(&old.name), Some(&new.name));
            let alias = format!("Add `\"aliases\": [\"{}\"]` to the field.", old.name);
            let keep = "Keep the old name, or add the new field beside the old one.";
            if is_stranded(new, old_record) {
                renamed.backward = unreadable(
                    Backward,
                    "no alias ties this likely rename to the old name",
                    &alias,
                );
            } else if sources(new, old_record) == 0 {
                let why = "This looks like a rename, and without an alias existing values turn into the default.";
                renamed.meaning = Some(Harm::new(why, alias));
            }
            if is_stranded(old, new_record) {
                renamed.forward =
                    unreadable(Forward, &format!("they look for {}", quote(&old.name)), keep);
            } else if sources(old, new_record) == 0 {
                let why = format!(
                    "Old readers look for {}, and will silently get its default.",
                    quote(&old.name)
                );
                renamed.meaning.get_or_insert(Harm::new(why, keep));
            }
        }

        let ambiguous =
            [(Backward, sources(new, old_record) > 1), (Forward, sources(old, new_record) > 1)];
        let has_new_aliases = old.name == new.name && old.aliases != new.aliases;
        if has_new_aliases || ambiguous.iter().any(|&(_, twice)| twice) {
            let (before, after) = (old.aliases.join(", "), new.aliases.join(", "));
            let [before, after] =
                [&before, &after].map(|list| Some(list.as_str()).filter(|list| !list.is_empty()));
            let aliases = self.report(&path, ChangeKind::AliasesChanged, before, after);
            for (direction, _) in ambiguous.into_iter().filter(|&(_, twice)| twice) {
                let cause = "the field matches twice, through its name and its aliases";
                *aliases.harm(direction) =
                    unreadable(direction, cause, "Let no alias equal the name of a field.");
            }
        }
        self.steps += old.aliases.len() + new.aliases.len();
        self.note(
            &path,
            ChangeKind::DefaultChanged,
            old.default.as_deref(),
            new.default.as_deref(),
        );
        self.notes(&path, &old.notes, &new.notes);
        self.next.push((path, old.ty, new.ty));
    }

    /// For each new field, the position of the old one that it continues: by name, by an alias,
    /// or as a likely rename.
    fn pair_fields(&self, old: &Record, new: &Record) -> Vec<Option<usize>> {
        let by_name =
            |field: &Field| field.names().find_map(|name| old.positions.get(name).copied());
        let mut partners: Vec<Option<usize>> = new.fields.iter().map(by_name).collect();
        if partners.iter().all(Option::is_some) {
            return partners;
        }
        let mut taken = vec![false; old.fields.len()];
        partners.iter().flatten().for_each(|&position| taken[position] = true);

        let mut leftovers = HashMap::new();
        for (position, field) in
            old.fields.iter().enumerate().filter(|&(position, _)| !taken[position])
        {
            let aliases = field.aliases.iter().map(|alias| Clue::Alias(alias));
            leftovers.extend(
                aliases.chain(clues(self.old, field, position)).map(|clue| (clue, position)),
            );
        }
        for (position, field) in new.fields.iter().enumerate() {
            if partners[position].is_some() {
                continue;
            }
            partners[position] = std::iter::once(Clue::Alias(&field.name))
                .chain(clues(self.new, field, position))
                .find_map(|clue| {
                    let &found = leftovers.get(&clue).filter(|&&found| !taken[found])?;
                    // Two docs that differ speak against a rename that only the place suggests.
                    let docs = old.fields[found].notes.doc.as_ref().zip(field.notes.doc.as_ref());
                    (!matches!(clue, Clue::Place(..)) || docs.is_none()).then_some(found)
                });
            partners[position].into_iter().for_each(|found| taken[found] = true);
        }
        partners
    }
}

/// What suggests that a removed field and an added one are the same. All but the first also
/// demand the same type.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    Alias(&'a str),
    Spelling(String, String),
    Doc(String, &'a str),
    Place(String, usize),
}

fn clues<'a>(
    model: &Model,
    field: &'a Field,
    position: usize,
) -> impl Iterator<Item = Clue<'a>> + use<'a> {
    let ty = model.describe(field.ty);
    let spelling = Clue::Spelling(ty.clone(), field.name.replace('_', "").to_lowercase());
    let doc = field
        .notes
        .doc
        .as_deref()
        .filter(|doc| !doc.is_empty())
        .map(|doc| Clue::Doc(ty.clone(), doc));
    [Some(spelling), doc, Some(Clue::Place(ty, position))].into_iter().flatten()
}

/// How many of the writer's fields a reader's field would take its value from.
fn sources(field: &Field, writer: &Record) -> usize {
    field.sources_in(writer).count()
}

fn is_stranded(field: &Field, writer: &Record) -> bool {
    field.default.is_none() && sources(field, writer) == 0
}

fn give_a_default(model: &Model, field: &Field) -> String {
    let example = |id| match &model[id] {
        Type::Primitive(primitive) => Some(primitive.empty_value()),
        Type::Array(_) => Some("[]"),
        Type::Map(_) => Some("{}"),
        Type::Union(_) | Type::Named(_) => None,
    };
    match model.branches(&field.ty).first().and_then(|&first| example(first)) {
        Some(value) => format!("Give it a default, such as `\"default\": {value}`."),
        None => {
            "Give it a default, or put it in a union with `null` and default to that.".to_owned()
        }
    }
}
