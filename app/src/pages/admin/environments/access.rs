//! The part of an environment's form that holds secrets. A secret's field comes back empty after a
//! test or a refusal, so the form carries what was in it, sealed.

use countersign_workflow::catalog::{Credentials, Environment};
use countersign_workflow::manage::{CredentialsChange, TransportChange};
use leptos::prelude::*;
use secrecy::{ExposeSecret, SecretString};

use crate::components::{Field, Select, TextArea, checkbox, hidden, labelled};
use crate::web::Visit;

const KINDS: [(&str, &str); 6] = [
    ("", "None"),
    ("basic", "Basic: user name and password"),
    ("bearer", "Bearer token"),
    ("oauth", "OAuth client credentials"),
    ("service_account", "Google service account key"),
    ("google_default", "Google default credentials"),
];

/// Its place in [`KINDS`], and what its fields show: a user name or client id, a URL and a scope.
fn shown(credentials: Credentials) -> (usize, [String; 3]) {
    match credentials {
        Credentials::None => (0, Default::default()),
        Credentials::Basic { username, .. } => (1, [username, String::new(), String::new()]),
        Credentials::Bearer { .. } => (2, Default::default()),
        Credentials::Oauth { client_id, token_url, scope, .. } => {
            (3, [client_id, token_url, scope])
        }
        Credentials::ServiceAccount { .. } => (4, Default::default()),
        Credentials::GoogleDefault => (5, Default::default()),
    }
}

pub fn in_words(stored: Option<Credentials>) -> &'static str {
    const SHORT: [&str; 6] =
        ["None", "Basic", "Bearer", "OAuth", "Service account", "Google default"];
    stored.map_or("Unreadable: enter it again", |stored| SHORT[shown(stored).0])
}

/// As typed now, or else before.
fn secret(visit: &Visit, name: &str) -> Option<SecretString> {
    let held = || visit.workflow().held_secret(visit.form.get(&format!("held_{name}")));
    visit.form.filled(name).map(SecretString::from).or_else(held)
}

/// One that was refused is dropped, since an empty field could never take it back.
fn carried(visit: &Visit, name: &str) -> Option<SecretString> {
    let is_refused = visit.form.refusal().is_some_and(|refusal| refusal.field == Some(name));
    secret(visit, name).filter(|_| !is_refused)
}

fn held(visit: &Visit, name: &str) -> Option<AnyView> {
    Some(hidden(format!("held_{name}"), visit.workflow().hold_secret(&carried(visit, name)?)?))
}

fn hint(visit: &Visit, name: &str, is_stored: bool) -> &'static str {
    match (carried(visit, name), is_stored) {
        (Some(_), _) => "Leave it empty to use what you have just entered.",
        (None, false) => "Stored encrypted, and never shown again.",
        (None, true) => "Leave it empty to keep what is stored.",
    }
}

pub fn credentials_fields(visit: &Visit, before: Option<&Environment>) -> AnyView {
    let stored = before.and_then(|before| visit.workflow().authentication(before));
    let (kind, [user, token_url, scope]) = shown(stored.unwrap_or_default());
    let hint = |name, of: &str| hint(visit, name, KINDS[kind].0 == of);
    view! {
        {["password", "token", "client_secret", "key"].map(|name| held(visit, name))}
        <Select
            name="authentication"
            label="Authentication"
            value=KINDS[kind].0
            choices=labelled(KINDS)
        />
        <div class="stack for-basic">
            <Field name="username" label="Registry user" value=user.clone() />
            <Field
                name="password"
                label="Registry password"
                kind="password"
                autocomplete="new-password"
                hint=hint("password", "basic")
            />
        </div>
        <div class="for-bearer">
            <Field
                name="token"
                label="Registry token"
                kind="password"
                autocomplete="new-password"
                hint=hint("token", "bearer")
            />
        </div>
        <div class="stack for-oauth">
            <Field name="token_url" label="Token URL" value=token_url />
            <Field name="client_id" label="Client id" value=user />
            <Field
                name="client_secret"
                label="Client secret"
                kind="password"
                autocomplete="new-password"
                hint=hint("client_secret", "oauth")
            />
            <Field name="scope" label="Scope" value=scope />
        </div>
        <div class="for-service-account">
            <TextArea
                name="key"
                label="Key file, in JSON"
                code=true
                rows=4
                secret=true
                hint=hint("key", "service_account")
            />
        </div>
    }
    .into_any()
}

