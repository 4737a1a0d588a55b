use axum::Json;
use axum::extract::Path;
use countersign_workflow::references::{Reference, WantedReference};
use countersign_workflow::requests::{
    Event, EventKind, Kind, NewPromotion, NewRequest, Request, RequestFilter, RequestId, Revised,
    SchemaFile, Seen, State, StateFilter,
};
use countersign_workflow::{Error, Page, Timestamp};
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, created};
use crate::explanation::ExplanationOut;

#[derive(Serialize)]
pub struct RequestOut {
    id: RequestId,
    kind: Kind,
    state: State,
    reason: Option<String>,
    revision: i64,
    round: i64,
    subject: String,
    environment: String,
    team: String,
    requester: String,
    version: Option<i64>,
    promoted_from: Option<SourceOut>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

#[derive(Serialize)]
struct SourceOut {
    environment: String,
    version: i64,
}

impl From<Request> for RequestOut {
    fn from(request: Request) -> Self {
        let source = request.source_environment.zip(request.source_version);
        Self {
            id: request.id,
            kind: request.kind,
            state: request.state,
            reason: request.state_reason,
            revision: request.revision,
            round: request.round,
            subject: request.subject.name,
            environment: request.environment,
            team: request.subject.team,
            requester: request.requester,
            version: request.version,
            promoted_from: source.map(|(environment, version)| SourceOut { environment, version }),
            created_at: request.created_at,
            updated_at: request.updated_at,
        }
    }
}

/// A request with what a reviewer reads.
#[derive(Serialize)]
pub struct ReviewOut {
    #[serde(flatten)]
    request: RequestOut,
    format: String,
    schema: String,
    references: Vec<Reference>,
    remarks: String,
    base_version: Option<i64>,
    explanation: Option<ExplanationOut>,
    approvals: Vec<String>,
    timeline: Vec<EventOut>,
}

#[derive(Serialize)]
struct EventOut {
    kind: EventKind,
    user: Option<String>,
    revision: i64,
    body: String,
    path: Option<String>,
    created_at: Timestamp,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestIn {
    subject: String,
    environment: String,
    schema: String,
    format: Option<String>,
    references: Option<Vec<WantedReference>>,
    remarks: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PromotionIn {
    subject: String,
    from: String,
    to: String,
    version: Option<i64>,
    remarks: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RevisionIn {
    schema: Option<String>,
    format: Option<String>,
    references: Option<Vec<WantedReference>>,
    version: Option<i64>,
    remarks: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApprovalIn {
    revision: i64,
    round: Option<i64>,
    comment: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReasonIn {
    #[serde(default)]
    reason: String,
    revision: Option<i64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommentIn {
    body: String,
    path: Option<String>,
}

pub async fn list(call: Call) -> Answer<Page<RequestOut>> {
    list_kind(call, None).await
}

pub async fn list_promotions(call: Call) -> Answer<Page<RequestOut>> {
    list_kind(call, Some(Kind::Promote)).await
}

async fn list_kind(call: Call, kind: Option<Kind>) -> Answer<Page<RequestOut>> {
    let [state, topic, subject, environment, team] =
        ["state", "topic", "subject", "environment", "team"].map(|name| call.filter(name));
    let filter = RequestFilter {
        state: StateFilter::named(&state)?,
        kind,
        author: None,
        topic,
        subject,
        environment,
        team,
    };
    Ok(Json(call.workflow.requests(&filter, &call.paging()?).await?.map(Into::into)))
}

pub async fn read(call: Call, Path(id): Path<RequestId>) -> Answer<ReviewOut> {
    let review = call.workflow.review(id).await?;
    let event = |Event { kind, user, revision, body, path, created_at }| EventOut {
        kind,
        user,
        revision,
        body,
        path,
        created_at,
    };
    Ok(Json(ReviewOut {
        remarks: review.latest_remarks().map(|event| event.body.clone()).unwrap_or_default(),
        request: review.request.into(),
        format: review.revision.format,
        schema: review.revision.schema,
        references: review.revision.references.direct,
        base_version: review.base.map(|base| base.number),
        explanation: review.explanation.map(Into::into),
        approvals: review.approvers,
        timeline: review.events.into_iter().map(event).collect(),
    }))
}

pub async fn submit(call: Call, Body(body): Body<RequestIn>) -> Created<RequestOut> {
    let request = NewRequest {
        subject: &body.subject,
        environment: &body.environment,
        schema: SchemaFile {
            bytes: body.schema.as_bytes(),
            format: body.format.as_deref(),
            references: body.references.as_deref(),
        },
        remarks: &body.remarks.unwrap_or_default(),
    };
    created(call.workflow.submit(&call.actor, &request).await?)
}

pub async fn promote(call: Call, Body(body): Body<PromotionIn>) -> Created<RequestOut> {
    let PromotionIn { subject, from, to, version, remarks } = body;
    let promotion = NewPromotion {
        subject: &subject,
        from: &from,
        to: &to,
        version,
        remarks: &remarks.unwrap_or_default(),
    };
    created(call.workflow.promote(&call.actor, &promotion).await?)
}

pub async fn revise(
    call: Call,
    Path(id): Path<RequestId>,
    Body(body): Body<RevisionIn>,
) -> Answer<RequestOut> {
    let revised = match (&body.schema, body.version) {
        (Some(schema), None) => Revised::Schema(SchemaFile {
            bytes: schema.as_bytes(),
            format: body.format.as_deref(),
            references: body.references.as_deref(),
        }),
        (None, Some(version)) => Revised::Version(version),
        _ => {
            return Err(Error::invalid(
                "schema",
                "Send either `schema` or, for a promotion, `version`.",
            )
            .into());
        }
    };
    Ok(Json(
        call.workflow
            .revise(&call.actor, id, revised, &body.remarks.unwrap_or_default(), None)
            .await?
            .into(),
    ))
}

pub async fn approve(
    call: Call,
    Path(id): Path<RequestId>,
    Body(body): Body<ApprovalIn>,
) -> Answer<RequestOut> {
    let seen = Seen { revision: body.revision, round: body.round };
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
            .comment(&call.actor, id, comment.path.as_deref(), &comment.body)
            .await?
            .into(),
    ))
}
