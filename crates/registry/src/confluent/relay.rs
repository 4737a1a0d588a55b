//! A call that the gateway makes for a client, whose reply is passed on as it is.

use reqwest::{Method, StatusCode};
use serde_json::{Value, json};

use super::Confluent;
use crate::http::Repeat;
use crate::wire::Reply;
use crate::{RegistryError, Result};

impl Confluent {
    pub async fn relay(&self, path: &str, body: Option<&Value>) -> Result<Reply> {
        let method = if body.is_some() { Method::POST } else { Method::GET };
        // Clients repeat calls by themselves.
        let answer = self.http.last_answer(method, path, body, Repeat::Never).await?;
        let status = answer.status;
        // The client would take it for a verdict on its own token.
        if status == StatusCode::UNAUTHORIZED {
            return Err(RegistryError::Denied(answer.summary()));
        }
        if status.is_redirection() || (status.is_success() && answer.body.is_null()) {
            return Err(RegistryError::NotARegistry(answer.summary()));
        }
        if status.is_success() {
            return Ok(Reply { status, body: answer.body });
        }
        // Only the message has had our credentials masked, so nothing else of an error goes on.
        let code = answer.body["error_code"].as_u64().unwrap_or(status.as_u16().into());
        let message = if answer.message.is_empty() { status.to_string() } else { answer.message };
        Ok(Reply { status, body: json!({ "error_code": code, "message": message }) })
    }
}
