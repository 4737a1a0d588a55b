//! The page for a request that cannot be answered with its own page.

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use countersign_workflow::Error;

use super::{Guest, Site};
use crate::components::{empty, link, rich};

pub type Reply = Result<Response, Failure>;

#[derive(Clone)]
pub struct Failure {
    status: StatusCode,
    title: &'static str,
    message: String,
}

tokio::task_local! {
    /// Of the request that is being answered.
    pub static REQUEST_ID: String;
}

/// Logs a fault, and returns what a user may be told of it.
pub fn log_fault(fault: &dyn std::fmt::Display) -> String {
    let reference = REQUEST_ID.try_get().unwrap_or_default();
    tracing::error!(%fault, "a request failed");
    format!("Try again. If it happens again, give a superadmin the reference `{reference}`.")
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Refused(refusal) => Self {
                status: StatusCode::from_u16(refusal.code.status()).unwrap_or_default(),
                title: refusal.code.title(),
                message: refusal.message,
            },
            fault @ Error::Fault(_) => Self {
                status: StatusCode::INTERNAL_SERVER_ERROR,
                title: "Something went wrong on our side",
                message: log_fault(&fault),
            },
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

/// Renders a [`Failure`] inside the user's navigation, so that an error is no dead end.
pub async fn show_failures(State(site): State<Site>, request: Request, next: Next) -> Response {
    let guest = Guest::arriving(&site, &request);
    let mut response = next.run(request).await;
    let failure = match (response.extensions_mut().remove::<Failure>(), response.status()) {
        (Some(failure), _) => failure,
        // Also an address whose number is not a number.
        (None, StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST) => Failure {
            status: StatusCode::NOT_FOUND,
            title: "Not found",
            message: "There is no page at this address.".to_owned(),
        },
        (None, _) => return response,
    };
    let Failure { status, title, message } = failure;
    let message = move || empty(title, (rich(&message), " ", link("/", "Go to the dashboard")));
    let page = match guest.clone().identify().await {
        Ok(Some(visit)) => visit.render(title, message.clone()).await.ok(),
        _ => None,
    };
    (status, page.unwrap_or_else(|| guest.render(title, message))).into_response()
}
