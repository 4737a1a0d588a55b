//! What a use case works with. A function that needs only the database or settings takes those.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use countersign_registry::Connector;
use futures_util::future::{BoxFuture, Shared};
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::{Database, EnvironmentId, Error, Result, Settings, SubjectId};

/// Cheap to clone.
#[derive(Clone)]
pub(crate) struct Context {
    pub db: Database,
    pub settings: Arc<Settings>,
    pub registries: Arc<Connector>,
    pub refreshes: Arc<Refreshes>,
}

/// Fails when the database does not answer.
pub async fn check_ready(db: &Database) -> Result<()> {
    let ask = async { sql!("SELECT COUNT(*) FROM counters").value::<i64>(&mut db.read()).await };
    tokio::time::timeout(Duration::from_secs(2), ask).await.map_err(Error::fault)?.map(drop)
}

/// Runs work that keeps a core busy, such as hashing or comparing schemas, off the async threads.
pub async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::fault)
}

/// One reading of a subject from its registry, which may still be running.
#[derive(Clone)]
pub(crate) struct Refresh {
    pub began: Instant,
    /// Why it failed, if it did.
    pub outcome: Shared<BoxFuture<'static, Option<String>>>,
    /// The same of the refresh before.
    pub earlier_error: Option<String>,
}

#[derive(Default)]
pub(crate) struct Refreshes(pub Mutex<HashMap<(SubjectId, EnvironmentId), Refresh>>);

impl AsRef<Self> for Context {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl AsRef<Database> for Context {
    fn as_ref(&self) -> &Database {
        &self.db
    }
}

impl AsRef<Settings> for Context {
    fn as_ref(&self) -> &Settings {
        &self.settings
    }
}

/// Awaits the futures a few at a time, so that a registry is not flooded. It keeps their order.
pub(crate) async fn in_parallel<T>(all: Vec<impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    stream::iter(all).buffered(4).try_collect().await
}
