//! Request schema.

use std::hash::{DefaultHasher, Hash, Hasher};

use axum::extract::Path;
use countersign_workflow::catalog::{Environment, Subject};
use countersign_workflow::mirror::{DataContract, References};
use countersign_workflow::queries::EnvironmentVersions;
use countersign_workflow::requests::NewRequest;
use countersign_workflow::{Error, VersionId};
use leptos::prelude::*;

use super::editor::{self, Preview, SchemaFields, Upload};
use crate::components::{
    Button, Callout, Choices, Heading, Select, Tone, button_link, empty, hidden,
};
use crate::web::{Form, Reply, Visit};

pub async fn page(Path(subject): Path<String>, visit: Visit) -> Reply {
    render(&subject, visit, None).await
}

async fn render(subject: &str, mut visit: Visit, preview: Option<Preview>) -> Reply {
    visit.actor.must_be_in_a_team()?;
    let subject = visit.workflow().subject(subject).await?;
    subject.must_take_requests()?;
    let (direct, by_promotion): (Vec<_>, Vec<_>) = visit
        .workflow()
        .environments()
        .await?
        .into_iter()
        .partition(|each| each.takes_direct_requests() || each.policy.allows_emergencies);
    let chosen =
        direct.iter().find(|each| each.name == visit.form.get("environment")).or(direct.first());
    let Some(chosen) = chosen.cloned() else {
        let nowhere = || empty("No environment takes requests", "A superadmin can add one.");
        return visit.render("Request schema", nowhere).await;
    };

    let (mut open_request, button) = (None, visit.form.button().to_owned());
    let would_lose_text = button == "load"
        && !visit.form.get("schema").trim().is_empty()
        && mark_of(&visit.form) != visit.form.get("loaded");
    if visit.form.sent("schema").is_none()
        || (matches!(&*button, "load" | "replace") && !would_lose_text)
    {
        let in_environment = visit.workflow().versions_in(&subject, chosen.clone()).await?;
        let (schema, references, data_contract) =
            match starting_point(&visit, &subject, &in_environment).await {
                Ok(start) => start.unwrap_or_default(),
                Err(error) => visit.refuse(error).map(|()| Default::default())?,
            };
        editor::start_from(&mut visit.form, schema, &references, &data_contract);
        let mark = mark_of(&visit.form);
        visit.form.set("loaded", mark);
        open_request = in_environment.open_request;
    }
    let shortage = visit.workflow().reviewer_shortage(&visit.actor, &subject, &chosen).await?;
    let fields = SchemaFields::of(&mut visit, &subject, &chosen).await?;
    let by_promotion: Vec<String> = by_promotion.into_iter().map(|each| each.name).collect();
    let takes_emergencies = direct.iter().any(|each| !each.takes_direct_requests());
    let may_force = chosen.allows_force();
    let choice = |each: Environment| {
        let remark = if each.takes_direct_requests() { "" } else { " (emergency)" };
        (each.name.clone(), format!("{}{remark}", each.name))
    };
    let direct: Choices = direct.into_iter().map(choice).collect();
    let about = format!("For {}. {} reviews it.", subject.name, subject.team);

    visit
        .render("Request schema", || {
            let several = direct.len() > 1;
            view! {
                <Heading
                    title="Request schema"
                    above=("Schemas".to_owned(), subject.path())
                    about=about.into_any()
                >
                    {button_link("/change-sets/new", "Upload several schemas")}
                </Heading>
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
                {editor::shortage(shortage)}
                {editor::outcome(preview)}
                <form class="stack" method="post" enctype="multipart/form-data">
                    {editor::default_button()}
                    {hidden("loaded", visit.form.get("loaded"))}
                    {would_lose_text.then(|| ask_before_loading(&chosen.name))}
                    <div class="filters">
                        <Select name="environment" label="Environment" choices=direct />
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
                    {takes_emergencies.then(editor::emergency_field)}
                    {may_force.then(editor::force_field)}
                    {editor::buttons("Submit")}
                </form>
            }
        })
        .await
}

/// Tells a text that was only loaded from one that has been edited.
fn mark_of(form: &Form) -> String {
    let lines = form.get("schema").lines().chain(form.get("data_contract").lines());
    let mut hasher = DefaultHasher::new();
    lines
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .for_each(|line| line.hash(&mut hasher));
    hasher.finish().to_string()
}

fn ask_before_loading(environment: &str) -> AnyView {
    let question = format!("Replace your text with the current version of {environment}?");
    view! {
        <Callout tone=Tone::Warning title=question>
            <p>"What you have typed into the editor would be lost."</p>
            <div class="actions">
                <Button label="Replace my text" does="replace" look="danger" />
                <Button label="Keep my text" does="keep" />
            </div>
        </Callout>
    }
    .into_any()
}

/// The latest version, unless the address names one to restore, an emergency to catch up with, or
/// a deleted one to bring back.
async fn starting_point(
    visit: &Visit,
    subject: &Subject,
    in_environment: &EnvironmentVersions,
) -> Result<Option<(String, References, DataContract)>, Error> {
    let (workflow, form) = (visit.workflow(), &visit.form);
    let wanted = |name| form.number(name).filter(|_| form.button().is_empty());
    let version = match (wanted("restore"), wanted("copy")) {
        (Some(number), _) => {
            let version =
                workflow.version(subject, &in_environment.environment.name, number).await?;
            let (schema, references) = workflow.restoration(subject, &version).await?;
            // A part that it never had stays as it is today.
            let today = in_environment.versions.last().map(|latest| latest.data_contract.masked());
            let data_contract = version.data_contract.masked().or(&today.unwrap_or_default());
            return Ok(Some((schema, references, data_contract)));
        }
        (_, Some(number)) => Some(workflow.version(subject, form.get("from"), number).await?),
        _ => match wanted("deleted") {
            Some(id) => Some(workflow.version_by_id(VersionId(id)).await?),
            None => in_environment.versions.last().cloned(),
        },
    };
    Ok(version.map(|version| {
        let data_contract = match version.environment == in_environment.environment.name {
            true => version.data_contract.masked(),
            false => version.data_contract.masked_own_part(),
        };
        (editor::editable(&version), version.references, data_contract)
    }))
}

pub async fn act(Path(subject): Path<String>, mut visit: Visit) -> Reply {
    let upload = match Upload::take(&mut visit.form).await {
        Ok(upload) => upload,
        Err(error) => {
            visit.refuse(error)?;
            return render(&subject, visit, None).await;
        }
    };
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let new = NewRequest {
        subject: &subject,
        environment: form.get("environment"),
        schema: upload.schema(),
        remarks: form.get("remarks"),
        force: form.filled("force"),
        emergency: form.filled("emergency"),
        commit_url: None,
    };
    let outcome = match form.button() {
        button if matches!(button, "load" | "replace" | "keep") || editor::edits(button) => {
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
