//! Requests: one proposed change to one subject in one environment, from filing to publishing.
//!
//! Imports go only leftwards in `model`, `policy`, `check`, `submit`, `review`, `publish`.

pub(crate) mod check;
pub(crate) mod model;
pub(crate) mod policy;
mod publish;
pub(crate) mod review;
pub(crate) mod submit;

pub use check::{Analysis, Checked, Comparison, NewDataContract, SchemaFile, Validated};
pub use model::{ChangeSet, Event, EventKind, Kind, LONGEST_TITLE, Request, Revision, State};
pub use policy::{Action, Affected, ApprovalStatus, Requirement, SignOffAnswer};
pub use review::{ChangeSetEvent, ChangeSetReview, EarlierReview, Review, Seen, SignOffDecision};
pub use submit::{
    NewPromotion, NewRequest, NewSetPromotion, NewSubjectOperation, Revised, SetSubmission,
    Submission, why_not_promotable,
};

pub(crate) use check::validate;
pub(crate) use model::{
    Author, Authors, Content, find, is_open, is_open_for, open_on, proposed_on, request,
    select_requests,
};
pub(crate) use policy::{
    Depth, Edited, Reach, must_take_direct_requests, reassess_after, reassess_open,
    reassess_rules_after, reassess_the_rest, recount, release_if_ready, store_missing_verdict,
};
pub(crate) use publish::{is_any_overridden, look_at_level, publish};
pub(crate) use submit::{
    file, must_have_none_open, promote_also_by, target, validate_promotion_of,
};
