//! Shared subjects: the list, adding one, and each one's page.

pub mod add;
pub mod list;
mod usage;

use axum::extract::Path;
use countersign_workflow::catalog::SharedSubject;
use leptos::prelude::*;

use super::topics::clients;
use super::{settings, versions_by_environment};
use crate::components::{
    Card, Choices, Confirm, Heading, action_link, audit_table, owned_by, pager,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let shared = workflow.shared_subject(&name).await?;
    let subject = &shared.subject;
    let all = workflow.recent_versions_by_environment(subject).await?;
    let latest = versions_by_environment::latest(&visit, subject, &all).await?;
    let used = workflow.usage(subject).await?;
    let seen = workflow.usage_of_subject(subject, None).await?;
    let history = workflow.subject_history(subject, &visit.paging()).await?;
    let new_owners = if actor.is_superadmin() { Some(visit.team_choices().await?) } else { None };
    let is_unused = used.is_empty()
        && all.iter().all(|in_environment| {
            in_environment.versions.is_empty() && in_environment.open_request.is_none()
        });
    visit
        .render(&subject.name, || {
            let request = action_link(
                "Request schema",
                paths::request_schema(&subject.name),
                actor.must_be_in_a_team().and(subject.must_take_requests()),
            );
            let about = owned_by(subject.team_id, &subject.team);
            let description = Some(shared.description.clone()).filter(|text| !text.is_empty());
            let may_edit = actor.must_act_for(subject.team_id, &subject.team).is_ok();
            let (users, entries) = (usage::table(&used, actor), audit_table(&history.items));
            let is_paged = visit.form.filled("cursor").is_some();
            view! {
                <Heading
                    title=subject.name.clone()
                    above=("Shared subjects".to_owned(), "/shared".to_owned())
                    about=about
                >
                    {request}
                </Heading>
                {description.map(|text| view! { <p class="prose">{text}</p> })}
                {versions_by_environment::board(subject, &all, actor)}
                <Card title="Who uses which version" flush=true>
                    {users}
                </Card>
                {latest}
                {clients::card(&seen, actor)}
                <details class="card" open=is_paged>
                    <summary>"History"</summary>
                    {entries}
                </details>
                {pager(&visit, history.next.as_deref())}
                {may_edit
                    .then(|| settings(
                        &shared,
                        new_owners,
                        is_unused,
                        visit.form.refusal().is_some(),
                    ))}
            }
        })
        .await
}

fn settings(
    shared: &SharedSubject,
    new_owners: Option<Choices>,
    is_unused: bool,
    open: bool,
) -> AnyView {
    let assign =
        new_owners.map(|teams| settings::owners(&shared.subject.team, teams, "Assign subject"));
    view! {
        <details class="card" open=open>
            <summary>"Settings"</summary>
            <div class="body stack">
                {settings::description(&shared.description)} {assign}
                {settings::archive(shared.subject.archived_at.is_some())}
                {is_unused
                    .then(|| {
                        view! {
                            <Confirm
                                label="Remove this subject"
                                does="remove"
                                warning="Its name becomes free again."
                            />
                        }
                    })}
            </div>
        </details>
    }
    .into_any()
}

pub async fn act(name: Path<String>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let outcome = match form.button() {
        "remove" => match workflow.remove_shared_subject(actor, &name).await {
            Ok(()) => return Ok(visit.done("/shared", "The subject is removed.")),
            Err(error) => Err(error),
        },
        "archive" => workflow
            .archive_shared_subject(actor, &name, true)
            .await
            .map(|()| "The subject is archived."),
        "restore" => workflow
            .archive_shared_subject(actor, &name, false)
            .await
            .map(|()| "The subject is restored."),
        "assign" => workflow
            .assign_shared_subject(actor, &name, form.get("team"))
            .await
            .map(|()| "The subject is assigned."),
        "follow" => workflow
            .follow_standard(actor, form.get("follower"), Some(&name))
            .await
            .map(|()| "A request is filed where it lacks the latest version."),
        _ => workflow
            .describe_shared_subject(actor, &name, form.get("description"))
            .await
            .map(|()| "The description is saved."),
    };
    visit.settle(outcome, |visit| page(name, visit)).await
}
