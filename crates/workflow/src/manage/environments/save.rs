//! Adding, changing and removing an environment.

use countersign_registry::Credentials;

use super::input::{checked_prefix, connection, is_gateway_only};
use super::policy::announce;
use super::{CredentialsChange, EnvironmentInput};
use crate::base::{Conn, Explain, Tx, input};
use crate::catalog::environments::{all, find};
use crate::catalog::{Environment, environments};
use crate::{Actor, Code, Context, Database, Entry, EnvironmentId, Refusal, Result, requests};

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
        refuse!(
            Invalid.at("promotes_from"),
            "That would make a circle: {} comes after {name}.",
            parent.name
        );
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
         certificates or headers {}; only through the gateway {}",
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
        if saved.is_gateway_only { "yes" } else { "no" },
    );
    Entry::new(&actor.name, action, detail).environment(&saved.name)
}

pub async fn add_environment(
    cx: &Context,
    actor: &Actor,
    name: &str,
    input: &EnvironmentInput<'_>,
) -> Result<Environment> {
    let mut tx = cx.db.write().await?;
    let (saved, entry) = insert_environment(cx, &mut tx, actor, name, input).await?;
    tx.commit(entry).await.map(|()| saved)
}

pub async fn change_environment(
    cx: &Context,
    actor: &Actor,
    name: &str,
    input: &EnvironmentInput<'_>,
) -> Result<Environment> {
    let mut tx = cx.db.write().await?;
    let (saved, entry) = update_environment(cx, &mut tx, actor, name, input).await?;
    tx.commit(entry).await.map(|()| saved)
}

pub async fn insert_environment(
    cx: &Context,
    tx: &mut Tx,
    actor: &Actor,
    name: &str,
    input: &EnvironmentInput<'_>,
) -> Result<(Environment, Entry)> {
    actor.must_be_superadmin()?;
    let name = input::name("name", name, "._-", 32)?;
    let sealed = connection(cx, input, None)?;
    let prefix = checked_prefix(input)?;
    if find(tx, name).await.is_ok() {
        refuse!(Duplicate.at("name"), "There is already an environment `{name}`.");
    }
    let parent = checked_parent(tx, name, input.promotes_from).await?;
    let id = tx.next_id("environments").await?;
    insert!(tx, environments => {
        id, name, registry_kind: sealed.kind, registry_url: sealed.url, subject_prefix: prefix,
        sealed_credentials: sealed.credentials, sealed_transport: sealed.transport,
        parent_id: parent, direct_requests: input.direct_requests,
        is_gateway_only: is_gateway_only(input, None)?,
    })
    .await
    .on_duplicate(same_registry)?;
    let saved = find(tx, name).await?;
    let entry = audit(actor, "environment.added", &saved, &input.credentials);
    Ok((saved, entry))
}

pub async fn update_environment(
    cx: &Context,
    tx: &mut Tx,
    actor: &Actor,
    name: &str,
    input: &EnvironmentInput<'_>,
) -> Result<(Environment, Entry)> {
    actor.must_be_superadmin()?;
    let before = find(tx, name).await?;
    let sealed = connection(cx, input, Some(&before))?;
    let prefix = checked_prefix(input)?;
    let moves = (&sealed.url, &prefix) != (&before.registry_url, &before.subject_prefix);
    if moves && requests::is_any_overridden(tx, before.id).await? {
        refuse!(
            Invalid.at("url"),
            "A forced request has yet to restore a level in this registry. Wait until it has."
        );
    }
    let parent = checked_parent(tx, &before.name, input.promotes_from).await?;
    // Another account may see subjects that were hidden, and those are no drift. A new secret is
    // the same account.
    let account = |sealed: &Option<String>| {
        serde_json::json!(
            environments::unseal::<Credentials>(&cx.settings, sealed.as_deref())
                .map(|each| each.without_secret())
        )
    };
    let has_new_rights = account(&sealed.credentials) != account(&before.sealed_credentials);
    sql!(
        "UPDATE environments SET registry_kind = $2, registry_url = $3, subject_prefix = $4,
             sealed_credentials = $5, sealed_transport = $6, parent_id = $7,
             direct_requests = $8, baseline_address = $9, is_gateway_only = $10
         WHERE id = $1",
        before.id,
        sealed.kind,
        sealed.url,
        prefix,
        sealed.credentials,
        sealed.transport,
        parent,
        input.direct_requests,
        before.baseline_address.as_ref().filter(|_| !has_new_rights && !moves),
        is_gateway_only(input, Some(&before))?,
    )
    .run(tx)
    .await
    .on_duplicate(same_registry)?;
    let saved = find(tx, name).await?;
    // Each of these opens a way into a registry that skips an environment's links or its promotion.
    let opens = saved.takes_direct_requests() && !before.takes_direct_requests();
    if moves || opens || saved.promotes_from != before.promotes_from {
        let what = if moves { "its registry or subject prefix" } else { "how schemas reach it" };
        let body = format!("The superadmin {} changed {what}.", actor.name);
        let notice = (format!("Environment changed: {}", saved.name), body);
        announce(&cx.settings, tx, (actor, "environment.changed"), &saved, notice).await?;
    }
    let entry = audit(actor, "environment.changed", &saved, &input.credentials);
    Ok((saved, entry))
}

/// Only an unused environment can go, since requests are kept for good. The registry is untouched.
pub async fn remove_environment(db: &Database, actor: &Actor, name: &str) -> Result<()> {
    actor.must_be_superadmin()?;
    let mut tx = db.write().await?;
    let environment = find(&mut tx, name).await?;
    let query = "SELECT id FROM requests WHERE environment_id = $1
        UNION ALL SELECT v.id FROM revisions r JOIN versions v ON v.id = r.source_version_id
                  WHERE v.environment_id = $1
        LIMIT 1";
    let used = sql!(query, environment.id);
    if used.exists(&mut tx).await? {
        refuse!(
            InUse,
            "{} cannot be removed, since its requests are kept for good.",
            environment.name
        );
    }
    if let Some(next) = all(&mut tx).await?.iter().find(|each| each.is_next_after(&environment)) {
        refuse!(
            InUse,
            "{} promotes from {}. Change that first, in its own settings.",
            next.name,
            environment.name
        );
    }
    sql!("DELETE FROM environments WHERE id = $1", environment.id).run(&mut tx).await?;
    let entry = Entry::new(&actor.name, "environment.removed", &environment.registry_url);
    tx.commit(entry.environment(&environment.name)).await
}
