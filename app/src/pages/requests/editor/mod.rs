//! What the forms for a new request and for a revision share.

mod analysis;
mod references;

use std::sync::Arc;

use axum::body::Bytes;
use countersign_schema::{Format, Position, intake, text};
use countersign_workflow::catalog::{Environment, Subject};
use countersign_workflow::impact::{Impact, Verdict};
use countersign_workflow::mirror::{
    DataContract, Origin, Referable, References, Version, WantedReference,
};
use countersign_workflow::requests::{Comparison, NewDataContract, SchemaFile, Validated};
use countersign_workflow::{Code, Error, compute};
use leptos::prelude::*;

use self::analysis::{Assessment, assess, edit_button};
pub use self::analysis::{check_as_typed, edits};
use crate::components::{
    Button, Callout, Field, Select, TextArea, Tone, change_list, data_contract_card,
    diff_against_version, findings_cards, hidden, impact_card, impact_row, reference_list,
    refusal_callout, verdict, with_any,
};
use crate::islands::{Editor, FileDrop};
use crate::web::{Failure, Form, Visit};

/// A schema that passed Validate, to show as the reviewers would see it.
pub struct Preview {
    environment: String,
    comparison: Comparison,
    impact: Vec<Impact>,
    references: References,
    references_before: Option<References>,
    diff: Option<AnyView>,
    data_contract: DataContract,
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
        let impact = visit.workflow().impact_of_draft(&draft).await?;
        Ok(Some(Self::new(visit, &draft, impact).await?))
    }

    pub async fn new(visit: &Visit, draft: &Validated, impact: Vec<Impact>) -> Result<Self, Error> {
        let comparison = visit.workflow().comparison_of_draft(draft).await?;
        let is_in_form = draft.base().is_none() && visit.form.sent("schema").is_some();
        let diff = match is_in_form {
            true => None,
            false => Some(diff_against_version(draft.base(), draft.schema()).await?),
        };
        let (references, references_before) =
            (draft.references().clone(), draft.base().map(|base| base.references.clone()));
        Ok(Self {
            data_contract: draft.masked_data_contract(),
            environment: draft.environment.name.clone(),
            comparison,
            impact,
            references,
            references_before,
            diff,
        })
    }

    pub fn is_a_step_back(&self) -> bool {
        self.comparison.undoes.is_some()
    }

    pub fn verdict(&self) -> Verdict {
        self.comparison.verdict(&self.impact)
    }

    pub fn view(self) -> AnyView {
        view! {
            {verdict(&self.environment, &self.verdict(), &self.comparison)}
            {findings_cards(&self.comparison.findings, |_| None)}
            {self.comparison.explanation.and_then(|found| change_list(&found, |_| None))}
            {impact_card(self.impact.iter().map(|each| impact_row(each, None)))}
            {reference_list(&self.environment, &self.references, self.references_before.as_ref())}
            {self.diff}
            {data_contract_card(&self.data_contract)}
        }
        .into_any()
    }
}

/// The schema that was sent. A file wins over the text area.
pub struct Upload {
    bytes: Bytes,
    format: Option<String>,
    references: Vec<WantedReference>,
    data_contract: String,
}

impl Upload {
    fn of_text(form: &Form) -> Self {
        Self {
            bytes: form.get("schema").to_owned().into(),
            format: form.filled("format").map(str::to_owned),
            references: references::wanted(form),
            data_contract: form.get("data_contract").to_owned(),
        }
    }

    pub async fn take(form: &mut Form) -> Result<Self, Error> {
        form.open_schema_files().await?;
        // The place of a mistake is one in the text as it is read, so the page shows that text.
        // Only IDL's mistakes are placed in what was written.
        if let Some(typed) =
            form.sent("schema").filter(|typed| !intake::is_idl(typed)).map(str::to_owned)
            && let Ok(text) = compute(move || intake::read(typed.as_bytes())).await?
        {
            form.set("schema", text);
        }
        Ok(Self::of_text(form))
    }

    pub fn schema(&self) -> SchemaFile<'_> {
        SchemaFile {
            bytes: &self.bytes,
            format: self.format.as_deref(),
            references: Some(&self.references),
            data_contract: NewDataContract::Text(&self.data_contract),
        }
    }
}

/// Puts a schema into the form, to start from.
pub fn start_from(
    form: &mut Form,
    schema: String,
    its_references: &References,
    data_contract: &DataContract,
) {
    form.set("data_contract", data_contract.to_text());
    form.set("schema", schema);
    references::fill_in(form, &its_references.as_wanted());
}

/// An author's text as they wrote it. A registry's, which is one line, laid out.
pub fn editable(version: &Version) -> String {
    match version.origin {
        Origin::Request if version.schema.trim().contains('\n') => version.schema.clone(),
        _ => text::layout(&version.schema),
    }
}

