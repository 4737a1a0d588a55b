//! Adding, changing, testing and removing an environment.

use countersign_registry::{Credentials, RegistryError, pubsub};
use url::Url;

use super::connection::Stored;
use super::{
    CredentialsChange, Environment, EnvironmentId, RegistryKind, TransportChange, all, credentials,
    find,
};
use crate::audit::Entry;
use crate::db::Conn;
use crate::error::Explain;
use crate::{Actor, Code, Error, Refusal, Result, Workflow, input};

#[derive(Clone, Debug, Default)]
pub struct EnvironmentInput<'a> {
    pub registry_kind: RegistryKind,
    /// For Pub/Sub, a [`project_url`](super::project_url).
    pub registry_url: &'a str,
    pub credentials: CredentialsChange,
    pub transport: TransportChange,
    /// Confluent's context, or nothing for the default one.
    pub context: &'a str,
    pub subject_prefix: &'a str,
    pub promotes_from: Option<&'a str>,
    /// `None` means only when it has no parent.
    pub direct_requests: Option<bool>,
}

/// An input's registry, as it is to be stored.
struct Sealed {
    kind: RegistryKind,
    url: String,
    credentials: Option<String>,
    transport: Option<String>,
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
pub(crate) fn checked_url(url: &str) -> Result<Url> {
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

fn checked_prefix(input: &EnvironmentInput<'_>) -> Result<String> {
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

async fn checked_parent(
    conn: &mut Conn,
    name: &str,
    parent: Option<&str>,
) -> Result<Option<EnvironmentId>> {
    let Some(parent) = parent else {
        return Ok(None);
    };
    let parent = find(conn, parent).await.named_in("promotes_from")?;
    let all = all(conn).await?;
    let mut ancestors = std::iter::successors(Some(&parent), |child| {
        all.iter().find(|each| child.is_next_after(each))
    });
    if ancestors.any(|ancestor| ancestor.name == name) {
        let message = format!("That would make a circle: {} comes after {name}.", parent.name);
        return Err(Error::invalid("promotes_from", message));
    }
    Ok(Some(parent.id))
}

fn same_registry() -> Refusal {
    let message = "Another environment has this registry and subject prefix. To share a registry, \
                   give each environment a prefix of its own.";
    Code::Duplicate.because(message).at("url")
}

fn audit(
    actor: &Actor,
    action: &str,
    saved: &Environment,
    credentials: &CredentialsChange,
) -> Entry {
    let detail = format!(
        "Registry {}; prefix {}; promotes from {}; direct requests {}; credentials {}; \
         certificates or headers {}",
        saved.registry_url,
        if saved.subject_prefix.is_empty() { "none" } else { &saved.subject_prefix },
        saved.promotes_from.as_deref().unwrap_or("none"),
        if saved.takes_direct_requests() { "yes" } else { "no" },
        match (&saved.sealed_credentials, credentials) {
            (None, _) => "none",
            (Some(_), CredentialsChange::Keep) => "kept",
            (Some(_), CredentialsChange::Set(_)) => "set",
        },
        if saved.sealed_transport.is_some() { "yes" } else { "no" },
    );
    Entry::new(&actor.name, action, detail).environment(&saved.name)
}

impl Workflow {
    fn connection(
        &self,
        input: &EnvironmentInput<'_>,
        before: Option<&Environment>,
    ) -> Result<Sealed> {
        let (kind, url) = (input.registry_kind, checked_url(input.registry_url)?);
        let stored = before.and_then(|before| self.unseal(before.sealed_transport.as_deref()));
        let (transport, mut keeps_a_secret) =
            input.transport.applied_to(stored.unwrap_or_default());
        let credentials = match &input.credentials {
            CredentialsChange::Set(credentials) => {
                self.seal(&credentials::checked(credentials)?)?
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
            let message = "Enter the credentials again, also any client key or headers: stored \
                ones are never sent to a new host.";
            return Err(Error::invalid("url", message));
        }
        must_suit(kind, url.as_str(), &self.unseal(credentials.as_deref()).unwrap_or_default())?;
        let url = url.as_str().trim_end_matches('/').to_owned();
        let sealed = Sealed { kind, url, credentials, transport: self.seal(&transport)? };
        match self.connect(sealed.as_stored()) {
            Err(error @ RegistryError::Misconfigured { .. }) => Err(blame(error)),
            _ => Ok(sealed),
        }
    }

    pub async fn add_environment(
        &self,
        actor: &Actor,
        name: &str,
        input: &EnvironmentInput<'_>,
    ) -> Result<Environment> {
        actor.must_be_superadmin()?;
        let name = input::name("name", name, "._-", 32)?;
        let sealed = self.connection(input, None)?;
        let prefix = checked_prefix(input)?;
        let mut tx = self.db.write().await?;
        if find(&mut tx, name).await.is_ok() {
            return Err(Code::Duplicate
                .because(format!("There is already an environment `{name}`."))
                .at("name")
                .into());
        }
        let parent = checked_parent(&mut tx, name, input.promotes_from).await?;
        let id = tx.next_id("environments").await?;
        sql!(
            "INSERT INTO environments (id, name, registry_kind, registry_url, subject_prefix,
                                       sealed_credentials, sealed_transport, parent_id,
                                       direct_requests)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            id,
            name,
            sealed.kind,
            sealed.url,
            prefix,
            sealed.credentials,
            sealed.transport,
            parent,
            input.direct_requests,
        )
        .run(&mut tx)
        .await
        .on_duplicate(same_registry)?;
        let saved = find(&mut tx, name).await?;
        tx.commit(audit(actor, "environment.added", &saved, &input.credentials)).await?;
        Ok(saved)
    }

    pub async fn change_environment(
        &self,
        actor: &Actor,
        name: &str,
        input: &EnvironmentInput<'_>,
    ) -> Result<Environment> {
        actor.must_be_superadmin()?;
        let mut tx = self.db.write().await?;
        let before = find(&mut tx, name).await?;
        let sealed = self.connection(input, Some(&before))?;
        let prefix = checked_prefix(input)?;
        let moves = (&sealed.url, &prefix) != (&before.registry_url, &before.subject_prefix);
        if moves && crate::requests::is_any_lifted(&mut tx, before.id).await? {
            return Err(Error::invalid(
                "url",
                "A forced request has yet to restore a level in this registry. Wait until it has.",
            ));
        }
        let parent = checked_parent(&mut tx, &before.name, input.promotes_from).await?;
        // Another account may see subjects that were hidden, and those are no drift. A new secret is
        // the same account.
        let account = |sealed: &Option<String>| {
            serde_json::json!(
                self.unseal::<Credentials>(sealed.as_deref()).map(|each| each.without_secret())
            )
        };
        let has_new_rights = account(&sealed.credentials) != account(&before.sealed_credentials);
        sql!(
            "UPDATE environments SET registry_kind = $2, registry_url = $3, subject_prefix = $4,
                 sealed_credentials = $5, sealed_transport = $6, parent_id = $7,
                 direct_requests = $8, baseline_address = $9
             WHERE id = $1",
            before.id,
            sealed.kind,
            sealed.url,
            prefix,
            sealed.credentials,
            sealed.transport,
            parent,
            input.direct_requests,
            before.baseline_address.filter(|_| !has_new_rights && !moves),
        )
        .run(&mut tx)
        .await
        .on_duplicate(same_registry)?;
        let saved = find(&mut tx, name).await?;
        tx.commit(audit(actor, "environment.changed", &saved, &input.credentials)).await?;
        Ok(saved)
    }

    /// Tries `input` without saving it. Returns how many subjects the registry lists.
    pub async fn test_connection(
        &self,
        actor: &Actor,
        before: Option<&Environment>,
        input: &EnvironmentInput<'_>,
    ) -> Result<usize> {
        actor.must_be_superadmin()?;
        let sealed = self.connection(input, before)?;
        let prefix = checked_prefix(input)?;
        let listing = async { self.connect(sealed.as_stored())?.subjects_under(&prefix).await };
        listing.await.map(|subjects| subjects.len()).map_err(blame)
    }

    /// Only for one that was never used, since requests are a record. Its registry is not touched.
    pub async fn remove_environment(&self, actor: &Actor, name: &str) -> Result<()> {
        actor.must_be_superadmin()?;
        let mut tx = self.db.write().await?;
        let environment = find(&mut tx, name).await?;
        let used = sql!(
            "SELECT id FROM requests WHERE environment_id = $1
             UNION ALL SELECT id FROM environments WHERE parent_id = $1
             UNION ALL SELECT v.id FROM revisions r JOIN versions v ON v.id = r.source_version_id
                       WHERE v.environment_id = $1
             LIMIT 1",
            environment.id
        );
        if used.exists(&mut tx).await? {
            let message = "An environment cannot be removed once it has requests, or while \
                another promotes from it.";
            return Err(Code::InUse.because(message).into());
        }
        sql!("DELETE FROM environments WHERE id = $1", environment.id).run(&mut tx).await?;
        let entry = Entry::new(&actor.name, "environment.removed", &environment.registry_url);
        tx.commit(entry.environment(&environment.name)).await
    }
}
