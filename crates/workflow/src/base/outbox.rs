//! Work that must survive a crash. A job is written in the transaction that calls for it, and is
//! deleted in the transaction that records its outcome.

use std::time::Duration;

use anyhow::anyhow;

use super::pause::current_pause;
use super::{Lock, Tx, unique_id};
use crate::{Database, Error, Result};

/// How long a job stays claimed without a renewal, and so how long a crash delays it.
pub(crate) const LEASE: Duration = Duration::from_secs(9);

string_enum! {
    #[derive(strum::EnumIter)]
    pub(crate) enum JobKind {
        /// Goes through the open requests after an edit that concerns many.
        Reassess,
        Publish,
        LevelWatch,
        /// Starts what waited for a request to be published, declined or withdrawn.
        RequestClosed,
        Rollout,
        Promotion,
        Sync,
        /// Tells the owners of an environment's new drift.
        Drift,
        /// Tells the superadmins of drift in an environment that has only the gateway.
        Bypass,
        /// Tells the teams that an observed version breaks, and those that read a field it deprecates.
        NewVersion,
        /// Stores the verdict on a request that has none.
        Verdict,
        Mail,
        Webhook,
    }
}

impl JobKind {
    /// Whether it changes a registry or reaches people, which cannot be taken back.
    fn waits_in_a_pause(self) -> bool {
        match self {
            Self::Publish | Self::LevelWatch | Self::Mail | Self::Webhook => true,
            Self::RequestClosed
            | Self::Rollout
            | Self::Promotion
            | Self::Sync
            | Self::Drift
            | Self::Bypass
            | Self::NewVersion
            | Self::Verdict
            | Self::Reassess => false,
        }
    }
}

/// How long to keep trying a registry or mail server that is unreachable.
#[derive(Clone, Copy, Debug)]
pub struct Retries {
    pub attempts: i64,
    /// Each wait is a quarter longer than the last, up to a minute.
    pub first_wait: Duration,
}

impl Default for Retries {
    /// About an hour in all.
    fn default() -> Self {
        Self { attempts: 75, first_wait: Duration::from_secs(1) }
    }
}

impl Retries {
    pub(crate) fn remain_for(&self, job: &Job) -> bool {
        job.attempts < self.attempts
    }

    /// Past the last try, which happens only if tries keep ending without an outcome.
    pub(crate) fn are_overrun_by(&self, job: &Job) -> bool {
        job.attempts > self.attempts + 2
    }

    pub(crate) fn wait_for(&self, job: &Job) -> Duration {
        let growth = 1.25_f64.powi(job.attempts.clamp(1, 50) as i32 - 1);
        self.first_wait.mul_f64(growth).min(Duration::from_secs(60))
    }
}

/// A job that this worker holds.
#[derive(Clone, Debug, sqlx::FromRow)]
pub(crate) struct Job {
    pub(crate) id: i64,
    pub(crate) kind: JobKind,
    /// The id of the row that it is about: a request, a mail, an environment and so on.
    pub target_id: i64,
    /// The number of tries, including this one.
    pub attempts: i64,
    lease: String,
}

pub async fn enqueue(tx: &mut Tx, kind: JobKind, target_id: i64) -> Result<()> {
    enqueue_all(tx, kind, &[target_id]).await
}

pub async fn enqueue_all(tx: &mut Tx, kind: JobKind, target_ids: &[i64]) -> Result<()> {
    let (ids, now) = (tx.next_ids("outbox", target_ids.len()).await?, tx.now());
    let rows =
        target_ids.iter().zip(ids).map(|(target_id, id)| row![id, kind, target_id, 0, now, now]);
    tx.insert_all("outbox (id, kind, target_id, attempts, run_at, created_at)", rows.collect())
        .await
}

/// The kinds of which a job is due.
pub async fn due_kinds(db: &Database) -> Result<Vec<JobKind>> {
    sql!("SELECT DISTINCT kind FROM outbox WHERE run_at <= $1", db.now())
        .values(&mut db.read())
        .await
}

/// Takes up to `most` jobs that are due, those of a dead worker included.
pub async fn claim(db: &Database, kind: JobKind, most: usize) -> Result<Vec<Job>> {
    let mut tx = db.write_on(Lock::Queue(kind)).await?;
    if kind.waits_in_a_pause() && current_pause(&mut tx).await?.is_some() {
        return Ok(Vec::new());
    }
    // The first `run_at` is checked again if a lease is being renewed at this moment.
    let query = "UPDATE outbox SET lease = $3, run_at = $4, attempts = attempts + 1
        WHERE run_at <= $2 AND id IN (SELECT id FROM outbox WHERE kind = $1 AND run_at <= $2
                     ORDER BY run_at, id LIMIT $5)
        RETURNING id, kind, target_id, attempts, lease";
    let jobs = sql!(query, kind, tx.now(), unique_id()?, tx.now().plus(LEASE), most as i64)
        .all(&mut tx)
        .await?;
    tx.commit_bookkeeping().await?;
    Ok(jobs)
}

impl Job {
    /// Fails if another worker has taken the job over, so that only one outcome is recorded.
    pub async fn finish(&self, tx: &mut Tx) -> Result<()> {
        self.still_held(
            sql!("DELETE FROM outbox WHERE id = $1 AND lease = $2", self.id, self.lease)
                .run(tx)
                .await?,
        )
    }

    pub async fn postpone(&self, tx: &mut Tx, wait: Duration) -> Result<()> {
        // Wait 15 minutes at most, even if a server's `Retry-After` asks for more.
        let run_at = tx.now().plus(wait.min(Duration::from_secs(15 * 60)));
        let query = "UPDATE outbox SET lease = NULL, run_at = $3 WHERE id = $1 AND lease = $2";
        let update = sql!(query, self.id, self.lease, run_at);
        self.still_held(update.run(tx).await?)
    }

    /// Postpones the job and caps its count of tries, so that it never runs out of them.
    pub async fn postpone_without_end(&self, tx: &mut Tx, retries: &Retries) -> Result<()> {
        let counted = self.attempts.min(retries.attempts / 2);
        sql!("UPDATE outbox SET attempts = $2 WHERE id = $1", self.id, counted).run(tx).await?;
        self.postpone(tx, retries.wait_for(self)).await
    }

    /// Extends the lease, or fails if it is lost.
    pub async fn renew(&self, tx: &mut Tx) -> Result<()> {
        let until = tx.now().plus(LEASE);
        let query = "UPDATE outbox SET run_at = $3 WHERE id = $1 AND lease = $2";
        let update = sql!(query, self.id, self.lease, until);
        self.still_held(update.run(tx).await?)
    }

    fn still_held(&self, rows_changed: u64) -> Result<()> {
        match rows_changed {
            0 => Err(Error::Fault(anyhow!("another worker took over job {}", self.id))),
            _ => Ok(()),
        }
    }
}
