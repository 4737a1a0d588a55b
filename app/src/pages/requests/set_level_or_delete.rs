//! Ask for another level, or for a version's deletion.

use axum::extract::Path;
use countersign_workflow::Error;
use countersign_workflow::requests::{NewSubjectOperation, Request};
use leptos::prelude::*;

use crate::components::{Button, Heading, Select, TextArea, environment_badge, labelled};
use crate::pages::topics::clients;
use crate::web::{Reply, Visit};

/// `fields` come before the reason.
async fn render(
    visit: &Visit,
    subject: &str,
    environment: &str,
    title: String,
    hint: &'static str,
    fields: impl FnOnce() -> AnyView,
) -> Reply {
    visit.actor.must_be_in_a_team()?;
    let subject = visit.workflow().subject(subject).await?;
    let environment = visit.workflow().environment(environment).await?;
    let about = view! {
        {environment_badge(&environment.name)}
        <span>{format!("For {}. {} reviews it.", subject.name, subject.team)}</span>
    };
    visit
        .render(&title, || {
            view! {
                <Heading
                    title=title.clone()
                    above=("Schemas".to_owned(), subject.path())
                    about=about.into_any()
                />
                <form class="stack narrow" method="post">
                    {fields()}
                    <TextArea name="reason" label="Reason" hint also_blamed_as=&["force"] />
                    <div class="actions">
                        <Button label="Submit" look="primary" />
                    </div>
                </form>
            }
        })
        .await
}

/// `None` on a refusal, which is left with `visit`.
fn filed(visit: &mut Visit, outcome: Result<Request, Error>) -> Option<Reply> {
    match outcome {
        Ok(request) => Some(Ok(visit.done(&request.path(), "Your request is submitted."))),
        Err(error) => visit.refuse(error).err().map(Err),
    }
}

pub async fn level_page(
    Path((subject, environment)): Path<(String, String)>,
    visit: Visit,
) -> Reply {
    let workflow = visit.workflow();
    let in_environment = workflow
        .versions_in(&workflow.subject(&subject).await?, workflow.environment(&environment).await?)
        .await?;
    let choices = labelled([
        ("", "The registry's global compatibility level"),
        ("BACKWARD", "BACKWARD: new readers read the last version's data"),
        ("BACKWARD_TRANSITIVE", "BACKWARD_TRANSITIVE: new readers read all older data"),
        ("FORWARD", "FORWARD: the last version's readers read new data"),
        ("FORWARD_TRANSITIVE", "FORWARD_TRANSITIVE: all older readers read new data"),
        ("FULL", "FULL: both ways, with the last version"),
        ("FULL_TRANSITIVE", "FULL_TRANSITIVE: both ways, with all versions"),
        ("NONE", "NONE: nothing is checked"),
    ]);
    let value = in_environment.level.map(|level| level.to_string()).unwrap_or_default();
    let hint = "Needed for a weaker compatibility level, which counts as a breaking change.";
    let label = "Compatibility level";
    let level = || view! { <Select name="level" label choices value /> }.into_any();
    render(&visit, &subject, &environment, "Set compatibility".to_owned(), hint, level).await
}

pub async fn request_level(path: Path<(String, String)>, mut visit: Visit) -> Reply {
    let (form, (subject, environment)) = (&visit.form, &*path);
    let level = form.filled("level").map(|_| form.choice("level")).transpose()?;
    let new = NewSubjectOperation { subject, environment, reason: form.get("reason") };
    let outcome = visit.workflow().request_level(&visit.actor, &new, level).await;
    match filed(&mut visit, outcome) {
        Some(reply) => reply,
        None => level_page(path, visit).await,
    }
}

pub async fn deletion_page(
    Path((subject, environment, number)): Path<(String, String, i64)>,
    visit: Visit,
) -> Reply {
    let workflow = visit.workflow();
    let version = workflow.version(&workflow.subject(&subject).await?, &environment, number).await;
    let seen = match version {
        Ok(version) => workflow.usage_of_version(version.id).await?,
        // Submitting asks the registry, and says what is wrong.
        Err(Error::Refused(_)) => Vec::new(),
        Err(fault) => return Err(fault.into()),
    };
    let hint = "The deletion is soft: messages written with this version stay readable. It \
        counts as a breaking change.";
    render(&visit, &subject, &environment, format!("Delete version {number}"), hint, || {
        clients::in_use(number, &seen).into_any()
    })
    .await
}

pub async fn request_deletion(path: Path<(String, String, i64)>, mut visit: Visit) -> Reply {
    let (subject, environment, number) = &*path;
    let new = NewSubjectOperation { subject, environment, reason: visit.form.get("reason") };
    let outcome = visit.workflow().request_deletion(&visit.actor, &new, *number).await;
    match filed(&mut visit, outcome) {
        Some(reply) => reply,
        None => deletion_page(path, visit).await,
    }
}
