//! Linking a team to a topic, and changing its contract.

mod accept;
mod add;
mod contract;
mod edit;

pub use add::{NewLink, Scope};
pub use contract::NewContract;

pub(crate) use accept::{accept_link, decline_link, link_by_topic, links_to_accept};
pub(crate) use add::add_link;
pub(crate) use edit::{copy_link, remove_link, set_contract};
