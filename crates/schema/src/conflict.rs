use std::fmt;

use serde::Serialize;

/// Who reads whose data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    /// The new schema reads data written with the old one.
    Backward,
    /// The old schema reads data written with the new one.
    Forward,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ConflictKind {
    TypeMismatch,
    NameMismatch,
    FixedSizeMismatch,
    MissingEnumSymbols,
    MissingDefault,
    MissingUnionBranch,
    /// A reader's field matches two of the writer's, through its aliases.
    AmbiguousField,
    /// The comparison, or its list of conflicts, was cut short.
    OverLimit,
}

/// One reason why data cannot flow between a new schema and an earlier version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Conflict {
    pub kind: ConflictKind,
    /// The field, such as `customer.address.zip`. Empty for the schema as a whole.
    pub path: String,
    /// The earlier version.
    pub version: i64,
    pub direction: Direction,
    pub message: String,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "`{}`: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}
