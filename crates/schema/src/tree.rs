//! A schema as a tree of fields.

use crate::path;

/// A reused type is opened at each use, so a small schema can have a huge tree.
const MAX_FIELDS: usize = 3000;
const MAX_DEPTH: usize = 30;

/// Looking inside a type costs as much when it adds no row, as where it holds itself.
const MAX_STEPS: usize = 1_000_000;
const STEPS_IN_AN_ENTRY: usize = 10;

#[derive(
    Clone,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
pub struct Field {
    /// As a change names it.
    pub path: String,
    pub name: String,
    /// 0 at the top.
    pub depth: usize,
    /// In words, with an enum's values.
    #[serde(rename = "type")]
    pub ty: String,
    pub doc: Option<String>,
    /// Such as "required", its default or its number.
    pub remark: Option<String>,
    /// Sorted, with those of its type and of the record that declares it.
    pub tags: Vec<String>,
    /// Whether it or its type is.
    pub is_deprecated: bool,
    /// Whether fields inside it are left out, since the tree is at its limit.
    pub is_cut: bool,
    /// Whether it lacks a doc that this schema's author could add.
    #[serde(skip)]
    pub(crate) wants_doc: bool,
    /// Equal for the fields of one record, wherever it is used.
    #[serde(skip)]
    pub(crate) declared_in: String,
    /// Equal for the fields that hold one enum or definition.
    #[serde(skip)]
    pub(crate) named_type: Option<String>,
    /// The `declared_in` of the records that it holds and that also hold it, which are not listed again.
    #[serde(skip)]
    pub(crate) repeats: Vec<String>,
}

pub(crate) trait Outline {
    type Type: Clone + PartialEq;

    fn root(&self) -> Vec<Entry<Self::Type>>;

    /// The fields in a value of `ty`, looking through lists, maps and unions.
    /// It adds to `steps` what it looks at besides them.
    fn inside(&self, ty: &Self::Type, steps: &mut usize) -> Vec<Entry<Self::Type>>;

    /// False only if `inside` would be empty. It costs next to nothing.
    fn may_hold_fields(&self, ty: &Self::Type) -> bool;
}

pub(crate) struct Entry<T> {
    /// Its path starts at the type that was asked about.
    pub field: Field,
    /// The record that declares it.
    pub owner: T,
    pub ty: T,
}

struct Row<T> {
    entry: Entry<T>,
    parent: Option<usize>,
    children: std::ops::Range<usize>,
}

/// Level by level, so that the limit cuts the deepest fields and not the last.
pub(crate) fn of<O: Outline>(outline: &O) -> Vec<Field> {
    let row = |entry, parent| Row { entry, parent, children: 0..0 };
    let mut rows: Vec<Row<O::Type>> =
        outline.root().into_iter().map(|entry| row(entry, None)).collect();
    let (top, mut next, mut is_full, mut steps) = (rows.len(), 0, false, 0);
    while next < rows.len() {
        // Once it is full, a look inside costs too much to take for every row.
        if is_full || steps > MAX_STEPS {
            rows[next].entry.field.is_cut = outline.may_hold_fields(&rows[next].entry.ty);
            next += 1;
            continue;
        }
        let above = || std::iter::successors(Some(&rows[next]), |row| Some(&rows[row.parent?]));
        let mut inside = outline.inside(&rows[next].entry.ty, &mut steps);
        steps += STEPS_IN_AN_ENTRY * inside.len();
        let is_repeat =
            |entry: &mut Entry<O::Type>| above().any(|row| row.entry.owner == entry.owner);
        let repeats = inside.extract_if(.., is_repeat).map(|entry| entry.field.declared_in);
        let mut repeats: Vec<String> = repeats.collect();
        repeats.dedup();
        rows[next].entry.field.repeats = repeats;
        let Field { path, depth, .. } = rows[next].entry.field.clone();
        is_full |= !inside.is_empty() && rows.len() + inside.len() > MAX_FIELDS;
        if !inside.is_empty() && (is_full || depth + 1 == MAX_DEPTH) {
            rows[next].entry.field.is_cut = true;
        } else {
            rows[next].children = rows.len()..rows.len() + inside.len();
            rows.extend(inside.into_iter().map(|mut entry| {
                entry.field.path = path::join(&path, &entry.field.path);
                entry.field.depth = depth + 1;
                row(entry, Some(next))
            }));
        }
        next += 1;
    }
    let (mut fields, mut stack) = (Vec::new(), (0..top).rev().collect::<Vec<_>>());
    while let Some(index) = stack.pop() {
        stack.extend(rows[index].children.clone().rev());
        fields.push(std::mem::take(&mut rows[index].entry.field));
    }
    fields
}

/// An enum's values, to follow its name.
pub(crate) fn values<'a>(values: impl Iterator<Item = &'a str>) -> String {
    let starts = values.take(40).map(|value| &value[..value.floor_char_boundary(200)]);
    crate::error::shorten(&starts.collect::<Vec<_>>().join(", "))
}

/// A type's doc is repeated at each use, so its length is bounded.
pub(crate) fn doc(text: &str) -> String {
    const LONGEST: usize = 1000;
    let shown = &text[..text.floor_char_boundary(LONGEST)];
    format!("{}{}", shown.trim(), if shown.len() < text.len() { "…" } else { "" })
}
