//! Where a statement runs: on a [`Reader`], or in a [`Tx`].

use std::ops::RangeFrom;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use sqlx::{Any, AnyConnection, Transaction};

use super::readers::Lent;
use super::{Database, Deferred, Sql, Value};
use crate::{Entry, Error, Result, Timestamp};

pub(crate) type Conn = dyn Runs;

pub(crate) trait Runs: Send {
    fn now(&self) -> Timestamp;

    fn connection(&mut self) -> BoxFuture<'_, Result<&mut AnyConnection>>;

    fn deferred(&self) -> Option<&Deferred> {
        None
    }

    /// Says that the statement for which the connection was taken has succeeded.
    fn answered(&mut self) {}
}

impl Runs for AnyConnection {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn connection(&mut self) -> BoxFuture<'_, Result<&mut AnyConnection>> {
        ready(Ok(self)).boxed()
    }
}

/// It takes a connection from the pool when it first needs one.
pub(crate) struct Reader {
    pub(super) db: Database,
    pub(super) held: Option<Lent>,
}

impl Runs for Reader {
    fn now(&self) -> Timestamp {
        self.db.now()
    }

    fn connection(&mut self) -> BoxFuture<'_, Result<&mut AnyConnection>> {
        Box::pin(async {
            let held = match self.held.take() {
                Some(held) => held,
                None => self.db.readers.lend().await?,
            };
            self.held.insert(held).for_a_statement()
        })
    }

    fn answered(&mut self) {
        self.held.iter_mut().for_each(|held| held.is_sound = true);
    }
}

/// A write transaction. Dropping it rolls it back.
pub(crate) struct Tx {
    pub(super) inner: Transaction<'static, Any>,
    pub(super) db: Database,
    /// Whether no other transaction can be under way.
    pub(super) is_alone: bool,
    pub(super) deferred: Option<Arc<Deferred>>,
}

impl Runs for Tx {
    fn now(&self) -> Timestamp {
        self.db.now()
    }

    fn connection(&mut self) -> BoxFuture<'_, Result<&mut AnyConnection>> {
        self.inner.connection()
    }

    fn deferred(&self) -> Option<&Deferred> {
        self.deferred.as_deref()
    }
}

impl Tx {
    pub fn now(&self) -> Timestamp {
        self.db.now()
    }

    /// For [`transaction!`].
    pub fn deferring_to(self, deferred: &Arc<Deferred>) -> Self {
        Self { deferred: Some(Arc::clone(deferred)), ..self }
    }

    pub async fn next_id(&mut self, table: &'static str) -> Result<i64> {
        Ok(self.next_ids(table, 1).await?.start)
    }

    /// Reserves `count` ids. Only that many from the start of the range may be used.
    pub async fn next_ids(&mut self, table: &'static str, count: usize) -> Result<RangeFrom<i64>> {
        let count = count as i64;
        let query = "INSERT INTO counters (name, value) VALUES ($1, $2)
            ON CONFLICT (name) DO UPDATE SET value = counters.value + $2 RETURNING value";
        let reserve = sql!(query, table, count);
        // A counter's row stays locked until the commit. That is wanted only for the audit log, where
        // it makes entries appear in the order of their ids.
        let last: i64 = match self.is_alone || table == "audit" {
            true => reserve.value(self).await?,
            false => reserve.value(&mut *self.db.ids.acquire().await?).await?,
        };
        Ok(last - count + 1..)
    }

    /// Inserts in batches. `into` is a table and its columns.
    pub async fn insert_all<const N: usize>(
        &mut self,
        into: &'static str,
        mut rows: Vec<[Value; N]>,
    ) -> Result<()> {
        rows.reverse();
        while !rows.is_empty() {
            // Batch sizes are powers of two, so that few distinct statements are prepared.
            let size = 1 << rows.len().min(128).ilog2();
            let params = rows.drain(rows.len() - size..).rev().flatten().collect();
            Sql::insert(into, N, params, self.db.engine).run(self).await?;
        }
        Ok(())
    }

    /// A change cannot be committed without its audit entry.
    pub async fn commit(mut self, entry: Entry) -> Result<()> {
        entry.write(&mut self).await?;
        self.commit_waking_workers().await
    }

    /// For a job that only queues other jobs, which would otherwise wait for the next poll.
    pub async fn commit_waking_workers(self) -> Result<()> {
        let commits = self.db.commits.clone();
        self.commit_bookkeeping().await?;
        commits.send_replace(());
        Ok(())
    }

    /// Commits without an audit entry, for leases, attempt counts, delivery states and read marks.
    pub async fn commit_bookkeeping(self) -> Result<()> {
        if self.deferred().is_some_and(Deferred::is_behind) {
            return Err(Error::Fault(anyhow::anyhow!("the transaction lacks a result")));
        }
        Ok(self.inner.commit().await?)
    }
}
