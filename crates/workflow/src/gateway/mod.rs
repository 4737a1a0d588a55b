//! The rules behind the registry gateway: what a client may see, and what becomes of a schema that
//! it registers. The gateway writes to a registry only for a client in an observed namespace.

mod bypass;
mod fetches;
mod file;
mod held;
mod ids;
mod observed;
mod register;
mod upstream;

pub use register::{Progress, Registration};
pub use upstream::Upstream;

pub use crate::catalog::accounts::{ClientToken, TokenHash};

pub(crate) use bypass::alert_to_bypass;
pub(crate) use fetches::note_fetches;
pub(crate) use held::version_by_meaning;
pub(crate) use ids::{has_schema_id, stored_schema};
pub(crate) use register::{await_publishing, register_for_client, request_progress};
pub(crate) use upstream::upstreams;
