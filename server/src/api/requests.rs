use axum::Json;
use axum::extract::Path;
use countersign_workflow::impact::{Findings, Verdict};
use countersign_workflow::mirror::{Reference, WantedReference};
use countersign_workflow::queries::{RequestFilter, StateFilter};
use countersign_workflow::requests::{
    Event, EventKind, Kind, NewPromotion, NewRequest, Request, Requirement, Review, Revised,
    Revision, SchemaFile, State,
};
use countersign_workflow::usage::ClientUsage;
use countersign_workflow::{ChangeSetId, Error, Page, RequestId, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data_contract::{DataContractOut, Part, given};
use super::extract::{Body, Call};
use super::sign_off::ImpactOut;
use super::{Answer, Created, Problem, created};
use crate::explanation::ExplanationOut;

#[derive(Serialize, JsonSchema)]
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
    force: Option<Reason>,
    emergency: Option<Reason>,
    /// For a change of level.
    level: Option<String>,
    /// For a deletion.
    deletes_version: Option<i64>,
    /// The number of its change set, which for a lone request is its own.
    change_set: ChangeSetId,
    created_at: Timestamp,
    updated_at: Timestamp,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    #[serde(default)]
    reason: String,
}

pub fn reason(given: &Option<Reason>) -> Option<&str> {
    given.as_ref().map(|given| given.reason.as_str())
}

#[derive(Serialize, JsonSchema)]
struct SourceOut {
    environment: String,
    version: i64,
}

impl From<Request> for RequestOut {
    fn from(request: Request) -> Self {
        let level = request.target_level().map(|level| level.to_string());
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
            force: request.force_reason.map(|reason| Reason { reason }),
            emergency: request.emergency_reason.map(|reason| Reason { reason }),
            level,
            deletes_version: request.target_version,
            change_set: request.change_set_id,
            created_at: request.created_at,
            updated_at: request.updated_at,
        }
    }
}

/// A request with what a reviewer reads.
#[derive(Serialize, JsonSchema)]
pub struct ReviewOut {
    #[serde(flatten)]
    request: RequestOut,
    verdict: Verdict,
    format: String,
    schema: String,
    /// Version 0 stands for the one that its change set will publish.
    references: Vec<Reference>,
    #[serde(flatten)]
    data_contract: DataContractOut,
    remarks: String,
    commit_url: Option<String>,
    /// Its path in the repository that it comes from.
    file: Option<String>,
    /// For an open request on a shared subject, the subjects that import it.
    used_by: Vec<String>,
    /// While it is open, whose clients fetched the subject there, or the version to delete.
    clients: Vec<ClientUsage>,
    base_version: Option<i64>,
    explanation: Option<ExplanationOut>,
    #[serde(flatten)]
    findings: Findings,
    approvals: Vec<String>,
    impact: Vec<ImpactOut>,
    needs: Vec<Requirement>,
    /// Why the approvals cannot all be had.
    warning: Option<String>,
    /// For a published emergency, the environments that have not caught up.
    lagging: Vec<String>,
    timeline: Vec<EventOut>,
}

