//! Runs each kind of job, and the chores that come round on a timer.

use std::collections::HashMap;
use std::time::Duration;

use futures_util::future::join_all;
use strum::IntoEnumIterator;
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::automation::{follow_ups, promotions, reminders, standards};
use crate::base::{Job, JobKind, LEASE, Lock, claim, due_kinds};
use crate::manage::accounts::sso;
use crate::manage::operations;
use crate::mirror::{search_index, sync};
use crate::notify::webhooks;
use crate::queries::dashboard;
use crate::{Context, Database, Result, gateway, impact, notify, requests};

const JOBS_AT_ONCE: usize = 8;
/// A commit in this process wakes the worker at once. The poll finds retries, and what other
/// processes wrote.
const POLL: Duration = Duration::from_millis(500);
const CHORES_POLL: Duration = Duration::from_secs(30);
const INDEX_POLL: Duration = Duration::from_secs(5);
const ROUNDS_PER_PRUNE: u64 = 120;

/// Works through the outbox. After `stop` it claims no more jobs, and returns when the running ones
/// finish. Dropping it at any point loses nothing.
pub async fn run_worker(cx: &Context, stop: impl Future<Output = ()>) {
    if let Err(fault) = end_waits(&cx.db).await {
        tracing::error!(%fault, "could not resume waiting jobs");
    }

    tokio::select! {
        () = run_jobs(cx, |_| true, stop) => {}
        () = keep_doing_chores(cx) => {}
        () = keep_indexing(&cx.db) => {}
        () = keep_confirming(cx) => {}
    }
}

/// For a gateway that runs alone. Its clients wait for pushes, and all else is left to the server.
pub async fn run_publisher(cx: &Context, stop: impl Future<Output = ()>) {
    run_jobs(cx, |kind| matches!(kind, JobKind::Publish | JobKind::LevelWatch), stop).await;
}

async fn keep_doing_chores(cx: &Context) {
    for round in 0_u64.. {
        sleep(CHORES_POLL).await;
        let chores = async {
            reminders::send_reminders(cx).await?;
            sync::start_due_syncs(cx).await?;
            if round % ROUNDS_PER_PRUNE == 0 { operations::prune(&cx.db).await } else { Ok(0) }
        };
        if let Err(fault) = chores.await {
            tracing::error!(%fault, "could not send reminders, start a sync or prune");
        }
    }
}

/// Runs separately from the chores, which a hanging provider would otherwise hold up.
async fn keep_confirming(cx: &Context) {
    if !cx.settings.sign_on.is_external() {
        return std::future::pending().await;
    }
    if let Err(fault) = sso::make_confirmations_due(&cx.db).await {
        tracing::error!(%fault, "could not bring forward the checks of who has access");
    }
    loop {
        if let Err(fault) = sso::confirm_people(cx).await {
            tracing::error!(%fault, "could not ask who still has access");
        }
        sleep(CHORES_POLL).await;
    }
}

async fn keep_indexing(db: &Database) {
    loop {
        match update_indexes(db).await {
            Ok(false) => continue,
            Ok(true) => {}
            Err(fault) => tracing::error!(%fault, "could not index for search or count requests"),
        }
        sleep(INDEX_POLL).await;
    }
}

/// Does one batch, and returns whether nothing is left to do now.
async fn update_indexes(db: &Database) -> Result<bool> {
    // Somebody is waiting for an import, and it needs the same cores and the same lock.
    Ok(dashboard::count_new_requests(db).await?
        && (sync::is_importing(db).await? || search_index::index_some(db).await?))
}

/// Gives each job that is due one try, and returns how many there were.
pub async fn run_due_jobs(cx: &Context) -> Result<usize> {
    while !dashboard::count_new_requests(&cx.db).await? {}
    let mut count = 0;
    for kind in JobKind::iter() {
        let jobs = claim(&cx.db, kind, 100).await?;
        count += join_all(jobs.into_iter().map(|job| run_job(cx.clone(), job))).await.len();
    }
    Ok(count)
}

/// A restart often follows a repair, so jobs that were waiting to retry go at once.
async fn end_waits(db: &Database) -> Result<()> {
    let mut tx = db.write().await?;
    sql!("UPDATE outbox SET run_at = $1 WHERE lease IS NULL AND run_at > $1", tx.now())
        .run(&mut tx)
        .await?;
    tx.commit_bookkeeping().await
}

/// Each kind of job has places of its own, so that a hanging mail server cannot hold up publishing.
async fn run_jobs(cx: &Context, is_ours: fn(JobKind) -> bool, stop: impl Future<Output = ()>) {
    let mut stop = std::pin::pin!(stop);
    let mut commits = cx.db.commits();
    let (mut running, mut kinds) = (JoinSet::new(), HashMap::new());
    loop {
        let start_due = async {
            for kind in due_kinds(&cx.db).await? {
                let free = JOBS_AT_ONCE - kinds.values().filter(|each| **each == kind).count();
                if free > 0 && is_ours(kind) {
                    for job in claim(&cx.db, kind, free).await? {
                        kinds.insert(running.spawn(run_job(cx.clone(), job)).id(), kind);
                    }
                }
            }
            Result::<()>::Ok(())
        };
        if let Err(fault) = start_due.await {
            tracing::error!(%fault, "could not read the outbox");
        }
        let first_ended = tokio::select! {
            _ = commits.changed() => None,
            Some(ended) = running.join_next_with_id() => Some(ended),
            () = sleep(POLL) => None,
            () = &mut stop => return drop(running.join_all().await),
        };
        for ended in
            first_ended.into_iter().chain(std::iter::from_fn(|| running.try_join_next_with_id()))
        {
            kinds.remove(&ended.map_or_else(|panic| panic.id(), |(id, ())| id));
        }
    }
}

/// A job that ends in a fault is simply left: its lease lapses, and it is claimed again.
async fn run_job(cx: Context, job: Job) {
    let work = async {
        match job.kind {
            JobKind::Reassess => requests::reassess_the_rest(&cx, &job).await,
            JobKind::Publish => requests::publish(&cx, &job).await,
            JobKind::LevelWatch => requests::look_at_level(&cx, &job).await,
            JobKind::RequestClosed => follow_ups::start_follow_ups(&cx, &job).await,
            JobKind::Rollout => standards::roll_out(&cx, &job).await,
            JobKind::Promotion => promotions::file_queued_promotion(&cx, &job).await,
            JobKind::Sync => sync::sync(&cx, &job).await,
            JobKind::Drift => impact::tell_of_drift(&cx, &job).await,
            JobKind::Bypass => gateway::alert_to_bypass(&cx, &job).await,
            JobKind::NewVersion => impact::tell_of_version(&cx, &job).await,
            JobKind::Verdict => requests::store_missing_verdict(&cx.db, &job).await,
            JobKind::Webhook => webhooks::deliver_webhook(&cx, &job).await,
            JobKind::Mail => notify::deliver(&cx, &job).await,
        }
    };
    let heartbeat = async {
        loop {
            sleep(LEASE / 3).await;
            let renewal = async {
                let mut tx = cx.db.write_on(Lock::Job(job.id)).await?;
                job.renew(&mut tx).await?;
                tx.commit_bookkeeping().await
            };
            if let Err(fault) = renewal.await {
                tracing::warn!(job = job.id, %fault, "could not renew a lease");
            }
        }
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        never = heartbeat => never,
    };
    if let Err(fault) = outcome {
        tracing::error!(job = job.id, kind = %job.kind, %fault, "a job failed");
    }
}
