//! What differs between two schemas, and whom that hurts. One model serves every format.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{quote, shorten};
use crate::protobuf::NewNumber;
use crate::{Edit, Level};

/// Who reads whose data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// The new schema reads data written with the old one.
    Backward,
    /// The old schema reads data written with the new one.
    Forward,
}

impl Direction {
    pub const BOTH: [Self; 2] = [Self::Backward, Self::Forward];

    pub(crate) fn reader_and_writer<T>(self, old: T, new: T) -> (T, T) {
        match self {
            Self::Backward => (new, old),
            Self::Forward => (old, new),
        }
    }

    pub(crate) fn opposite(self) -> Self {
        self.pick(Self::Forward, Self::Backward)
    }

    pub(crate) fn pick<T>(self, backward: T, forward: T) -> T {
        self.reader_and_writer(forward, backward).0
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Grade {
    Safe,
    /// The level allows it, yet it can hurt.
    Risky,
    /// The level forbids it.
    Breaking,
}

/// These names are stored and published, so one is never changed or removed.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    FieldAdded,
    FieldRemoved,
    FieldRenamed,
    TypeChanged,
    TypeRenamed,
    NamespaceMoved,
    LogicalTypeChanged,
    SizeChanged,
    SymbolsAdded,
    SymbolsRemoved,
    DefaultChanged,
    AliasesChanged,
    OrderChanged,
    DocChanged,
    PropertiesChanged,
    FormatChanged,
    TypeAdded,
    TypeRemoved,
    /// Whether a field is required, optional or repeated.
    PresenceChanged,
    /// A bound, a pattern or another condition on values.
    ConstraintChanged,
    NumberChanged,
    OneofChanged,
    SymbolRenamed,
    /// A tag or property in the version's `metadata`, which the registry keeps beside the schema.
    MetadataChanged,
    /// In the version's `ruleSet`.
    RuleAdded,
    RuleRemoved,
    RuleChanged,
    /// A field, unless `after` names a type or an enum value.
    Deprecated,
    DeprecationRemoved,
    /// `before` and `after` list a field's tags.
    TagsChanged,
    /// A keyword or option whose effect we do not work out.
    NotAnalysed,
    /// Something that could not be pinned to one place.
    Other,
}

impl ChangeKind {
    pub fn in_words(self) -> String {
        <&str>::from(self).replace('_', " ").replace("symbol", "enum value")
    }

    /// Whether one thing takes the place of another, even if one of them is nothing.
    fn is_replacement(self) -> bool {
        <&str>::from(self).ends_with("_changed")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Change {
    /// Such as `customer.address.zip`. Empty for the schema as a whole.
    pub path: String,
    pub kind: ChangeKind,
    pub before: Option<String>,
    pub after: Option<String>,
    pub grade: Grade,
    /// For a breaking change, the version that it conflicts with.
    pub conflicts_with: Option<i64>,
    /// Whether Confluent and Karapace judge it differently. The grade then goes by the data.
    #[serde(default)]
    pub registries_differ: bool,
    /// The field's tags, before or after. For a field that comes or goes, also those inside it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// `None` only for a safe change.
    #[serde(flatten)]
    pub harm: Option<Harm>,
}

/// In plain words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Harm {
    pub why: String,
    pub fix: String,
    /// The fix, where it is mechanical. It belongs to one text, so it is never stored.
    #[serde(skip)]
    pub edit: Option<Edit>,
}

impl Harm {
    pub(crate) fn new(why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { why: why.into(), fix: fix.into(), edit: None }
    }

    pub(crate) fn with(self, edit: Option<Edit>) -> Self {
        Self { edit, ..self }
    }
}

pub(crate) fn cannot_read(direction: Direction) -> &'static str {
    direction.pick(
        "The new schema cannot read existing data",
        "Consumers on the old schema cannot read new data",
    )
}

/// "Consumers on the old schema cannot read new data, since `cause`."
pub(crate) fn unreadable(
    direction: Direction,
    cause: &str,
    fix: impl Into<String>,
) -> Option<Harm> {
    Some(Harm::new(format!("{}, since {cause}.", cannot_read(direction)), fix))
}

pub(crate) fn not_analysed(what: &str) -> Harm {
    let why = format!(
        "Countersign does not analyse {}, so it cannot call this change safe.",
        quote(what)
    );
    Harm::new(why, "Check by hand what it does to producers and consumers.")
}

/// Stands for all that was not looked at, once the work passed its limit. A break may lie there.
pub(crate) fn too_complex() -> Difference {
    let mut rest = Difference::new("", ChangeKind::Other, None, None);
    let harm = Harm::new(
        "The schemas are too complex to compare in full, so a break cannot be ruled out.",
        "Simplify them, or make the change in smaller steps.",
    );
    (rest.backward, rest.forward) = (Some(harm.clone()), Some(harm.clone()));
    rest.meaning = Some(harm);
    rest
}

impl Change {
    pub const REGISTRIES_DIFFER: &str =
        "Registries differ on this, and the environment's own has the last word.";
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "`{}`: ", self.path)?;
        }
        f.write_str(&self.kind.in_words())?;
        match (&self.before, &self.after) {
            (Some(before), Some(after)) => write!(f, " ({before} → {after}).")?,
            (Some(before), None) if self.kind.is_replacement() => write!(f, " ({before} → none).")?,
            (None, Some(after)) if self.kind.is_replacement() => write!(f, " (none → {after}).")?,
            (Some(only), None) | (None, Some(only)) => write!(f, " ({only}).")?,
            (None, None) => f.write_str(".")?,
        }
        if let Some(Harm { why, fix, .. }) = &self.harm {
            write!(f, " {why} {fix}")?;
        }
        if self.registries_differ {
            write!(f, " {}", Self::REGISTRIES_DIFFER)?;
        }
        self.conflicts_with
            .map_or(Ok(()), |version| write!(f, " It conflicts with version {version}."))
    }
}

