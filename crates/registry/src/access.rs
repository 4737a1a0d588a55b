//! What it takes to be let in: credentials, and the tokens that they buy.

use std::sync::Arc;
use std::time::Duration;

use gcp_auth::{CustomServiceAccount, TokenProvider};
use reqwest::RequestBuilder;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};
use tokio::sync::{Mutex, OnceCell};
use tokio::time::Instant;

use crate::http::{Exchange, unreachable};
use crate::{RegistryError, Result};

const PUBSUB_SCOPE: &str = "https://www.googleapis.com/auth/pubsub";
const GOOGLE_TIMEOUT: Duration = Duration::from_secs(10);

// Serialising them shows the secrets. It is for sealing them.
#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Credentials {
    #[default]
    None,
    Basic {
        username: String,
        #[serde(serialize_with = "exposed")]
        #[schemars(with = "String")]
        password: SecretString,
    },
    Bearer {
        #[serde(serialize_with = "exposed")]
        #[schemars(with = "String")]
        token: SecretString,
    },
    /// OAuth's client-credentials grant.
    Oauth {
        token_url: String,
        client_id: String,
        #[serde(serialize_with = "exposed")]
        #[schemars(with = "String")]
        client_secret: SecretString,
        #[serde(default)]
        scope: String,
    },
    /// A Google service account's key file.
    ServiceAccount {
        #[serde(serialize_with = "exposed")]
        #[schemars(with = "String")]
        key: SecretString,
    },
    /// Google's application default credentials: those of the machine that we run on.
    GoogleDefault,
}

/// What goes with any credentials. An empty field is not used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Transport {
    /// In PEM. These authorities are trusted in place of the system's.
    pub ca: String,
    /// In PEM, with any intermediates after it.
    pub client_certificate: String,
    #[serde(serialize_with = "exposed")]
    pub client_key: SecretString,
    /// `Name: value`, one to a line.
    #[serde(serialize_with = "exposed")]
    pub headers: SecretString,
}

fn exposed<S: Serializer>(secret: &SecretString, to: S) -> std::result::Result<S::Ok, S::Error> {
    to.serialize_str(secret.expose_secret())
}

impl Credentials {
    /// Empty where there is none.
    pub fn secret(&self) -> &str {
        match self {
            Self::None | Self::GoogleDefault => "",
            Self::Basic { password: secret, .. }
            | Self::Bearer { token: secret }
            | Self::Oauth { client_secret: secret, .. }
            | Self::ServiceAccount { key: secret } => secret.expose_secret(),
        }
    }

    /// The same with the secret emptied, which is fit to show.
    #[must_use]
    pub fn without_secret(&self) -> Self {
        let mut shown = self.clone();
        if let Self::Basic { password: secret, .. }
        | Self::Bearer { token: secret }
        | Self::Oauth { client_secret: secret, .. }
        | Self::ServiceAccount { key: secret } = &mut shown
        {
            *secret = SecretString::default();
        }
        shown
    }
}

impl Transport {
    /// Each header's name and value. A line without a colon has an empty name.
    pub fn header_lines(&self) -> impl Iterator<Item = (&str, &str)> {
        let lines = self.headers.expose_secret().lines().filter(|line| !line.trim().is_empty());
        lines.map(|line| {
            let (name, value) = line.split_once(':').unwrap_or(("", line));
            (name.trim(), value.trim())
        })
    }
}

/// Credentials in use, with the token that they last bought.
pub(crate) struct Access {
    pub credentials: Credentials,
    /// For the token service, which is not behind the registry's certificates and headers.
    token_http: Option<reqwest::Client>,
    oauth: Mutex<Option<(SecretString, Instant)>>,
    google: OnceCell<Arc<dyn TokenProvider>>,
}

impl std::fmt::Debug for Access {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.credentials.fmt(f)
    }
}

impl Access {
    pub fn new(credentials: Credentials, token_http: Option<reqwest::Client>) -> Self {
        Self { credentials, token_http, oauth: Mutex::default(), google: OnceCell::new() }
    }

