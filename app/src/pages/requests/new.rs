//! Request schema.

use axum::extract::Path;
use countersign_workflow::environments::Environment;
use countersign_workflow::requests::NewRequest;
use leptos::prelude::*;

use super::editor::{self, Preview, SchemaFields, Upload};
use crate::components::{Button, Callout, Heading, Select, Tone, choices, empty};
use crate::web::{Reply, Visit};

pub async fn page(Path(subject): Path<String>, visit: Visit) -> Reply {
    render(&subject, visit, None).await
}

async fn render(subject: &str, mut visit: Visit, preview: Option<Preview>) -> Reply {
    visit.actor.must_be_in_a_team()?;
    let subject = visit.workflow().subject(subject).await?;
    let (direct, by_promotion): (Vec<_>, Vec<_>) = visit
        .workflow()
        .environments()
        .await?
        .into_iter()
        .partition(Environment::takes_direct_requests);
    let chosen =
        direct.iter().find(|each| each.name == visit.form.get("environment")).or(direct.first());
    let Some(chosen) = chosen.cloned() else {
        let nowhere = || empty("No environment takes requests", "A superadmin can add one.");
        return visit.render("Request schema", nowhere).await;
    };

    let mut open_request = None;
    if visit.form.sent("schema").is_none() || visit.form.button() == "load" {
        let shelf = visit.workflow().shelf(&subject, chosen.clone()).await?;
        let latest = shelf
            .versions
            .last()
            .map(|latest| (editor::editable(latest), latest.references.clone()));
        let (schema, references) = latest.unwrap_or_default();
        editor::start_from(&mut visit.form, schema, &references);
        open_request = shelf.open_request;
    }
    let fields = SchemaFields::of(&mut visit, &subject, &chosen).await?;
    let names = |environments: Vec<Environment>| {
        environments.into_iter().map(|each| each.name).collect::<Vec<_>>()
    };
    let (direct, by_promotion) = (names(direct), names(by_promotion));
    let about = format!("For {}. {} reviews it.", subject.name, subject.team);

    visit
        .render("Request schema", || {
            let several = direct.len() > 1;
            view! {
                <Heading
                    title="Request schema"
                    above=("Schemas".to_owned(), subject.path())
                    about=about.into_any()
                />
                {open_request
                    .map(|open| {
                        view! {
                            <Callout
                                tone=Tone::Warning
                                title=format!("A request is already open in {}", open.environment)
                            >
                                <p>
                                    <a href=open.path()>{format!("Request #{}", open.id)}</a>
                                    {format!(
                                        " by {} must be closed before another is submitted.",
                                        open.requester,
                                    )}
                                </p>
                            </Callout>
                        }
                    })}
                {editor::outcome(preview)}
                <form class="stack" method="post" enctype="multipart/form-data">
                    {editor::default_button()}
                    <div class="filters">
                        <Select name="environment" label="Environment" choices=choices(direct) />
                        {several
                            .then(|| {
                                view! { <Button label="Load its current version" does="load" /> }
                            })}
                        {(!by_promotion.is_empty())
                            .then(|| {
                                view! {
                                    <p class="muted beside">
                                        {format!("By promotion only: {}", by_promotion.join(", "))}
                                    </p>
                                }
                            })}
                    </div>
                    {fields.view()}
                    {editor::remarks_field()}
                    {editor::buttons("Submit")}
                </form>
            }
        })
        .await
}

pub async fn act(Path(subject): Path<String>, mut visit: Visit) -> Reply {
    let upload = Upload::take(&mut visit.form);
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let new = NewRequest {
        subject: &subject,
        environment: form.get("environment"),
        schema: upload.schema(),
        remarks: form.get("remarks"),
    };
    let outcome = match form.button() {
        button if button == "load" || editor::edits(button) => {
            return render(&subject, visit, None).await;
        }
        "submit" => match workflow.submit(actor, &new).await {
            Ok(request) => return Ok(visit.done(&request.path(), "Your request is submitted.")),
            Err(error) => Err(error),
        },
        _ => workflow.validate_request(actor, &new).await,
    };
    let preview = Preview::of(&mut visit, outcome).await?;
    render(&subject, visit, preview).await
}
