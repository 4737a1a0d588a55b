//! Users, and the ways in which they prove who they are.

mod actor;
mod one_time_links;
mod operator;
mod passwords;
mod sessions;
mod setup;
mod throttle;
mod users;

pub use actor::{Actor, Membership};
pub use sessions::{Caller, SESSION_LIFE, Session, SessionId};
pub use users::{Access, NewUser, User, UserChange, UserId};

pub(crate) use users::{checked_name as checked_user_name, find as find_user};
