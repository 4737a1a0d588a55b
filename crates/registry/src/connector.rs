//! From a registry's settings to a client.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, ClientBuilder, Identity};
use rustls::crypto::CryptoProvider;
use secrecy::ExposeSecret;
use url::{Host, Url};

use crate::access::{Access, TokenService};
use crate::client::Backend;
use crate::confluent::Confluent;
use crate::google;
use crate::http::{Http, unreachable};
use crate::pubsub::{self, PubSub};
use crate::wire::MEDIA_TYPE;
use crate::{Client, Credentials, RegistryError, Result, Transport};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

/// Settings that were only tested, or have been replaced, must not pile up.
const CLIENTS_KEPT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Confluent,
    PubSub,
}

#[derive(Clone, Debug)]
pub struct Connection {
    pub api: Api,
    pub url: Url,
    pub credentials: Credentials,
    pub transport: Transport,
}

/// Makes [`Client`]s. Those with the same settings share their connections and their token.
pub struct Connector {
    timeout: Duration,
    /// Where Pub/Sub's calls go in place of Google, as `host:port`.
    emulator: Option<String>,
    made: Mutex<HashMap<String, Client>>,
    /// The seconds that calls take, by the registry's host.
    pub latency: Family<[(&'static str, String); 1], Histogram>,
}

impl std::fmt::Debug for Connector {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Connector").finish_non_exhaustive()
    }
}

impl Default for Connector {
    fn default() -> Self {
        Self::with_timeout(Duration::from_secs(10))
    }
}

fn misconfigured(field: &'static str, advice: &'static str) -> RegistryError {
    RegistryError::Misconfigured { field, advice }
}

impl Connector {
    pub fn with_timeout(timeout: Duration) -> Self {
        tls_provider();
        let emulator = std::env::var("PUBSUB_EMULATOR_HOST").ok().filter(|host| !host.is_empty());
        let latency = Family::<_, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.002, 3.0, 9))
        });
        Self { timeout, emulator, made: Mutex::default(), latency }
    }

    /// For Confluent's API, with nothing but credentials.
    pub fn client(&self, url: &Url, credentials: Credentials) -> Result<Client> {
        let transport = Transport::default();
        self.connect(Connection { api: Api::Confluent, url: url.clone(), credentials, transport })
    }

    /// Calls nobody. `Misconfigured` names a setting that cannot be used.
    pub fn connect(&self, connection: Connection) -> Result<Client> {
        let Connection { api, url, credentials, transport } = &connection;
        let key = format!("{api:?} {url} {}", serde_json::json!([credentials, transport]));
        let made = || self.made.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = made().get(&key) {
            return Ok(client.clone());
        }
        let client = self.connect_afresh(connection)?;
        let mut made = made();
        if made.len() >= CLIENTS_KEPT {
            made.clear();
        }
        Ok(made.entry(key).or_insert(client).clone())
    }

    /// A client that shares nothing, and so has to get a token and a connection of its own.
    pub fn connect_afresh(&self, mut connection: Connection) -> Result<Client> {
        if let (Api::PubSub, Some(host)) = (connection.api, &self.emulator) {
            let url = format!("http://{host}{}", connection.url.path()).parse();
            connection.url = url.map_err(|_| {
                misconfigured("url", "Set PUBSUB_EMULATOR_HOST to a host and a port.")
            })?;
            (connection.credentials, connection.transport) = Default::default();
        }
        let Connection { api, url, credentials, transport } = connection;
        let token_service = match &credentials {
            Credentials::Oauth { token_url, .. } => {
                let url = Url::parse(token_url)
                    .ok()
                    .filter(|url| url.scheme() == "https" || is_local(url));
                let url = url.ok_or(misconfigured(
                    "token_url",
                    "Enter the token service's address, starting with https://.",
                ))?;
                let http =
                    http_client(&url, self.timeout).tls_certs_merge(authorities(&transport)?);
                Some(TokenService::Oauth(http.build().map_err(unreachable)?))
            }
            Credentials::ServiceAccount { key } => {
                let account = google::Account::from_key(key.expose_secret())?;
                Some(TokenService::Google(account.trusting(authorities(&transport)?)))
            }
            // Or whoever edits an environment could have this machine's token sent to them.
            Credentials::GoogleDefault if !pubsub::is_google(&url) => {
                return Err(misconfigured(
                    "url",
                    "Default credentials go only to an https address under googleapis.com.",
                ));
            }
            Credentials::GoogleDefault => {
                Some(TokenService::Google(google::Account::of_this_machine()))
            }
            _ => None,
        };
        let secrets =
            transport.header_lines().map(|(_, value)| value).chain([credentials.secret()]);
        let host = url.authority().replace(['"', '\\'], "");
        let http = Http::new(
            with_transport(http_client(&url, self.timeout), &transport)?,
            &url,
            if api == Api::Confluent { MEDIA_TYPE } else { "application/json" },
            secrets.map(str::to_owned).collect(),
            Arc::new(Access::new(credentials, token_service)),
            self.latency.get_or_create_owned(&[("registry", host)]),
        );
        Ok(Client(match api {
            Api::Confluent => {
                let group = (transport.header_lines())
                    .find(|(name, _)| name.eq_ignore_ascii_case("X-Registry-GroupId"));
                let apicurio_group = group.map(|(_, group)| group.to_owned());
                Backend::Confluent(Confluent { http, referred: None, apicurio_group })
            }
            Api::PubSub => Backend::PubSub(PubSub { http, numbers: Vec::new() }),
        }))
    }
}

