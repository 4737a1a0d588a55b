//! One try at doing to the registry exactly what was reviewed. It may be interrupted anywhere and
//! run again.

use countersign_registry::{Mode, RegistryError};
use countersign_schema::Level;

use super::compatibility_override::{CompatibilityOverride, forget_override, restore_level};
use super::level_watch::undo_late_override;
use crate::base::{Job, Tx};
use crate::catalog::environments;
use crate::mirror::references::ImportGraph;
use crate::requests::check::{self, CheckError, Outcome, Push, ReviewBase};
use crate::requests::model::{Operation, change_set, find, lock, revision};
use crate::requests::policy::{self, ApprovalStatus, exceptions};
use crate::{Context, Error, RequestId, Result};

/// Why the request must not be pushed now, if anything. It is checked under its lock.
async fn obstacle(
    tx: &mut Tx,
    id: RequestId,
    review_base: &ReviewBase,
    graph: &mut ImportGraph,
) -> Result<Option<Outcome>> {
    let mut request = find(tx, id).await?;
    // More topics may import it by now, or the job that follows an edit may not have reached it.
    policy::house_rules::assess(tx, &mut request).await?;
    let worse_off = policy::assess(tx, &request, graph).await?;
    let environment = environments::find(tx, &request.environment).await?;
    let name = &environment.name;
    if let Some(refusal) = exceptions::obstacle(&request, &environment) {
        return Ok(Some(Outcome::Refused(refusal.to_string())));
    }
    let status = ApprovalStatus::of(tx, &request).await?;
    let reason = if environment.registry_address() != request.registry_address {
        format!("{name} now points at another registry or prefix than the one reviewed.")
    } else if review_base.base.as_ref().map(|base| base.id) != request.base_version_id {
        format!("The subject has changed since the review: {name} {} now.", review_base.in_words())
    } else if (request.target_level().is_some() || request.force_reason.is_some())
        && review_base.level != request.level()
    {
        format!("The compatibility level in {name} has changed since the review.")
    } else if review_base.data_contract.whole.identity()
        != revision::reviewed(tx, id).await?.whole.identity()
    {
        format!("The metadata or rules that {name} would give it are not those reviewed.")
    } else if let Some(requirement) = status.requirements.iter().find(|each| !each.is_met) {
        format!(
            "The policy is no longer met, so the approval no longer counts. Missing: {}.",
            requirement.what
        )
    } else if !worse_off.is_empty() {
        "It now breaks a team in a way that its reviewers did not see.".to_owned()
    } else if let Some(reason) = status.unacknowledged(tx, &request).await? {
        reason
    } else if review_base.objections.is_empty() {
        return Ok(None);
    } else {
        let reasons = review_base.objections[..review_base.objections.len().min(5)].join(" ");
        return Ok(Some(Outcome::Refused(format!("{name} would not take it. {reasons}"))));
    };
    Ok(Some(Outcome::SentBack { reason, review_base: Box::new(review_base.clone()) }))
}

/// Checks the other members before the first of a change set is pushed. Returns one that must not
/// be pushed, and why.
pub(super) async fn check_the_others(
    cx: &Context,
    next @ Push { request: first, .. }: &Push,
) -> Result<Option<(Push, Outcome)>, CheckError> {
    let set = first.change_set_id;
    if first.is_lone() || policy::has_unannounced(&mut cx.db.read(), set).await? {
        return Ok(None);
    }
    // A push that has landed or has changed a level is seen to its end, whatever the others say.
    if first.maybe_landed {
        let remote = environments::remote(cx, &next.environment, &first.subject.name).await?;
        if CompatibilityOverride::of(&mut cx.db.read(), first.id).await?.is_some()
            || next.landed(true, &remote).await?.is_some()
        {
            return Ok(None);
        }
    }
    let mut graph = ImportGraph::default();
    let members = change_set::open_members(&mut cx.db.read(), set).await?;
    for other in members.iter().filter(|other| other.id != first.id) {
        let push = Push::load(&mut cx.db.read(), other.id).await?;
        let Push { request, operation, environment, .. } = &push;
        let remote = environments::remote(cx, environment, &request.subject.name).await?;
        if push.landed(request.maybe_landed, &remote).await?.is_some() {
            continue;
        }
        let mut review_base =
            check::read_review_base(cx, &request.subject, environment, operation).await?;
        // A dry run ignores the registry's mode.
        match check::must_be_in_mode(cx, &[Mode::ReadWrite], &request.subject, environment).await {
            Err(Error::Refused(refusal)) => review_base.objections.push(refusal.message),
            outcome => outcome?,
        }
        let found = transaction!(cx.db.write(), |tx| obstacle(
            &mut tx,
            request.id,
            &review_base,
            &mut graph
        )
        .await);
        if let Some(outcome) = found? {
            return Ok(Some((push, outcome)));
        }
    }
    Ok(None)
}

