//! The worker's job for an approved request: try the push, and record what came of it. The members
//! of a change set go one at a time, and each job queues the next.

mod compatibility_override;
mod level_watch;
mod push;

pub(crate) use compatibility_override::is_any_overridden;
pub(crate) use level_watch::look_at_level;

use anyhow::anyhow;
use countersign_registry::RegistryError;
use countersign_schema::{ChangeKind, Explanation};

use crate::base::{Job, JobKind, outbox};
use crate::mirror::{drift, versions};
use crate::requests::check::{CheckError, Outcome, Push};
use crate::requests::model::{
    EventKind, NewState, Operation, Publication, SubjectOperation, change_set, lock,
    pending_references, stored_explanation,
};
use crate::requests::policy::{announce, conclude};
use crate::{Context, Error, RequestId, Result};
use compatibility_override::{CompatibilityOverride, keep_restoring};

pub async fn publish(cx: &Context, job: &Job) -> Result<()> {
    let retries = &cx.settings.retries;
    let push = Push::load(&mut cx.db.read(), RequestId(job.target_id)).await?;
    let level_override =
        async || CompatibilityOverride::of(&mut cx.db.read(), push.request.id).await;
    let tried = match retries.are_overrun_by(job) && level_override().await?.is_none() {
        true => Err(CheckError::Internal(Error::Fault(anyhow!("no try ever recorded an outcome")))),
        false => match push::check_the_others(cx, &push).await {
            Ok(Some((other, outcome))) => return record_outcome(cx, other, job, outcome).await,
            Ok(None) => push::push(cx, &push, job).await,
            Err(error) => Err(error),
        },
    };
    match (level_override().await?, &tried) {
        (Some(level_override), Err(CheckError::Registry(error))) => {
            return keep_restoring(cx, push.request, level_override, job, &error.to_string()).await;
        }
        (Some(level_override), _) => {
            return keep_restoring(cx, push.request, level_override, job, "").await;
        }
        (None, _) => {}
    }
    let outcome = match tried {
        Ok(outcome) => outcome,
        Err(CheckError::Registry(error @ RegistryError::Unavailable { .. }))
            if retries.remain_for(job) =>
        {
            return delay(cx, push, job, &error).await;
        }
        Err(CheckError::Registry(error @ RegistryError::Unavailable { .. })) => {
            Outcome::Refused(format!("{error} Gave up after {} tries.", job.attempts))
        }
        Err(CheckError::Registry(error)) => Outcome::Refused(error.to_string()),
        Err(CheckError::Internal(fault)) if retries.remain_for(job) => return Err(fault),
        Err(CheckError::Internal(fault)) => {
            tracing::error!(request = job.target_id, %fault, "gave up publishing");
            Outcome::Refused(
                "Countersign itself failed. The cause is in the server's log.".to_owned(),
            )
        }
    };
    record_outcome(cx, push, job, outcome).await
}

async fn record_outcome(cx: &Context, push: Push, job: &Job, outcome: Outcome) -> Result<()> {
    let Push { request, operation, environment, data_contract, .. } = push;
    let place = (request.subject.id, environment.id);
    transaction!(lock(&cx.db, request.id), |tx| {
        job.finish(&mut tx).await?;
        let mut request = request.clone();
        let (kind, body) = match outcome.clone() {
            Outcome::Done(operation) => {
                let (publication, body) = match operation {
                    SubjectOperation::SetCompatibility { level, is_inherited } => {
                        versions::note_level(&mut tx, place, level).await?;
                        let own = (!is_inherited).then_some(level);
                        level_watch::follow(&mut tx, &request, own).await?;
                        let body =
                            format!("The compatibility level in {} is {level}.", environment.name);
                        (Publication::CompatibilityLevel, body)
                    }
                    SubjectOperation::DeleteVersion { id, number } => {
                        versions::retire(&mut tx, id).await?;
                        for kind in [drift::Kind::Added, drift::Kind::Deleted] {
                            drift::settle_version(&mut tx, id, kind).await?;
                        }
                        let body = format!(
                            "{} no longer lists version {number}. Its schema id still resolves.",
                            environment.name
                        );
                        (Publication::Deletion, body)
                    }
                };
                request.move_to(&mut tx, NewState::Published(publication)).await?;
                (EventKind::Published, body)
            }
            Outcome::Landed(stored) => {
                let Operation::Register(content) = &operation else {
                    return Err(Error::Fault(anyhow!(
                        "a version landed for a request without a schema"
                    )));
                };
                let submitted = (&content.to_source(), &*content.fingerprint, &content.references);
                let version =
                    versions::adopt(&mut tx, place, &stored, submitted, &data_contract).await?;
                let published = NewState::Published(Publication::Version(version));
                request.move_to(&mut tx, published).await?;
                if stored_explanation(&mut tx, &request).await?.is_some_and(|it| may_deprecate(&it))
                {
                    outbox::enqueue(&mut tx, JobKind::NewVersion, version.0).await?;
                }
                let id = stored
                    .revision
                    .map_or(format!("schema id {}", stored.id), |id| format!("revision id {id}"));
                let (name, number) = (&environment.name, stored.version);
                let mut body = format!("{name} holds it as version {number}, with {id}.");
                let dropped = stored.data_contract.missing_from(&data_contract.whole);
                if let Some(first) = dropped.first() {
                    let first = first.replace(char::is_control, " ");
                    let others = if dropped.len() > 1 { " and more" } else { "" };
                    body += &format!(
                        " The registry dropped `{first}`{others}, so no client will apply that. \
                     Confluent keeps rules only with a licence for them."
                    );
                }
                (EventKind::Published, body)
            }
            Outcome::SentBack { reason, review_base } => {
                request.start_round(&mut tx, request.revision, &review_base, Some(&reason)).await?;
                (EventKind::SentBack, reason)
            }
            Outcome::Refused(reason) => {
                request.move_to(&mut tx, NewState::Failed(&reason)).await?;
                (EventKind::Failed, reason)
            }
        };
        if kind == EventKind::Published {
            pending_references::pin_references(&mut tx, &request).await?;
            change_set::queue_next_push(&mut tx, request.change_set_id).await?;
        } else {
            tracing::warn!(request = %request.id, state = %request.state, "{body}");
            change_set::stop_publishing(&mut tx, request.change_set_id).await?;
            announce(&cx.settings, &mut tx, request.change_set_id).await?;
        }
        conclude(&cx.settings, tx, request, None, kind, &body).await.map(drop)
    })
}

fn may_deprecate(explanation: &Explanation) -> bool {
    explanation.unlisted() > 0
        || explanation.changes.iter().any(|each| each.kind == ChangeKind::Deprecated)
}

/// Only the first delay goes on the timeline. The request always shows the latest cause.
async fn delay(
    cx: &Context,
    Push { mut request, .. }: Push,
    job: &Job,
    error: &RegistryError,
) -> Result<()> {
    let (reason, is_first) = (error.to_string(), request.state_reason.is_none());
    tracing::warn!(request = %request.id, attempt = job.attempts, "{reason}");
    let mut tx = lock(&cx.db, request.id).await?;
    job.postpone(&mut tx, cx.settings.retries.wait_for(job).max(error.retry_after())).await?;
    request.move_to(&mut tx, NewState::Publishing(Some(&reason))).await?;
    match is_first {
        true => {
            conclude(&cx.settings, tx, request, None, EventKind::Delayed, &reason).await.map(drop)
        }
        false => tx.commit_bookkeeping().await,
    }
}
