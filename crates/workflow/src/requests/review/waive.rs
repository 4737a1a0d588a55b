//! Letting one request break a required house rule.

use super::Seen;
use crate::base::input;
use crate::catalog::RuleKind;
use crate::requests::model::{EventKind, Request, lock};
use crate::requests::policy::{Action, ApprovalStatus, conclude};
use crate::{Actor, Context, RequestId, Result};

/// Like an approval, it holds for the round that the reviewer read.
pub async fn waive(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    seen: Seen,
    rule: RuleKind,
    reason: &str,
) -> Result<Request> {
    let mut tx = lock(&cx.db, id).await?;
    let request = Action::Waive.permit(&mut tx, actor, id).await?;
    request.must_be_at(Some(seen.revision))?;
    request.must_be_in(seen.round)?;
    if !ApprovalStatus::of(&mut tx, &request).await?.findings.blocking().contains(&rule) {
        refuse!(WrongState, "That rule does not hold request #{id} up, so it needs no waiver.");
    }
    let reason = input::required_prose(
        "reason",
        reason,
        "Say why the rule does not fit here. The reason is kept.",
    )?;
    insert!(&mut tx, waivers => {
        request_id: id, round: request.round, rule, user_id: actor.id, reason,
    })
    .await?;
    let body = format!("{}: {reason}", rule.title());
    conclude(&cx.settings, tx, request, Some(actor), EventKind::Waived, &body).await
}
