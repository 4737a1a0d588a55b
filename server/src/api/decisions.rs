//! What reviewers and authors do to an open request.

use axum::Json;
use axum::extract::Path;
use countersign_workflow::RequestId;
use countersign_workflow::catalog::RuleKind;
use countersign_workflow::requests::Seen;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Answer;
use super::extract::{Body, Call};
use super::requests::RequestOut;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalIn {
    revision: i64,
    /// It is needed once it differs from the revision.
    round: Option<i64>,
    comment: Option<String>,
    #[serde(default)]
    acknowledge: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReasonIn {
    #[serde(default)]
    pub reason: String,
    pub revision: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommentIn {
    body: String,
    path: Option<String>,
    /// The one that you read. By default, the current one.
    revision: Option<i64>,
}

pub async fn approve(
    call: Call,
    Path(id): Path<RequestId>,
    Body(body): Body<ApprovalIn>,
) -> Answer<RequestOut> {
    let seen = Seen { revision: body.revision, round: body.round, acknowledges: body.acknowledge };
    Ok(Json(
        call.workflow
            .approve(&call.actor, id, seen, &body.comment.unwrap_or_default())
            .await?
            .into(),
    ))
}

pub async fn ask_for_changes(
    call: Call,
    Path(id): Path<RequestId>,
    Body(body): Body<ReasonIn>,
) -> Answer<RequestOut> {
    Ok(Json(
        call.workflow.ask_for_changes(&call.actor, id, &body.reason, body.revision).await?.into(),
    ))
}

pub async fn decline(
    call: Call,
    Path(id): Path<RequestId>,
    Body(body): Body<ReasonIn>,
) -> Answer<RequestOut> {
    Ok(Json(call.workflow.decline(&call.actor, id, &body.reason, body.revision).await?.into()))
}

pub async fn withdraw(call: Call, Path(id): Path<RequestId>) -> Answer<RequestOut> {
    Ok(Json(call.workflow.withdraw(&call.actor, id).await?.into()))
}

pub async fn reopen(call: Call, Path(id): Path<RequestId>) -> Answer<RequestOut> {
    Ok(Json(call.workflow.reopen(&call.actor, id).await?.into()))
}

pub async fn retry(call: Call, Path(id): Path<RequestId>) -> Answer<RequestOut> {
    Ok(Json(call.workflow.retry(&call.actor, id).await?.into()))
}

pub async fn comment(
    call: Call,
    Path(id): Path<RequestId>,
    Body(comment): Body<CommentIn>,
) -> Answer<RequestOut> {
    Ok(Json(
        call.workflow
            .comment(&call.actor, id, comment.path.as_deref(), &comment.body, comment.revision)
            .await?
            .into(),
    ))
}

pub async fn rebase(call: Call, Path(id): Path<RequestId>) -> Answer<RequestOut> {
    Ok(Json(call.workflow.rebase(&call.actor, id).await?.into()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaiverIn {
    revision: i64,
    /// It is needed once it differs from the revision.
    round: Option<i64>,
    rule: RuleKind,
    reason: String,
}

pub async fn waive(
    call: Call,
    Path(id): Path<RequestId>,
    Body(body): Body<WaiverIn>,
) -> Answer<RequestOut> {
    let seen = Seen { revision: body.revision, round: body.round, acknowledges: false };
    Ok(Json(call.workflow.waive(&call.actor, id, seen, body.rule, &body.reason).await?.into()))
}
