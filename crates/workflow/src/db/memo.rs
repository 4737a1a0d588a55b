//! Answers that pages may use again, for as long as nobody writes.
//!
//! Before each page the engine is asked whether anything has been committed, by this process or any
//! other. So a page never shows what was out of date when it was asked for, and replicas need not
//! know of each other.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use quick_cache::Weighter;
use quick_cache::sync::Cache;
use sqlx::any::{AnyRow, AnyTypeInfoKind};
use sqlx::{AnyConnection, Connection, Row, ValueRef};
use tokio::sync::Mutex;

use super::{Conn, Engine, Sql};
use crate::Result;

const MOST_BYTES: u64 = 8_000_000;
/// What a row keeps for each column, besides its text.
const BYTES_PER_CELL: usize = 100;
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) type Rows = Arc<[AnyRow]>;

/// A statement, and the era in which it was asked.
type Question = (u64, Sql);

pub(crate) struct Memo {
    answers: Cache<Question, Rows, Bytes>,
    /// Counts up with each commit, so that an answer which was on its way then is never found.
    era: AtomicU64,
    lookout: Mutex<Option<Lookout>>,
    engine: Engine,
    url: String,
}

/// It has a connection of its own, since SQLite's mark only means something on one connection.
struct Lookout {
    conn: AnyConnection,
    mark: String,
    looked_at: Instant,
}

impl Memo {
    pub(super) fn new(engine: Engine, url: String) -> Self {
        let answers = Cache::with_weighter(2_000, MOST_BYTES, Bytes);
        Self { answers, era: AtomicU64::new(0), lookout: Mutex::new(None), engine, url }
    }

    pub(super) async fn rows(&self, sql: Sql, conn: &mut Conn) -> Result<Rows> {
        let question = (self.era.load(Ordering::SeqCst), sql);
        if let Some(rows) = self.answers.get(&question) {
            return Ok(rows);
        }
        // One asks for all who want the same. It has its connection first, or they could hold them all.
        conn.connection().await?;
        let ask = async { question.1.clone().fetch(conn).await };
        self.answers.get_or_insert_async(&question, ask).await
    }

    pub(super) fn forget(&self) {
        self.era.fetch_add(1, Ordering::SeqCst);
        self.answers.clear();
    }

    /// Returns whether what it holds is known to be current.
    pub(super) async fn catch_up(&self) -> bool {
        matches!(tokio::time::timeout(PATIENCE, self.look()).await, Ok(Ok(())))
    }

    async fn look(&self) -> sqlx::Result<()> {
        let arrived_at = Instant::now();
        let mut lookout = self.lookout.lock().await;
        // One look serves all who were waiting when it began.
        if lookout.as_ref().is_some_and(|last| last.looked_at > arrived_at) {
            return Ok(());
        }
        let looked_at = Instant::now();
        let (mut conn, before) = match lookout.take() {
            Some(Lookout { conn, mark, .. }) => (conn, Some(mark)),
            None => (AnyConnection::connect(&self.url).await?, None),
        };
        let mark: String = match self.engine {
            Engine::Sqlite => {
                let version = sqlx::query_scalar::<_, i64>("PRAGMA data_version");
                version.fetch_one(&mut conn).await?.to_string()
            }
            Engine::Postgres => {
                let snapshot = sqlx::query_scalar("SELECT CAST(txid_current_snapshot() AS TEXT)");
                snapshot.fetch_one(&mut conn).await?
            }
        };
        if before.as_ref() != Some(&mark) {
            self.forget();
        }
        *lookout = Some(Lookout { conn, mark, looked_at });
        Ok(())
    }
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Question, Rows> for Bytes {
    fn weight(&self, (_, sql): &Question, rows: &Rows) -> u64 {
        let cell = |row: &AnyRow, index: usize| {
            let is_text = (row.try_get_raw(index))
                .is_ok_and(|value| value.type_info().kind() == AnyTypeInfoKind::Text);
            BYTES_PER_CELL + if is_text { row.try_get(index).map_or(0, str::len) } else { 0 }
        };
        let cells = rows.iter().flat_map(|row| (0..row.len()).map(move |index| cell(row, index)));
        (sql.bytes() + cells.sum::<usize>()) as u64
    }
}
