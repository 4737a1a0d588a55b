//! What a registry's reply means. The status comes first: `error_code` and `message` are both
//! optional, and the body need not even be JSON.

use reqwest::StatusCode;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::RegistryError;

pub const NO_SUBJECT: i64 = 40401;
pub const NO_VERSION: i64 = 40402;
pub const NO_SCHEMA: i64 = 40403;

pub struct Reply {
    pub status: StatusCode,
    body: Value,
    message: String,
}

impl Reply {
    /// A gateway may quote the credentials, so `secrets` are masked in all that can be shown.
    pub fn new(status: StatusCode, body: &[u8], secrets: &[String]) -> Self {
        let mut body: Value = serde_json::from_slice(body).unwrap_or_default();
        let tidy = |words: &Value| {
            let words = words.as_str().map_or_else(|| words.to_string(), str::to_owned);
            let masked = secrets.iter().fold(words, |words, secret| words.replace(secret, "***"));
            masked
                .chars()
                .take(600)
                .map(|c| if c.is_control() { ' ' } else { c })
                .collect::<String>()
        };
        for reason in body.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten() {
            *reason = tidy(reason).into();
        }
        Self { status, message: body.get("message").map(tidy).unwrap_or_default(), body }
    }

    fn code(&self) -> Option<i64> {
        self.body.get("error_code").and_then(Value::as_i64)
    }

    /// Whether this is a 404 with one of `codes`. One without a code means a wrong address.
    pub fn is_absent(&self, codes: &[i64]) -> bool {
        self.status == StatusCode::NOT_FOUND
            && self.code().is_some_and(|code| codes.contains(&code))
    }

    pub fn summary(&self) -> String {
        match self.message.trim_end_matches('.') {
            "" => self.status.to_string(),
            message => format!("{}: {message}", self.status),
        }
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T, RegistryError> {
        if !self.status.is_success() {
            return Err(self.error());
        }
        serde_json::from_value(self.body)
            .map_err(|_| RegistryError::NotARegistry("its reply has an unknown shape".to_owned()))
    }

    fn error(self) -> RegistryError {
        let summary = self.summary();
        match (self.status.as_u16(), self.code()) {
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
            (409, _) => RegistryError::Incompatible(self.message),
            (400 | 422, Some(42201 | 422 | 44302)) => RegistryError::Invalid(self.message),
            _ => RegistryError::Refused(summary),
        }
    }
}
