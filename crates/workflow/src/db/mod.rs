//! The only code that knows which engine it is talking to.
//!
//! Writers take turns on both engines, also across processes. A transaction holds no network call
//! and lasts milliseconds, and in return whatever it reads stays true until it commits.

#[macro_use]
mod sql;

mod backup;

use std::ops::{Deref, DerefMut, RangeFrom};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyPool, Connection, Transaction};
use tokio::sync::watch;

pub(crate) use self::sql::{Flag, Json, Param, Sql, Value};
use crate::Result;
use crate::audit::Entry;

pub(crate) type Conn = sqlx::AnyConnection;

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Sqlite,
    Postgres,
}

#[derive(Clone)]
pub struct Database {
    engine: Engine,
    readers: AnyPool,
    writer: AnyPool,
    commits: watch::Sender<()>,
}

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

/// A connection of its own fails at once and says why, where a pool would keep trying.
async fn connect(url: &str) -> anyhow::Result<(Engine, String, Conn)> {
    sqlx::any::install_default_drivers();
    let (engine, url) = match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => (Engine::Postgres, url.to_owned()),
        Some(("sqlite", rest)) if !rest.contains(":memory:") => {
            let create = if rest.contains('?') { "" } else { "?mode=rwc" };
            (Engine::Sqlite, format!("{url}{create}"))
        }
        _ => bail!("use postgres://user:password@host/database or sqlite:///path/to/file"),
    };
    let mut conn = Conn::connect(&url).await.context("could not connect")?;
    if engine == Engine::Sqlite {
        sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut conn).await?;
    }
    Ok((engine, url, conn))
}

async fn migrate(conn: &mut Conn, up_to: i64) -> anyhow::Result<()> {
    MIGRATIONS.run_to(up_to, conn).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => {
            anyhow!("a newer Countersign has used it; upgrade this one")
        }
        other => anyhow!(other).context("could not update its tables"),
    })
}

impl Database {
    /// The URL of a SQLite file.
    pub fn url_of(path: &Path) -> anyhow::Result<String> {
        let url = url::Url::from_file_path(std::path::absolute(path)?)
            .map_err(|()| anyhow!("{} is not a usable path", path.display()))?;
        Ok(format!("sqlite://{}", url.path()))
    }

    /// Connects, and brings the tables up to date.
    pub async fn open(url: &str) -> anyhow::Result<Self> {
        let (engine, url, mut first) = connect(url).await?;
        migrate(&mut first, i64::MAX).await?;
        first.close().await?;

        let pool = |size| {
            AnyPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(Duration::from_secs(10))
                .test_before_acquire(engine == Engine::Postgres)
                .connect_lazy(&url)
        };
        Ok(Self { engine, readers: pool(4)?, writer: pool(1)?, commits: watch::Sender::new(()) })
    }

    /// Never hold the connection across a network call, or while asking for another.
    pub(crate) async fn read(&self) -> Result<PoolConnection<Any>> {
        Ok(self.readers.acquire().await?)
    }

    pub(crate) async fn write(&self) -> Result<Tx> {
        let inner = match self.engine {
            Engine::Sqlite => self.writer.begin_with("BEGIN IMMEDIATE").await?,
            Engine::Postgres => {
                let mut inner = self.writer.begin().await?;
                // The timeout frees the lock if a server vanishes while holding it.
                let lock = "SET LOCAL idle_in_transaction_session_timeout = '10s'; \
                            LOCK TABLE counters IN EXCLUSIVE MODE";
                sqlx::raw_sql(lock).execute(&mut *inner).await?;
                inner
            }
        };
        Ok(Tx { inner, engine: self.engine, commits: self.commits.clone() })
    }

    /// Changes each time this process commits an audited change.
    pub(crate) fn commits(&self) -> watch::Receiver<()> {
        self.commits.subscribe()
    }
}

/// A write transaction. Dropping it rolls it back.
pub(crate) struct Tx {
    inner: Transaction<'static, Any>,
    engine: Engine,
    commits: watch::Sender<()>,
}

impl Tx {
    pub async fn next_id(&mut self, table: &'static str) -> Result<i64> {
        Ok(self.next_ids(table, 1).await?.start)
    }

    /// The first `count` of these are the caller's.
    pub async fn next_ids(&mut self, table: &'static str, count: usize) -> Result<RangeFrom<i64>> {
        let count = count as i64;
        let query = "INSERT INTO counters (name, value) VALUES ($1, $2)
            ON CONFLICT (name) DO UPDATE SET value = counters.value + $2 RETURNING value";
        Ok(sql!(query, table, count).value::<i64>(self).await? - count + 1..)
    }

    /// Many rows to a statement. `into` is a table and its columns.
    pub async fn insert_all<const N: usize>(
        &mut self,
        into: &'static str,
        mut rows: Vec<[Value; N]>,
    ) -> Result<()> {
        rows.reverse();
        while !rows.is_empty() {
            // Few sizes, so that few statements are prepared.
            let size = 1 << rows.len().min(128).ilog2();
            let params = rows.drain(rows.len() - size..).rev().flatten().collect();
            Sql::insert(into, N, params, self.engine).run(self).await?;
        }
        Ok(())
    }

    /// A change cannot be committed without its audit entry.
    pub async fn commit(mut self, entry: Entry) -> Result<()> {
        entry.write(&mut self).await?;
        self.inner.commit().await?;
        self.commits.send_replace(());
        Ok(())
    }

    /// For what is nobody's act: leases, attempt counts, delivery states and read marks.
    pub async fn commit_bookkeeping(self) -> Result<()> {
        Ok(self.inner.commit().await?)
    }
}

impl Deref for Tx {
    type Target = Conn;

    fn deref(&self) -> &Conn {
        &self.inner
    }
}

impl DerefMut for Tx {
    fn deref_mut(&mut self) -> &mut Conn {
        &mut self.inner
    }
}
