//! Adding, changing, testing and removing an environment.

use url::Url;

use super::{CredentialsChange, Environment, EnvironmentId, RegistryKind, all, find};
use crate::audit::Entry;
use crate::db::Conn;
use crate::error::Explain;
use crate::{Actor, Code, Error, Refusal, Result, Workflow, input};

#[derive(Clone, Debug)]
pub struct EnvironmentInput<'a> {
    pub registry_url: &'a str,
    pub credentials: CredentialsChange,
    pub subject_prefix: &'a str,
    pub promotes_from: Option<&'a str>,
    /// `None` means only when it has no parent.
    pub direct_requests: Option<bool>,
}

/// Normalised, so that two spellings of one registry are seen to be one.
fn checked_url(url: &str) -> Result<Url> {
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

fn checked_prefix(prefix: &str) -> Result<&str> {
    match prefix.trim() {
        "" => Ok(""),
        prefix => input::name("subject_prefix", prefix, "._-:", 100),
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
        "Registry {}; prefix {}; promotes from {}; direct requests {}; credentials {}",
        saved.registry_url,
        if saved.subject_prefix.is_empty() { "none" } else { &saved.subject_prefix },
        saved.promotes_from.as_deref().unwrap_or("none"),
        if saved.takes_direct_requests() { "yes" } else { "no" },
        match (&saved.sealed_credentials, credentials) {
            (None, _) => "none",
            (Some(_), CredentialsChange::Keep) => "kept",
            (Some(_), CredentialsChange::Set(_)) => "set",
        },
    );
    Entry::new(&actor.name, action, detail).environment(&saved.name)
}

impl Workflow {
    /// The URL and sealed credentials that `input` asks for.
    fn connection(
        &self,
        input: &EnvironmentInput<'_>,
        before: Option<&Environment>,
    ) -> Result<(String, Option<String>)> {
        let url = checked_url(input.registry_url)?;
        let sealed = match (&input.credentials, before) {
            (CredentialsChange::Set(credentials), _) => self.seal_credentials(credentials)?,
            (
                CredentialsChange::Keep,
                Some(Environment { sealed_credentials: Some(sealed), registry_url, .. }),
            ) => {
                if checked_url(registry_url)?.origin() != url.origin() {
                    let message =
                        "Enter the credentials again: stored ones are never sent to a new host.";
                    return Err(Error::invalid("url", message));
                }
                Some(sealed.clone())
            }
            (CredentialsChange::Keep, _) => None,
        };
        Ok((url.as_str().trim_end_matches('/').to_owned(), sealed))
    }

    pub async fn add_environment(
        &self,
        actor: &Actor,
        name: &str,
        input: &EnvironmentInput<'_>,
    ) -> Result<Environment> {
        actor.must_be_superadmin()?;
        let name = input::name("name", name, "._-", 32)?;
        let (url, sealed) = self.connection(input, None)?;
        let prefix = checked_prefix(input.subject_prefix)?;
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
                                       sealed_credentials, parent_id, direct_requests)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
            id,
            name,
            RegistryKind::Confluent,
            url,
            prefix,
            sealed,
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
        let (url, sealed) = self.connection(input, Some(&before))?;
        let prefix = checked_prefix(input.subject_prefix)?;
        let moves = (url.as_str(), prefix) != (&before.registry_url, &before.subject_prefix);
        if moves && crate::requests::is_any_lifted(&mut tx, before.id).await? {
            return Err(Error::invalid(
                "url",
                "A forced request has yet to restore a level in this registry. Wait until it has.",
            ));
        }
        let parent = checked_parent(&mut tx, &before.name, input.promotes_from).await?;
        sql!(
            "UPDATE environments SET registry_url = $2, subject_prefix = $3,
                 sealed_credentials = $4, parent_id = $5, direct_requests = $6
             WHERE id = $1",
            before.id,
            url,
            prefix,
            sealed,
            parent,
            input.direct_requests,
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
        let (url, sealed) = self.connection(input, before)?;
        let listing = async { self.connect(&url, sealed.as_deref())?.subjects().await };
        listing
            .await
            .map(|subjects| subjects.len())
            .map_err(|error| Error::invalid("url", error.to_string()))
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
