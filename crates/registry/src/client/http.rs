//! One HTTP exchange with a registry: credentials, time and size limits, and short retries.

use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Method, Request, Response};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::{Host, Url};

use super::Client;
use super::reply::Reply;
use crate::{MEDIA_TYPE, RegistryError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_REPLY_BYTES: usize = 32 * 1024 * 1024;

/// Someone may be waiting for the page, so only brief waits happen inside a call. A longer
/// `Retry-After` goes back to the caller.
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const RETRIES: u32 = 2;

#[derive(Clone, Debug, Default)]
pub enum Credentials {
    #[default]
    None,
    Basic {
        username: String,
        password: SecretString,
    },
    Bearer {
        token: SecretString,
    },
}

impl Credentials {
    /// Both as typed and as sent in `request`.
    fn spellings(&self, request: &Request) -> Vec<String> {
        let (Self::Basic { password: secret, .. } | Self::Bearer { token: secret }) = self else {
            return Vec::new();
        };
        let sent = request
            .headers()
            .get(AUTHORIZATION)
            .and_then(|header| header.to_str().ok()?.rsplit(' ').next());
        sent.into_iter()
            .chain([secret.expose_secret()])
            .filter(|secret| !secret.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

/// Makes [`Client`]s that share their connections.
#[derive(Debug)]
pub struct Connector {
    timeout: Duration,
    /// Plain HTTP to this machine needs neither a proxy nor the system's certificates.
    local: OnceLock<Result<reqwest::Client, RegistryError>>,
    remote: OnceLock<Result<reqwest::Client, RegistryError>>,
}

impl Default for Connector {
    fn default() -> Self {
        Self::with_timeout(Duration::from_secs(10))
    }
}

impl Connector {
    pub fn with_timeout(timeout: Duration) -> Self {
        // Fails only if a provider is installed already, which serves as well.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Self { timeout, local: OnceLock::new(), remote: OnceLock::new() }
    }

    pub fn client(&self, url: &Url, credentials: Credentials) -> Result<Client, RegistryError> {
        let local = url.scheme() == "http"
            && match url.host() {
                Some(Host::Ipv4(address)) => address.is_loopback(),
                Some(Host::Ipv6(address)) => address.is_loopback(),
                host => host == Some(Host::Domain("localhost")),
            };
        let http = if local { &self.local } else { &self.remote }.get_or_init(|| {
            let builder = reqwest::Client::builder()
                .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
                .redirect(reqwest::redirect::Policy::none())
                .connect_timeout(CONNECT_TIMEOUT)
                .timeout(self.timeout);
            let builder = if local { builder.no_proxy().tls_certs_only([]) } else { builder };
            builder.build().map_err(unreachable)
        });
        let base = url.as_str().trim_end_matches('/').to_owned();
        Ok(Client { http: http.clone()?, base, credentials })
    }
}

impl Client {
    pub(super) async fn get(&self, path: &str) -> Result<Reply, RegistryError> {
        self.call(Method::GET, path, None).await
    }

    /// Every POST that we send is safe to repeat, registering included.
    pub(super) async fn post(&self, path: &str, body: &Value) -> Result<Reply, RegistryError> {
        self.call(Method::POST, path, Some(body)).await
    }

    pub(super) async fn call(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Reply, RegistryError> {
        let mut retries = 0;
        loop {
            let request = self.request(method.clone(), path, body)?;
            let secrets = self.credentials.spellings(&request);
            let response = self.http.execute(request).await.map_err(unreachable)?;
            let status = response.status();
            let retry_after = retry_after(&response);
            let reply = Reply::new(status, &read_body(response).await?, &secrets);
            if !(status.is_server_error() || matches!(status.as_u16(), 408 | 429)) {
                return Ok(reply);
            }
            let wait = retry_after.unwrap_or(Duration::from_millis(100 << retries));
            if retries == RETRIES || wait > LONGEST_WAIT {
                let why = format!("it answered {}", reply.summary());
                return Err(RegistryError::Unavailable { why, retry_after });
            }
            tokio::time::sleep(wait).await;
            retries += 1;
        }
    }

    fn request(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Request, RegistryError> {
        let request = self.http.request(method, format!("{}{path}", self.base));
        let mut request = match &self.credentials {
            Credentials::None => request,
            Credentials::Basic { username, password } => {
                request.basic_auth(username, Some(password.expose_secret()))
            }
            Credentials::Bearer { token } => request.bearer_auth(token.expose_secret()),
        };
        if let Some(body) = body {
            request = request.header(CONTENT_TYPE, MEDIA_TYPE).body(body.to_string());
        }
        request.header(ACCEPT, MEDIA_TYPE).build().map_err(unreachable)
    }
}

async fn read_body(mut response: Response) -> Result<Vec<u8>, RegistryError> {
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

fn unreachable(error: reqwest::Error) -> RegistryError {
    if error.is_timeout() {
        return RegistryError::unavailable("it did not answer in time");
    }
    // The outer errors say only that a request failed; the innermost says why.
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| (*e).source());
    RegistryError::unavailable(causes.last().map(ToString::to_string).unwrap_or_default())
}
