//! Reading a change set, and acting on all of it at once.

use axum::Json;
use axum::extract::Path;
use countersign_workflow::impact::Verdict;
use countersign_workflow::requests::{
    ChangeSet, ChangeSetReview, EarlierReview, NewSetPromotion, SetSubmission, State,
};
use countersign_workflow::{ChangeSetId, RequestId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decisions::ReasonIn;
use super::extract::{Body, Call};
use super::requests::{Reason, RequestOut, ReviewOut, reason};
use super::{Answer, Problem};

#[derive(Serialize, JsonSchema)]
pub struct ChangeSetOut {
    id: ChangeSetId,
    title: String,
    environment: String,
    /// That of the member which most needs attention.
    state: State,
    /// It counts up whenever a member comes, goes or starts a new round.
    revision: i64,
    verdict: Verdict,
    commit_url: Option<String>,
    /// What has been published, and what the rest waits for.
    summary: String,
    /// For a promotion, the reviews in the environments before.
    earlier: Vec<EarlierReview>,
    requests: Vec<ReviewOut>,
}

#[derive(Serialize, JsonSchema)]
pub struct SetSubmissionOut {
    /// `filed`, `revised`, `unchanged`, or `published` if the registry holds all of it already.
    outcome: &'static str,
    change_set: Option<ChangeSetOut>,
    notes: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetApprovalIn {
    /// The set's, as you read it.
    revision: i64,
    comment: Option<String>,
    #[serde(default)]
    acknowledge: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetCommentIn {
    body: String,
    /// The one that you read.
    revision: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TitleIn {
    title: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetPromotionIn {
    /// It may be left out if only one environment comes next.
    to: Option<String>,
    remarks: Option<String>,
    force: Option<Reason>,
    /// With a service token: user names or addresses, of which one is a member of its teams.
    #[serde(default)]
    authors: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MembershipIn {
    /// The number of a set, or of a lone request to form one with.
    change_set: ChangeSetId,
}

async fn out(call: &Call, id: ChangeSetId) -> Result<ChangeSetOut, Problem> {
    let ChangeSetReview { set, verdict, reviews, earlier, .. } =
        call.workflow.change_set_review(id).await?;
    let (state, revision, summary) = (set.state(), set.revision(), set.progress());
    let ChangeSet { title, environment, commit_url, .. } = set;
    let requests = reviews.into_iter().map(Into::into).collect();
    Ok(ChangeSetOut {
        id,
        title,
        environment,
        state,
        revision,
        verdict,
        commit_url,
        summary,
        earlier,
        requests,
    })
}

pub async fn submitted(
    call: &Call,
    submission: SetSubmission,
    notes: Vec<String>,
) -> Answer<SetSubmissionOut> {
    let outcome = match submission {
        SetSubmission::Filed(_) => "filed",
        SetSubmission::Revised(_) => "revised",
        SetSubmission::Unchanged(_) => "unchanged",
        SetSubmission::Published => "published",
    };
    let change_set = match submission.change_set() {
        Some(set) => Some(out(call, set.id).await?),
        None => None,
    };
    Ok(Json(SetSubmissionOut { outcome, change_set, notes }))
}

pub async fn read(call: Call, Path(id): Path<ChangeSetId>) -> Answer<ChangeSetOut> {
    out(&call, id).await.map(Json)
}

pub async fn approve(
    call: Call,
    Path(id): Path<ChangeSetId>,
    Body(SetApprovalIn { revision, comment, acknowledge }): Body<SetApprovalIn>,
) -> Answer<ChangeSetOut> {
    let comment = comment.unwrap_or_default();
    call.workflow.approve_change_set(&call.actor, id, revision, acknowledge, &comment).await?;
    out(&call, id).await.map(Json)
}

pub async fn ask_for_changes(
    call: Call,
    Path(id): Path<ChangeSetId>,
    Body(ReasonIn { reason, revision }): Body<ReasonIn>,
) -> Answer<ChangeSetOut> {
    call.workflow.ask_for_changes_to_change_set(&call.actor, id, &reason, revision).await?;
    out(&call, id).await.map(Json)
}

pub async fn decline(
    call: Call,
    Path(id): Path<ChangeSetId>,
    Body(ReasonIn { reason, revision }): Body<ReasonIn>,
) -> Answer<ChangeSetOut> {
    call.workflow.decline_change_set(&call.actor, id, &reason, revision).await?;
    out(&call, id).await.map(Json)
}

pub async fn withdraw(call: Call, Path(id): Path<ChangeSetId>) -> Answer<ChangeSetOut> {
    call.workflow.withdraw_change_set(&call.actor, id).await?;
    out(&call, id).await.map(Json)
}

pub async fn retry(call: Call, Path(id): Path<ChangeSetId>) -> Answer<ChangeSetOut> {
    call.workflow.retry_change_set(&call.actor, id).await?;
    out(&call, id).await.map(Json)
}

pub async fn comment(
    call: Call,
    Path(id): Path<ChangeSetId>,
    Body(comment): Body<SetCommentIn>,
) -> Answer<ChangeSetOut> {
    call.workflow.comment_on_change_set(&call.actor, id, &comment.body, comment.revision).await?;
    out(&call, id).await.map(Json)
}

pub async fn rename(
    call: Call,
    Path(id): Path<ChangeSetId>,
    Body(body): Body<TitleIn>,
) -> Answer<ChangeSetOut> {
    call.workflow.rename_change_set(&call.actor, id, &body.title).await?;
    out(&call, id).await.map(Json)
}

pub async fn promote(
    call: Call,
    Path(id): Path<ChangeSetId>,
    Body(body): Body<SetPromotionIn>,
) -> Answer<SetSubmissionOut> {
    let author = call.workflow.authors(&call.actor, &body.authors).await?;
    let new = NewSetPromotion {
        to: body.to.as_deref(),
        remarks: body.remarks.as_deref().unwrap_or_default(),
        force: reason(&body.force),
    };
    submitted(&call, call.workflow.promote_change_set(&author, id, &new).await?, Vec::new()).await
}

pub async fn add_request(
    call: Call,
    Path(id): Path<RequestId>,
    Body(body): Body<MembershipIn>,
) -> Answer<RequestOut> {
    Ok(Json(call.workflow.add_to_change_set(&call.actor, id, body.change_set).await?.into()))
}

pub async fn remove_request(call: Call, Path(id): Path<RequestId>) -> Answer<RequestOut> {
    Ok(Json(call.workflow.remove_from_change_set(&call.actor, id).await?.into()))
}
