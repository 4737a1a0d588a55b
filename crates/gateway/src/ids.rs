//! Schemas by id, which every consumer needs. An id says nothing of its subject, so each is checked
//! to be inside the environment before it is shown.

use std::time::Duration;

use axum::response::Response;
use countersign_registry::wire::{Answer, Failure, segment};
use countersign_workflow::catalog::LinkRole;
use countersign_workflow::usage::Fetched;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::call::{Call, joined};
use crate::refusal::{Refusal, Result};
use crate::schemas::Rendered;

/// The registry can say the same, so a database that hangs must not hold a consumer up for long.
const MIRROR_TIMEOUT: Duration = Duration::from_secs(1);

impl Call {
    fn id(&self) -> Result<i64> {
        let id = self.in_path("id").and_then(|id| id.parse().ok());
        id.ok_or_else(|| Failure::no_schema().into())
    }

    async fn is_known_inside(&self, id: i64) -> bool {
        let known = self.gateway.workflow.has_schema_id(&self.upstream, id);
        matches!(timeout(MIRROR_TIMEOUT, known).await, Ok(Ok(true)))
    }

    /// Deleted versions count, since messages that were written with them must stay readable.
    async fn is_listed_inside(&self, id: i64) -> Result<bool> {
        let upstream = &self.upstream;
        match upstream.versions_with_id(id, true).await? {
            Ok(all) => Ok(all.iter().any(|(name, _)| upstream.subject_stored_as(name).is_some())),
            // An old registry lacks the route.
            Err(reply) if reply.status == 404 => Ok(upstream.has_whole_registry()),
            Err(reply) => Err(reply.into()),
        }
    }

    pub async fn is_inside(&self, id: i64) -> Result<bool> {
        Ok(self.is_known_inside(id).await || self.is_listed_inside(id).await?)
    }

    async fn read_from_registry(&self, id: i64, path: &str) -> Result<Rendered> {
        let (body, is_known) = tokio::join!(self.get(path), self.is_known_inside(id));
        let body = body?;
        if !is_known && !self.is_listed_inside(id).await? {
            return Err(Failure::no_schema().into());
        }
        Ok(Rendered::of(&self.as_asked(without_subject(body), None).await?))
    }

    async fn read_from_mirror(&self, id: i64, outage: Refusal) -> Result<Rendered> {
        let stored = self.gateway.workflow.stored_schema(&self.upstream, id);
        let Ok(Ok(Some((schema, imports)))) = timeout(MIRROR_TIMEOUT, stored).await else {
            return Err(outage);
        };
        Ok(Rendered::of(&self.as_asked(json!(schema), Some(imports)).await?))
    }

    async fn read_by_id(&self) -> Result<Rendered> {
        let id = self.id()?;
        let path =
            self.with_format(joined(format!("/schemas/ids/{id}"), &self.upstream.id_query()));
        let (key, cache) = (self.key(&path), &self.gateway.schemas.0);
        let schema = match cache.get(&key) {
            Some(known) if known.is_old() => {
                cache.insert(key, known.renewed());
                tokio::spawn(self.clone().read_again(id, path));
                known
            }
            Some(known) => known,
            None => {
                let schema = match self.read_from_registry(id, &path).await {
                    Err(refusal) if refusal.is_outage() => self.read_from_mirror(id, refusal).await,
                    read => read,
                }?;
                cache.insert(key, schema.clone());
                schema
            }
        };
        let subject = self.in_query("subject").and_then(|sent| self.upstream.subject_named(sent));
        self.note(LinkRole::Consumer, &Fetched::Id { id, subject: subject.map(str::to_owned) });
        Ok(schema)
    }

    async fn read_again(self, id: i64, path: String) {
        let (key, cache) = (self.key(&path), &self.gateway.schemas.0);
        match self.read_from_registry(id, &path).await {
            Ok(schema) => cache.insert(key, schema),
            Err(refusal) if refusal.is_outage() => {}
            Err(_) => drop(cache.remove(&key)),
        }
    }

    /// With the client's names.
    async fn versions_inside(&self) -> Result<Vec<(String, i64)>> {
        let id = self.id()?;
        let all = self.upstream.versions_with_id(id, self.flag("deleted")).await??;
        let shown = |(name, number): &(String, i64)| {
            Some((self.upstream.shown_name(name)?.to_owned(), *number))
        };
        let inside: Vec<(String, i64)> = all.iter().filter_map(shown).collect();
        if inside.is_empty() && !self.is_inside(id).await? {
            return Err(Failure::no_schema().into());
        }
        Ok(inside)
    }
}

/// Newer registries name one of the subjects that hold an id, which may be another environment's.
fn without_subject(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|key, _| !["subject", "subjects", "version"].contains(&key.as_str()));
    }
    body
}

pub async fn schema(call: Call) -> Result<Rendered> {
    call.read_by_id().await
}

pub async fn text(call: Call) -> Result<Response> {
    Ok(call.read_by_id().await?.text())
}

pub async fn subjects(call: Call) -> Result<Answer> {
    let mut names: Vec<String> = call.versions_inside().await?.into_iter().map(|it| it.0).collect();
    names.sort();
    names.dedup();
    Ok(Answer(json!(names)))
}

pub async fn versions(call: Call) -> Result<Answer> {
    let row = |(subject, version)| json!({ "subject": subject, "version": version });
    Ok(Answer(call.versions_inside().await?.into_iter().map(row).collect()))
}

/// A GUID stands for the same schema in every context, under an id in each.
pub async fn schema_by_guid(call: Call) -> Result<Rendered> {
    let is_guid = |it: &&str| it.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let guid = call.in_path("guid").filter(is_guid).ok_or_else(Failure::no_schema)?;
    let ids = call.get(&format!("/schemas/guids/{}/ids", segment(guid))).await?;
    let context = format!(".{}", call.upstream.environment.context_and_prefix().0);
    let own = ids.as_array().into_iter().flatten().find(|each| each["context"] == *context);
    let id = own.and_then(|own| own["id"].as_i64()).ok_or_else(Failure::no_schema)?;
    call.with_id(id).read_by_id().await
}
