//! What handlers take from a request.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use countersign_workflow::catalog::Intent;
use countersign_workflow::{Actor, Code, Error, Paging, Workflow};
use serde::de::DeserializeOwned;

use super::Problem;

/// A call with a valid token. A session's cookie does not count, so no other site can make one.
pub struct Call {
    pub workflow: Workflow,
    pub actor: Actor,
    query: HashMap<String, String>,
}

impl Call {
    /// Empty when it is not given.
    pub fn filter(&self, name: &str) -> String {
        self.query.get(name).cloned().unwrap_or_default()
    }

    /// A filter that takes one of an enum's words.
    pub fn choice<T: DeserializeOwned>(&self, name: &'static str) -> Result<Option<T>, Error> {
        let word = self.query.get(name).filter(|word| !word.is_empty());
        let choice = word.map(|word| serde_json::from_value(word.as_str().into())).transpose();
        choice.map_err(|error| {
            Error::invalid(name, format!("This filter does not take that: {error}."))
        })
    }

    /// For a call without a body.
    pub fn is_confirmed(&self) -> bool {
        self.filter("confirm") == "true"
    }

    pub fn paging(&self) -> Result<Paging, Error> {
        let limit = self.query.get("limit").map(|limit| limit.parse()).transpose();
        Ok(Paging {
            cursor: self.query.get("cursor").filter(|cursor| !cursor.is_empty()).cloned(),
            limit: limit.map_err(|_| Error::invalid("limit", "Give a number from 1 to 500."))?,
        })
    }
}

impl FromRequestParts<Workflow> for Call {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, workflow: &Workflow) -> Result<Self, Problem> {
        let header = parts.headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = header
            .and_then(|header| header.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let intent = parts.extensions.get().copied().unwrap_or(Intent::Write);
        Ok(Self {
            workflow: workflow.clone(),
            actor: workflow
                .actor_of_api_token(bearer.map_or("", |(_, token)| token.trim()), intent)
                .await?,
            query: url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect(),
        })
    }
}

/// A JSON body. Its types all refuse unknown fields, so that nothing is silently ignored.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Workflow> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, workflow: &Workflow) -> Result<Self, Problem> {
        let bytes =
            Bytes::from_request(request, workflow).await.map_err(|error| match error.status() {
                StatusCode::PAYLOAD_TOO_LARGE => {
                    Code::TooLarge.because("A body is limited to 8 MiB, and a schema to 1 MiB.")
                }
                _ => Code::Invalid.because("The body did not arrive whole. Send it again."),
            })?;
        let json = if bytes.is_empty() { b"{}" } else { &bytes[..] };
        // Serde would also read a struct from a list of its values.
        if json.trim_ascii_start().starts_with(b"[") {
            return Err(Code::Invalid.because("The body must be a JSON object.").into());
        }
        serde_json::from_slice(json).map(Self).map_err(|error| {
            Code::Invalid.because(format!("The body is not what this call takes: {error}.")).into()
        })
    }
}
