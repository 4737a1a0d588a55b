use axum::extract::Path;
use countersign_workflow::environments::{
    Authentication, Credentials, CredentialsChange, Environment, EnvironmentInput,
};
use leptos::prelude::*;
use secrecy::ExposeSecret;

use super::{above, header};
use crate::components::{
    Button, Callout, Confirm, Field, Heading, Select, Tone, action_link, choices, count, empty,
    environment_badge, hidden, labelled, table, with_any,
};
use crate::web::{Failure, Reply, Visit, paths};

const LIST: &str = "/admin/environments";

pub async fn list(visit: Visit) -> Reply {
    visit.actor.must_oversee()?;
    let environments = visit.workflow().environments().await?;
    let row = |environment: &Environment| {
        let authentication = match visit.workflow().authentication(environment) {
            Authentication::None => "None",
            Authentication::Basic { .. } => "Basic",
            Authentication::Bearer => "Bearer",
            Authentication::Unreadable => "Unreadable: enter it again",
        };
        let prefix = Some(&environment.subject_prefix).filter(|prefix| !prefix.is_empty());
        view! {
            <tr>
                <td>
                    <a href=paths::environment(
                        &environment.name,
                    )>{environment_badge(&environment.name)}</a>
                </td>
                <td class="wide">
                    <a href=paths::environment(
                        &environment.name,
                    )>{environment.registry_url.clone()}</a>
                    {prefix
                        .map(|prefix| {
                            view! {
                                <div class="muted">{format!("Subjects start with {prefix}")}</div>
                            }
                        })}
                </td>
                <td data-label="Authentication">{authentication}</td>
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
                    <a
                        href=format!("{}/policy", paths::environment(&environment.name))
                        title=environment.policy.in_words()
                    >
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

/// `subjects_found` is the result of a test of the connection.
pub fn form(
    visit: &Visit,
    before: Option<&Environment>,
    all: &[Environment],
    subjects_found: Option<usize>,
) -> AnyView {
    let (authentication, username) =
        match before.map(|before| visit.workflow().authentication(before)) {
            Some(Authentication::Basic { username }) => ("basic", username),
            Some(Authentication::Bearer) => ("bearer", String::new()),
            _ => ("", String::new()),
        };
    let held = visit.workflow().hold_credentials(&typed_credentials(visit));
    let secret_hint = match (&held, authentication) {
        (Some(_), _) => "Leave it empty to use what you have just entered.",
        (None, "") => "Stored encrypted, and never shown again.",
        (None, _) => "Leave it empty to keep the stored credentials.",
    };
    let value = |get: fn(&Environment) -> Option<String>| before.and_then(get).unwrap_or_default();
    let parents = all
        .iter()
        .filter(|each| Some(each.id) != before.map(|before| before.id))
        .map(|each| &each.name);
    let direct = labelled([
        ("", "Only if it promotes from nothing"),
        ("true", "Yes"),
        ("false", "No, promotions only"),
    ]);
    view! {
        {subjects_found
            .map(|found| {
                view! {
                    <Callout tone=Tone::Good title="The connection works">
                        <p>
                            {format!(
                                "The registry lists {}. Nothing was saved.",
                                count(found, "subject"),
                            )}
                        </p>
                    </Callout>
                }
            })}
        <form class="stack narrow" method="post">
            {held.map(|held| hidden("held", held))}
            {before
                .is_none()
                .then(|| {
                    view! { <Field name="name" label="Name" placeholder="DEV" required=true /> }
                })}
            <Field
                name="url"
                label="Registry URL"
                kind="url"
                required=true
                value=value(|before| Some(before.registry_url.clone()))
                placeholder="https://registry.example.com"
                hint="Any registry with Confluent's API. To try without one, run `countersign \
                sandbox-registry`."
            />
            <Select
                name="authentication"
                label="Authentication"
                value=authentication
                choices=labelled([
                    ("", "None"),
                    ("basic", "Basic: user name and password"),
                    ("bearer", "Bearer token"),
                ])
            />
            <div class="stack for-basic">
                <Field name="username" label="Registry user" value=username />
                <Field
                    name="password"
                    label="Registry password"
                    kind="password"
                    autocomplete="new-password"
                    hint=secret_hint
                />
            </div>
            <div class="for-bearer">
                <Field
                    name="token"
                    label="Registry token"
                    kind="password"
                    autocomplete="new-password"
                    hint=secret_hint
                />
            </div>
            {(!all.is_empty())
                .then(|| {
                    view! {
                        <Select
                            name="promotes_from"
                            label="Promotes from"
                            choices=with_any("Nothing: it comes first", choices(parents))
                            value=value(|before| before.promotes_from.clone())
                        />
                        <Select
                            name="direct_requests"
                            label="Takes direct requests"
                            choices=direct
                            value=value(|before| {
                                before.direct_requests_setting().map(|flag| flag.to_string())
                            })
                        />
                    }
                })}
            <Field
                name="subject_prefix"
                label="Subject prefix"
                value=value(|before| Some(before.subject_prefix.clone()))
                hint="Only where environments share a registry, such as `dev.`"
            />
            <div class="actions">
                <Button label="Save environment" does="save" look="primary" />
                <Button label="Test connection" does="test" />
            </div>
        </form>
    }
    .into_any()
}

/// A secret field comes back empty after a test or a refusal, so the form holds what was in it.
fn typed_credentials(visit: &Visit) -> Credentials {
    let form = &visit.form;
    let held = visit.workflow().held_credentials(form.get("held"));
    let username = form.get("username").trim().to_owned();
    match (form.get("authentication"), held) {
        ("basic", Some(Credentials::Basic { password, .. })) if form.get("password").is_empty() => {
            Credentials::Basic { username, password }
        }
        ("basic", _) => Credentials::Basic { username, password: form.secret("password") },
        ("bearer", Some(held @ Credentials::Bearer { .. })) if form.get("token").is_empty() => held,
        ("bearer", _) => Credentials::Bearer { token: form.secret("token") },
        _ => Credentials::None,
    }
}

fn input<'a>(visit: &'a Visit, before: Option<&Environment>) -> EnvironmentInput<'a> {
    let (form, typed) = (&visit.form, typed_credentials(visit));
    let untouched = match (&typed, before.map(|before| visit.workflow().authentication(before))) {
        (
            Credentials::Basic { username, password },
            Some(Authentication::Basic { username: stored }),
        ) => *username == stored && password.expose_secret().is_empty(),
        (Credentials::Bearer { token }, Some(Authentication::Bearer)) => {
            token.expose_secret().is_empty()
        }
        _ => false,
    };
    let credentials =
        if untouched { CredentialsChange::Keep } else { CredentialsChange::Set(typed) };
    EnvironmentInput {
        registry_url: form.get("url"),
        credentials,
        subject_prefix: form.get("subject_prefix"),
        promotes_from: form.filled("promotes_from"),
        direct_requests: form.get("direct_requests").parse().ok(),
    }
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
    let input = input(visit, before);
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
        .or_else(|error| visit.refuse(error).map(|()| Outcome::ShowForm { subjects_found: None }))
}

async fn render(visit: Visit, before: Option<Environment>, subjects_found: Option<usize>) -> Reply {
    visit.actor.must_be_superadmin()?;
    let all = visit.workflow().environments().await?;
    let title = before
        .as_ref()
        .map_or("Add environment".to_owned(), |before| format!("Environment {}", before.name));
    visit
        .render(&title, || {
            view! {
                <Heading title=title.clone() above=above("Environments", LIST) />
                {form(&visit, before.as_ref(), &all, subjects_found)}
                {before
                    .is_some()
                    .then(|| {
                        view! {
                            <Confirm
                                label="Remove environment"
                                does="remove"
                                warning="Its links go with it, and its registry is not touched. \
                                This is refused once it has a request."
                            />
                        }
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