/// The process's one, which this installs if it has none.
pub fn tls_provider() -> Arc<CryptoProvider> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let ring = rustls::crypto::ring::default_provider();
    let _ = ring.clone().install_default();
    CryptoProvider::get_default().cloned().unwrap_or(Arc::new(ring))
}

/// For calls to `url` that carry credentials, and so follow no redirect.
pub fn http_client(url: &Url, timeout: Duration) -> ClientBuilder {
    tls_provider();
    let builder = reqwest::Client::builder()
        .user_agent(concat!("countersign/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .timeout(timeout);
    // Plain HTTP to this machine needs neither a proxy nor the system's certificates.
    if is_local(url) { builder.no_proxy().tls_certs_only([]) } else { builder }
}

/// Plain HTTP to this machine.
pub fn is_local(url: &Url) -> bool {
    url.scheme() == "http"
        && match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
}

const BAD_CA: RegistryError = RegistryError::Misconfigured {
    field: "ca",
    advice: "Paste one or more certificates in PEM, from `-----BEGIN CERTIFICATE-----` on.",
};

fn authorities(Transport { ca, .. }: &Transport) -> Result<Vec<Certificate>> {
    let found = Certificate::from_pem_bundle(ca.as_bytes()).ok();
    found.filter(|found| ca.is_empty() || !found.is_empty()).ok_or(BAD_CA)
}

fn with_transport(mut builder: ClientBuilder, transport: &Transport) -> Result<reqwest::Client> {
    let Transport { ca, client_certificate, client_key, .. } = transport;
    // These two are shown again, and a key must not be.
    for (field, text) in [("ca", ca), ("client_certificate", client_certificate)] {
        if text.contains("PRIVATE KEY") {
            return Err(misconfigured(
                field,
                "Paste certificates alone here. A private key has a field of its own.",
            ));
        }
    }
    if !ca.is_empty() {
        builder = builder.tls_certs_only(authorities(transport)?);
    }
    let bad_identity = misconfigured(
        "client_key",
        "Paste a client certificate and its own private key, both in PEM and without a passphrase.",
    );
    let has_identity = !(client_certificate.is_empty() && client_key.expose_secret().is_empty());
    if has_identity {
        let pem = format!("{client_certificate}\n{}", client_key.expose_secret());
        builder =
            builder.identity(Identity::from_pem(pem.as_bytes()).map_err(|_| bad_identity.clone())?);
    }
    builder.default_headers(headers(transport)?).build().map_err(|error| match () {
        () if has_identity => bad_identity,
        () if !ca.is_empty() => BAD_CA,
        () => unreachable(error),
    })
}

fn headers(transport: &Transport) -> Result<HeaderMap> {
    const OURS: [&str; 6] =
        ["accept", "connection", "content-length", "content-type", "host", "transfer-encoding"];
    let header = |(name, value): (&str, &str)| {
        let name = HeaderName::try_from(name).ok().filter(|name| !OURS.contains(&name.as_str()))?;
        let mut value = HeaderValue::try_from(value).ok()?;
        value.set_sensitive(true);
        Some((name, value))
    };
    let headers: Option<HeaderMap> = transport.header_lines().take(100).map(header).collect();
    headers.filter(|headers| headers.len() <= 20).ok_or(misconfigured(
        "headers",
        "Write up to 20 headers as `Name: value`, one to a line, and none that HTTP itself sets.",
    ))
}