pub fn transport_fields(visit: &Visit, before: Option<&Environment>) -> AnyView {
    let (ca, certificate, headers) =
        before.map(|before| visit.workflow().transport(before)).unwrap_or_default();
    let blamed = visit.form.refusal().and_then(|refusal| refusal.field);
    let is_open = !(ca.is_empty() && certificate.is_empty() && headers.is_empty())
        || matches!(blamed, Some("ca" | "client_certificate" | "client_key" | "headers"))
        || visit.form.filled("ca").is_some()
        || ["client_key", "headers"].iter().any(|name| secret(visit, name).is_some());
    let removal = (!headers.is_empty()).then(|| {
        checkbox(
            "no_headers",
            format!("Remove the stored headers: {}", headers.join(", ")),
            visit.form.sent("no_headers").is_some(),
        )
    });
    let key_hint = hint(visit, "client_key", !certificate.is_empty());
    view! {
        <details class="card" open=is_open>
            <summary>"Certificates and extra headers"</summary>
            <div class="body stack">
                {["client_key", "headers"].map(|name| held(visit, name))}
                <TextArea
                    name="ca"
                    label="Private CA"
                    code=true
                    rows=4
                    value=ca
                    hint="In PEM. It is trusted in place of the system's."
                />
                <TextArea
                    name="client_certificate"
                    label="Client certificate"
                    code=true
                    rows=4
                    value=certificate
                    hint="In PEM."
                />
                <TextArea
                    name="client_key"
                    label="Private key of the client certificate"
                    code=true
                    rows=4
                    secret=true
                    hint=key_hint
                />
                <TextArea
                    name="headers"
                    label="Headers, as Name: value"
                    code=true
                    rows=2
                    secret=true
                    hint=hint(visit, "headers", !headers.is_empty())
                /> {removal}
            </div>
        </details>
    }
    .into_any()
}

pub fn credentials(visit: &Visit, before: Option<&Environment>) -> CredentialsChange {
    let text = |name| visit.form.get(name).trim().to_owned();
    let secret = |name| secret(visit, name).unwrap_or_default();
    let typed = match visit.form.get("authentication") {
        "basic" => Credentials::Basic { username: text("username"), password: secret("password") },
        "bearer" => Credentials::Bearer { token: secret("token") },
        "oauth" => Credentials::Oauth {
            token_url: text("token_url"),
            client_id: text("client_id"),
            client_secret: secret("client_secret"),
            scope: text("scope"),
        },
        "service_account" => Credentials::ServiceAccount { key: secret("key") },
        "google_default" => Credentials::GoogleDefault,
        _ => Credentials::None,
    };
    let stored = before.and_then(|before| visit.workflow().authentication(before));
    match typed.secret().is_empty() && stored.map(shown) == Some(shown(typed.clone())) {
        true => CredentialsChange::Keep,
        false => CredentialsChange::Set(typed),
    }
}

pub fn transport(visit: &Visit) -> TransportChange {
    let text = |name| visit.form.sent(name).map(|text| text.replace("\r\n", "\n"));
    let secret =
        |name| secret(visit, name).filter(|secret| !secret.expose_secret().trim().is_empty());
    TransportChange {
        ca: text("ca"),
        client_certificate: text("client_certificate"),
        client_key: secret("client_key"),
        headers: secret("headers").or(visit.form.sent("no_headers").map(|_| "".into())),
    }
}
