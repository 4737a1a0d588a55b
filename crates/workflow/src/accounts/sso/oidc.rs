//! OpenID Connect's code flow, with PKCE, a state and a nonce. What the second half needs from the
//! first travels sealed in the browser, so that any server can finish a sign-in.

use std::time::Duration;

use anyhow::Context;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use openidconnect::core::{CoreAuthenticationFlow, CoreClient, CoreProviderMetadata};
use openidconnect::{
    AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndpointMaybeSet, EndpointNotSet,
    EndpointSet, HttpRequest, HttpResponse, IssuerUrl, Nonce, OAuth2TokenResponse,
    PkceCodeChallenge, PkceCodeVerifier, RedirectUrl, Scope, TokenResponse,
};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use super::{Person, Proof, unavailable};
use crate::accounts::Caller;
use crate::{Code, Error, Result, Timestamp, Workflow};

const PROVIDER: &str = "the identity provider";
const TIMEOUT: Duration = Duration::from_secs(10);

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

pub struct Oidc {
    /// Exactly as the provider spells it.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<SecretString>,
    /// Besides `openid`.
    pub scopes: Vec<String>,
    pub groups_claim: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Begun {
    state: String,
    nonce: String,
    verifier: String,
    next: String,
    until: i64,
}

async fn send(request: HttpRequest) -> Result<HttpResponse, reqwest::Error> {
    let request = reqwest::Request::try_from(request)?;
    let reply =
        countersign_registry::http_client(request.url(), TIMEOUT).build()?.execute(request).await?;
    let (status, headers) = (reply.status(), reply.headers().clone());
    let mut response = HttpResponse::new(reply.bytes().await?.into());
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Ok(response)
}

impl Oidc {
    /// How long someone has at the provider.
    pub const PATIENCE: Duration = Duration::from_secs(15 * 60);

    /// Asks afresh each time, so that the provider can change its keys.
    async fn client(&self, callback: String) -> anyhow::Result<Client> {
        let provider =
            CoreProviderMetadata::discover_async(IssuerUrl::new(self.issuer.clone())?, &send)
                .await?;
        let secret = self
            .client_secret
            .as_ref()
            .map(|secret| ClientSecret::new(secret.expose_secret().to_owned()));
        let client = CoreClient::from_provider_metadata(
            provider,
            ClientId::new(self.client_id.clone()),
            secret,
        );
        Ok(client.set_redirect_uri(RedirectUrl::new(callback)?))
    }

    async fn person(&self, callback: String, code: &str, begun: &Begun) -> anyhow::Result<Person> {
        let client = self.client(callback).await?;
        let exchange = client.exchange_code(AuthorizationCode::new(code.to_owned()))?;
        let tokens = exchange
            .set_pkce_verifier(PkceCodeVerifier::new(begun.verifier.clone()))
            .request_async(&send)
            .await?;
        let id_token = tokens.id_token().context("there is no ID token")?;
        let verified =
            id_token.claims(&client.id_token_verifier(), &Nonce::new(begun.nonce.clone()))?;
        let (issuer, subject) = (verified.issuer().to_string(), verified.subject().to_string());

        // The claim for groups has no fixed name, so the verified token is read again as JSON.
        let payload = BASE64_URL_SAFE_NO_PAD
            .decode(id_token.to_string().split('.').nth(1).unwrap_or_default())?;
        let mut claims: Map<String, Value> = serde_json::from_slice(&payload)?;
        let lacks_some =
            ["email", &self.groups_claim].iter().any(|name| !claims.contains_key(*name));
        if let Some(url) = client.user_info_url().filter(|_| lacks_some) {
            let call = countersign_registry::http_client(url.url(), TIMEOUT)
                .build()?
                .get(url.url().clone());
            let mut more: Map<String, Value> = call
                .bearer_auth(tokens.access_token().secret())
                .send()
                .await?
                .error_for_status()?
                .json()
                .await?;
            anyhow::ensure!(
                more.get("sub") == claims.get("sub"),
                "the user info is someone else's"
            );
            // An address and the word on it must come from one place.
            if claims.contains_key("email") {
                more.remove("email_verified");
            }
            more.append(&mut claims);
            claims = more;
        }
        let text = |name: &str| claims.get(name).and_then(Value::as_str).map(str::to_owned);
        let groups = match claims.get(&self.groups_claim) {
            Some(Value::Array(groups)) => {
                groups.iter().filter_map(Value::as_str).map(str::to_owned).collect()
            }
            _ => Vec::from_iter(text(&self.groups_claim)),
        };
        let is_verified =
            claims.get("email_verified").is_some_and(|word| word == true || word == "true");
        Ok(Person {
            name: text("preferred_username").or(text("email")).unwrap_or(subject.clone()),
            email: text("email"),
            proof: if is_verified { Proof::Email } else { Proof::Nothing },
            issuer,
            subject,
            groups,
        })
    }
}

impl Workflow {
    fn oidc(&self) -> Result<(&Oidc, String)> {
        let oidc = self
            .sign_on()
            .oidc
            .as_ref()
            .ok_or_else(|| Code::NotFound.because("No identity provider is set."))?;
        Ok((oidc, self.link_to("/sso/callback")))
    }

    /// Where to send the browser, and what it must bring back. `next` is the page to end on.
    pub async fn begin_sign_on(&self, next: &str) -> Result<(Url, String)> {
        let (oidc, callback) = self.oidc()?;
        let client = oidc.client(callback).await.map_err(|cause| unavailable(PROVIDER, cause))?;
        let (challenge, verifier) = PkceCodeChallenge::new_random_sha256();
        let (url, state, nonce) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                CsrfToken::new_random,
                Nonce::new_random,
            )
            .add_scopes(oidc.scopes.iter().cloned().map(Scope::new))
            .set_pkce_challenge(challenge)
            .url();
        let begun = Begun {
            state: state.into_secret(),
            nonce: nonce.secret().clone(),
            verifier: verifier.into_secret(),
            next: if next.len() < 1000 { next.to_owned() } else { String::new() },
            until: Timestamp::after(Oidc::PATIENCE).0,
        };
        Ok((
            url,
            self.settings.secret_key.seal(&serde_json::to_string(&begun).map_err(Error::fault)?)?,
        ))
    }

    /// Returns the new session's token, and the page to end on.
    pub async fn finish_sign_on(
        &self,
        sealed: &str,
        state: &str,
        code: &str,
        caller: &Caller,
    ) -> Result<(SecretString, String)> {
        let (oidc, callback) = self.oidc()?;
        let begun = self
            .settings
            .secret_key
            .open(sealed)
            .and_then(|json| serde_json::from_str::<Begun>(json.expose_secret()).ok());
        let begun = begun
            .filter(|begun| begun.state == state && !Timestamp(begun.until).is_past())
            .ok_or_else(|| {
                Code::Unauthenticated.because(
                    "This sign-in did not start in this browser, or took too long. Start again.",
                )
            })?;
        if code.is_empty() {
            return Err(Code::Unauthenticated
                .because("The identity provider did not sign you in. Start again.")
                .into());
        }
        let person = oidc
            .person(callback, code, &begun)
            .await
            .map_err(|cause| unavailable(PROVIDER, cause))?;
        Ok((self.sign_in_person(&person, caller).await?, begun.next))
    }
}
