use axum::Json;
use axum::extract::Path;
use countersign_workflow::mirror::drift::{Kind, State};
use countersign_workflow::mirror::{Drift, DriftFilter};
use countersign_workflow::{DriftId, Page, Timestamp, VersionId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::sign_off::ImpactOut;
use super::{Answer, owner};
use crate::explanation::ExplanationOut;

#[derive(Serialize, JsonSchema)]
pub struct DriftOut {
    id: DriftId,
    subject: String,
    environment: String,
    team: Option<String>,
    kind: Kind,
    /// Null for a change of level.
    version: Option<i64>,
    version_id: Option<VersionId>,
    level_before: Option<String>,
    level_after: Option<String>,
    state: State,
    found_at: Timestamp,
    closed_by: Option<String>,
    note: Option<String>,
}

impl From<Drift> for DriftOut {
    fn from(drift: Drift) -> Self {
        let Drift { id, subject, environment, kind, version, version_id, state, found_at, .. } =
            drift;
        let Drift { level_before, level_after, closed_by, note, .. } = drift;
        let (team, subject) = (owner(subject.team_id, subject.team), subject.name);
        Self {
            id,
            subject,
            environment,
            team,
            kind,
            version,
            version_id,
            level_before,
            level_after,
            state,
            found_at,
            closed_by,
            note,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct ExplainedOut {
    #[serde(flatten)]
    drift: DriftOut,
    explanation: Option<ExplanationOut>,
    impact: Vec<ImpactOut>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerIn {
    #[serde(default)]
    note: String,
    /// In acknowledging a change of level: also the same change on other subjects.
    #[serde(default)]
    alike: bool,
}

/// An empty filter matches everything.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcknowledgeAllIn {
    /// The id of the newest finding that you saw. Later ones stay open.
    newest: DriftId,
    note: String,
    #[serde(default)]
    environment: String,
    #[serde(default)]
    team: String,
    #[serde(default)]
    subject: String,
    /// The start of the subjects' names.
    #[serde(default)]
    prefix: String,
}

#[derive(Serialize, JsonSchema)]
pub struct AcknowledgedOut {
    /// At most 2,000 in one call.
    acknowledged: usize,
}

pub async fn list(call: Call) -> Answer<Page<DriftOut>> {
    let [environment, team, subject, prefix] =
        ["environment", "team", "subject", "prefix"].map(|name| call.filter(name));
    let state = call.choice("state")?.unwrap_or_default();
    let filter = DriftFilter { state, environment, team, subject, prefix, owner: None };
    Ok(Json(call.workflow.drifts(&filter, &call.paging()?).await?.map(Into::into)))
}

pub async fn acknowledge_all(
    call: Call,
    Body(body): Body<AcknowledgeAllIn>,
) -> Answer<AcknowledgedOut> {
    let AcknowledgeAllIn { newest, note, environment, team, subject, prefix } = body;
    let filter = DriftFilter { environment, team, subject, prefix, ..DriftFilter::default() };
    let acknowledged =
        call.workflow.acknowledge_matching_drift(&call.actor, &filter, newest, &note).await?;
    Ok(Json(AcknowledgedOut { acknowledged }))
}

pub async fn read(call: Call, Path(id): Path<DriftId>) -> Answer<ExplainedOut> {
    let drift = call.workflow.drift(id).await?;
    let explained = call.workflow.explain_drift(&drift).await?;
    Ok(Json(ExplainedOut {
        drift: drift.into(),
        explanation: explained.explanation.map(Into::into),
        impact: explained.impact.into_iter().map(Into::into).collect(),
    }))
}

pub async fn acknowledge(
    call: Call,
    Path(id): Path<DriftId>,
    Body(body): Body<AnswerIn>,
) -> Answer<DriftOut> {
    Ok(Json(call.workflow.acknowledge_drift(&call.actor, id, &body.note, body.alike).await?.into()))
}

pub async fn mark_fixed(
    call: Call,
    Path(id): Path<DriftId>,
    Body(body): Body<AnswerIn>,
) -> Answer<DriftOut> {
    Ok(Json(call.workflow.mark_drift_fixed(&call.actor, id, &body.note).await?.into()))
}
