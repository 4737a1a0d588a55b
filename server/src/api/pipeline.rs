use axum::Json;
use countersign_workflow::impact::{Findings, Verdict};
use countersign_workflow::mirror::WantedReference;
use countersign_workflow::requests::{Checked, SchemaFile, Submission};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;
use super::data_contract::{Part, given};
use super::extract::{Body, Call};
use super::requests::{PromotionIn, RequestIn, ReviewOut, review};
use super::sign_off::ImpactOut;
use crate::explanation::ExplanationOut;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckIn {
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
}

#[derive(Serialize, JsonSchema)]
pub struct CheckOut {
    subject: String,
    environment: String,
    verdict: Verdict,
    /// Whether the registry would take it, or holds it.
    compatible: bool,
    /// Why not.
    reasons: Vec<String>,
    /// The version that has this content already.
    version: Option<i64>,
    base_version: Option<i64>,
    level: Option<String>,
    explanation: Option<ExplanationOut>,
    #[serde(flatten)]
    findings: Findings,
    impact: Vec<ImpactOut>,
    /// For a shared subject, the subjects that import it.
    used_by: Vec<String>,
}

impl CheckOut {
    pub fn of(subject: String, environment: String, checked: Checked) -> Self {
        Self {
            verdict: checked.verdict(),
            subject,
            environment,
            compatible: checked.objections.is_empty(),
            reasons: checked.objections,
            version: checked.held_as,
            base_version: checked.base,
            level: checked.level.map(|level| level.to_string()),
            explanation: checked.explanation.map(Into::into),
            findings: checked.findings,
            impact: checked.impact.into_iter().map(Into::into).collect(),
            used_by: checked.used_by.into_iter().map(|each| each.name).collect(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct SubmissionOut {
    /// `filed`, `revised`, `unchanged`, or `published` if the registry holds it already.
    outcome: &'static str,
    request: Option<ReviewOut>,
    /// For `published`.
    version: Option<i64>,
    /// For `published`, that it is not the latest version.
    warning: Option<String>,
}

pub async fn check(call: Call, Body(body): Body<CheckIn>) -> Answer<CheckOut> {
    let file = SchemaFile {
        bytes: body.schema.as_bytes(),
        format: body.format.as_deref(),
        references: body.references.as_deref(),
        data_contract: given(&body.metadata, &body.rule_set),
    };
    let checked = call.workflow.check_schema(&body.subject, &body.environment, file).await?;
    Ok(Json(CheckOut::of(body.subject, body.environment, checked)))
}

/// It is refused just as the promotion would be.
pub async fn check_promotion(call: Call, Body(body): Body<PromotionIn>) -> Answer<CheckOut> {
    let draft = call.workflow.validate_promotion(&call.actor, &body.as_new()).await?;
    let (comparison, impact) = (
        call.workflow.comparison_of_draft(&draft).await?,
        call.workflow.impact_of_draft(&draft).await?,
    );
    let used_by = call.workflow.used_by(&draft.subject, draft.environment.id).await?;
    Ok(Json(CheckOut {
        verdict: comparison.verdict(&impact),
        used_by: used_by.into_iter().map(|each| each.name).collect(),
        subject: draft.subject.name,
        environment: draft.environment.name,
        compatible: true,
        reasons: Vec::new(),
        version: None,
        base_version: comparison.base,
        level: comparison.level.map(|level| level.to_string()),
        explanation: comparison.explanation.map(Into::into),
        findings: comparison.findings,
        impact: impact.into_iter().map(Into::into).collect(),
    }))
}

pub async fn submit(call: Call, Body(body): Body<RequestIn>) -> Answer<SubmissionOut> {
    let author = call.workflow.author(&call.actor, body.author.as_deref()).await?;
    told(&call, call.workflow.submit_or_revise(&author, &body.as_new()).await?).await
}

pub async fn promote(call: Call, Body(body): Body<PromotionIn>) -> Answer<SubmissionOut> {
    let author = call.workflow.author(&call.actor, body.author.as_deref()).await?;
    told(&call, call.workflow.promote_once(&author, &body.as_new()).await?).await
}

async fn told(call: &Call, submission: Submission) -> Answer<SubmissionOut> {
    let (outcome, request) = match submission {
        Submission::Filed(request) => ("filed", request),
        Submission::Revised(request) => ("revised", request),
        Submission::Unchanged(request) => ("unchanged", request),
        Submission::Published { version, latest } => {
            let warning = (latest > version).then(|| {
                format!(
                    "Version {latest} is still the latest, so this rolls nothing back. To go back, \
                     restore version {version} from its page."
                )
            });
            return Ok(Json(SubmissionOut {
                outcome: "published",
                request: None,
                version: Some(version),
                warning,
            }));
        }
    };
    Ok(Json(SubmissionOut {
        outcome,
        request: Some(review(call, request.id).await?),
        version: None,
        warning: None,
    }))
}
