//! What every page stands on.
//!
//! A page is a `GET` handler, and its forms post back to the same address. The `POST` handler
//! calls one use case, and then either redirects with 303 or renders the page again, with the
//! refusal beside its field and everything that was typed still in place.

mod cookies;
mod download;
mod failure;
mod form;
pub mod paths;
mod repeats;
mod server_fns;
mod visit;

use countersign_workflow::Workflow;

pub use download::download;
pub use failure::{Failure, REQUEST_ID, Reply, log_fault, show_failures};
pub use form::Form;
pub use repeats::{PageId, Repeats, answer_once};
pub use server_fns::{call_server_fn, workflow_of_caller};
pub use visit::{Guest, Visit};

/// Room for a schema at its limit, however it is encoded.
pub const MAX_BODY_BYTES: usize = 8 * 1024 * 1024;

#[derive(Clone)]
pub struct Site {
    pub workflow: Workflow,
    /// The path under which the style sheet and scripts are served.
    pub asset_folder: &'static str,
    /// The API's description, which one page shows.
    pub openapi: fn() -> serde_json::Value,
    /// Empty, except in `countersign demo`.
    pub demo_accounts: &'static [DemoAccount],
}

/// An account that anyone may enter with one click.
pub struct DemoAccount {
    pub user: &'static str,
    pub role: &'static str,
    pub about: &'static str,
}
