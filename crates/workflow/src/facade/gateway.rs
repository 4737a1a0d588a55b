//! The registry gateway, and what its clients fetch.

use countersign_registry::wire::SchemaBody;
use countersign_schema::Import;
use tokio::sync::watch;

use super::*;
use crate::gateway::{ClientToken, Progress, Registration, TokenHash, Upstream};
use crate::usage::{ClientUsage, Fetch};

impl Workflow {
    /// Changes each time this process commits an audited change.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.0.db.commits()
    }

    pub async fn run_publisher(&self, stop: impl Future<Output = ()>) {
        crate::worker::run_publisher(self.0.as_ref(), stop).await
    }
}

delegate! { [catalog::accounts]
    client_token(hash: &TokenHash) -> ClientToken;
}

delegate! { [usage]
    usage_of_topic(topic: &Topic) -> Vec<ClientUsage>;
    usage_of_subject(subject: &Subject, environment: Option<EnvironmentId>) -> Vec<ClientUsage>;
    usage_of_version(version: VersionId) -> Vec<ClientUsage>;
}

delegate! { [gateway]
    upstreams() -> Vec<Upstream>;
    has_schema_id(upstream: &Upstream, id: i64) -> bool;
    stored_schema(upstream: &Upstream, id: i64) -> Option<(SchemaBody, Vec<Import>)>;
    version_by_meaning(upstream: &Upstream, subject: &str, schema: &SchemaBody) -> Option<i64>;
    register_for_client(
        token: &ClientToken, upstream: &Upstream, subject: &str, schema: &SchemaBody, normalize: bool
    ) -> Registration;
    request_progress(id: RequestId) -> Progress;
    await_publishing(id: RequestId);
    note_fetches(fetches: &[Fetch]);
}
