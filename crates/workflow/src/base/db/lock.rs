//! Who waits for whom. SQLite has one writer at a time. On PostgreSQL, transactions with different
//! narrow locks run side by side, and one that locks everything runs alone.

use sqlx::AssertSqlSafe;

use super::{Database, Engine, Tx};
use crate::base::JobKind;
use crate::{Result, SubjectId, UserId};

/// A transaction with a narrow lock changes only what the lock names. It may also add inbox items,
/// mails, jobs and audit entries.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Lock {
    Everything,
    /// Its versions and its lone requests, in every environment.
    Subject(SubjectId),
    /// For claiming jobs.
    Queue(JobKind),
    /// The job, and the mail or the delivery that it is about.
    Job(i64),
    /// What the user has read.
    Reader(UserId),
}

impl Lock {
    fn statement(self) -> String {
        const EVERYTHING: i64 = 0x6373_6967_6e00_0000;
        let (class, id) = match self {
            Self::Everything => return format!("SELECT pg_advisory_xact_lock({EVERYTHING})"),
            Self::Subject(id) => (1, id.0),
            Self::Queue(kind) => (2, kind as i64),
            Self::Job(id) => (3, id),
            Self::Reader(id) => (4, id.0),
        };
        // Two ids that share their low bits merely wait for each other.
        let id = id.rem_euclid(1 << 31);
        format!(
            "SELECT pg_advisory_xact_lock_shared({EVERYTHING}); SELECT pg_advisory_xact_lock({class}, {id})"
        )
    }
}

impl Database {
    pub(crate) async fn write(&self) -> Result<Tx> {
        self.write_on(Lock::Everything).await
    }

    pub(crate) async fn write_on(&self, lock: Lock) -> Result<Tx> {
        let inner = match self.engine {
            Engine::Sqlite => self.writer.begin_with("BEGIN IMMEDIATE").await?,
            Engine::Postgres => {
                // At a stricter level it would read the database as it was before it got the lock.
                let mut inner =
                    self.writer.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?;
                // The timeout frees the lock if a server vanishes while holding it.
                let lock = format!(
                    "SET LOCAL idle_in_transaction_session_timeout = '10s'; {}",
                    lock.statement()
                );
                sqlx::raw_sql(AssertSqlSafe(lock)).execute(&mut *inner).await?;
                inner
            }
        };
        let is_alone = self.engine == Engine::Sqlite || matches!(lock, Lock::Everything);
        Ok(Tx { inner, db: self.clone(), is_alone, deferred: None })
    }
}
