//! Reads that pass through, within the environment's prefix and context.

use axum::body::Body;
use axum::response::Response;
use countersign_registry::wire::{Answer, segment};
use countersign_workflow::catalog::LinkRole;
use countersign_workflow::usage::Fetched;
use serde_json::{Value, json};

use crate::call::{Call, joined};
use crate::refusal::Result;
use crate::schemas::Rendered;

/// Apicurio cuts a list of subjects short here.
const SUBJECTS_LISTED: usize = 1000;

pub async fn root(_: Call) -> Answer {
    Answer(json!({}))
}

/// To its clients, an environment is a registry with only the default context.
pub async fn contexts(_: Call) -> Answer {
    Answer(json!(["."]))
}

pub async fn types(call: Call) -> Result<Answer> {
    call.get("/schemas/types").await.map(Answer)
}

impl Call {
    /// The rows of a list that may hold other environments' too. Not every registry filters it.
    async fn list(&self, path: &str, flags: &[&str]) -> Result<Vec<Value>> {
        let filter = match self.upstream.environment.subject_prefix.as_str() {
            "" => String::new(),
            prefix => format!("subjectPrefix={}", segment(prefix)),
        };
        match self.get(&self.with_query(joined(path.to_owned(), &filter), flags)).await? {
            Value::Array(rows) => Ok(rows),
            _ => Ok(Vec::new()),
        }
    }

    fn is_asked_for(&self, shown: &str) -> bool {
        let prefix = self.in_query("subjectPrefix").unwrap_or_default();
        shown.starts_with(prefix.strip_prefix(":*:").unwrap_or(prefix))
    }

    /// Pages are cut here, since the registry would count rows that the client cannot see.
    fn page(&self, rows: impl Iterator<Item = Value>) -> Answer {
        let number = |name| self.in_query(name).and_then(|value| value.parse().ok());
        let (offset, limit) = (number("offset"), number("limit"));
        Answer(rows.skip(offset.unwrap_or(0)).take(limit.unwrap_or(usize::MAX)).collect())
    }

    fn version_path(&self) -> Result<String> {
        let version = self.version()?.map_or("latest".to_owned(), |number| number.to_string());
        Ok(format!("{}/versions/{version}", self.upstream.path("/subjects", self.subject()?)))
    }

    /// A version can be deleted, so the registry is always asked. Memory stands in when it is down,
    /// since a consumer needs the versions that a schema refers to.
    async fn read_version(&self) -> Result<Rendered> {
        let (subject, asked) = (self.subject()?.to_owned(), self.version()?);
        let path = self.with_format(self.with_query(self.version_path()?, &["deleted"]));
        let (key, cache) = (self.key(&path), &self.gateway.schemas.0);
        let read = async { self.as_asked(self.get(&path).await?, None).await };
        let (schema, number) = match read.await {
            Ok(body) => {
                let schema = Rendered::of(&body);
                cache.insert(key, schema.clone());
                (schema, body["version"].as_i64())
            }
            Err(refusal) if refusal.is_outage() => (cache.get(&key).ok_or(refusal)?, asked),
            Err(refusal) => {
                cache.remove(&key);
                return Err(refusal);
            }
        };
        if let Some(number) = number {
            let role = if asked.is_some() { LinkRole::Consumer } else { LinkRole::Producer };
            self.note(role, &Fetched::Version { subject, number });
        }
        Ok(schema)
    }

    /// A subject's setting, or without a subject the one that the environment's subjects inherit.
    pub async fn setting(&self, start: &str) -> Result<Value> {
        if self.in_path("subject").is_some() {
            let path = self.upstream.path(start, self.subject()?);
            return self.get(&self.with_query(path, &["defaultToGlobal"])).await;
        }
        if !self.upstream.context().is_empty() {
            let path = format!("{start}/{}?defaultToGlobal=true", segment(self.upstream.context()));
            let reply = self.upstream.get(&path).await?;
            if reply.status != 404 {
                return Ok(reply.into_result()?);
            }
        }
        self.get(start).await
    }
}

pub async fn subjects(call: Call) -> Result<Answer> {
    let (upstream, flags) = (&call.upstream, ["deleted", "deletedOnly"]);
    let mut rows = call.list("/subjects", &flags).await?;
    if rows.len() == SUBJECTS_LISTED && !flags.iter().any(|name| call.flag(name)) {
        let all = upstream.client()?.subjects_under(&upstream.environment.subject_prefix).await?;
        rows = all.into_iter().map(Value::from).collect();
    }
    let shown = rows.iter().filter_map(|name| upstream.shown_name(name.as_str()?));
    Ok(call.page(shown.filter(|name| call.is_asked_for(name)).map(Value::from)))
}

pub async fn schemas(call: Call) -> Result<Answer> {
    let rows = call.list("/schemas", &["deleted", "latestOnly"]).await?;
    let shown = rows.into_iter().filter_map(|row| call.renamed(row).ok());
    let is_wanted = |row: &Value| row["subject"].as_str().is_some_and(|it| call.is_asked_for(it));
    Ok(call.page(shown.filter(is_wanted)))
}

pub async fn versions(call: Call) -> Result<Answer> {
    let path = format!("{}/versions", call.upstream.path("/subjects", call.subject()?));
    let passed = ["deleted", "deletedOnly", "offset", "limit"];
    call.get(&call.with_query(path, &passed)).await.map(Answer)
}

pub async fn version(call: Call) -> Result<Rendered> {
    call.read_version().await
}

pub async fn version_text(call: Call) -> Result<Response> {
    Ok(call.read_version().await?.text())
}

pub async fn latest_with_metadata(call: Call) -> Result<Answer> {
    let path = format!("{}/metadata", call.upstream.path("/subjects", call.subject()?));
    let path = call.with_format(call.with_query(path, &["key", "value", "deleted"]));
    call.as_asked(call.get(&path).await?, None).await.map(Answer)
}

pub async fn referenced_by(call: Call) -> Result<Answer> {
    let all = call.get(&format!("{}/referencedby", call.version_path()?)).await?;
    let mut inside = Vec::new();
    for id in all.as_array().into_iter().flatten().filter_map(Value::as_i64) {
        inside.extend(call.is_inside(id).await?.then_some(id));
    }
    Ok(Answer(json!(inside)))
}

pub async fn compatibility(call: Call, body: Body) -> Result<Answer> {
    let path = match call.in_path("version") {
        Some(_) => call.version_path()?,
        None => format!("{}/versions", call.upstream.path("/subjects", call.subject()?)),
    };
    let path = call.with_query(format!("/compatibility{path}"), &["verbose", "normalize"]);
    call.post(&path, &call.schema_in(body).await?).await.map(Answer)
}

pub async fn config(call: Call) -> Result<Answer> {
    call.setting("/config").await.map(Answer)
}

pub async fn mode(call: Call) -> Result<Answer> {
    call.setting("/mode").await.map(Answer)
}