/// A change as a format finds it, before a level has graded it.
#[derive(Debug)]
pub(crate) struct Difference {
    pub path: String,
    pub kind: ChangeKind,
    pub before: Option<String>,
    pub after: Option<String>,
    /// Why the new schema cannot read old data.
    pub backward: Option<Harm>,
    /// Why the old schema cannot read new data.
    pub forward: Option<Harm>,
    /// Why data that is read without an error may still come out wrong.
    pub meaning: Option<Harm>,
    /// The direction in which registries refuse it though no data is hurt.
    pub formality: Option<Direction>,
    /// The direction in which only data that the writer's schema does not describe would fail.
    pub theoretical: Option<Direction>,
    /// The direction in which data can fail though registries pass it.
    pub overlooked: Option<Direction>,
    pub registries_differ: bool,
    /// Whether the fix for `forward` is to publish a version in between.
    pub needs_a_default_first: bool,
    /// For a field that Protobuf adds.
    pub new_number: Option<Box<NewNumber>>,
}

impl Difference {
    pub fn new(path: &str, kind: ChangeKind, before: Option<&str>, after: Option<&str>) -> Self {
        // Of two long texts, such as docs, show the part where they begin to differ.
        const LEAD: usize = 60;
        let shared = before
            .zip(after)
            .map_or(0, |(a, b)| a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count());
        let skipped = if shared > 2 * LEAD { shared - LEAD } else { 0 };
        let excerpt = |text: &str| {
            let (gone, rest) = text.split_at(text.floor_char_boundary(skipped));
            format!("{}{}", if gone.is_empty() { "" } else { "…" }, shorten(rest))
        };
        let (before, after) = (before.map(excerpt), after.map(excerpt));
        Self {
            path: path.to_owned(),
            kind,
            before,
            after,
            backward: None,
            forward: None,
            meaning: None,
            formality: None,
            theoretical: None,
            overlooked: None,
            registries_differ: false,
            needs_a_default_first: false,
            new_number: None,
        }
    }

    pub fn harm(&mut self, direction: Direction) -> &mut Option<Harm> {
        match direction {
            Direction::Backward => &mut self.backward,
            Direction::Forward => &mut self.forward,
        }
    }

    /// Whether data can fail in `direction`, whatever registries say.
    pub fn fails(&self, direction: Direction) -> bool {
        direction.pick(&self.backward, &self.forward).is_some()
            || self.overlooked == Some(direction)
    }

    pub fn hurts(&mut self, direction: Direction, cause: &str, fix: &str) -> &mut Self {
        *self.harm(direction) = unreadable(direction, cause, fix);
        self
    }

    pub fn hurts_both(&mut self, cause: &str, fix: &str) -> &mut Self {
        self.hurts(Direction::Backward, cause, fix).hurts(Direction::Forward, cause, fix)
    }

    pub fn risks(&mut self, why: impl Into<String>, fix: impl Into<String>) -> &mut Self {
        self.meaning = Some(Harm::new(why, fix));
        self
    }

    pub fn disputed(&mut self, registries_differ: bool) -> &mut Self {
        self.registries_differ |= registries_differ;
        self
    }

    /// Against `version`.
    pub fn grade(mut self, level: Level, version: i64) -> Change {
        if let Some(harm) = &mut self.forward {
            if !level.directions().contains(&Direction::Forward) {
                harm.fix.insert_str(0, "Upgrade every consumer first. Or: ");
            } else if level.is_transitive() && self.needs_a_default_first {
                "Undo this change: a default added now would not help the earlier versions."
                    .clone_into(&mut harm.fix);
            }
        }
        let forbidden =
            level.directions().iter().find_map(|&direction| self.harm(direction).take());
        let conflicts_with = forbidden.is_some().then_some(version);
        let harm = forbidden.or(self.meaning).or(self.backward).or(self.forward);
        let grade = match (conflicts_with, &harm) {
            (Some(_), _) => Grade::Breaking,
            (None, Some(_)) => Grade::Risky,
            (None, None) => Grade::Safe,
        };
        let Self { path, kind, before, after, registries_differ, .. } = self;
        let tags = Vec::new();
        Change { path, kind, before, after, grade, conflicts_with, registries_differ, tags, harm }
    }
}
