//! One try at one delivery, signed as Standard Webhooks specifies.

use std::net::SocketAddr;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::StatusCode;
use secrecy::ExposeSecret;
use sha2::Sha256;
use url::Url;

use super::{Delivery, Webhook, guard};
use crate::{Timestamp, Workflow};

const PATIENCE: Duration = Duration::from_secs(10);

/// What came of a try, in words that hold nothing of the address or of the answer's body.
pub(super) enum Tried {
    Taken(String),
    FailedForNow(String),
    FailedForGood(String),
}

/// The `webhook-signature` header. `None` if `secret` is none of ours.
pub fn signature(secret: &str, id: &str, seconds: i64, payload: &str) -> Option<String> {
    let key = STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?;
    let mac = Hmac::<Sha256>::new_from_slice(&key)
        .ok()?
        .chain_update(format!("{id}.{seconds}.{payload}"));
    Some(format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes())))
}

impl Workflow {
    pub(super) async fn send_webhook(&self, webhook: &Webhook, delivery: &Delivery) -> Tried {
        let status = match tokio::time::timeout(PATIENCE, self.post(webhook, delivery)).await {
            Ok(Ok(status)) => status,
            Ok(Err(failure)) => return failure,
            Err(_) => return Tried::FailedForNow("It did not answer in time.".to_owned()),
        };
        match status.as_u16() {
            200..300 => Tried::Taken(status.to_string()),
            300..400 => Tried::FailedForGood(format!("{status}. Redirects are not followed.")),
            408 | 429 | 500.. => Tried::FailedForNow(status.to_string()),
            _ => Tried::FailedForGood(status.to_string()),
        }
    }

    async fn post(
        &self,
        webhook: &Webhook,
        Delivery { message_id, payload, .. }: &Delivery,
    ) -> Result<StatusCode, Tried> {
        let (key, seconds) = (&self.settings.secret_key, Timestamp::now().0 / 1000);
        let opened = || {
            let url = Url::parse(key.open(&webhook.sealed_url)?.expose_secret()).ok()?;
            Some((
                url,
                signature(
                    key.open(&webhook.sealed_secret)?.expose_secret(),
                    message_id,
                    seconds,
                    payload,
                )?,
            ))
        };
        let (url, signature) = opened().ok_or_else(|| {
            Tried::FailedForGood("It was encrypted with another key. Add it again.".to_owned())
        })?;

        // The client is given the addresses that were checked, so a second lookup cannot differ.
        let (host, port) =
            (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
        let mut addresses: Vec<SocketAddr> = match guard::written_address(&url) {
            Some(address) => vec![(address, port).into()],
            None => tokio::net::lookup_host((host, port))
                .await
                .map_err(|_| Tried::FailedForNow("Its host's name is not known.".to_owned()))?
                .collect(),
        };
        addresses.retain(|address| guard::is_allowed(address.ip(), &self.settings.webhook_ranges));
        if addresses.is_empty() {
            return Err(Tried::FailedForGood(guard::REFUSAL.to_owned()));
        }
        let client = reqwest::Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .resolve_to_addrs(host, &addresses);
        let client = if url.scheme() == "http" { client.tls_certs_only([]) } else { client };
        let sent = async {
            let request =
                client.build()?.post(url.clone()).header("content-type", "application/json");
            let request = request
                .header("webhook-id", message_id)
                .header("webhook-timestamp", seconds)
                .header("webhook-signature", signature);
            request.body(payload.clone()).send().await
        };
        sent.await.map(|response| response.status()).map_err(|error| {
            let error = error.without_url();
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |each| {
                (*each).source()
            });
            Tried::FailedForNow(causes.last().map(ToString::to_string).unwrap_or_default())
        })
    }
}