#[derive(Serialize, JsonSchema)]
struct EventOut {
    kind: EventKind,
    user: Option<String>,
    revision: i64,
    body: String,
    path: Option<String>,
    created_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestIn {
    subject: String,
    environment: String,
    schema: String,
    format: Option<String>,
    references: Option<Vec<WantedReference>>,
    /// Confluent's. If left out it stays as it is, and `{}` clears it.
    metadata: Part,
    /// Confluent's `ruleSet`, likewise.
    #[serde(alias = "ruleSet")]
    rule_set: Part,
    remarks: Option<String>,
    force: Option<Reason>,
    emergency: Option<Reason>,
    commit_url: Option<String>,
    /// With a service token: a member of its team, by user name or address.
    pub author: Option<String>,
}

impl RequestIn {
    pub fn as_new(&self) -> NewRequest<'_> {
        NewRequest {
            subject: &self.subject,
            environment: &self.environment,
            schema: SchemaFile {
                bytes: self.schema.as_bytes(),
                format: self.format.as_deref(),
                references: self.references.as_deref(),
                data_contract: given(&self.metadata, &self.rule_set),
            },
            remarks: self.remarks.as_deref().unwrap_or_default(),
            force: reason(&self.force),
            emergency: reason(&self.emergency),
            commit_url: self.commit_url.as_deref(),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromotionIn {
    subject: String,
    from: String,
    to: String,
    version: Option<i64>,
    remarks: Option<String>,
    force: Option<Reason>,
    /// Leaves out the rest of the change set that published the version.
    #[serde(default)]
    alone: bool,
    /// With a service token: a member of its team.
    pub author: Option<String>,
}

impl PromotionIn {
    pub fn as_new(&self) -> NewPromotion<'_> {
        let Self { subject, from, to, version, remarks, force, .. } = self;
        NewPromotion {
            subject,
            from,
            to,
            version: *version,
            remarks: remarks.as_deref().unwrap_or_default(),
            force: reason(force),
            alone: self.alone,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct RevisionOut {
    revision: i64,
    author: String,
    format: String,
    schema: String,
    references: Vec<Reference>,
    #[serde(flatten)]
    data_contract: DataContractOut,
    remarks: String,
    commit_url: Option<String>,
    created_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevisionIn {
    /// The one that you read. It is needed if someone else sent that one as a revision.
    revision: Option<i64>,
    /// With a service token: a member of its team.
    author: Option<String>,
    schema: Option<String>,
    format: Option<String>,
    references: Option<Vec<WantedReference>>,
    /// Confluent's. If left out it stays as it is, and `{}` clears it.
    metadata: Part,
    /// Confluent's `ruleSet`, likewise.
    #[serde(alias = "ruleSet")]
    rule_set: Part,
    version: Option<i64>,
    remarks: Option<String>,
    force: Option<Reason>,
}

pub async fn list(call: Call) -> Answer<Page<RequestOut>> {
    list_kind(call, None).await
}

pub async fn list_promotions(call: Call) -> Answer<Page<RequestOut>> {
    list_kind(call, Some(Kind::Promote)).await
}

async fn list_kind(call: Call, kind: Option<Kind>) -> Answer<Page<RequestOut>> {
    let [state, topic, subject, environment, team, author_name] =
        ["state", "topic", "subject", "environment", "team", "author"]
            .map(|name| call.filter(name));
    let filter = RequestFilter {
        state: StateFilter::named(&state)?,
        kind,
        author: (call.filter("mine") == "true").then_some(call.actor.id),
        topic,
        subject,
        environment,
        team,
        author_name,
    };
    Ok(Json(call.workflow.requests(&filter, &call.paging()?).await?.map(Into::into)))
}

pub async fn read(call: Call, Path(id): Path<RequestId>) -> Answer<ReviewOut> {
    review(&call, id).await.map(Json)
}

pub async fn filed(call: &Call, request: Request) -> Created<ReviewOut> {
    created(review(call, request.id).await?)
}

pub async fn review(call: &Call, id: RequestId) -> Result<ReviewOut, Problem> {
    Ok(call.workflow.review(id).await?.into())
}

impl From<Review> for ReviewOut {
    fn from(review: Review) -> Self {
        let event = |Event { kind, user, revision, body, path, created_at }| EventOut {
            kind,
            user,
            revision,
            body,
            path,
            created_at,
        };
        Self {
            remarks: review.latest_remarks().map(|event| event.body.clone()).unwrap_or_default(),
            request: review.request.into(),
            verdict: review.approval_status.verdict,
            findings: review.approval_status.findings,
            commit_url: review.revision.commit_url,
            format: review.revision.format,
            schema: review.revision.schema,
            references: review.revision.references.direct,
            data_contract: review.data_contract.masked().into(),
            base_version: review.base.map(|base| base.number),
            explanation: review.explanation.map(Into::into),
            approvals: review.approval_status.approvers,
            impact: review.approval_status.affected.into_iter().map(Into::into).collect(),
            needs: review.approval_status.requirements,
            warning: review.approval_status.shortage,
            lagging: review.lagging,
            timeline: review.events.into_iter().map(event).collect(),
            file: review.revision.file,
            clients: review.clients,
            used_by: review.used_by.into_iter().map(|each| each.name).collect(),
        }
    }
}

pub async fn submit(call: Call, Body(body): Body<RequestIn>) -> Created<ReviewOut> {
    let author = call.workflow.author(&call.actor, body.author.as_deref()).await?;
    filed(&call, call.workflow.submit(&author, &body.as_new()).await?).await
}

pub async fn promote(call: Call, Body(body): Body<PromotionIn>) -> Created<ReviewOut> {
    let author = call.workflow.author(&call.actor, body.author.as_deref()).await?;
    filed(&call, call.workflow.promote(&author, &body.as_new()).await?).await
}

pub async fn revision(
    call: Call,
    Path((id, number)): Path<(RequestId, i64)>,
) -> Answer<RevisionOut> {
    let revision = call.workflow.revision(id, number).await?;
    let data_contract = revision.masked_data_contract().into();
    let Revision { author, format, schema, references, remarks, commit_url, created_at, .. } =
        revision;
    Ok(Json(RevisionOut {
        revision: number,
        author,
        format,
        schema,
        references: references.direct,
        data_contract,
        remarks,
        commit_url,
        created_at,
    }))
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
            data_contract: given(&body.metadata, &body.rule_set),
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
            .revise(
                &call.workflow.author(&call.actor, body.author.as_deref()).await?,
                id,
                revised,
                reason(&body.force),
                &body.remarks.unwrap_or_default(),
                body.revision,
            )
            .await?
            .into(),
    ))
}
