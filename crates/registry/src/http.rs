//! One HTTP exchange with a registry: time and size limits, retries, and secrets kept out of errors.

use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use prometheus_client::metrics::histogram::Histogram;
use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Method, Request, Response, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;
use url::Url;

use crate::access::Access;
use crate::{RegistryError, Result};

const MAX_REPLY_BYTES: usize = 32 * 1024 * 1024;

/// Of one list.
pub const MAX_PAGES: usize = 500;

/// How often a call is tried again, and the longest wait before that. Someone may be waiting for
/// the page, so a longer `Retry-After` goes back to the caller.
const BRIEFLY: (u32, Duration) = (2, Duration::from_secs(2));

/// The same for a rate limit that is met in bulk.
const PATIENTLY: (u32, Duration) = (30, Duration::from_secs(60));

#[derive(Clone, Copy, PartialEq)]
pub enum Repeat {
    Safe,
    Never,
}

#[derive(Clone)]
pub struct Http {
    client: reqwest::Client,
    base: Arc<str>,
    media_type: &'static str,
    secrets: Arc<[String]>,
    access: Arc<Access>,
    bulk: Option<Arc<Semaphore>>,
    latency: Histogram,
}

impl std::fmt::Debug for Http {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.base.fmt(f)
    }
}

impl Http {
    pub fn new(
        client: reqwest::Client,
        url: &Url,
        media_type: &'static str,
        secrets: Arc<[String]>,
        access: Arc<Access>,
        latency: Histogram,
    ) -> Self {
        let base = url.as_str().trim_end_matches('/').into();
        Self { client, base, media_type, secrets, access, bulk: None, latency }
    }

    pub fn base(&self) -> &str {
        &self.base
    }

    pub fn go_bulk(&mut self, calls_at_once: usize) {
        self.bulk = Some(Arc::new(Semaphore::new(calls_at_once)));
    }

    /// Another API of the same server, which speaks plain JSON.
    pub fn beside(&self, base: &str) -> Self {
        Self { base: base.into(), media_type: "application/json", ..self.clone() }
    }

    pub async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        repeat: Repeat,
    ) -> Result<Exchange> {
        let answer = self.last_answer(method, path, body, repeat).await?;
        if answer.is_temporary() { Err(answer.unavailable()) } else { Ok(answer) }
    }

    /// Also one that says to try again, once the tries are used up.
    pub async fn last_answer(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
        repeat: Repeat,
    ) -> Result<Exchange> {
        // Kept while waiting, so that a rate limit slows the whole reading down.
        let _turn = match &self.bulk {
            Some(turns) => turns.acquire().await.ok(),
            None => None,
        };
        let (mut retries, mut has_new_token) = (0, false);
        loop {
            let mut request = self.client.request(method.clone(), format!("{}{path}", self.base));
            if let Some(body) = body {
                request = request.header(CONTENT_TYPE, self.media_type).body(body.to_string());
            }
            let request = self.access.authorise(request.header(ACCEPT, self.media_type)).await?;
            let request = request.build().map_err(unreachable)?;
            let began = Instant::now();
            let answer = Exchange::make(&self.client, request, self.secrets.to_vec()).await;
            self.latency.observe(began.elapsed().as_secs_f64());
            let answer = answer?;
            // A token can be revoked before its time.
            if answer.status == 401 && !has_new_token && self.access.drop_token().await {
                has_new_token = true;
                continue;
            }
            if !answer.is_temporary() {
                return Ok(answer);
            }
            let (most, longest) =
                if self.bulk.is_some() && answer.status == 429 { PATIENTLY } else { BRIEFLY };
            let wait = answer.retry_after.unwrap_or(Duration::from_millis(100 << retries.min(5)));
            if repeat == Repeat::Never || retries >= most || wait > longest {
                return Ok(answer);
            }
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }
}

/// A reply, whose body need not even be JSON.
pub struct Exchange {
    pub status: StatusCode,
    pub body: Value,
    /// What the body says went wrong, fit to show.
    pub message: String,
    retry_after: Option<Duration>,
}

