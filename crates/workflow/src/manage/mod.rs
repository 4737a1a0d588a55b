//! Commands on accounts, teams, environments, topics and links. Many reassess open requests.

pub(crate) mod accounts;
pub mod assignments;
pub(crate) mod environments;
pub mod klaw;
pub(crate) mod links;
pub(crate) mod namespaces;
pub(crate) mod operations;
pub(crate) mod rules;
pub mod setup_file;
pub(crate) mod shared_subjects;
pub(crate) mod teams;
pub(crate) mod topics;

pub use accounts::{
    Caller, MAX_TOKEN_DAYS, NewToken, NewUser, Person, Proof, SESSION_LIFE, Session, UserChange,
};
pub use assignments::{Assignment, Unowned};
pub use environments::{CredentialsChange, EnvironmentInput, TransportChange};
pub use klaw::Export;
pub use links::{NewContract, NewLink, Scope};
pub use namespaces::NewNamespace;
pub use operations::Backlog;
pub use setup_file::{Applied, Setup};
pub use shared_subjects::NewSharedSubject;
pub use topics::{CentreChange, CentreSignOff, Claim, Deprecation, NewTopic};

pub(crate) use accounts::{Limit, Other};
pub(crate) use assignments::NewLinks;
