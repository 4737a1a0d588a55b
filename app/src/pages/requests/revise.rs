use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use countersign_workflow::requests::{Action, Kind, Review, Revised, State};
use countersign_workflow::{Code, RequestId};
use leptos::prelude::*;

use super::editor::{self, Preview, SchemaFields, Upload};
use super::promote::version_choices;
use crate::components::{Callout, Heading, Select, Tone, hidden};
use crate::web::{Reply, Visit};

pub async fn page(Path(id): Path<RequestId>, visit: Visit) -> Reply {
    render(id, visit, None).await
}

async fn render(id: RequestId, mut visit: Visit, preview: Option<Preview>) -> Reply {
    let review = visit.workflow().review(id).await?;
    if review.is_tied && visit.form.button().is_empty() {
        return Ok(Redirect::to(&review.request.change_set_id.path()).into_response());
    }
    // After a refusal the form stays, so that what was typed can still be copied.
    match review.check(&visit.actor, Action::Revise) {
        Err(error) if visit.form.button().is_empty() => return Err(error.into()),
        Err(error) if visit.form.refusal().is_none() => visit.refuse(error)?,
        _ => {}
    }
    let Review { request, revision, approval_status, base, .. } = review;

    let is_last_reviewer = approval_status.reviewers == [visit.actor.name.as_str()];
    let environment = visit.workflow().environment(&request.environment).await?;
    // A promotion is revised to another version, for which the old reason was not given.
    let force = request.force_reason.clone().filter(|_| request.kind != Kind::Promote);
    if let (None, Some(reason)) = (visit.form.sent("force"), force) {
        visit.form.set("force", reason);
    }
    let (mut versions, mut fields) = (None, None);
    match &environment.promotes_from {
        Some(from) if request.kind == Kind::Promote => {
            versions = Some(version_choices(&visit, &request.subject, from).await?)
        }
        _ => {
            if visit.form.sent("schema").is_none() {
                let inherited = base.map(|base| base.data_contract.masked()).unwrap_or_default();
                let data_contract = revision.masked_data_contract().or(&inherited);
                editor::start_from(
                    &mut visit.form,
                    revision.schema,
                    &revision.references,
                    &data_contract,
                );
            }
            fields = Some(SchemaFields::of(&mut visit, &request.subject, &environment).await?);
        }
    }
    // Told once that someone else revised it, the author may then go ahead.
    let told = visit.form.refusal().is_some_and(|refusal| refusal.code == Code::StaleRevision);
    let started_from = visit.form.number("revision").filter(|_| !told).unwrap_or(request.revision);
    let about = format!(
        "{} in {}. A new revision must be approved again, and makes you an author.",
        request.subject.name, request.environment
    );
    let asked = request.state_reason.clone().filter(|_| request.state == State::ChangesRequested);

    visit
        .render("Revise", || {
            let value = request.source_version.unwrap_or_default().to_string();
let versions = versions.map(|choices| view! { <Select name="version" label="Version" choices value previewed=true /> });
view! {
    <Heading
        title=format!("Revise request #{id}")
        above=(format!("Request #{id}"), request.path())
        about=about.into_any()
    />
    {asked
        .map(|asked| {
            view! {
                <Callout tone=Tone::Info title="What the reviewer asked for">
                    <p class="prose">{asked}</p>
                </Callout>
            }
        })}
    {is_last_reviewer
        .then(|| {
            view! {
                <Callout tone=Tone::Warning title="You are the only one who can approve this">
                    <p>
                        "Once you have revised it, nobody can. Ask its author for \
                         the change instead."
                    </p>
                </Callout>
            }
        })}
    {editor::outcome(preview)}
    <form class="stack" method="post" enctype="multipart/form-data">
        {hidden("revision", started_from)}
        {hidden("environment", &environment.name)}
        {editor::default_button()}
        {versions}
        {fields.map(SchemaFields::view)}
        {editor::remarks_field()}
        {environment.allows_force().then(editor::force_field)}
        {editor::buttons("Submit revision")}
    </form>
}
        })
        .await
}

pub async fn act(Path(id): Path<RequestId>, mut visit: Visit) -> Reply {
    let upload = match Upload::take(&mut visit.form).await {
        Ok(upload) => upload,
        Err(error) => {
            visit.refuse(error)?;
            return render(id, visit, None).await;
        }
    };
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let revised = form.number("version").map_or(Revised::Schema(upload.schema()), Revised::Version);
    let outcome = match form.button() {
        button if editor::edits(button) => return render(id, visit, None).await,
        "submit" => match workflow
            .revise(
                actor,
                id,
                revised,
                form.filled("force"),
                form.get("remarks"),
                form.number("revision"),
            )
            .await
        {
            Ok(request) => return Ok(visit.done(&request.path(), "Your revision is submitted.")),
            Err(error) => Err(error),
        },
        _ => workflow.validate_revision(actor, id, revised, form.filled("force")).await,
    };
    let preview = Preview::of(&mut visit, outcome).await?;
    render(id, visit, preview).await
}
