//! Adding topics, changing them and handing them over.

mod add;
mod centre;
mod change;
mod deprecate;
mod transfer;

pub use add::NewTopic;
pub use centre::{CentreChange, CentreSignOff};
pub use deprecate::Deprecation;
pub use transfer::Claim;

pub(crate) use add::{add_topic, in_a_registry};
pub(crate) use centre::{answer_centre_change, centre_change, set_centre};
pub(crate) use change::{describe_topic, remove_topic};
pub(crate) use deprecate::{
    archive_several, archive_shared_subject, archive_topic, deprecate_topic,
};
pub(crate) use transfer::{
    assign_topic, claim_topic, claims, decline_claim, grant_claim, hand_over, set_owner,
};