/// What validation said, just above the schema that it is about. The editor removes it at the
/// next edit.
pub fn outcome(preview: Option<Preview>) -> AnyView {
    let form: Arc<Form> = use_context().unwrap_or_default();
    let refusal = form.claim_refusal(|refusal| matches!(refusal.field, None | Some("schema")));
    let excerpt = refusal.and_then(|refusal| excerpt(form.get("schema"), refusal.position?));
    let is_empty = refusal.is_none() && preview.is_none();
    let parts = (refusal.map(refusal_callout), excerpt, preview.map(Preview::view));
    (!is_empty).then(|| view! { <div id="outcome" class="stack">{parts}</div> }).into_any()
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

/// The schema's text, what we make of it, and what it refers to.
pub struct SchemaFields {
    subject: String,
    assessment: Assessment,
    wanted: Vec<WantedReference>,
    referable: Vec<Referable>,
    /// Whether the page opens with a verdict on this text.
    is_judged: bool,
    takes_data_contracts: bool,
}

impl SchemaFields {
    /// Also makes the edit that the form's button asks for.
    pub async fn of(
        visit: &mut Visit,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<Self, Error> {
        let workflow = visit.workflow().clone();
        Ok(Self {
            assessment: assess(&workflow, &subject.name, &environment.name, &mut visit.form)
                .await?,
            subject: subject.name.clone(),
            wanted: references::wanted(&visit.form),
            referable: workflow.referable(subject, environment).await?,
            is_judged: matches!(visit.form.button(), "validate" | "submit"),
            takes_data_contracts: environment.pubsub_project().is_none(),
        })
    }

    pub fn view(self) -> AnyView {
        let hint = "Up to 1 MiB. Comments in JSON are kept here and left out of the registry.";
        let formats = Format::ALL.map(|format| (format.to_string(), format.in_words().to_owned()));
        let behind = view! { <Editor fault_line=self.assessment.fault_line() /> }.into_any();
        view! {
            {hidden("subject", self.subject)}
            <FileDrop
                max_bytes=intake::MAX_FILE_BYTES as f64
                max_text_bytes=intake::MAX_SCHEMA_BYTES
            />
            <div class="workbench">
                <div class="stack">
                    <TextArea name="schema" label="Schema" code=true hint behind />
                    <div class="filters">
                        <Select
                            name="format"
                            label="Language"
                            choices=with_any("Automatic", formats.into())
                        />
                        {edit_button("Format the text", "format".to_owned())}
                    </div>
                    {references::fields(&self.wanted, &self.referable)}
                    {self.takes_data_contracts.then(data_contract_field)}
                </div>
                <section
                    id="opinion"
                    class="stack"
                    aria-label="Verdict as you type"
                    aria-live="polite"
                >
                    {self.assessment.view(self.is_judged)}
                </section>
            </div>
        }
        .into_any()
    }
}

/// Folded away while the subject has none, since most registries keep none.
fn data_contract_field() -> AnyView {
    let form: Arc<Form> = use_context().unwrap_or_default();
    let hint = "A JSON object with Confluent's metadata and ruleSet. One that you leave out stays \
        as it is, and an empty one is cleared. A sensitive value stays if you leave its ***.";
    view! {
        <details class="card" open=form.filled("data_contract").is_some()>
            <summary>"Metadata and rules"</summary>
            <div class="body">
                <TextArea name="data_contract" label="Data contract" code=true rows=10 hint />
            </div>
        </details>
    }
    .into_any()
}

/// First in the form, since Enter in a text field presses its first button.
pub fn default_button() -> AnyView {
    view! { <button hidden name="do" value="validate"></button> }.into_any()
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

/// Folded away until it is wanted, or the registry has refused the schema.
pub fn force_field() -> AnyView {
    let form: Arc<Form> = use_context().unwrap_or_default();
    let is_open = form.filled("force").is_some()
        || form.refusal().is_some_and(|refusal| refusal.code == Code::SchemaIncompatible);
    let hint = "If you give a reason, the schema is registered even if the compatibility level \
        forbids it. It then counts as a breaking change.";
    view! {
        <details class="card" open=is_open>
            <summary>"Force it"</summary>
            <div class="body">
                <Field name="force" label="Reason to force" hint />
            </div>
        </details>
    }
    .into_any()
}

pub fn emergency_field() -> AnyView {
    let form: Arc<Form> = use_context().unwrap_or_default();
    let is_open = form.filled("emergency").is_some()
        || form.refusal().is_some_and(|refusal| refusal.field == Some("environment"));
    let hint = "An emergency needs one approval, and skips the lower environments and all \
        sign-offs. The skipped teams are told, and it stays flagged until the lower environments \
        have the change too.";
    view! {
        <details class="card" open=is_open>
            <summary>"Declare an emergency"</summary>
            <div class="body">
                <Field name="emergency" label="What the emergency is" hint />
            </div>
        </details>
    }
    .into_any()
}

pub fn shortage(why: Option<String>) -> Option<AnyView> {
    why.map(|why| {
        view! {
            <Callout tone=Tone::Warning title="Nobody could approve this">
                <p>{why}</p>
            </Callout>
        }
        .into_any()
    })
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
