use std::collections::BTreeMap;

use axum::Json;
use axum::extract::Path;
use countersign_workflow::Page;
use countersign_workflow::catalog::{
    Credentials, Environment, PUBSUB_ENDPOINT, Policy, RegistryKind, project_url,
};
use countersign_workflow::manage::{CredentialsChange, EnvironmentInput, TransportChange};
use schemars::JsonSchema;
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, Done, created, done};

#[derive(Serialize, JsonSchema)]
pub struct EnvironmentOut {
    name: String,
    registry: RegistryOut,
    promotes_from: Option<String>,
    direct_requests: bool,
    /// With the context, if there is one, in front.
    subject_prefix: String,
    /// What clients take as `schema.registry.url`, after the public URL. Pub/Sub has none.
    gateway_path: Option<String>,
    gateway_only: bool,
    policy: Policy,
}

#[derive(Serialize, JsonSchema)]
struct RegistryOut {
    kind: RegistryKind,
    url: String,
    project: Option<String>,
    context: Option<String>,
}

impl From<Environment> for EnvironmentOut {
    fn from(environment: Environment) -> Self {
        let (context, _) = environment.context_and_prefix();
        Self {
            direct_requests: environment.takes_direct_requests(),
            subject_prefix: environment.subject_prefix.clone(),
            gateway_path: environment.gateway_path(),
            gateway_only: environment.is_gateway_only,
            registry: RegistryOut {
                kind: environment.registry_kind,
                project: environment.pubsub_project().map(|(_, project)| project.to_owned()),
                context: Some(context.to_owned()).filter(|context| !context.is_empty()),
                url: environment.registry_url,
            },
            name: environment.name,
            promotes_from: environment.promotes_from,
            policy: environment.policy,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvironmentIn {
    /// To add one, and to test with its stored secrets. It never changes.
    #[serde(default)]
    name: String,
    registry: RegistryIn,
    promotes_from: Option<String>,
    direct_requests: Option<bool>,
    subject_prefix: Option<String>,
    /// Whether drift alerts the superadmins. If left out it stays as it is.
    gateway_only: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RegistryIn {
    kind: RegistryKind,
    /// For Pub/Sub it is the endpoint, which is Google's unless given.
    url: Option<String>,
    /// For Pub/Sub.
    project: Option<String>,
    context: Option<String>,
    /// For Pub/Sub at Google, the default credentials unless given.
    auth: Option<Credentials>,
    /// In PEM.
    ca: Option<String>,
    client_certificate: Option<String>,
    #[schemars(with = "Option<String>")]
    client_key: Option<SecretString>,
    headers: Option<BTreeMap<String, String>>,
}

impl RegistryIn {
    fn url(&self) -> String {
        match (self.kind, self.url.as_deref(), &self.project) {
            (RegistryKind::Pubsub, endpoint, Some(project)) => {
                project_url(endpoint.unwrap_or(PUBSUB_ENDPOINT), project)
            }
            (_, url, _) => url.unwrap_or_default().to_owned(),
        }
    }
}

impl EnvironmentIn {
    fn input<'a>(&'a self, registry_url: &'a str, is_new: bool) -> EnvironmentInput<'a> {
        let registry = &self.registry;
        let is_at_google =
            registry.kind == RegistryKind::Pubsub && registry_url.starts_with(PUBSUB_ENDPOINT);
        let auth = registry
            .auth
            .clone()
            .or((is_at_google && is_new).then_some(Credentials::GoogleDefault));
        // A line break would start another header, and a NUL is refused.
        let line = |(name, value)| format!("{name}: {value}").replace(['\r', '\n'], "\0") + "\n";
        EnvironmentInput {
            registry_kind: registry.kind,
            registry_url,
            credentials: auth.map_or(CredentialsChange::Keep, CredentialsChange::Set),
            transport: TransportChange {
                ca: registry.ca.clone(),
                client_certificate: registry.client_certificate.clone(),
                client_key: registry.client_key.clone(),
                headers: registry
                    .headers
                    .as_ref()
                    .map(|headers| headers.iter().map(line).collect::<String>().into()),
            },
            context: registry.context.as_deref().unwrap_or_default(),
            subject_prefix: self.subject_prefix.as_deref().unwrap_or_default(),
            promotes_from: self.promotes_from.as_deref(),
            direct_requests: self.direct_requests,
            gateway_only: self.gateway_only,
        }
    }
}

pub async fn list(call: Call) -> Answer<Page<EnvironmentOut>> {
    Ok(Json(call.paging()?.slice(call.workflow.environments().await?)?.map(Into::into)))
}

pub async fn read(call: Call, Path(name): Path<String>) -> Answer<EnvironmentOut> {
    Ok(Json(call.workflow.environment(&name).await?.into()))
}

pub async fn add(call: Call, Body(body): Body<EnvironmentIn>) -> Created<EnvironmentOut> {
    created(
        call.workflow
            .add_environment(&call.actor, &body.name, &body.input(&body.registry.url(), true))
            .await?,
    )
}

pub async fn set_policy(
    call: Call,
    Path(name): Path<String>,
    Body(policy): Body<Policy>,
) -> Answer<EnvironmentOut> {
    // Open requests are documented to follow the policy, so a program need not confirm that.
    Ok(Json(call.workflow.set_policy(&call.actor, &name, &policy, true).await?.into()))
}

pub async fn change(
    call: Call,
    Path(name): Path<String>,
    Body(body): Body<EnvironmentIn>,
) -> Answer<EnvironmentOut> {
    Ok(Json(
        call.workflow
            .change_environment(&call.actor, &name, &body.input(&body.registry.url(), false))
            .await?
            .into(),
    ))
}

pub async fn remove(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.remove_environment(&call.actor, &name).await)
}

#[derive(Serialize, JsonSchema)]
pub struct TestOut {
    /// How many the registry lists.
    subjects: usize,
}

pub async fn test(call: Call, Body(body): Body<EnvironmentIn>) -> Answer<TestOut> {
    let (before, url) = (call.workflow.environment(&body.name).await.ok(), body.registry.url());
    let input = body.input(&url, before.is_none());
    Ok(Json(TestOut {
        subjects: call.workflow.test_connection(&call.actor, before.as_ref(), &input).await?,
    }))
}
