//! References from one schema to versions of other subjects. A version's number means something in
//! one environment only, so they are resolved there, and found again by content on promotion.

mod import_graph;
mod referrers;
mod remap;
mod resolve;

pub use resolve::{Referable, WantedReference};

pub(crate) use import_graph::{ImportGraph, Importer};
pub(crate) use referrers::{referring, referring_teams, version_referred_to};
pub(crate) use remap::remap_references;
pub(crate) use resolve::{must_be_reviewed, referable, resolve, resolve_references};

use std::collections::HashMap;

use countersign_registry::Reference;
use countersign_schema::{Import, Source};

use crate::base::Json;

/// The version number of a reference to a schema that its change set has not published yet.
pub const PENDING_VERSION: i64 = 0;

/// The schemas that a change set proposes, by subject.
pub(crate) type Proposals = HashMap<String, Source>;

#[derive(Clone, Debug, Hash, Default, sqlx::FromRow)]
pub struct References {
    /// With each subject's name in the catalogue, which has no environment's prefix.
    #[sqlx(rename = "references_json", try_from = "Json<Vec<Reference>>")]
    pub direct: Vec<Reference>,
    /// The texts of all the schemas referred to, directly or indirectly.
    #[sqlx(rename = "imports_json", try_from = "Json<Vec<Import>>")]
    pub imports: Vec<Import>,
}

impl References {
    /// The same references, in the form that a new request gives them.
    pub fn as_wanted(&self) -> Vec<WantedReference> {
        let wanted = |Reference { name, subject, version }| WantedReference {
            name: Some(name),
            subject,
            version: Some(version),
        };
        self.direct.iter().cloned().map(wanted).collect()
    }

    /// The subjects that its change set must publish first.
    pub fn pending(&self) -> impl Iterator<Item = &str> {
        let pending = self.direct.iter().filter(|each| each.version == PENDING_VERSION);
        pending.map(|each| each.subject.as_str())
    }

    pub(crate) fn has_pending(&self) -> bool {
        self.pending().next().is_some()
    }

    /// Whether the registry failed to return the imported texts when the version was read.
    pub(crate) fn are_unread(&self) -> bool {
        !self.direct.is_empty() && self.imports.is_empty()
    }

    pub(crate) fn hold_the_same_as(&self, other: &Self) -> bool {
        self.imports == other.imports
            || Source::fingerprint_of("", &self.imports)
                == Source::fingerprint_of("", &other.imports)
    }
}
