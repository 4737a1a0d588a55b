//! Who reads the fields that a request deprecates.

use countersign_schema::{Change, ChangeKind};
use countersign_workflow::impact::FieldUse;
use countersign_workflow::requests::Review;
use countersign_workflow::{Error, Workflow};
use leptos::prelude::*;

use crate::components::listed;

/// Empty unless the request is open and deprecates something.
pub async fn readers(workflow: &Workflow, review: &Review) -> Result<FieldUse, Error> {
    let Review { request, base, explanation, .. } = review;
    let mut changes = explanation.iter().flat_map(|found| &found.changes);
    match !request.state.is_final() && changes.any(|each| each.kind == ChangeKind::Deprecated) {
        true => workflow.use_of(&request.subject, request.environment_id, base.clone()).await,
        false => Ok(FieldUse::default()),
    }
}

pub fn on_change(used: &FieldUse, change: &Change) -> Option<AnyView> {
    let is_it = |path: &str| change.kind == ChangeKind::Deprecated && path == change.path;
    let (_, teams) = used.fields.iter().find(|(field, _)| is_it(&field.path))?;
    let text = match teams.is_empty() {
        true => "No contract reads it.".to_owned(),
        false => format!("Read by {}, who will be told.", listed(teams)),
    };
    Some(view! { <p>{text}</p> }.into_any())
}
