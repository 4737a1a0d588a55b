//! An environment's form: where its registry is, and its place in the order of promotion.

use countersign_workflow::Error;
use countersign_workflow::catalog::{Environment, PUBSUB_ENDPOINT, RegistryKind, project_url};
use countersign_workflow::manage::EnvironmentInput;
use leptos::prelude::*;

use super::access;
use crate::components::{
    Button, Callout, Field, Select, Tone, checkbox, choices, count, hidden, labelled, with_any,
};
use crate::web::{Form, Visit};

/// `subjects_found` is the result of a test of the connection.
pub fn form(
    visit: &Visit,
    before: Option<&Environment>,
    all: &[Environment],
    subjects_found: Option<usize>,
) -> AnyView {
    let value = |get: fn(&Environment) -> Option<String>| before.and_then(get).unwrap_or_default();
    let parents = all
        .iter()
        .filter(|each| Some(each.id) != before.map(|before| before.id))
        .map(|each| &each.name);
    let direct = labelled([
        ("", "Only if it is a first environment"),
        ("true", "Yes"),
        ("false", "No, promotions only"),
    ]);
    let kinds = labelled([
        ("confluent", "Confluent, Karapace, Apicurio or Redpanda"),
        ("pubsub", "Google Cloud Pub/Sub"),
    ]);
    let (endpoint, project) = before.and_then(Environment::pubsub_project).unwrap_or_default();
    let (context, prefix) = before.map(Environment::context_and_prefix).unwrap_or_default();
    let order = (!all.is_empty()).then(|| {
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
                value=value(|before| before.direct_requests_setting().map(|flag| flag.to_string()))
            />
        }
    });
    // A box that is not ticked sends nothing, so another field tells whether the form was sent.
    let is_gateway_only = match visit.form.sent("kind") {
        Some(_) => visit.form.sent("gateway_only").is_some(),
        None => before.is_some_and(|before| before.is_gateway_only),
    };
    let is_off = !visit.actor.is_superadmin();
    view! {
        {subjects_found.map(works)}
        <form class="stack narrow" method="post">
            {before
                .is_none()
                .then(|| {
                    view! { <Field name="name" label="Name" placeholder="DEV" required=true /> }
                })}
            <Select
                name="kind"
                label="Kind of registry"
                choices=kinds
                value=value(|before| Some(before.registry_kind.to_string()))
            />
            <div class="for-confluent">
                <Field
                    name="url"
                    label="Registry URL"
                    value=value(|before| {
                        before.pubsub_project().is_none().then(|| before.registry_url.clone())
                    })
                    placeholder="https://registry.example.com"
                    hint="To try without one, run `countersign sandbox-registry --listen \
                    127.0.0.1:8081` and enter `http://127.0.0.1:8081`."
                />
            </div>
            <div class="for-pubsub">
                <Field name="project" label="Google Cloud project" value=project />
                {hidden("endpoint", endpoint)}
            </div>
            {access::credentials_fields(visit, before)}
            {order}
            <Field
                name="subject_prefix"
                label="Subject prefix"
                value=prefix
                hint="Only where environments share a registry, such as `dev.`"
            />
            <div class="for-confluent">
                <Field
                    name="context"
                    label="Context"
                    value=context
                    hint="Only for a registry with contexts, if not the default one."
                />
            </div>
            <div class="for-confluent">
                {checkbox(
                    "gateway_only",
                    "Clients reach it only through the gateway, so alert the superadmins to drift",
                    is_gateway_only,
                )}
            </div>
            {access::transport_fields(visit, before)}
            <div class="actions">
                <Button label="Save environment" does="save" look="primary" disabled=is_off />
                <Button label="Test connection" does="test" disabled=is_off />
                {is_off
                    .then(|| {
                        view! { <span class="muted">"Only a superadmin can change it."</span> }
                    })}
            </div>
        </form>
    }
    .into_any()
}

fn works(found: usize) -> AnyView {
    let words = format!("The registry lists {}. Nothing was saved.", count(found, "subject"));
    view! {
        <Callout tone=Tone::Good title="The connection works">
            <p>{words}</p>
        </Callout>
    }
    .into_any()
}

fn kind(form: &Form) -> RegistryKind {
    form.choice("kind").unwrap_or_default()
}

/// For Pub/Sub the field of the URL is hidden, and so would its error be.
pub fn at_visible_field(form: &Form, error: Error) -> Error {
    match (kind(form), error) {
        (RegistryKind::Pubsub, Error::Refused(refusal)) if refusal.field == Some("url") => {
            refusal.at("project").into()
        }
        (_, error) => error,
    }
}

pub fn registry_url(form: &Form) -> String {
    match kind(form) {
        RegistryKind::Confluent => form.get("url").to_owned(),
        RegistryKind::Pubsub => project_url(
            form.filled("endpoint").unwrap_or(PUBSUB_ENDPOINT),
            form.get("project").trim(),
        ),
    }
}

pub fn input<'a>(
    visit: &'a Visit,
    before: Option<&Environment>,
    registry_url: &'a str,
) -> EnvironmentInput<'a> {
    let form = &visit.form;
    EnvironmentInput {
        registry_kind: kind(form),
        registry_url,
        credentials: access::credentials(visit, before),
        transport: access::transport(visit),
        context: if kind(form) == RegistryKind::Confluent { form.get("context") } else { "" },
        subject_prefix: form.get("subject_prefix"),
        promotes_from: form.filled("promotes_from"),
        direct_requests: form.get("direct_requests").parse().ok(),
        gateway_only: Some(
            kind(form) == RegistryKind::Confluent && form.sent("gateway_only").is_some(),
        ),
    }
}
