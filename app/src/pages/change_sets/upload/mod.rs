//! Upload several files or a folder, as a new change set or as the revision of an open one.

mod files;
mod preview;

use axum::extract::Path;
use countersign_workflow::catalog::Environment;
use countersign_workflow::repository::{CheckedFiles, MANIFEST, NewChangeSet, SubmittedFiles};
use countersign_workflow::requests::{Action, ChangeSet, SetSubmission};
use countersign_workflow::{ChangeSetId, Error};
use leptos::prelude::*;

use self::files::{KEPT, UNEDITED, Upload, set_manifest};
use crate::components::{
    Button, Card, Choices, Field, FileField, Heading, Select, TextArea, count, empty, hidden,
    listed,
};
use crate::pages::requests::editor;
use crate::web::{Form, Reply, Visit};

pub async fn page(id: Option<Path<ChangeSetId>>, mut visit: Visit) -> Reply {
    visit.actor.must_be_in_a_team()?;
    let mut revised = None;
    if let Some(Path(id)) = id {
        let whole = visit.workflow().change_set_review(id).await?;
        whole.check(&visit.actor, Action::Revise)?;
        let set = whole.set;
        let force = set.open().find_map(|each| each.force_reason.clone());
        let emergency = set.open().find_map(|each| each.emergency_reason.clone());
        visit.form.set("title", set.title.clone());
        visit.form.set("force", force.unwrap_or_default());
        visit.form.set("emergency", emergency.unwrap_or_default());
        revised = Some(set);
    }
    render(&visit, revised, &Upload::default(), None).await
}

pub async fn act(id: Option<Path<ChangeSetId>>, mut visit: Visit) -> Reply {
    visit.actor.must_be_in_a_team()?;
    let revised = match id {
        Some(Path(id)) => Some(visit.workflow().change_set(id).await?),
        None => None,
    };
    let upload = match Upload::take(&mut visit.form).await {
        Ok(upload) => upload,
        Err(error) => {
            visit.refuse(error)?;
            return render(&visit, revised, &Upload::kept_in(&visit.form), None).await;
        }
    };
    let has_manifest = !visit.form.get("manifest").trim().is_empty();
    if visit.form.button() == "submit" && has_manifest && !upload.is_new {
        match submit(&visit, &upload, revised.as_ref().map(|set| set.id)).await {
            Ok(SubmittedFiles { submission, notes }) => {
                if let Some(set) = submission.change_set() {
                    // The preview showed the earlier notes, and a cookie has no room for all.
                    let note = notes.last().map_or(String::new(), |note| note.replace('`', ""));
                    let news = format!("{} {note}", news(&submission));
                    return Ok(visit.done(&set.id.path(), news.trim_end()));
                }
            }
            Err(error) => visit.refuse(beside_its_field(error))?,
        }
    }
    let found = match check(&mut visit, &upload, has_manifest).await {
        Ok(found) => Some(found),
        Err(Error::Refused(_)) if visit.form.refusal().is_some() => None,
        Err(error) => visit.refuse(beside_its_field(error)).map(|()| None)?,
    };
    render(&visit, revised, &upload, found).await
}

fn news(submission: &SetSubmission) -> &'static str {
    match submission {
        SetSubmission::Filed(_) => "Your change set is submitted.",
        SetSubmission::Revised(_) => "Your revision is submitted.",
        _ => "The change set proposes these files already.",
    }
}

async fn check(
    visit: &mut Visit,
    upload: &Upload,
    has_manifest: bool,
) -> Result<CheckedFiles, Error> {
    let workflow = visit.workflow().clone();
    if !has_manifest {
        let team = visit.actor.teams.first().map(|membership| membership.team.as_str());
        let draft = workflow.draft_manifest(upload.schemas()?, team).await?;
        set_manifest(&mut visit.form, draft);
    }
    workflow.check_files(visit.form.get("environment"), upload.with_manifest(&visit.form)?).await
}

async fn submit(
    visit: &Visit,
    upload: &Upload,
    revises: Option<ChangeSetId>,
) -> Result<SubmittedFiles, Error> {
    let form = &visit.form;
    let new = NewChangeSet {
        environment: form.get("environment"),
        title: form.get("title"),
        remarks: form.get("remarks"),
        commit_url: form.filled("commit_url"),
        force: form.filled("force"),
        emergency: form.filled("emergency"),
        revises,
    };
    visit.workflow().submit_files(&visit.actor, &new, upload.with_manifest(form)?).await
}

