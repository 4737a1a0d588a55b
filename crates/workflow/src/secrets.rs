//! Random tokens, which are stored hashed, and secrets that we must read back, which are sealed.

use anyhow::{Context, anyhow};
use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256};

use crate::{Error, Result};

const NONCE_BYTES: usize = 24;

pub(crate) fn random<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::Fault(anyhow!("no randomness: {error}")))?;
    Ok(bytes)
}

/// Unique, and no secret.
pub(crate) fn unique_id() -> Result<String> {
    Ok(hex::encode(random::<16>()?))
}

pub(crate) fn new_token(prefix: &str) -> Result<SecretString> {
    Ok(format!("{prefix}{}", hex::encode(random::<32>()?)).into())
}

/// A token has too many values to guess, so a fast hash is enough.
pub(crate) fn token_hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// Encrypts registry credentials, webhooks and one-time links in the database.
pub struct SecretKey(XChaCha20Poly1305);

impl SecretKey {
    /// A new key, in the form that [`Self::parse`] reads.
    pub fn generate() -> Result<SecretString> {
        new_token("")
    }

    pub fn parse(key: &SecretString) -> anyhow::Result<Self> {
        let bytes = hex::decode(key.expose_secret().trim()).unwrap_or_default();
        let cipher = XChaCha20Poly1305::new_from_slice(&bytes).ok();
        cipher.map(Self).context("a key is 64 hex digits, as `openssl rand -hex 32` prints")
    }

    pub(crate) fn seal(&self, secret: &str) -> Result<String> {
        let nonce = random::<NONCE_BYTES>()?;
        let sealed = (self.0.encrypt(&XNonce::from(nonce), secret.as_bytes()))
            .map_err(|_| Error::Fault(anyhow!("could not encrypt a secret")))?;
        Ok(format!("v1:{}{}", hex::encode(nonce), hex::encode(sealed)))
    }

    /// `None` if another key sealed it.
    pub(crate) fn open(&self, sealed: &str) -> Option<SecretString> {
        let bytes = hex::decode(sealed.strip_prefix("v1:")?).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk::<NONCE_BYTES>()?;
        let secret = self.0.decrypt(&XNonce::from(*nonce), sealed).ok()?;
        String::from_utf8(secret).ok().map(SecretString::from)
    }
}
