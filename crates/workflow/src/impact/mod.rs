//! What a change does to the contracts of linked teams, and the verdict on it.

mod assess;
mod drift;
mod drift_notice;
mod field_use;
pub(crate) mod findings;
mod judge;
mod shared_types;
mod verdict;
mod version_notice;

pub use assess::{Impact, Status};
pub use drift::Explained;
pub use field_use::FieldUse;
pub use findings::{Findings, Violation, Waiver};
pub use verdict::Verdict;

pub(crate) use assess::{After, assess, assess_new_subject, contract_breaches};
pub(crate) use drift::explain_drift;
pub(crate) use drift_notice::tell_of_drift;
pub(crate) use field_use::{field_use, use_of};
pub(crate) use shared_types::{assess_draft, assess_proposal, subjects_of, used_by};
pub(crate) use version_notice::{impact_of_version, tell_of_version};
