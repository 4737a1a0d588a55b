//! Which team's clients fetched which version through the gateway, and when.

mod fetches;
mod readers;

pub use fetches::{Fetch, Fetched};
pub use readers::ClientUsage;

pub(crate) use fetches::{REMEMBERED, store_fetches};
pub(crate) use readers::{
    of_subject, of_topic, of_version, usage_of_subject, usage_of_topic, usage_of_version,
};
