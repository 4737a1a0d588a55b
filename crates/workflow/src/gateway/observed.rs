//! In an observed namespace, its own team's clients register without a request.

use countersign_registry::wire::{Reply, SchemaBody};
use serde_json::json;

use super::Upstream;
use crate::base::Conn;
use crate::catalog::environments::unable_to_validate;
use crate::catalog::subjects::topic_and_record;
use crate::catalog::{NamespaceMode, Subject, environments, namespaces, subjects, value_subject};
use crate::mirror::sync::adopt::adopt_all;
use crate::mirror::{Known, versions};
use crate::{Actor, Context, Entry, Result};

/// The subject, or for a new record of a topic the topic's value subject, which has the same owners.
pub(super) async fn subject_or_sibling(conn: &mut Conn, name: &str) -> Result<Option<Subject>> {
    match (subjects::optional(conn, name).await?, topic_and_record(name)) {
        (None, Some((topic, _))) => subjects::optional(conn, &value_subject(topic)).await,
        (subject, _) => Ok(subject),
    }
}

/// A topic in the namespace that has gone to another team is that team's to review.
pub(super) async fn is_open_to(conn: &mut Conn, actor: &Actor, name: &str) -> Result<bool> {
    let subject = subject_or_sibling(conn, name).await?;
    let governed = subject.as_ref().map_or(name, Subject::topic_or_name);
    Ok(namespaces::of(conn, governed).await?.is_some_and(|namespace| {
        let is_theirs = |subject: &Subject| {
            subject.archived_at.is_none()
                && (subject.team_id == namespace.team_id || subject.team_id.is_nobody())
        };
        namespace.mode == NamespaceMode::Observed
            && actor.role_in(namespace.team_id).is_some()
            && subject.as_ref().is_none_or(is_theirs)
    }))
}

/// Returns the registry's own reply.
pub(super) async fn pass_through(
    cx: &Context,
    actor: &Actor,
    upstream: &Upstream,
    (name, schema): (&str, &SchemaBody),
    normalize: bool,
) -> Result<Reply> {
    let environment = &upstream.environment;
    let unable = |error| unable_to_validate(environment, &error);
    let remote = environments::remote(cx, environment, name).await.map_err(unable)?;
    // Without a reading from before, the new version would count as imported.
    let is_new = subjects::optional(&mut cx.db.read(), name).await?.is_none();
    let before = match is_new {
        true => Some(remote.read(Known::unseen(environment)).await.map_err(unable)?),
        false => None,
    };
    let path = format!("{}/versions?normalize={normalize}", upstream.path("/subjects", name));
    let body = json!(upstream.for_registry(schema));
    let reply = remote.client.relay(&path, Some(&body)).await.map_err(unable)?;
    if !reply.status.is_success() {
        return Ok(reply);
    }

    let mut tx = cx.db.write().await?;
    let is_still_new = subjects::optional(&mut tx, name).await?.is_none();
    adopt_all(&mut tx, &[name]).await?;
    let subject = subjects::find(&mut tx, name).await?;
    if let Some(before) = before.filter(|_| is_still_new) {
        before.record(&mut tx, &subject, environment).await?;
    }
    let token = actor.token.as_ref().map_or("", |token| &token.name);
    let id = reply.body["id"].as_i64().unwrap_or_default();
    let detail = format!("Schema id {id}, through the gateway with the token {token}");
    let entry = Entry::new(&actor.name, "version.registered_by_client", detail);
    tx.commit(entry.subject(&subject).environment(&environment.name)).await?;
    // The client has its id either way, and the next sync reads what this misses.
    if let Err(error) = versions::refresh(cx, &subject, environment).await? {
        tracing::warn!(%error, "could not read back what a client registered");
    }
    Ok(reply)
}
