//! An explanation as the API and `countersign check --json` both give it.

use countersign_schema::{Explanation, Grade};
use serde::Serialize;

#[derive(Serialize)]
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
