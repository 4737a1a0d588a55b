//! Users, their tokens, and what each may do.

mod actor;
mod authors;
mod clients;
pub(crate) mod same_person;
mod tokens;
pub(crate) mod users;

pub use actor::{Actor, Membership};
pub use clients::{ClientToken, TokenHash};
pub use tokens::{Intent, Token};
pub use users::{Access, User};

pub(crate) use actor::{actor_named, deactivated, memberships, must_be_confirmed};
pub(crate) use authors::{author, authors};
pub(crate) use clients::{actor_of_client, client_token};
pub(crate) use same_person::Cause;
pub(crate) use tokens::{actor_of_api_token, barred_by_service_token, find_token, tokens};
pub(crate) use users::{any_superadmin, checked_user_name, find_user, select_users, user, users};
