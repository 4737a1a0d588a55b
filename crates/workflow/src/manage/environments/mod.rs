//! Adding and changing environments.

mod credentials;
mod input;
pub(super) mod policy;
pub(super) mod save;

pub use credentials::{CredentialsChange, TransportChange};
pub use input::EnvironmentInput;

pub(crate) use credentials::{held_secret, hold_secret};
pub(crate) use input::{checked_url, test_connection};
pub(crate) use policy::set_policy;
pub(crate) use save::{add_environment, change_environment, remove_environment};
