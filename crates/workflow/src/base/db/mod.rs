//! The only code that knows which engine it is talking to.
//!
//! A transaction holds no network call and no long computation. Its [`Lock`] sees to it that what it
//! reads stays true until it commits, also across processes.

#[macro_use]
mod sql;
#[macro_use]
mod values;

mod backup;
mod conn;
#[macro_use]
mod deferred;
mod lock;
mod readers;
mod trigrams;

pub(crate) use backup::Backup;
pub(crate) use conn::{Conn, Tx};
pub(crate) use deferred::Deferred;
pub(crate) use lock::Lock;
pub(crate) use sql::Sql;
pub(crate) use trigrams::Searchable;
pub(crate) use values::{Flag, Json, Param, Value};

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, anyhow, bail};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AnyConnection, AnyPool, Connection};
use tokio::sync::watch;

use crate::{Clock, Timestamp};
use conn::Reader;
use readers::Readers;

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Sqlite,
    Postgres,
}

impl Engine {
    fn of(conn: &AnyConnection) -> Self {
        if conn.backend_name() == <sqlx::Sqlite as sqlx::Database>::NAME {
            Self::Sqlite
        } else {
            Self::Postgres
        }
    }
}

#[derive(Clone)]
pub struct Database {
    engine: Engine,
    readers: Arc<Readers>,
    writer: AnyPool,
    /// On PostgreSQL, reserves ids for the transactions that run side by side.
    ids: AnyPool,
    commits: watch::Sender<()>,
    url: Arc<str>,
    clock: Clock,
}

#[derive(Debug, thiserror::Error)]
#[error("a newer Countersign has used it; upgrade this one")]
pub struct TooNew;

/// A connection that has been idle for longer is tried before it is used.
const PING_AFTER: Duration = Duration::from_millis(200);

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

/// Uses a single connection, which fails at once with the cause, where a pool would keep trying.
async fn connect(url: &str) -> anyhow::Result<(Engine, String, AnyConnection)> {
    sqlx::any::install_default_drivers();
    let (engine, url) = match url.split_once(':') {
        Some(("postgres" | "postgresql", _)) => (Engine::Postgres, url.to_owned()),
        Some(("sqlite", rest)) if !rest.contains(":memory:") => {
            let create = if rest.contains('?') { "" } else { "?mode=rwc" };
            (Engine::Sqlite, format!("{url}{create}"))
        }
        _ => bail!("use postgres://user:password@host/database or sqlite:///path/to/file"),
    };
    let mut conn = AnyConnection::connect(&url).await.context("could not connect")?;
    if engine == Engine::Sqlite {
        sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut conn).await?;
    }
    Ok((engine, url, conn))
}

async fn migrate(conn: &mut AnyConnection, up_to: i64) -> anyhow::Result<()> {
    MIGRATIONS.run_to(up_to, conn).await.map_err(|error| match error {
        MigrateError::VersionMissing(_) => {
            anyhow!(TooNew)
        }
        other => anyhow!(other).context("could not update its tables"),
    })
}

impl Database {
    pub fn url_of(path: &Path) -> anyhow::Result<String> {
        let url = url::Url::from_file_path(std::path::absolute(path)?)
            .map_err(|()| anyhow!("{} is not a usable path", path.display()))?;
        Ok(format!("sqlite://{}", url.path()))
    }

    /// Connects, and brings the tables up to date.
    pub async fn open(url: &str) -> anyhow::Result<Self> {
        let (engine, url, mut first) = connect(url).await?;
        migrate(&mut first, i64::MAX).await?;
        trigrams::create(&mut first, engine).await.context("could not index its texts")?;
        first.close().await?;

        let settings = match engine {
            // Otherwise the write-ahead log stays as large as the largest import or restore.
            Engine::Sqlite => "PRAGMA journal_size_limit = 33554432",
            // Compiling a statement takes far longer than running any of ours.
            Engine::Postgres => "SET jit = off",
        };
        let pool = |size, settings: &'static str| {
            AnyPoolOptions::new()
                .max_connections(size)
                .acquire_timeout(Duration::from_secs(10))
                .test_before_acquire(false)
                .before_acquire(move |conn, pooled| {
                    let may_be_lost = engine == Engine::Postgres && pooled.idle_for > PING_AFTER;
                    Box::pin(async move { Ok(!may_be_lost || conn.ping().await.is_ok()) })
                })
                .after_connect(move |conn, _| {
                    Box::pin(async move { sqlx::raw_sql(settings).execute(conn).await.map(drop) })
                })
                .connect_lazy(&url)
        };
        Ok(Self {
            engine,
            readers: Readers::of(pool(4, settings)?),
            writer: pool(if engine == Engine::Postgres { 4 } else { 1 }, settings)?,
            // The commit of the transaction that uses an id also makes its reservation durable.
            ids: pool(1, "SET synchronous_commit = off")?,
            commits: watch::Sender::new(()),
            url: url.into(),
            clock: Clock::default(),
        })
    }

    /// Closes every connection, also those of clones. A SQLite file is then complete without its
    /// write-ahead log, unless another process still has it open.
    pub async fn close(&self) -> anyhow::Result<()> {
        if self.engine != Engine::Sqlite {
            return Ok(());
        }
        // The only writer is never given back, so nothing is written after the checkpoint.
        let mut last = self.writer.acquire().await?.leak();
        let _ = tokio::time::timeout(Duration::from_secs(2), self.readers.close()).await;
        // Passive, so that a command never holds up a server that has the same file.
        sqlx::raw_sql("PRAGMA wal_checkpoint(PASSIVE)").execute(&mut last).await?;
        Ok(last.close().await?)
    }

    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// Never hold a reader across a network call, or while using another, since the pool is small.
    pub(crate) fn read(&self) -> Reader {
        Reader { db: self.clone(), held: None }
    }

    /// Changes each time this process commits an audited change.
    pub(crate) fn commits(&self) -> watch::Receiver<()> {
        self.commits.subscribe()
    }
}
