//! Lends out the connections for reading. A page makes many short reads, and the pool alone would
//! give each the connection that has been idle longest, and ping it afterwards. This gives the one
//! that was just used, which has the same statements prepared and the same pages in memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AnyPool};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Result;

/// After this a connection goes back to the pool, which checks it.
const KEPT_FOR: Duration = Duration::from_millis(200);

type Kept = Vec<(Instant, PoolConnection<Any>)>;

pub(super) struct Readers {
    pool: AnyPool,
    /// One for each of the pool's connections, so that nobody waits in the pool for one that is kept here.
    turns: Arc<Semaphore>,
    kept: Mutex<Kept>,
}

pub(super) struct Lent {
    conn: Option<PoolConnection<Any>>,
    /// False from the start of a statement until it has succeeded.
    pub is_sound: bool,
    home: Arc<Readers>,
    _turn: OwnedSemaphorePermit,
}

impl Readers {
    pub fn of(pool: AnyPool) -> Arc<Self> {
        let turns = Arc::new(Semaphore::new(pool.options().get_max_connections() as usize));
        Arc::new(Self { pool, turns, kept: Mutex::default() })
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn lend(self: &Arc<Self>) -> Result<Lent> {
        let lend = async {
            let turn = Arc::clone(&self.turns)
                .acquire_owned()
                .await
                .map_err(|_| sqlx::Error::PoolClosed)?;
            let last = {
                let mut kept = self.kept();
                kept.retain(|(since, _)| since.elapsed() < KEPT_FOR);
                kept.pop()
            };
            let conn = match last {
                Some((_, conn)) => conn,
                None => self.pool.acquire().await?,
            };
            Ok(Lent { conn: Some(conn), is_sound: true, home: Arc::clone(self), _turn: turn })
        };
        let lent = tokio::time::timeout(self.pool.options().get_acquire_timeout(), lend).await;
        Ok(lent.unwrap_or(Err(sqlx::Error::PoolTimedOut))?)
    }

    pub async fn close(&self) {
        let closed = self.pool.close();
        self.kept().clear();
        closed.await;
    }
}

impl Drop for Readers {
    /// Giving a connection back to the pool takes a runtime, which may have ended.
    fn drop(&mut self) {
        self.kept().drain(..).for_each(|(_, conn)| drop(conn.detach()));
    }
}

impl Lent {
    pub fn for_a_statement(&mut self) -> Result<&mut AnyConnection> {
        self.is_sound = false;
        Ok(self.conn.as_deref_mut().ok_or(sqlx::Error::PoolClosed)?)
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        let mut kept = self.home.kept();
        match self.is_sound && !self.home.pool.is_closed() {
            true => kept.extend(self.conn.take().map(|conn| (Instant::now(), conn))),
            // If the database has gone away, the others are lost too.
            false => kept.clear(),
        }
    }
}
