//! Standards: shared subjects that topics follow. Serializers look a schema up under the topic's own
//! subject, so each version of a standard becomes a request there, for the topic's owners to decide.

mod follow;
mod rollout;
mod usage;

pub use usage::{Usage, UsageIn};

pub(crate) use rollout::{resume, start};
pub(crate) use usage::{referring_teams, trouble};
