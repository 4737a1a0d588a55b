//! What a registry's reply means. The status comes first: `error_code` and `message` are both
//! optional, and the body need not even be JSON.

use reqwest::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::RegistryError;
use crate::http::Exchange;

pub const NO_SUBJECT: i64 = 40401;
pub const NO_VERSION: i64 = 40402;
pub const NO_SCHEMA: i64 = 40403;

pub struct Reply(pub Exchange);

impl Reply {
    pub fn status(&self) -> StatusCode {
        self.0.status
    }

    fn code(&self) -> Option<i64> {
        self.0.body.get("error_code").and_then(Value::as_i64)
    }

    /// Whether this is a 404 with one of `codes`. One without a code means a wrong address.
    pub fn is_absent(&self, codes: &[i64]) -> bool {
        self.status() == StatusCode::NOT_FOUND
            && self.code().is_some_and(|code| codes.contains(&code))
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, RegistryError> {
        if self.status().is_success() { self.0.parse() } else { Err(self.error()) }
    }

    fn error(self) -> RegistryError {
        let summary = self.0.summary();
        match (self.status().as_u16(), self.code()) {
            (401 | 403, _) => RegistryError::Denied(summary),
            // Callers that can expect absence have looked already. Without rights on a subject,
            // Karapace says that it does not exist.
            (404, Some(NO_SUBJECT)) => {
                RegistryError::Denied(format!("{summary}; likely no rights"))
            }
            (404, Some(NO_VERSION)) => {
                RegistryError::unavailable("its versions changed while being read")
            }
            (300..400 | 404 | 405, _) => RegistryError::NotARegistry(summary),
            (409, _) => RegistryError::Incompatible(self.0.message),
            (400 | 422, Some(42201 | 422 | 44302)) => RegistryError::Invalid(self.0.message),
            _ => RegistryError::Refused(summary),
        }
    }
}
