//! Serves Confluent's API to Kafka clients, in front of each environment's registry.
//!
//! It holds no rule of the review. It passes reads on, asks the workflow about each schema that a
//! subject does not hold, and remembers enough to keep clients going through an outage.

mod call;
mod environments;
mod fetches;
mod ids;
mod memory;
mod reads;
mod refusal;
mod registering;
mod schemas;
mod tokens;
mod writes;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::routing::{MethodRouter, any, get, post};
use countersign_workflow::Workflow;

/// Every route starts with this, and then the environment's name.
pub const ROOT: &str = "/registry/";

/// A database that takes longer counts as down, and the gateway goes on with what it remembers.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Gateway {
    workflow: Workflow,
    tokens: tokens::Tokens,
    environments: environments::Environments,
    schemas: schemas::Schemas,
    answers: memory::Answers,
    fetches: fetches::Fetches,
}

impl Gateway {
    pub fn new(workflow: Workflow) -> Arc<Self> {
        Arc::new(Self {
            workflow,
            tokens: Default::default(),
            environments: Default::default(),
            schemas: Default::default(),
            answers: Default::default(),
            fetches: Default::default(),
        })
    }

    /// It must run for as long as the routes are served, since it is what stops revoked tokens.
    pub async fn keep_up(&self, stop: impl Future<Output = ()>) {
        tokio::select! {
            () = self.tokens.keep_checking(&self.workflow) => {}
            () = self.environments.keep_loading(&self.workflow) => {}
            () = self.fetches.keep_storing(&self.workflow) => {}
            () = stop => {}
        }
        self.fetches.store(&self.workflow).await;
    }

    pub fn router(self: &Arc<Self>) -> Router {
        let routes: [(&str, MethodRouter<Arc<Self>>); _] = [
            ("", get(reads::root)),
            ("/", get(reads::root)),
            ("/contexts", get(reads::contexts)),
            ("/schemas", get(reads::schemas)),
            ("/schemas/types", get(reads::types)),
            ("/schemas/ids/{id}", get(ids::schema)),
            ("/schemas/ids/{id}/schema", get(ids::text)),
            ("/schemas/ids/{id}/subjects", get(ids::subjects)),
            ("/schemas/ids/{id}/versions", get(ids::versions)),
            ("/schemas/guids/{guid}", get(ids::schema_by_guid)),
            ("/subjects", get(reads::subjects)),
            ("/subjects/{subject}", post(registering::look_up)),
            ("/subjects/{subject}/metadata", get(reads::latest_with_metadata)),
            ("/subjects/{subject}/versions", get(reads::versions).post(registering::register)),
            ("/subjects/{subject}/versions/{version}", get(reads::version)),
            ("/subjects/{subject}/versions/{version}/schema", get(reads::version_text)),
            ("/subjects/{subject}/versions/{version}/referencedby", get(reads::referenced_by)),
            ("/compatibility/subjects/{subject}/versions", post(reads::compatibility)),
            ("/compatibility/subjects/{subject}/versions/{version}", post(reads::compatibility)),
            ("/config", get(reads::config)),
            ("/config/{subject}", get(reads::config).put(writes::set_level)),
            ("/mode", get(reads::mode)),
            ("/mode/{subject}", get(reads::mode)),
            ("/associations/resources/{*resource}", get(writes::no_associations)),
        ];
        let mut router =
            Router::new().route(&format!("{ROOT}{{environment}}/{{*rest}}"), any(writes::other));
        for (path, methods) in routes {
            let path = format!("{ROOT}{{environment}}{path}");
            router = router.route(&path, methods.fallback(writes::other));
        }
        router.with_state(Arc::clone(self))
    }
}
