//! Our copy of the registries: versions, references, syncs, drift and the search index.

pub mod drift;
pub(crate) mod references;
pub(crate) mod search_index;
pub mod sync;
pub(crate) mod versions;

pub use countersign_registry::DataContract;
pub use countersign_registry::Reference;
pub use drift::{Drift, DriftFilter};
pub use references::{PENDING_VERSION, Referable, References, WantedReference};
pub use sync::{CALLS_AT_ONCE, SyncState};
pub use versions::{HeldDataContract, Origin, Version, fields_of, fields_with_tags};

pub(crate) use drift::select_drift;
pub(crate) use references::Proposals;
pub(crate) use versions::{ContentKey, Known, Reading, select_versions};
