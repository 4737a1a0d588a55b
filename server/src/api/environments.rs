use axum::Json;
use axum::extract::Path;
use countersign_workflow::Page;
use countersign_workflow::environments::{
    Credentials, CredentialsChange, Environment, EnvironmentInput, Policy, RegistryKind,
};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, created};

#[derive(Serialize)]
pub struct EnvironmentOut {
    name: String,
    registry: RegistryOut,
    promotes_from: Option<String>,
    direct_requests: bool,
    subject_prefix: String,
    policy: Policy,
}

#[derive(Serialize)]
struct RegistryOut {
    kind: RegistryKind,
    url: String,
}

impl From<Environment> for EnvironmentOut {
    fn from(environment: Environment) -> Self {
        Self {
            direct_requests: environment.takes_direct_requests(),
            name: environment.name,
            registry: RegistryOut {
                kind: environment.registry_kind,
                url: environment.registry_url,
            },
            promotes_from: environment.promotes_from,
            subject_prefix: environment.subject_prefix,
            policy: environment.policy,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EnvironmentIn {
    name: String,
    registry: RegistryIn,
    promotes_from: Option<String>,
    direct_requests: Option<bool>,
    subject_prefix: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum RegistryIn {
    Confluent { url: String, auth: Option<AuthIn> },
}

#[derive(Clone, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
enum AuthIn {
    Basic { username: String, password: SecretString },
    Bearer { token: SecretString },
}

impl EnvironmentIn {
    fn input(&self) -> EnvironmentInput<'_> {
        let RegistryIn::Confluent { url, auth } = &self.registry;
        let credentials = auth.clone().map(|auth| match auth {
            AuthIn::Basic { username, password } => Credentials::Basic { username, password },
            AuthIn::Bearer { token } => Credentials::Bearer { token },
        });
        EnvironmentInput {
            registry_url: url,
            credentials: CredentialsChange::Set(credentials.unwrap_or_default()),
            subject_prefix: self.subject_prefix.as_deref().unwrap_or_default(),
            promotes_from: self.promotes_from.as_deref(),
            direct_requests: self.direct_requests,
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
    created(call.workflow.add_environment(&call.actor, &body.name, &body.input()).await?)
}

pub async fn set_policy(
    call: Call,
    Path(name): Path<String>,
    Body(policy): Body<Policy>,
) -> Answer<EnvironmentOut> {
    Ok(Json(call.workflow.set_policy(&call.actor, &name, &policy).await?.into()))
}
