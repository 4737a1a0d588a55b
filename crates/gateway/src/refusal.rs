//! Every way in which a call can fail, as Confluent's API would say it.

use axum::http::StatusCode;
use axum::http::header::WWW_AUTHENTICATE;
use axum::response::{IntoResponse, Response};
use countersign_registry::RegistryError;
use countersign_registry::wire::{Failure, Reply};
use countersign_workflow::{Code, Error};

pub const UNAUTHORIZED: u16 = 40101;
pub const INVALID_SUBJECT: u16 = 42208;
/// Confluent's "operation not permitted". Clients neither retry a 422 nor blame their credentials.
pub const NOT_PERMITTED: u16 = 42205;
/// Our own code, for a schema that has a request.
pub const NOT_APPROVED: u16 = 42290;
pub const TOO_MANY_CALLS: u16 = 42901;
pub const UNAVAILABLE: u16 = 50301;

/// Answers are remembered, and a message may quote a schema.
const LONGEST_MESSAGE: usize = 2000;

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

/// Ours, or the registry's.
#[derive(Clone)]
pub struct Refusal(Reply);

impl Refusal {
    pub fn new(code: u16, message: impl Into<String>) -> Self {
        Failure::new(code, message).into()
    }

    pub fn database_down() -> Self {
        Self::new(UNAVAILABLE, "Countersign could not use its database. Try again.")
    }

    /// Whether it says nothing of the schema, only that no answer can be had now.
    pub fn is_outage(&self) -> bool {
        self.0.status.is_server_error() || self.0.status == StatusCode::TOO_MANY_REQUESTS
    }
}

impl From<Reply> for Refusal {
    fn from(reply: Reply) -> Self {
        Self(reply)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure.into())
    }
}

impl From<RegistryError> for Refusal {
    fn from(error: RegistryError) -> Self {
        Self::new(UNAVAILABLE, error.to_string())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let refusal = match error {
            Error::Refused(refusal) => *refusal,
            Error::Fault(fault) => {
                tracing::error!(fault = format!("{fault:#}"), "the gateway could not answer");
                return Self::database_down();
            }
        };
        let code = match refusal.code {
            Code::Unauthenticated => UNAUTHORIZED,
            Code::SchemaInvalid => 42201,
            Code::SchemaIncompatible => 409,
            Code::RateLimited => TOO_MANY_CALLS,
            Code::RegistryUnreachable => UNAVAILABLE,
            _ => NOT_PERMITTED,
        };
        let message = [vec![refusal.message], refusal.reasons].concat().join(" ");
        Self::new(code, message.chars().take(LONGEST_MESSAGE).collect::<String>())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge = (self.0.status == StatusCode::UNAUTHORIZED)
            .then_some([(WWW_AUTHENTICATE, "Basic realm=\"Countersign\"")]);
        (challenge, self.0).into_response()
    }
}
