//! What a superadmin enters for an environment, and whether it can work.

use countersign_registry::{Credentials, RegistryError, pubsub};
use url::Url;

use super::{CredentialsChange, TransportChange, credentials};
use crate::base::input;
use crate::catalog::{Environment, RegistryKind, Stored, environments};
use crate::{Actor, Context, Error, Result};

#[derive(Clone, Debug, Default)]
pub struct EnvironmentInput<'a> {
    pub registry_kind: RegistryKind,
    /// For Pub/Sub, a [`project_url`](crate::catalog::project_url).
    pub registry_url: &'a str,
    pub credentials: CredentialsChange,
    pub transport: TransportChange,
    /// Confluent's context, or nothing for the default one.
    pub context: &'a str,
    pub subject_prefix: &'a str,
    pub promotes_from: Option<&'a str>,
    /// With `None`, it takes direct requests only if it has no parent.
    pub direct_requests: Option<bool>,
    /// With `None` it stays as it is.
    pub gateway_only: Option<bool>,
}

/// An input's registry, as it is to be stored.
pub(super) struct Sealed {
    pub kind: RegistryKind,
    pub url: String,
    pub credentials: Option<String>,
    pub transport: Option<String>,
}

impl Sealed {
    fn as_stored(&self) -> Stored<'_> {
        let Self { kind, url, credentials, transport } = self;
        Stored {
            kind: *kind,
            url,
            credentials: credentials.as_deref(),
            transport: transport.as_deref(),
        }
    }
}

fn blame(error: RegistryError) -> Error {
    let field = if let RegistryError::Misconfigured { field, .. } = error { field } else { "url" };
    Error::invalid(field, error.to_string())
}

/// Normalised, so that two spellings of one registry are seen to be one.
pub fn checked_url(url: &str) -> Result<Url> {
    let refuse = |message| Err(Error::invalid("url", message));
    let Some(url) =
        Url::parse(url.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()))
    else {
        return refuse("Enter the registry's address, starting with http:// or https://.");
    };
    if !url.username().is_empty() || url.password().is_some() {
        return refuse(
            "Give credentials under authentication, where they are encrypted, not in the URL.",
        );
    }
    if url.query().is_some() || url.fragment().is_some() || url.as_str().len() > 1000 {
        return refuse("Enter the registry's base address, with nothing after its path.");
    }
    Ok(url)
}

pub(super) fn checked_prefix(input: &EnvironmentInput<'_>) -> Result<String> {
    let prefix = match input.subject_prefix.trim() {
        "" => "",
        prefix => input::name("subject_prefix", prefix, "._-:", 100)?,
    };
    match input.context.trim().trim_matches(':').trim_start_matches('.') {
        "" => Ok(prefix.to_owned()),
        _ if input.registry_kind == RegistryKind::Pubsub => {
            Err(Error::invalid("context", "Pub/Sub has no contexts. Use a subject prefix."))
        }
        context => Ok(format!(":.{}:{prefix}", input::name("context", context, "._-", 100)?)),
    }
}

pub(super) fn is_gateway_only(
    input: &EnvironmentInput<'_>,
    before: Option<&Environment>,
) -> Result<bool> {
    match (input.registry_kind, input.gateway_only) {
        (RegistryKind::Pubsub, Some(true)) => Err(Error::invalid(
            "gateway_only",
            "The gateway speaks Confluent's API, so Pub/Sub has none. Turn this off.",
        )),
        (RegistryKind::Pubsub, _) => Ok(false),
        (_, given) => Ok(given.unwrap_or(before.is_some_and(|before| before.is_gateway_only))),
    }
}

fn must_suit(kind: RegistryKind, url: &str, credentials: &Credentials) -> Result<()> {
    let is_google =
        matches!(credentials, Credentials::ServiceAccount { .. } | Credentials::GoogleDefault);
    match kind {
        RegistryKind::Pubsub => {
            let project = pubsub::split_url(url).map_or("", |(_, project)| project);
            input::name("project", project, "._-:", 100).map(drop)
        }
        RegistryKind::Confluent if is_google => Err(Error::invalid(
            "authentication",
            "Google's credentials are for Pub/Sub. Choose another kind.",
        )),
        RegistryKind::Confluent => Ok(()),
    }
}

pub(super) fn connection(
    cx: &Context,
    input: &EnvironmentInput<'_>,
    before: Option<&Environment>,
) -> Result<Sealed> {
    let (kind, url) = (input.registry_kind, checked_url(input.registry_url)?);
    let stored = before
        .and_then(|before| environments::unseal(&cx.settings, before.sealed_transport.as_deref()));
    let (transport, mut keeps_a_secret) = input.transport.applied_to(stored.unwrap_or_default());
    let credentials = match &input.credentials {
        CredentialsChange::Set(credentials) => {
            environments::seal(&cx.settings, &credentials::checked(credentials)?)?
        }
        CredentialsChange::Keep => {
            let kept = before.and_then(|before| before.sealed_credentials.clone());
            keeps_a_secret |= kept.is_some();
            kept
        }
    };
    if let Some(before) = before.filter(|_| keeps_a_secret)
        && checked_url(&before.registry_url)?.origin() != url.origin()
    {
        refuse!(
            Invalid.at("url"),
            "Enter the credentials again, also any client key or headers: stored \
            ones are never sent to a new host."
        );
    }
    must_suit(
        kind,
        url.as_str(),
        &environments::unseal(&cx.settings, credentials.as_deref()).unwrap_or_default(),
    )?;
    let url = url.as_str().trim_end_matches('/').to_owned();
    let sealed =
        Sealed { kind, url, credentials, transport: environments::seal(&cx.settings, &transport)? };
    match environments::connect(cx, sealed.as_stored()) {
        Err(error @ RegistryError::Misconfigured { .. }) => Err(blame(error)),
        _ => Ok(sealed),
    }
}

/// Tries `input` without saving it. Returns how many subjects the registry lists.
pub async fn test_connection(
    cx: &Context,
    actor: &Actor,
    before: Option<&Environment>,
    input: &EnvironmentInput<'_>,
) -> Result<usize> {
    actor.must_be_superadmin()?;
    let sealed = connection(cx, input, before)?;
    let prefix = checked_prefix(input)?;
    let listing = async {
        environments::connect_afresh(cx, sealed.as_stored())?.subjects_under(&prefix).await
    };
    listing.await.map(|subjects| subjects.len()).map_err(blame)
}
