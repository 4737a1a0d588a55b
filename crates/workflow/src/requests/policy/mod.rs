//! Who may act on a request, what it still requires, and who is told.

mod approval_status;
mod change_set_notices;
mod clients;
mod conclude;
pub(crate) mod exceptions;
pub(crate) mod house_rules;
mod notices;
mod permit;
mod reach;
mod reassess;
mod release;
pub(crate) mod reviewers;
mod sign_off;
mod tag_reviews;

pub use approval_status::{ApprovalStatus, Requirement};
pub use permit::Action;
pub use sign_off::{Affected, SignOffAnswer};

pub(crate) use change_set_notices::{announce, has_unannounced};
pub(crate) use conclude::{Step, conclude, conclude_all, conclude_at};
pub(crate) use exceptions::{must_take_direct_requests, open_emergencies};
pub(crate) use reach::{Depth, Reach};
pub(crate) use reassess::{assess, recount, release_if_ready, store_missing_verdict};
pub(crate) use release::{
    Edited, reassess_after, reassess_open, reassess_rules_after, reassess_the_rest,
};
pub(crate) use reviewers::reviewer_shortage;