/// A reply to a write that makes no sense says nothing of whether the write was applied.
fn as_sent(error: RegistryError) -> RegistryError {
    match error {
        RegistryError::NotARegistry(why) => {
            RegistryError::unavailable(format!("its answer to our write was garbled ({why})"))
        }
        other => other,
    }
}

async fn set_maybe_landed(mut tx: Tx, id: RequestId, maybe: bool) -> Result<()> {
    sql!("UPDATE requests SET maybe_landed = $2 WHERE id = $1", id, maybe).run(&mut tx).await?;
    tx.commit_bookkeeping().await
}

pub(super) async fn push(cx: &Context, push: &Push, job: &Job) -> Result<Outcome, CheckError> {
    let Push { request, operation, environment, .. } = push;
    let remote = environments::remote(cx, environment, &request.subject.name).await?;
    restore_level(&cx.db, request.id, &remote, job).await?;
    let watched = undo_late_override(&cx.db, request, &remote).await?;
    // Check this first, since an earlier try may have landed and would look like drift.
    match push.landed(request.maybe_landed, &remote).await? {
        // The level looks the same whether it is inherited or set, so repeat the write to be sure.
        Some(Outcome::Done(operation)) => {
            return Ok(operation.carry_out(&remote).await.map(|()| Outcome::Done(operation))?);
        }
        Some(landed) => return Ok(landed),
        None => {}
    }
    if let Operation::Register(content) = operation
        && let Some(subject) = content.references.pending().next()
    {
        let reason = format!("It refers to `{subject}`, which its change set has not published.");
        return Ok(Outcome::Refused(reason));
    }
    let review_base = check::read_review_base(cx, &request.subject, environment, operation).await?;
    let level_override = match review_base.needs_override {
        // An earlier try's NONE may have landed late, and is not the level to restore.
        true => Some(
            match (CompatibilityOverride(remote.client.own_level(&remote.name).await?), watched) {
                (CompatibilityOverride(Some(Level::None)), Some(watched)) => watched,
                (own, _) => own,
            },
        ),
        false => None,
    };

    // An earlier try can become visible at any moment, also while the review base was being read.
    if request.maybe_landed
        && let Some(landed) = push.landed(true, &remote).await?
    {
        return Ok(landed);
    }

    // The final checks before the push. A worker that has lost its lease stops here.
    let found = transaction!(lock(&cx.db, request.id), |tx| {
        job.renew(&mut tx).await?;
        if let Some(outcome) =
            obstacle(&mut tx, request.id, &review_base, &mut ImportGraph::default()).await?
        {
            return Ok(Some(outcome));
        }
        if let Some(level_override) = level_override {
            level_override.journal(&mut tx, request.id).await?;
        }
        set_maybe_landed(tx, request.id, true).await.map(|()| None)
    });
    if let Some(outcome) = found? {
        return Ok(outcome);
    }

    let overridden = match level_override {
        Some(_) => remote.client.set_level(&remote.name, Some(Level::None)).await.map_err(as_sent),
        None => Ok(()),
    };
    let may_override_late = matches!(overridden, Err(RegistryError::Unavailable { .. }));
    let pushed = async {
        overridden?;
        match operation {
            Operation::Register(content) => remote
                .client
                .register(&remote.name, &content.proposal(&remote, &push.data_contract.whole))
                .await
                .map(Outcome::Landed),
            &Operation::OnSubject(operation) => {
                operation.carry_out(&remote).await.map(|()| Outcome::Done(operation))
            }
        }
    };
    let pushed = pushed.await.map_err(as_sent);
    // Restore from the value in memory, since a worker that took the job over may have deleted the
    // row. An override that got no answer may still land, so its row stays for the next try.
    if let Some(level_override) = level_override {
        level_override.put_back(&remote).await?;
        if !may_override_late {
            forget_override(&cx.db, request.id, job).await?;
        }
    }
    if pushed.as_ref().is_err_and(|error| !matches!(error, RegistryError::Unavailable { .. })) {
        // The refusal may be of a repeated call, whose first try went through.
        if let Operation::Register(_) = operation
            && let Ok(Some(landed)) = push.landed(false, &remote).await
        {
            return Ok(landed);
        }
        set_maybe_landed(lock(&cx.db, request.id).await?, request.id, request.maybe_landed).await?;
    }
    Ok(pushed?)
}
