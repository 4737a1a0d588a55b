//! What the forms for a new request and for a revision share.

use std::sync::Arc;

use axum::body::Bytes;
use countersign_schema::{Position, intake, text};
use countersign_workflow::Error;
use countersign_workflow::requests::{SchemaFile, Validated, Verdict};
use countersign_workflow::versions::{Origin, Version};
use leptos::prelude::*;

use crate::components::{Button, TextArea, TextDiff, change_list, refusal_callout, verdict};
use crate::islands::FileDrop;
use crate::web::{Failure, Form, Visit};

/// A schema that passed Validate, to show as the reviewers would see it.
pub struct Preview {
    environment: String,
    verdict: Verdict,
    diff: Option<TextDiff>,
}

impl Preview {
    /// On a refusal, leaves it with `visit` for the page to show.
    pub async fn of(
        visit: &mut Visit,
        outcome: Result<Validated, Error>,
    ) -> Result<Option<Self>, Failure> {
        let draft = match outcome {
            Ok(draft) => draft,
            Err(error) => return visit.refuse(error).map(|()| None),
        };
        let verdict = visit.workflow().verdict_on_draft(&draft).await?;
        let is_in_form = draft.base().is_none() && visit.form.sent("schema").is_some();
        let diff = match is_in_form {
            true => None,
            false => Some(TextDiff::against_version(draft.base(), draft.schema()).await?),
        };
        Ok(Some(Self { environment: draft.environment.name, verdict, diff }))
    }

    fn view(self) -> AnyView {
        view! {
            {verdict(&self.environment, &self.verdict)}
            {self.verdict.explanation.and_then(|found| change_list(&found, |_| None))}
            {self.diff.map(TextDiff::view)}
        }
        .into_any()
    }
}

/// The schema that was sent. A file wins over the text area, and its text moves there, since a
/// browser will not send the file again.
pub struct Upload(Bytes);

impl Upload {
    pub fn take(form: &mut Form) -> Self {
        let bytes = form.file().cloned().unwrap_or_else(|| form.get("schema").to_owned().into());
        if let (Some(_), Ok(text)) = (form.sent("schema"), intake::read(&bytes)) {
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
pub fn outcome(preview: Option<Preview>) -> AnyView {
    let form: Arc<Form> = use_context().unwrap_or_default();
    let refusal = form.claim_refusal(|refusal| matches!(refusal.field, None | Some("schema")));
    let excerpt = refusal.and_then(|refusal| excerpt(form.get("schema"), refusal.position?));
    view! {
        {refusal.map(refusal_callout)}
        {excerpt}
        {preview.map(Preview::view)}
    }
    .into_any()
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
        view! {
            <div class="card listing" tabindex="0">
                <pre>{line}</pre>
                <pre>{marked}</pre>
            </div>
        }
        .into_any(),
    )
}

pub fn schema_fields(text: String) -> AnyView {
    let hint = "Avro, up to 1 MiB. Comments are kept here and left out of the registry.";
    view! {
        <FileDrop max_bytes=intake::MAX_FILE_BYTES as f64 />
        <TextArea name="schema" label="Schema" value=text code=true hint />
    }
    .into_any()
}

pub fn remarks_field() -> AnyView {
    view! {
        <TextArea
            name="remarks"
            label="Remarks"
            hint="Why the change is needed. The reviewers read this first."
        />
    }
    .into_any()
}

pub fn buttons(submit: &'static str) -> AnyView {
    view! {
        <div class="actions">
            <Button label="Validate" does="validate" />
            <Button label=submit does="submit" look="primary" />
        </div>
    }
    .into_any()
}