    pub async fn authorise(&self, request: RequestBuilder) -> Result<RequestBuilder> {
        Ok(match (&self.credentials, &self.token_http) {
            (Credentials::Basic { username, password }, _) => {
                request.basic_auth(username, Some(password.expose_secret()))
            }
            (Credentials::Bearer { token }, _) => request.bearer_auth(token.expose_secret()),
            (Credentials::Oauth { token_url, client_id, scope, .. }, Some(http)) => {
                let token = self.oauth_token(http, token_url, client_id, scope).await?;
                request.bearer_auth(token.expose_secret())
            }
            (Credentials::ServiceAccount { .. } | Credentials::GoogleDefault, _) => {
                request.bearer_auth(self.google_token().await?.as_str())
            }
            (Credentials::None | Credentials::Oauth { .. }, _) => request,
        })
    }

    /// After a 401. Returns whether the next call will bring another token.
    pub async fn drop_token(&self) -> bool {
        self.oauth.lock().await.take();
        self.token_http.is_some()
    }

    async fn oauth_token(
        &self,
        http: &reqwest::Client,
        url: &str,
        client_id: &str,
        scope: &str,
    ) -> Result<SecretString> {
        #[derive(Deserialize)]
        struct Grant {
            access_token: SecretString,
            expires_in: Option<serde_json::Value>,
        }
        // Held throughout, so that calls at the same moment share one token.
        let mut held = self.oauth.lock().await;
        if let Some((token, _)) = held.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Ok(token.clone());
        }
        let mut form = vec![("grant_type", "client_credentials")];
        form.extend((!scope.is_empty()).then_some(("scope", scope)));
        let secret = self.credentials.secret();
        let [id, password] = [client_id, secret].map(crate::http::segment);
        let request = http.post(url).basic_auth(id, Some(password)).form(&form);
        let at_service = |error| match error {
            RegistryError::Unavailable { why, .. } => {
                RegistryError::unavailable(format!("its token service failed: {why}"))
            }
            other => other,
        };
        let request = request.build().map_err(unreachable)?;
        let answer =
            Exchange::make(http, request, vec![secret.to_owned()]).await.map_err(at_service)?;
        if answer.is_temporary() {
            return Err(at_service(answer.unavailable()));
        }
        let denied =
            RegistryError::Denied(format!("no token from its token service: {}", answer.summary()));
        let grant: Grant = answer.parse().map_err(|_| denied)?;
        let life = grant.expires_in.and_then(|seconds| seconds.as_u64()).unwrap_or(300).min(86_400);
        *held =
            Some((grant.access_token.clone(), Instant::now() + Duration::from_secs(life * 4 / 5)));
        Ok(grant.access_token)
    }

    async fn google_token(&self) -> Result<Arc<gcp_auth::Token>> {
        let provider = self.google.get_or_try_init(async || match &self.credentials {
            Credentials::ServiceAccount { key } => service_account(key),
            _ => gcp_auth::provider().await.map_err(|_| {
                RegistryError::Denied("this machine has no default Google credentials".to_owned())
            }),
        });
        let token = async {
            provider.await?.token(&[PUBSUB_SCOPE]).await.map_err(|error| {
                RegistryError::unavailable(format!("Google gave no token ({error}); check the key"))
            })
        };
        let token = tokio::time::timeout(GOOGLE_TIMEOUT, token).await;
        token.map_err(|_| RegistryError::unavailable("Google gave no token in time"))?
    }
}

pub(crate) fn service_account(key: &SecretString) -> Result<Arc<dyn TokenProvider>> {
    match CustomServiceAccount::from_json(key.expose_secret()) {
        Ok(account) => Ok(Arc::new(account)),
        Err(_) => Err(RegistryError::Misconfigured {
            field: "key",
            advice: "Paste the whole JSON key file of a service account.",
        }),
    }
}