impl Exchange {
    /// A gateway may quote the credentials, so they are masked in all that can be shown: as typed,
    /// in `secrets`, and as sent.
    pub async fn make(
        client: &reqwest::Client,
        request: Request,
        mut secrets: Vec<String>,
    ) -> Result<Self> {
        let sent = request.headers().get(AUTHORIZATION);
        let sent = sent.and_then(|header| header.to_str().ok()?.rsplit(' ').next());
        secrets.extend(sent.map(str::to_owned));
        secrets.retain(|secret| !secret.is_empty());
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));

        let response = client.execute(request).await.map_err(unreachable)?;
        let (status, retry_after) = (response.status(), retry_after(&response));
        let mut body: Value =
            serde_json::from_slice(&read_body(response).await?).unwrap_or_default();
        let tidy = |words: &Value| -> String {
            let words = words.as_str().map_or_else(|| words.to_string(), str::to_owned);
            let masked = secrets.iter().fold(words, |words, secret| words.replace(secret, "***"));
            masked.chars().take(600).map(|c| if c.is_control() { ' ' } else { c }).collect()
        };
        for reason in body.get_mut("messages").and_then(Value::as_array_mut).into_iter().flatten() {
            *reason = tidy(reason).into();
        }
        // As Confluent, Google, a token service and Apicurio's own API put it.
        let message = [
            &body["message"],
            &body["error"]["message"],
            &body["error_description"],
            &body["error"],
            &body["title"],
        ]
        .into_iter()
        .find(|words| !words.is_null());
        Ok(Self { status, message: message.map(tidy).unwrap_or_default(), body, retry_after })
    }

    /// Google also answers 429 to a 21st revision, which waiting does not cure.
    pub fn is_temporary(&self) -> bool {
        self.status.is_server_error()
            || self.status == 408
            || (self.status == 429 && !self.message.contains("revisions"))
    }

    pub fn unavailable(&self) -> RegistryError {
        let why = format!("it answered {}", self.summary());
        let has_failed = self.status == StatusCode::INTERNAL_SERVER_ERROR;
        RegistryError::Unavailable { why, retry_after: self.retry_after, has_failed }
    }

    pub fn summary(&self) -> String {
        match self.message.trim_end_matches('.') {
            "" => self.status.to_string(),
            message => format!("{}: {message}", self.status),
        }
    }

    pub fn parse<T: DeserializeOwned>(self) -> Result<T> {
        serde_json::from_value(self.body)
            .map_err(|_| RegistryError::NotARegistry("its reply has an unknown shape".to_owned()))
    }
}

/// A name as one path segment. Karapace reads a raw `+` as a space.
pub fn segment(name: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED)
}

pub fn endless_list() -> RegistryError {
    RegistryError::NotARegistry("a list goes on without end".to_owned())
}

pub async fn read_body(mut response: Response) -> Result<Vec<u8>> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(RegistryError::NotARegistry("a reply is over 32 MiB".to_owned()));
        }
    }
    Ok(body)
}

/// The header holds either seconds or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let value = response.headers().get(RETRY_AFTER)?.to_str().ok()?.trim();
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = httpdate::parse_http_date(value).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    })
}

pub fn unreachable(error: reqwest::Error) -> RegistryError {
    if error.is_timeout() {
        return RegistryError::unavailable("it did not answer in time");
    }
    // The outer errors say only that a request failed; the innermost says why.
    let error = error.without_url();
    let cause = innermost(&error);
    match cause.downcast_ref() {
        Some(rustls::Error::InvalidMessage(_)) => {
            RegistryError::unavailable("it did not answer in TLS, so its URL may need `http://`")
        }
        _ => RegistryError::unavailable(cause.to_string()),
    }
}

fn innermost<'a>(error: &'a (dyn Error + 'static)) -> &'a (dyn Error + 'static) {
    // The source of an I/O error skips the error that it wraps.
    match error.downcast_ref().and_then(std::io::Error::get_ref) {
        Some(wrapped) => innermost(wrapped),
        None => error.source().map_or(error, innermost),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait_for(header: &str) -> Option<u64> {
        let reply = axum::http::Response::builder().header(RETRY_AFTER, header).body("").unwrap();
        retry_after(&reply.into()).map(|wait| wait.as_secs())
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(wait_for(" 120 "), Some(120));
        assert_eq!(wait_for("Sun, 06 Nov 1994 08:49:37 GMT"), Some(0));
        assert!(wait_for("Fri, 31 Dec 9999 23:59:59 GMT") > Some(86_400));
        assert_eq!([wait_for("-1"), wait_for("soon")], [None, None]);
    }
}
