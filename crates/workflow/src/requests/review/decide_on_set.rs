//! Acting on a whole change set at once. Each person acts only on the members that they may decide.

use super::approve::approve_all;
use super::decide::{ask_for_changes_to, decline, retry, withdraw};
use crate::base::{Conn, edit, input};
use crate::requests::model::{Authors, ChangeSet, EventKind, Request};
use crate::requests::policy::{Action, ApprovalStatus, conclude_all};
use crate::{Actor, ChangeSetId, Code, Context, Error, Result};

/// Orders the outcomes of a check on each member, so that the first says most to the person. That
/// another team decides on some member says least.
pub(super) fn relevance<T>(outcome: &Result<T>) -> u8 {
    match outcome {
        Err(Error::Fault(_)) => 0,
        Ok(_) => 1,
        Err(Error::Refused(refusal)) if refusal.code != Code::Forbidden => 2,
        Err(_) => 3,
    }
}

/// The members on which `actor` may take `action`, of which there is at least one.
async fn permitted(
    conn: &mut Conn,
    actor: &Actor,
    (id, read): (ChangeSetId, Option<i64>),
    action: Action,
) -> Result<(Request, Vec<Request>)> {
    let set = ChangeSet::find(conn, id).await?;
    let (revision, mut outcomes) = (set.revision(), Vec::new());
    for request in set.requests {
        let mut outcome = action.check(actor, &request, &Authors::of(conn, &request).await?);
        if action == Action::Approve && outcome.is_ok() {
            outcome = ApprovalStatus::of(conn, &request).await?.must_be_approvable_by(actor);
        }
        outcomes.push(outcome.map(|()| request));
    }
    outcomes.sort_by_key(relevance);
    let mut outcomes = outcomes.into_iter();
    let first = outcomes.next().ok_or_else(|| Error::not_found("change set", id))??;
    edit::must_be_current("the change set", read, revision, true)?;
    Ok((first.clone(), std::iter::once(first).chain(outcomes.flatten()).collect()))
}

/// `revision` is that of the set which the reviewer read.
pub async fn approve_change_set(
    cx: &Context,
    actor: &Actor,
    id: ChangeSetId,
    revision: i64,
    acknowledges: bool,
    comment: &str,
) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let (_, requests) = permitted(&mut tx, actor, (id, Some(revision)), Action::Approve).await?;
    approve_all(cx, tx, actor, requests, acknowledges, comment).await
}

pub async fn ask_for_changes_to_change_set(
    cx: &Context,
    actor: &Actor,
    id: ChangeSetId,
    reason: &str,
    read: Option<i64>,
) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let (_, requests) = permitted(&mut tx, actor, (id, read), Action::AskForChanges).await?;
    ask_for_changes_to(cx, tx, actor, requests, reason).await
}

/// Whoever may decline one member closes the whole set.
pub async fn decline_change_set(
    cx: &Context,
    actor: &Actor,
    id: ChangeSetId,
    reason: &str,
    read: Option<i64>,
) -> Result<()> {
    let (own, _) = permitted(&mut cx.db.read(), actor, (id, read), Action::Decline).await?;
    decline(cx, actor, own.id, reason, Some(own.revision)).await.map(drop)
}

pub async fn withdraw_change_set(cx: &Context, actor: &Actor, id: ChangeSetId) -> Result<()> {
    let (own, _) = permitted(&mut cx.db.read(), actor, (id, None), Action::Withdraw).await?;
    withdraw(cx, actor, own.id).await.map(drop)
}

pub async fn retry_change_set(cx: &Context, actor: &Actor, id: ChangeSetId) -> Result<()> {
    let (failed, _) = permitted(&mut cx.db.read(), actor, (id, None), Action::Retry).await?;
    retry(cx, actor, failed.id).await.map(drop)
}

/// The comment goes on each member, so that it is also seen where one of them is read alone.
pub async fn comment_on_change_set(
    cx: &Context,
    actor: &Actor,
    id: ChangeSetId,
    body: &str,
    read: Option<i64>,
) -> Result<()> {
    actor.must_not_be_auditor()?;
    let body = input::required_prose("body", body, "Write a comment first.")?;
    let mut tx = cx.db.write().await?;
    let set = ChangeSet::find(&mut tx, id).await?;
    edit::must_be_current("the change set", read, set.revision(), true)?;
    let members: Vec<&Request> = match set.members().next() {
        Some(_) => set.members().collect(),
        None => set.requests.iter().collect(),
    };
    let mut steps =
        Vec::from_iter(members.into_iter().map(|it| (it.clone(), EventKind::Commented)));
    conclude_all(&cx.settings, tx, &mut steps, Some(actor), (None, &body)).await
}
