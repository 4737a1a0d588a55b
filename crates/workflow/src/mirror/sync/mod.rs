//! Reading a whole registry. An environment's first sync is its import, and later ones find drift.

pub(crate) mod adopt;
mod alert;
mod run;
mod start;
mod store;

pub use run::CALLS_AT_ONCE;

pub(crate) use adopt::{adopt_topics, attach_records};
pub(crate) use run::sync;
pub(crate) use start::{start_due_syncs, start_sync};

use crate::base::Conn;
use crate::catalog::{Environment, environments};
use crate::{Database, Page, Paging, Result, Timestamp};

string_enum! {
    #[derive(Default)]
    pub enum SyncState {
        /// No admin has started one on this registry.
        #[default]
        Never,
        Running,
        Done,
        Failed,
    }
}

/// An environment's latest sync, which also tells its registry's health.
#[derive(Clone, Debug, Default, sqlx::FromRow)]
pub struct Sync {
    pub state: SyncState,
    /// `None` for a scheduled one.
    pub started_by: Option<String>,
    /// How many names there are to read, and how many have been.
    pub total: i64,
    pub done: i64,
    /// The live subjects and versions that it has read.
    pub subjects: i64,
    pub versions: i64,
    /// How many [`Problem`]s there are.
    pub problems: i64,
    pub open_drift: i64,
    /// How long the registry took to list its subjects.
    pub listing_millis: Option<i64>,
    pub error: Option<String>,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    /// When a sync last finished without an error.
    pub succeeded_at: Option<Timestamp>,
    last_subject: String,
}

/// A subject that could not be read, or a version that is kept as text only.
#[derive(Clone, Debug, serde::Serialize, sqlx::FromRow, schemars::JsonSchema)]
#[schemars(rename = "SyncProblem")]
pub struct Problem {
    pub subject: String,
    pub version: Option<i64>,
    pub problem: String,
}

async fn latest(conn: &mut Conn, environment: &Environment) -> Result<Sync> {
    let query = "SELECT y.*,
               (SELECT COUNT(*) FROM sync_problems WHERE environment_id = $1)
               + (SELECT COUNT(*) FROM versions WHERE environment_id = $1
                    AND trouble IS NOT NULL AND gone_at IS NULL) AS problems,
               (SELECT COUNT(*) FROM drift
                WHERE environment_id = $1 AND state = 'open') AS open_drift
        FROM syncs y WHERE y.environment_id = $1 AND y.registry_address = $2";
    let sync = sql!(query, environment.id, environment.registry_address());
    Ok(sync.optional(conn).await?.unwrap_or_default())
}

pub(crate) async fn latest_sync(db: &Database, environment: &Environment) -> Result<Sync> {
    latest(&mut db.read(), environment).await
}

pub(crate) async fn latest_syncs(db: &Database) -> Result<Vec<(Environment, Sync)>> {
    let (mut conn, mut all) = (db.read(), Vec::new());
    for environment in environments::all(&mut conn).await? {
        let sync = latest(&mut conn, &environment).await?;
        all.push((environment, sync));
    }
    Ok(all)
}

pub(crate) async fn sync_problems(
    db: &Database,
    environment: &Environment,
    paging: &Paging,
) -> Result<Page<Problem>> {
    let query = "SELECT subject, CAST(NULL AS BIGINT) AS version, problem FROM sync_problems
        WHERE environment_id = $1
        UNION ALL SELECT s.name, v.number, v.trouble FROM versions v
        JOIN subjects s ON s.id = v.subject_id
        WHERE v.environment_id = $1 AND v.trouble IS NOT NULL AND v.gone_at IS NULL
        ORDER BY subject, version";
    let query = sql!(query, environment.id);
    paging.slice(query.all(&mut db.read()).await?)
}

/// Whether the first sync of any environment is running.
pub(crate) async fn is_importing(db: &Database) -> Result<bool> {
    let query = "SELECT 1 FROM syncs WHERE state = 'running' AND succeeded_at IS NULL";
    sql!(query).exists(&mut db.read()).await
}
