//! The list of environments, and each one's three tabs.

mod access;
mod form;
pub mod gateway;
pub mod policy;
pub mod sync;

use axum::extract::Path;
use countersign_workflow::catalog::Environment;
use countersign_workflow::mirror::sync::Sync;
use leptos::prelude::*;

pub use self::form::form;
use super::{above, header};
use crate::components::{
    Confirm, Heading, action_link, count, empty, environment_badge, link, sync_badge, table, tabs,
};
use crate::web::{Failure, Reply, Visit, paths};

const LIST: &str = "/admin/environments";

pub async fn list(visit: Visit) -> Reply {
    visit.actor.must_be_admin_or_auditor()?;
    let environments = visit.workflow().latest_syncs().await?;
    let row = |(environment, sync): &(Environment, Sync)| {
        let home = paths::environment(&environment.name);
        let prefix = Some(&environment.subject_prefix).filter(|prefix| !prefix.is_empty());
        view! {
            <tr>
                <td>
                    <a href=home.clone()>{environment_badge(&environment.name)}</a>
                </td>
                <td class="wide">
                    {link(&home, &environment.registry_url)}
                    {prefix
                        .map(|prefix| {
                            view! {
                                <div class="muted">{format!("Subjects start with {prefix}")}</div>
                            }
                        })}
                </td>
                <td>
                    <a href=paths::sync(&environment.name)>{sync_badge(sync)}</a>
                </td>
                <td data-label="Authentication">
                    {access::in_words(visit.workflow().authentication(environment))}
                </td>
                <td data-label="Promotes from">
                    {environment
                        .promotes_from
                        .as_deref()
                        .map_or("Nothing".into_any(), environment_badge)}
                </td>
                <td data-label="Direct requests">
                    {if environment.takes_direct_requests() { "Yes" } else { "No" }}
                </td>
                <td data-label="Policy">
                    <a href=format!("{home}/policy") title=environment.policy.in_words()>
                        {count(environment.policy.approvals, "approval")}
                    </a>
                </td>
            </tr>
        }
    };
    visit
        .render("Environments", || {
            let columns = [
                "Name",
                "Registry",
                "Health",
                "Authentication",
                "Promotes from",
                "Direct requests",
                "Policy",
            ];
            let list = table(&columns, environments.iter().map(row)).unwrap_or_else(|| {
                empty("No environments yet", "Add one for each schema registry, the lowest first.")
            });
            let add = action_link(
                "Add environment",
                "/admin/add-environment".to_owned(),
                visit.actor.must_be_superadmin(),
            );
            view! {
                {header("Environments")}
                {list}
                <div class="actions">{add}</div>
            }
        })
        .await
}

fn top(name: &str, tab: &str) -> AnyView {
    let home = paths::environment(name);
    let all = [("Connection", ""), ("Policy", "/policy"), ("Import and sync", "/sync")];
    view! {
        <Heading title=format!("Environment {name}") above=above("Environments", LIST) />
        {tabs(all.map(|(label, path)| (label, format!("{home}{path}"))).into(), tab)}
    }
    .into_any()
}

pub enum Outcome {
    Saved,
    ShowForm { subjects_found: Option<usize> },
}

pub async fn save_or_test(
    visit: &mut Visit,
    before: Option<&Environment>,
) -> Result<Outcome, Failure> {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let url = form::registry_url(form);
    let input = form::input(visit, before, &url);
    let outcome = match (form.button(), before) {
        ("test", _) => workflow
            .test_connection(actor, before, &input)
            .await
            .map(|found| Outcome::ShowForm { subjects_found: Some(found) }),
        ("remove", Some(before)) => {
            workflow.remove_environment(actor, &before.name).await.map(|()| Outcome::Saved)
        }
        (_, Some(before)) => {
            workflow.change_environment(actor, &before.name, &input).await.map(|_| Outcome::Saved)
        }
        (_, None) => {
            workflow.add_environment(actor, form.get("name"), &input).await.map(|_| Outcome::Saved)
        }
    };
    outcome
        .map_err(|error| form::at_visible_field(form, error))
        .or_else(|error| visit.refuse(error).map(|()| Outcome::ShowForm { subjects_found: None }))
}

async fn render(visit: Visit, before: Option<Environment>, subjects_found: Option<usize>) -> Reply {
    visit.actor.must_be_admin_or_auditor()?;
    let all = visit.workflow().environments().await?;
    let title = before
        .as_ref()
        .map_or("Add environment".to_owned(), |before| format!("Environment {}", before.name));
    visit
        .render(&title, || {
            let top = match &before {
                Some(before) => top(&before.name, "Connection"),
                None => view! { <Heading title=title.clone() above=above("Environments", LIST) /> }
                    .into_any(),
            };
            let warning = "This also removes its links, and leaves its registry untouched. An \
                environment that has requests cannot be removed.";
            view! {
                {top}
                {form(&visit, before.as_ref(), &all, subjects_found)}
                {before.as_ref().map(|before| gateway::card(&visit, before))}
                {(before.is_some() && visit.actor.is_superadmin())
                    .then(|| {
                        view! { <Confirm label="Remove environment" does="remove" warning /> }
                    })}
            }
        })
        .await
}

async fn submit(mut visit: Visit, before: Option<Environment>) -> Reply {
    match save_or_test(&mut visit, before.as_ref()).await? {
        Outcome::Saved if visit.form.button() == "remove" => {
            Ok(visit.done(LIST, "The environment is removed."))
        }
        Outcome::Saved => Ok(visit.done(LIST, "The environment is saved.")),
        Outcome::ShowForm { subjects_found } => render(visit, before, subjects_found).await,
    }
}

pub async fn add_page(visit: Visit) -> Reply {
    render(visit, None, None).await
}

pub async fn add(visit: Visit) -> Reply {
    submit(visit, None).await
}

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let environment = visit.workflow().environment(&name).await?;
    render(visit, Some(environment), None).await
}

pub async fn act(Path(name): Path<String>, visit: Visit) -> Reply {
    let environment = visit.workflow().environment(&name).await?;
    submit(visit, Some(environment)).await
}