/// The workflow takes the manifest as one of the files, and here it has a field of its own.
fn beside_its_field(mut error: Error) -> Error {
    if let Error::Refused(refusal) = &mut error {
        refusal.field = match refusal.field {
            Some("files") if refusal.message.contains(MANIFEST) => Some("manifest"),
            Some("schema") if refusal.reasons.is_empty() => Some("files"),
            field => field,
        };
    }
    error
}

async fn render(
    visit: &Visit,
    revised: Option<ChangeSet>,
    upload: &Upload,
    found: Option<CheckedFiles>,
) -> Reply {
    let mut environments = visit.workflow().environments().await?;
    environments.retain(|each| match &revised {
        Some(set) => each.name == set.environment,
        None => each.takes_direct_requests() || each.policy.allows_emergencies,
    });
    let (title, above, about) = match &revised {
        None => (
            "New change set".to_owned(),
            ("My requests".to_owned(), "/my-requests".to_owned()),
            "Schemas that belong together get one review, and are published together.",
        ),
        Some(set) => (
            format!("Revise change set #{}", set.id),
            (set.title.clone(), set.id.path()),
            "Upload all of its files again. A subject that stays the same keeps its approvals.",
        ),
    };
    if environments.is_empty() {
        let nowhere = || empty("No environment takes requests", "A superadmin can add one.");
        return visit.render(&title, nowhere).await;
    }
    visit
        .render(&title, || {
            let has_files = upload.paths().len() > 0;
            view! {
                <Heading title=title.clone() above about=about.into_any() />
                <form class="stack" method="post" enctype="multipart/form-data">
                    {editor::default_button()}
                    {file_fields(&visit.form, upload, &environments)}
                    {preview::notes(&upload.left_out)}
                    {found.as_ref().map(preview::view)}
                    {match has_files {
                        true => description_fields(&environments, visit.form.get("environment")),
                        false => typed_so_far(&visit.form),
                    }}
                </form>
            }
        })
        .await
}

fn file_fields(form: &Form, upload: &Upload, environments: &[Environment]) -> AnyView {
    let choice = |each: &Environment| {
        let remark = if each.takes_direct_requests() { "" } else { " (emergency)" };
        (each.name.clone(), format!("{}{remark}", each.name))
    };
    let choices: Choices = environments.iter().map(choice).collect();
    let kept = (upload.paths().len() > 0).then(|| {
        let (number, paths) = (count(upload.paths().len(), "file"), listed(upload.paths()));
        let text = format!("You uploaded {number}: {paths}. Choose again to replace them all.");
        view! { <p class="prose">{text}</p> }
    });
    let hint = "It gives each file's subject, and the team that owns new subjects. Empty it to get \
        a new draft. Files that are imported but not listed become shared subjects.";
    let manifest = (kept.is_some() || form.filled("manifest").is_some()).then(|| {
        view! { <TextArea name="manifest" label="Manifest (countersign.toml)" code=true rows=12 hint /> }
    });
    let look = if kept.is_some() { "" } else { "primary" };
    let state = (hidden(KEPT, form.get(KEPT)), hidden(UNEDITED, form.get(UNEDITED)));
    view! {
        <Card title="Files">
            <div class="stack">
                {state}
                <div class="filters">
                    <Select name="environment" label="Environment" choices />
                </div>
                <div class="file-drop several">
                    <FileField
                        name="folder"
                        label="Upload a folder"
                        hint="It keeps the paths that imports use. Up to 7 MiB."
                        folder=true
                    />
                    <FileField
                        name="files"
                        label="Or several files"
                        hint="A manifest is drafted unless `countersign.toml` is among them."
                    />
                </div>
                {kept}
                {manifest}
                <div class="actions">
                    <Button label="Check" does="validate" look />
                </div>
            </div>
        </Card>
    }
    .into_any()
}

fn description_fields(environments: &[Environment], chosen: &str) -> AnyView {
    let takes_emergencies = environments.iter().any(|each| !each.takes_direct_requests());
    let may_force = environments.iter().any(|each| each.name == chosen && each.allows_force());
    view! {
        <Field name="title" label="Title" hint="Without one, it is named after its subjects." />
        {editor::remarks_field()}
        <Field name="commit_url" label="Link to the commit" hint="Optional." />
        {takes_emergencies.then(editor::emergency_field)}
        {may_force.then(editor::force_field)}
        <div class="actions">
            <Button label="Submit change set" does="submit" look="primary" />
        </div>
    }
    .into_any()
}

/// Carries the description along while there are no files to describe.
fn typed_so_far(form: &Form) -> AnyView {
    let names = ["title", "remarks", "commit_url", "emergency", "force"];
    names.map(|name| hidden(name, form.get(name))).into_iter().collect_view().into_any()
}
