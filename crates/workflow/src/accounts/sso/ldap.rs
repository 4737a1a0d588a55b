//! LDAP and Active Directory: find the person's entry, then bind as it. A password only ever
//! travels under TLS.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use ldap3::{LdapConnAsync, LdapConnSettings, Scope, SearchEntry, ldap_escape};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::{Person, Proof, unavailable};
use crate::Result;

const TIMEOUT: Duration = Duration::from_secs(10);
const INVALID_CREDENTIALS: u32 = 49;

pub struct Ldap {
    /// `ldaps://`, or `ldap://` for StartTLS.
    pub url: Url,
    /// From [`Self::trusting`]. Without it, the system's authorities count.
    pub tls: Option<Arc<rustls::ClientConfig>>,
    /// Who searches. Without it, nobody in particular does.
    pub bind: Option<(String, SecretString)>,
    pub base: String,
    /// With `{user}` for the name that was typed.
    pub user_filter: String,
}

/// Directories differ in the case of their attributes' names.
fn values<'a>(entry: &'a SearchEntry, name: &str) -> &'a [String] {
    entry
        .attrs
        .iter()
        .find(|(each, _)| each.eq_ignore_ascii_case(name))
        .map_or(&[], |(_, values)| values)
}

/// What stays the same when someone is renamed, and is new when their name is given to another.
fn lasting_id(entry: &SearchEntry) -> String {
    // The library takes bytes that happen to be UTF-8 for text.
    let guid = entry.bin_attrs.get("objectGUID").and_then(|all| all.first()).map(hex::encode);
    (guid.or(values(entry, "objectGUID").first().map(hex::encode)))
        .or(values(entry, "entryUUID").first().cloned())
        .unwrap_or(entry.dn.to_lowercase())
}

impl Ldap {
    /// TLS settings with the authorities in `pem` alone.
    pub fn trusting(pem: &[u8]) -> anyhow::Result<Arc<rustls::ClientConfig>> {
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
        ensure!(!roots.is_empty(), "it holds no certificate in PEM");
        let config =
            rustls::ClientConfig::builder_with_provider(countersign_registry::tls_provider());
        Ok(Arc::new(
            config
                .with_safe_default_protocol_versions()?
                .with_root_certificates(roots)
                .with_no_client_auth(),
        ))
    }

    /// `None` for a wrong name or password.
    pub(crate) async fn authenticate(
        &self,
        name: &str,
        password: &SecretString,
    ) -> Result<Option<Person>> {
        // To a directory, an empty password is an anonymous bind, which succeeds.
        if name.is_empty() || password.expose_secret().trim_matches('\0').is_empty() {
            return Ok(None);
        }
        let answer = tokio::time::timeout(TIMEOUT, self.ask(name, password)).await;
        answer
            .context("it did not answer in time")
            .flatten()
            .map_err(|cause| unavailable("the directory", cause))
    }

    async fn ask(&self, name: &str, password: &SecretString) -> anyhow::Result<Option<Person>> {
        let settings = LdapConnSettings::new().set_starttls(self.url.scheme() == "ldap");
        let settings = self.tls.iter().cloned().fold(settings, LdapConnSettings::set_config);
        let (connection, mut ldap) =
            LdapConnAsync::from_url_with_settings(settings, &self.url).await?;
        ldap3::drive!(connection);
        if let Some((dn, password)) = &self.bind {
            ldap.simple_bind(dn, password.expose_secret())
                .await?
                .success()
                .context("--ldap-bind-dn was refused")?;
        }
        let mut search = async |filter: String, attributes: &[&str]| {
            let (found, _) =
                ldap.search(&self.base, Scope::Subtree, &filter, attributes).await?.success()?;
            anyhow::Ok(Vec::from_iter(
                found.into_iter().filter(|each| !each.is_ref()).map(SearchEntry::construct),
            ))
        };
        let wanted = ["uid", "sAMAccountName", "mail", "memberOf", "entryUUID", "objectGUID"];
        let found = search(self.user_filter.replace("{user}", &ldap_escape(name)), &wanted).await?;
        let [entry] = &found[..] else { return Ok(None) };
        let holding =
            search(format!("(|(member={0})(uniqueMember={0}))", ldap_escape(&entry.dn)), &["1.1"])
                .await?;

        let bound = ldap.simple_bind(&entry.dn, password.expose_secret()).await?;
        if bound.rc == INVALID_CREDENTIALS {
            return Ok(None);
        }
        bound.success()?;
        let own_name = values(entry, "sAMAccountName").first().or(values(entry, "uid").first());
        Ok(Some(Person {
            // Not the server or the base, which may change. The id alone is unique.
            issuer: "ldap".to_owned(),
            subject: lasting_id(entry),
            name: own_name.map_or(name, String::as_str).to_owned(),
            email: values(entry, "mail").first().cloned(),
            groups: values(entry, "memberOf")
                .iter()
                .cloned()
                .chain(holding.into_iter().map(|group| group.dn))
                .collect(),
            proof: if own_name.is_some() { Proof::Name } else { Proof::Nothing },
        }))
    }
}
