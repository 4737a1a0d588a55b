//! In an observed namespace, its own team's clients register without a request.

use countersign_registry::wire::{Reply, SchemaBody};
use serde_json::json;

use super::Upstream;
use crate::base::Conn;
use crate::catalog::environments::unable_to_validate;
use crate::catalog::subjects::topic_and_record;
use crate::catalog::{Environment, Subject, environments, namespaces, subjects, value_subject};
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

pub(super) async fn is_open_to(conn: &mut Conn, actor: &Actor, name: &str) -> Result<bool> {
    let subject = subject_or_sibling(conn, name).await?;
    let governed = subject.as_ref().map_or(name, Subject::topic_or_name);
    Ok(namespaces::of(conn, governed).await?.is_some_and(|namespace| {
        namespace.observes(subject.as_ref().map_or(namespace.team_id, |it| it.team_id))
            && actor.role_in(namespace.team_id).is_some()
            && subject.as_ref().is_none_or(|it| it.archived_at.is_none())
    }))
}

async fn is_unread(conn: &mut Conn, name: &str, environment: &Environment) -> Result<bool> {
    let Some(subject) = subjects::optional(conn, name).await? else { return Ok(true) };
    Ok(!versions::has_been_read(conn, subject.id, environment).await?)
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
    let needs_reading = is_unread(&mut cx.db.read(), name, environment).await?;
    let before = match needs_reading {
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
    let is_still_unread = is_unread(&mut tx, name, environment).await?;
    adopt_all(&mut tx, &[name]).await?;
    let subject = subjects::find(&mut tx, name).await?;
    if let Some(before) = before.filter(|_| is_still_unread) {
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
