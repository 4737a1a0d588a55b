use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::Reply;

/// An error as Confluent's API reports it.
#[derive(Clone, Debug)]
pub struct Failure {
    code: u16,
    message: String,
}

impl Failure {
    /// `code` is an HTTP status, or one with two more digits.
    pub fn new(code: u16, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn no_subject(subject: &str) -> Self {
        Self::new(40401, format!("Subject '{subject}' not found."))
    }

    pub fn no_version() -> Self {
        Self::new(40402, "Version not found.")
    }

    pub fn no_schema() -> Self {
        Self::new(40403, "Schema not found.")
    }

    pub fn invalid_schema(why: impl std::fmt::Display) -> Self {
        Self::new(42201, format!("Invalid schema. {why}"))
    }
}

impl From<Failure> for Reply {
    fn from(Failure { code, message }: Failure) -> Self {
        let status = if code < 1000 { code } else { code / 100 };
        let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        Self { status, body: json!({ "error_code": code, "message": message }) }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        Reply::from(self).into_response()
    }
}
