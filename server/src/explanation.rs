//! What the API and the commands' `--json` both give.

use countersign_schema::message::Outcome;
use countersign_schema::{Explanation, Grade};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub struct ExplanationOut {
    summary: String,
    grade: Grade,
    #[serde(flatten)]
    explanation: Explanation,
}

impl From<Explanation> for ExplanationOut {
    fn from(explanation: Explanation) -> Self {
        Self { summary: explanation.summary(), grade: explanation.grade(), explanation }
    }
}

/// A message's test.
#[derive(Serialize, JsonSchema)]
pub struct OutcomeOut {
    valid: bool,
    summary: String,
    #[serde(flatten)]
    outcome: Outcome,
}

impl From<Outcome> for OutcomeOut {
    fn from(outcome: Outcome) -> Self {
        Self { valid: outcome.fits(), summary: outcome.summary(), outcome }
    }
}
