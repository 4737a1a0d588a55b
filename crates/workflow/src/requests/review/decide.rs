//! Declining, asking for changes, withdrawing, retrying and rebasing.

use crate::base::{Tx, input};
use crate::catalog::environments;
use crate::requests::check;
use crate::requests::model::{
    self, EventKind, NewState, Operation, Request, State, change_set, lock,
};
use crate::requests::policy::{Action, conclude, conclude_all};
use crate::{Actor, Context, RequestId, Result};

/// Also closes the rest of its change set, which is published whole or not at all. `read` is the
/// revision that the reviewer read, if they say.
pub async fn decline(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    reason: &str,
    read: Option<i64>,
) -> Result<Request> {
    must_have_none_live(cx, Action::Decline, actor, id).await?;
    let mut tx = lock(&cx.db, id).await?;
    let request = Action::Decline.permit(&mut tx, actor, id).await?;
    request.must_be_at(read)?;
    let reason =
        input::required_prose("reason", reason, "Say why you decline. The reason is kept.")?;
    close_set(cx, tx, actor, &request, (NewState::Declined(&reason), EventKind::Declined), &reason)
        .await
}

async fn must_have_none_live(
    cx: &Context,
    action: Action,
    actor: &Actor,
    id: RequestId,
) -> Result<()> {
    let request = action.permit(&mut cx.db.read(), actor, id).await?;
    let members = change_set::open_members(&mut cx.db.read(), request.change_set_id).await?;
    for member in members {
        let live = check::must_not_be_live(cx, &member).await;
        live.map_err(
            |error| if member.id == id { error } else { error.about(&member.subject.name) },
        )?;
    }
    Ok(())
}

async fn close_set(
    cx: &Context,
    mut tx: Tx,
    actor: &Actor,
    request: &Request,
    (state, kind): (NewState<'_>, EventKind),
    body: &str,
) -> Result<Request> {
    let mut steps = Vec::new();
    for mut member in change_set::open_members(&mut tx, request.change_set_id).await? {
        member.move_to(&mut tx, state).await?;
        steps.push((member, kind));
    }
    conclude_all(&cx.settings, tx, &mut steps, Some(actor), (None, body)).await?;
    model::request(&cx.db, request.id).await
}

pub async fn ask_for_changes(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    reason: &str,
    read: Option<i64>,
) -> Result<Request> {
    let mut tx = lock(&cx.db, id).await?;
    let request = Action::AskForChanges.permit(&mut tx, actor, id).await?;
    request.must_be_at(read)?;
    ask_for_changes_to(cx, tx, actor, vec![request], reason).await?;
    model::request(&cx.db, id).await
}

pub(super) async fn ask_for_changes_to(
    cx: &Context,
    mut tx: Tx,
    actor: &Actor,
    requests: Vec<Request>,
    reason: &str,
) -> Result<()> {
    let reason = input::required_prose("reason", reason, "Say what should change.")?;
    let mut steps = Vec::new();
    for mut request in requests {
        request.move_to(&mut tx, NewState::ChangesRequested(&reason)).await?;
        steps.push((request, EventKind::ChangesRequested));
    }
    conclude_all(&cx.settings, tx, &mut steps, Some(actor), (None, &reason)).await
}

/// Takes back the request for changes, as after an answer in the conversation. Approvals stand.
pub async fn reopen(cx: &Context, actor: &Actor, id: RequestId) -> Result<Request> {
    let mut tx = lock(&cx.db, id).await?;
    let mut request = Action::Reopen.permit(&mut tx, actor, id).await?;
    request.move_to(&mut tx, NewState::Pending(None)).await?;
    conclude(&cx.settings, tx, request, Some(actor), EventKind::Reopened, "").await
}

/// Also withdraws the rest of its change set.
pub async fn withdraw(cx: &Context, actor: &Actor, id: RequestId) -> Result<Request> {
    must_have_none_live(cx, Action::Withdraw, actor, id).await?;
    let mut tx = lock(&cx.db, id).await?;
    let request = Action::Withdraw.permit(&mut tx, actor, id).await?;
    close_set(cx, tx, actor, &request, (NewState::Withdrawn, EventKind::Withdrawn), "").await
}

/// The approvals stand, and the worker checks again that they hold. The rest of its change set
/// follows.
pub async fn retry(cx: &Context, actor: &Actor, id: RequestId) -> Result<Request> {
    let mut tx = lock(&cx.db, id).await?;
    let mut request = Action::Retry.permit(&mut tx, actor, id).await?;
    sql!("UPDATE requests SET is_ready = 1 WHERE id = $1", id).run(&mut tx).await?;
    request.move_to(&mut tx, NewState::Pending(None)).await?;
    let request = conclude(&cx.settings, tx, request, Some(actor), EventKind::Retried, "").await?;
    if request.state == State::Pending && check::record_if_live(cx, &request).await?.is_some() {
        return model::request(&cx.db, id).await;
    }
    Ok(request)
}

/// Compares a pending request with the subject as it is now. It makes nobody an author.
pub async fn rebase(cx: &Context, actor: &Actor, id: RequestId) -> Result<Request> {
    let read = Action::Rebase.permit(&mut cx.db.read(), actor, id).await?;
    check::must_not_be_live(cx, &read).await?;
    let environment = environments::environment(&cx.db, &read.environment).await?;
    let operation = Operation::of(&mut cx.db.read(), &read).await?;
    let review_base = check::read_review_base(cx, &read.subject, &environment, &operation)
        .await
        .map_err(|error| error.in_validating(&environment))?;

    transaction!(lock(&cx.db, id), |tx| {
        let mut request = Action::Rebase.permit(&mut tx, actor, id).await?;
        request.must_be_at(Some(read.revision))?;
        request.start_round(&mut tx, read.revision, &review_base, None).await?;
        let body = format!("{} {} now.", environment.name, review_base.in_words());
        conclude(&cx.settings, tx, request, Some(actor), EventKind::Rebased, &body).await
    })
}
