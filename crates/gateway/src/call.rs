//! One call of a client that has signed in: its environment, and what its path, query and body say.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use countersign_registry::Reference;
use countersign_registry::wire::{Failure, SchemaBody, version_named};
use countersign_workflow::catalog::LinkRole;
use countersign_workflow::gateway::Upstream;
use countersign_workflow::usage::{Fetch, Fetched};
use serde_json::Value;
use url::form_urlencoded;

use crate::Gateway;
use crate::refusal::{Refusal, Result};
use crate::tokens::Caller;

/// The largest schema fits with room for its escapes.
const MOST_BODY_BYTES: usize = 2 * 1024 * 1024;

#[derive(Clone)]
pub struct Call {
    pub gateway: Arc<Gateway>,
    pub caller: Arc<Caller>,
    pub upstream: Arc<Upstream>,
    path: HashMap<String, String>,
    query: Vec<(String, String)>,
}

impl FromRequestParts<Arc<Gateway>> for Call {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, gateway: &Arc<Gateway>) -> Result<Self> {
        let caller = gateway.tokens.sign_in(&gateway.workflow, &parts.headers).await?;
        let Path(path) = Path::<HashMap<String, String>>::from_request_parts(parts, &())
            .await
            .map_err(|_| Refusal::new(400, "Write the path in UTF-8, percent-encoded."))?;
        let environment = path.get("environment").map_or("", String::as_str);
        let upstream = gateway.environments.find(&gateway.workflow, environment).await?;
        let query = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let query = query.into_owned().collect();
        Ok(Self { gateway: Arc::clone(gateway), caller, upstream, path, query })
    }
}

impl Call {
    pub fn in_path(&self, name: &str) -> Option<&str> {
        self.path.get(name).map(String::as_str)
    }

    /// The same call, as if its path named this id.
    pub fn with_id(mut self, id: i64) -> Self {
        self.path.insert("id".to_owned(), id.to_string());
        self
    }

    pub fn in_query(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    /// Python writes `True`.
    pub fn flag(&self, name: &str) -> bool {
        self.in_query(name).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// `path` with the parameters that are named. No other goes on, since some would reach outside
    /// the environment or force a write.
    pub fn with_query(&self, path: String, names: &[&str]) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        for (key, value) in self.query.iter().filter(|(key, _)| names.contains(&key.as_str())) {
            let is_flag = !["key", "value"].contains(&key.as_str());
            let flag = ["true", "false"].into_iter().find(|it| value.eq_ignore_ascii_case(it));
            query.append_pair(key, flag.filter(|_| is_flag).unwrap_or(value));
        }
        joined(path, &query.finish())
    }

    /// Its name in the catalogue. One outside the environment does not exist.
    pub fn subject(&self) -> Result<&str> {
        let sent = self.in_path("subject").unwrap_or_default();
        self.upstream.subject_named(sent).ok_or_else(|| self.no_subject())
    }

    pub fn no_subject(&self) -> Refusal {
        Failure::no_subject(self.in_path("subject").unwrap_or_default()).into()
    }

    /// The version's number, or `None` for the latest.
    pub fn version(&self) -> Result<Option<i64>> {
        let sent = self.in_path("version").unwrap_or_default();
        Ok(version_named(sent)?)
    }

    /// The body of the registry's reply, if that is a success.
    pub async fn get(&self, path: &str) -> Result<Value> {
        Ok(self.upstream.get(path).await?.into_result()?)
    }

    pub async fn post(&self, path: &str, schema: &SchemaBody) -> Result<Value> {
        let body = serde_json::json!(self.upstream.for_registry(schema));
        Ok(self.upstream.client()?.relay(path, Some(&body)).await?.into_result()?)
    }

    /// The schema in `body`, with the catalogue's names in its references.
    pub async fn schema_in(&self, body: Body) -> Result<SchemaBody> {
        let mut schema: SchemaBody =
            serde_json::from_value(json_in(body).await?).map_err(|error| {
                Refusal::new(422, format!("Send the schema as a string under `schema`: {error}"))
            })?;
        schema.format().map_err(Failure::invalid_schema)?;
        for Reference { subject, .. } in schema.references_mut() {
            let inside = self.upstream.subject_named(subject).ok_or_else(|| {
                let environment = &self.upstream.environment.name;
                Failure::invalid_schema(format!("It refers to a subject outside {environment}."))
            })?;
            *subject = inside.to_owned();
        }
        Ok(schema)
    }

    pub fn note(&self, role: LinkRole, what: &Fetched) {
        let environment = self.upstream.environment.id;
        for &team in &self.caller.token.teams {
            self.gateway.fetches.note(Fetch { environment, team, role, what: what.clone() });
        }
    }
}

pub fn joined(path: String, query: &str) -> String {
    match query {
        "" => path,
        _ => format!("{path}{}{query}", if path.contains('?') { '&' } else { '?' }),
    }
}

pub async fn json_in(body: Body) -> Result<Value> {
    let too_large =
        || Refusal::new(413, "The body is over 2 MiB. Split the schema with references.");
    // Its sender is told before it has sent it all.
    if body.size_hint().lower() > MOST_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let bytes = to_bytes(body, MOST_BODY_BYTES).await.map_err(|_| too_large())?;
    serde_json::from_slice(&bytes)
        .map_err(|error| Refusal::new(400, format!("Send the body as JSON: {error}")))
}
