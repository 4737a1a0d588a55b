//! The verdict beside the text, with the buttons that edit it. It is the same with and without script.

use countersign_schema::{Advice, Edit, Grade, sample, text};
use countersign_workflow::queries::messages;
use countersign_workflow::requests::Analysis;
use countersign_workflow::{Code, Error, Refusal, Workflow, compute};
use leptos::prelude::*;

use super::Upload;
use crate::components::{
    Callout, Card, Tone, change_list, findings_with_lines, impact_card, impact_row, rich, summary,
};
use crate::islands::Checked;
use crate::web::Form;

pub enum Assessment {
    Empty,
    Sample,
    Invalid(Box<Refusal>),
    Valid(Box<Analysis>),
}

/// Whether a button changes the text, as opposed to sending it.
pub fn edits(button: &str) -> bool {
    matches!(button.split(' ').next(), Some("format" | "fix" | "draft" | "refer"))
}

/// Does to the form's schema what its button asks, and then judges it.
pub async fn assess(
    workflow: &Workflow,
    subject: &str,
    environment: &str,
    form: &mut Form,
) -> Result<Assessment, Error> {
    let judged = async {
        let (subject, environment) =
            (workflow.subject(subject).await?, workflow.environment(environment).await?);
        let analysis = async |form: &Form| {
            workflow.analysis(&subject, &environment, Upload::of_text(form).schema()).await
        };
        let (schema, button) = (form.get("schema").replace("\r\n", "\n"), form.button().to_owned());
        match button.split_once(' ').unwrap_or((&button, "")) {
            ("format", _) => form.set("schema", compute(move || text::formatted(&schema)).await?),
            ("fix", key) => form.set("schema", analysis(form).await?.fixed(key).unwrap_or(schema)),
            ("draft", format) => {
                form.set("schema", messages::draft(schema.into(), format, &subject.name).await?);
                form.set("format", String::new());
            }
            _ => {}
        }
        analysis(form).await
    };
    let judged = judged.await;
    let schema = form.get("schema").to_owned();
    Ok(match judged {
        Ok(analysis) => Assessment::Valid(Box::new(analysis)),
        Err(_) if schema.trim().is_empty() => Assessment::Empty,
        Err(Error::Refused(refusal)) => {
            let is_sample = move || {
                countersign_schema::intake::text(schema.as_bytes())
                    .is_ok_and(|text| sample::is_sample(&text))
            };
            match refusal.code == Code::SchemaInvalid && compute(is_sample).await? {
                true => Assessment::Sample,
                false => Assessment::Invalid(refusal),
            }
        }
        Err(fault) => return Err(fault),
    })
}

pub async fn check_as_typed(workflow: &Workflow, form: &str) -> Result<Checked, Error> {
    let mut form = Form::from_urlencoded(form.as_bytes());
    let [subject, environment] = ["subject", "environment"].map(|name| form.get(name).to_owned());
    let assessment = assess(workflow, &subject, &environment, &mut form).await?;
    Ok(Checked {
        fault_line: assessment.fault_line(),
        schema: edits(form.button()).then(|| form.get("schema").to_owned()),
        html: Owner::new().with(|| assessment.view(false).to_html()),
    })
}

pub fn edit_button(label: &str, does: String) -> AnyView {
    view! {
        <button class="button small" name="do" value=does data-edits="">
            {label.to_owned()}
        </button>
    }
    .into_any()
}

fn fix_button(edit: &Edit) -> AnyView {
    view! { <div class="actions">{edit_button(&edit.label, format!("fix {}", edit.key()))}</div> }
        .into_any()
}

impl Assessment {
    pub fn fault_line(&self) -> Option<usize> {
        let Self::Invalid(refusal) = self else { return None };
        Some(refusal.position?.line)
    }

    /// `is_said` leaves out the verdict, where the page has the registry's above.
    pub fn view(self, is_said: bool) -> AnyView {
        match self {
            Self::Empty => view! {
                <p class="muted">
                    "Paste a schema in Avro, JSON Schema or Protobuf. Or paste sample messages, \
                     one after the other, to get a draft."
                </p>
            }
            .into_any(),
            Self::Sample => view! {
                <Callout tone=Tone::Info title="Draft a schema from this sample">
                    <p>
                        "Paste several messages, one after the other, to have the fields that \
                         some lack made optional."
                    </p>
                    <div class="actions">
                        {edit_button("Draft Avro", "draft avro".to_owned())}
                        {edit_button("Draft JSON Schema", "draft json".to_owned())}
                    </div>
                </Callout>
            }
            .into_any(),
            Self::Invalid(_) if is_said => ().into_any(),
            Self::Invalid(refusal) => {
                let message = rich(refusal.message.trim_start_matches("The schema is invalid. "));
                view! {
                    <Callout tone=Tone::Warning title="Not valid yet">
                        <p>{message}</p>
                    </Callout>
                }
                .into_any()
            }
            Self::Valid(analysis) => valid(&analysis, is_said),
        }
    }
}

fn valid(
    analysis @ Analysis { format, level, base, explanation, advice, impact, .. }: &Analysis,
    is_said: bool,
) -> AnyView {
    let format = format.in_words();
    let found = analysis.verdict();
    let verdict = (!is_said).then(|| match base {
        Some(base) => summary(
            &found,
            format!("{format}, against version {base} under {level}. Validate asks the registry."),
        ),
        None if found.grade != Grade::Safe => summary(&found, format!("It is valid {format}.")),
        None => view! { <Callout tone=Tone::Good title=format!("Valid {format}") /> }.into_any(),
    });
    let has_fixes = |found: &&countersign_schema::Explanation| {
        found
            .changes
            .iter()
            .any(|change| change.harm.as_ref().is_some_and(|harm| harm.edit.is_some()))
    };
    let changes =
        explanation.as_ref().filter(|found| !is_said || has_fixes(found)).and_then(|found| {
            change_list(found, |change| change.harm.as_ref()?.edit.as_ref().map(fix_button))
        });
    let row = |Advice { text, edit }: &Advice| {
        view! {
            <li>
                <div class="grow">
                    <p>{rich(text)}</p>
                    {edit.as_ref().map(fix_button)}
                </div>
            </li>
        }
    };
    let rows: Vec<_> = advice.iter().map(row).collect();
    let aside = view! { <span class="muted">"Never blocks a request"</span> }.into_any();
    let advice = (!rows.is_empty()).then(|| {
        view! {
            <Card title="Advice" aside flush=true>
                <ul class="rows changes">{rows}</ul>
            </Card>
        }
    });
    view! {
        {verdict}
        {findings_with_lines(&analysis.findings)}
        {changes}
        {(!is_said && (base.is_some() || found.grade != Grade::Safe))
            .then(|| impact_card(impact.iter().map(|each| impact_row(each, None))))}
        {advice}
    }
    .into_any()
}
