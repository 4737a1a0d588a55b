//! What every layer needs: the database, errors, input, settings, audit entries and the job queue.

#[macro_use]
mod error;

#[macro_use]
mod db;

pub(crate) mod audit;
mod context;
pub(crate) mod edit;
mod ids;
pub(crate) mod input;
pub(crate) mod outbox;
mod paging;
pub(crate) mod pause;
pub(crate) mod secrets;
mod settings;
mod sign_on;
mod smtp;
mod time;

pub use audit::{Entry, Logged};
pub use context::compute;
pub use db::{Database, TooNew};
pub use edit::Edit;
pub use error::{Code, Error, Refusal, Result};
pub use ids::{
    ChangeSetId, ClaimId, DriftId, EnvironmentId, LinkId, RequestId, SessionId, SubjectId, TeamId,
    TokenId, TopicId, UserId, VersionId, WebhookId,
};
pub use input::in_url;
pub use outbox::Retries;
pub use paging::{Page, Paging};
pub use pause::{Pause, PauseCause};
pub use secrets::SecretKey;
pub use settings::Settings;
pub use sign_on::{Ldap, Oidc, SignOn, TeamRule};
pub use smtp::Smtp;
pub use time::{Clock, Timestamp};

pub(crate) use audit::{COMMAND_LINE, SYSTEM};
pub(crate) use context::{Context, Refresh, check_ready, in_parallel};
pub(crate) use db::{Backup, Conn, Deferred, Flag, Json, Lock, Param, Searchable, Sql, Tx, Value};
pub(crate) use error::Explain;
pub(crate) use outbox::{Job, JobKind, LEASE, claim, due_kinds};
pub(crate) use pause::pause;
pub(crate) use secrets::{new_token, token_hash, unique_id};
pub(crate) use sign_on::DAY;
pub(crate) use time::DAY_MILLIS;
