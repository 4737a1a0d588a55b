//! Every use case and rule of Countersign.
//!
//! A use case checks who is asking, does its network calls, and then writes the change, its audit
//! entry and its jobs in one transaction. Pages, the API and the command line call it through
//! [`Workflow`]. Each layer imports only from those that are declared before it here.

#[macro_use]
mod base;

pub mod catalog;

pub mod notify;

pub mod mirror;

pub mod usage;

pub mod impact;

pub mod requests;

pub mod manage;

pub mod repository;

pub mod gateway;

pub mod automation;

pub mod queries;

mod worker;

mod facade;

pub use base::{
    ChangeSetId, ClaimId, Clock, Code, Database, DriftId, Edit, Entry, EnvironmentId, Error, Ldap,
    LinkId, Logged, Oidc, Page, Paging, Pause, PauseCause, Refusal, RequestId, Result, Retries,
    SecretKey, SessionId, Settings, SignOn, Smtp, SubjectId, TeamId, TeamRule, Timestamp, TokenId,
    TooNew, TopicId, UserId, VersionId, WebhookId, compute, in_url, input::listed,
};
pub use catalog::Actor;
pub use facade::Workflow;

pub(crate) use base::Context;
