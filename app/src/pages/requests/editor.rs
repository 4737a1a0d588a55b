//! What the forms for a new request and for a revision share.

use std::sync::Arc;

use axum::body::Bytes;
use countersign_schema::{Position, intake, text};
use countersign_workflow::Error;
use countersign_workflow::requests::{Comparison, SchemaFile, Validated};
use countersign_workflow::versions::{Origin, Version};
use leptos::prelude::*;

use crate::components::{Button, TextArea, preview, refusal_callout};
use crate::islands::FileDrop;
use crate::web::{Failure, Form, Visit};

/// A schema that passed Validate, to show as the reviewers would see it.
pub struct Preview(Validated, Option<Comparison>);

impl Preview {
    /// On a refusal, leaves it with `visit` for the page to show.
    pub async fn of(
        visit: &mut Visit,
        outcome: Result<Validated, Error>,
    ) -> Result<Option<Self>, Failure> {
        match outcome {
            Ok(validated) => {
                let comparison = validated.comparison().await?;
                Ok(Some(Self(validated, comparison)))
            }
            Err(error) => visit.refuse(error).map(|()| None),
        }
    }

    pub fn view(&self) -> AnyView {
        preview(&self.0, self.1.as_ref())
    }
}

/// The schema that was sent. A file wins over the text area, and its text moves there, since a
/// browser will not send the file again.
pub struct Upload(Bytes);

impl Upload {
    pub fn take(form: &mut Form) -> Self {
        let bytes = form.file().cloned().unwrap_or_else(|| form.get("schema").to_owned().into());
        if let Ok(text) = intake::read(&bytes) {
            form.set("schema", text);
        }
        Self(bytes)
    }

    pub fn schema(&self) -> SchemaFile<'_> {
        SchemaFile { bytes: &self.0, format: None }
    }
}

/// An author's text as they wrote it. A registry's, which is one line, laid out.
pub fn editable(version: &Version) -> String {
    match version.origin {
        Origin::Request if version.schema.trim().contains('\n') => version.schema.clone(),
        _ => text::layout(&version.schema),
    }
}

/// What validation said, just above the schema that it is about.
pub fn outcome(preview: Option<&Preview>) -> AnyView {
    let form: Arc<Form> = use_context().unwrap_or_default();
    let refusal = form.claim_refusal(|refusal| matches!(refusal.field, None | Some("schema")));
    let excerpt = refusal.and_then(|refusal| excerpt(form.get("schema"), refusal.position?));
    view! { {refusal.map(refusal_callout)}{excerpt}{preview.map(Preview::view)} }.into_any()
}

/// The line at fault, with a mark under the column.
fn excerpt(schema: &str, Position { line, column }: Position) -> Option<AnyView> {
    const LEAD: usize = 60;
    let skipped = column.saturating_sub(LEAD + 1);
    let text: String = schema
        .lines()
        .nth(line - 1)?
        .replace('\t', " ")
        .chars()
        .skip(skipped)
        .take(LEAD + 50)
        .collect();
    let marked = format!("{text}\n{:>width$}", "^", width = column - skipped);
    Some(
        view! { <div class="card listing" tabindex="0"><pre>{line}</pre><pre>{marked}</pre></div> }
            .into_any(),
    )
}

pub fn schema_fields(text: String) -> AnyView {
    let hint = "Avro, up to 1 MiB. Comments are kept here and left out of the registry.";
    view! { <FileDrop /><TextArea name="schema" label="Schema" value=text code=true hint /> }
        .into_any()
}

pub fn remarks_field() -> AnyView {
    view! { <TextArea name="remarks" label="Remarks" hint="Why the change is needed. The reviewers read this first." /> }.into_any()
}

pub fn buttons(submit: &'static str) -> AnyView {
    view! { <div class="actions"><Button label="Validate" does="validate" /><Button label=submit does="submit" look="primary" /></div> }.into_any()
}
