use crate::Direction;

/// What a registry demands of a subject's next version.
#[derive(
    Clone,
    Copy,
    Debug,
    Hash,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE", ascii_case_insensitive)]
pub enum Level {
    None,
    #[default]
    Backward,
    BackwardTransitive,
    Forward,
    ForwardTransitive,
    Full,
    FullTransitive,
}

impl Level {
    /// Reads a level as a user typed it.
    pub fn named(name: &str) -> Result<Self, String> {
        name.replace('-', "_").parse().map_err(|_| {
            format!("Use one of {}.", <Self as strum::VariantNames>::VARIANTS.join(", "))
        })
    }

    pub fn is_transitive(self) -> bool {
        matches!(self, Self::BackwardTransitive | Self::ForwardTransitive | Self::FullTransitive)
    }

    pub fn directions(self) -> &'static [Direction] {
        match self {
            Self::None => &[],
            Self::Backward | Self::BackwardTransitive => &[Direction::Backward],
            Self::Forward | Self::ForwardTransitive => &[Direction::Forward],
            Self::Full | Self::FullTransitive => &[Direction::Backward, Direction::Forward],
        }
    }

    /// Whether it refuses all that `other` refuses.
    pub fn includes(self, other: Self) -> bool {
        other.directions().iter().all(|direction| self.directions().contains(direction))
            && (self.is_transitive() || !other.is_transitive())
    }

    /// The part of `history`, oldest first, that a new version is compared with.
    pub fn scope<T>(self, history: &[T]) -> &[T] {
        if self.is_transitive() { history } else { &history[history.len().saturating_sub(1)..] }
    }
}
