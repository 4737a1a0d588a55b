//! Errors as RFC 9457 problems.

use axum::http::StatusCode;
use axum::http::header::{CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use countersign_schema::Position;
use countersign_workflow::{Code, Error, Refusal};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub struct Details {
    status: u16,
    code: &'static str,
    title: &'static str,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    field: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasons: Vec<String>,
    #[serde(flatten)]
    position: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    subject: Option<String>,
}

#[derive(Debug)]
pub struct Problem(Box<Details>);

impl Problem {
    fn new(status: StatusCode, code: &'static str, title: &'static str, detail: String) -> Self {
        Self(Box::new(Details {
            status: status.as_u16(),
            code,
            title,
            detail,
            ..Details::default()
        }))
    }
}

impl From<Refusal> for Problem {
    fn from(
        Refusal { code, message, field, reasons, position, version, subject }: Refusal,
    ) -> Self {
        let (status, title) = (code.status(), code.title());
        Self(Box::new(Details {
            status,
            code: code.into(),
            title,
            detail: message,
            field,
            reasons,
            position,
            version,
            subject,
        }))
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => Self::from(*refusal),
            fault @ Error::Fault(_) => {
                let advice = countersign_app::log_fault(&fault);
                Self::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "internal",
                    "Something went wrong on our side",
                    advice,
                )
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status =
            StatusCode::from_u16(self.0.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        let mut body = serde_json::json!(self.0);
        body["type"] = format!("urn:countersign:problem:{}", self.0.code).into();
        (status, [(CONTENT_TYPE, "application/problem+json")], challenge, body.to_string())
            .into_response()
    }
}

pub async fn no_such_route() -> Problem {
    Code::NotFound.because("The API has nothing at this address.").into()
}

pub async fn no_such_method() -> Problem {
    let detail = "This address does not take that method.".to_owned();
    Problem::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", "Method not allowed", detail)
}

/// The router answers 400, in plain text, to an id that is no number. Nothing else here does.
pub async fn for_unreadable_address(response: Response) -> Response {
    match response.status() {
        StatusCode::BAD_REQUEST => no_such_route().await.into_response(),
        _ => response,
    }
}
