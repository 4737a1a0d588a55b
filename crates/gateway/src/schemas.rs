//! A schema on its way to a client, and the memory of those that never change.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use countersign_registry::wire::{Failure, MEDIA_TYPE};
use countersign_registry::{Reference, context_of};
use countersign_schema::{Format, Import, Source, wire};
use countersign_workflow::compute;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use serde_json::Value;

use crate::call::Call;
use crate::refusal::Result;

const MOST_BYTES: u64 = 64 * 1024 * 1024;
/// The cache has a part for each 32 items that it expects, and each must fit the largest schema.
const ITEMS_EXPECTED: usize = 256;
/// Ids change their meaning only if a registry is wiped, or a schema is deleted for good.
const READ_AGAIN_AFTER: Duration = Duration::from_secs(5 * 60);
const SERIALIZED: &str = "serialized";

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    upstream: Arc<str>,
    /// In the registry, with the query.
    path: String,
    is_serialized: bool,
}

/// A reply that is ready to send.
#[derive(Clone)]
pub struct Rendered {
    body: Bytes,
    read_at: Instant,
}

impl Rendered {
    pub fn of(body: &Value) -> Self {
        Self {
            body: body.to_string().into_bytes().into_boxed_slice().into(),
            read_at: Instant::now(),
        }
    }

    pub fn is_old(&self) -> bool {
        self.read_at.elapsed() >= READ_AGAIN_AFTER
    }

    pub fn renewed(&self) -> Self {
        Self { body: self.body.clone(), read_at: Instant::now() }
    }

    /// The schema alone, as the routes that end in `/schema` give it.
    pub fn text(&self) -> Response {
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let text = body["schema"].as_str().unwrap_or_default().to_owned();
        ([(CONTENT_TYPE, MEDIA_TYPE)], text).into_response()
    }
}

impl IntoResponse for Rendered {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, MEDIA_TYPE)], self.body).into_response()
    }
}

#[derive(Clone)]
pub struct BySize;

impl Weighter<Key, Rendered> for BySize {
    fn weight(&self, key: &Key, schema: &Rendered) -> u64 {
        (200 + key.path.len() + schema.body.len()) as u64
    }
}

pub struct Schemas(pub Cache<Key, Rendered, BySize>);

impl Default for Schemas {
    fn default() -> Self {
        Self(Cache::with_weighter(ITEMS_EXPECTED, MOST_BYTES, BySize))
    }
}

impl Call {
    pub fn key(&self, path: &str) -> Key {
        let upstream = Arc::clone(&self.upstream.identity);
        Key { upstream, path: path.to_owned(), is_serialized: self.wants_descriptor() }
    }

    fn wants_descriptor(&self) -> bool {
        self.in_query("format").is_some_and(|format| format.eq_ignore_ascii_case(SERIALIZED))
    }

    /// `path` with the format that was asked for. We make descriptors ourselves, since Karapace
    /// fails to on some routes and for schemas with references.
    pub fn with_format(&self, path: String) -> String {
        if self.wants_descriptor() { path } else { self.with_query(path, &["format"]) }
    }

    /// A reference that names no context means that of the schema which makes it.
    fn qualified(&self, subject: &str) -> String {
        let context = context_of(subject).map_or(self.upstream.context(), |_| "");
        format!("{context}{subject}")
    }

    /// Gives a reply about a schema the client's names. Confluent may answer for another subject
    /// than the one asked for, by an alias or from another context, and that one may be outside.
    pub fn renamed(&self, mut body: Value) -> Result<Value> {
        if let Some(subject) = body.get_mut("subject").filter(|subject| subject.is_string()) {
            let shown = subject.as_str().and_then(|name| self.upstream.shown_name(name));
            *subject = shown.ok_or_else(|| self.no_subject())?.into();
        }
        let references = body.get_mut("references").and_then(Value::as_array_mut);
        for subject in references.into_iter().flatten().filter_map(|it| it.get_mut("subject")) {
            let full_name = self.qualified(subject.as_str().unwrap_or_default());
            if let Some(shown) = self.upstream.shown_name(&full_name) {
                *subject = shown.into();
            }
        }
        Ok(body)
    }

    /// The same, in the format that was asked for. Without `imports` it reads them if need be.
    pub async fn as_asked(&self, body: Value, imports: Option<Vec<Import>>) -> Result<Value> {
        let is_converted = self.wants_descriptor() && body["schemaType"] == "PROTOBUF";
        let Some(text) = body["schema"].as_str().filter(|_| is_converted).map(str::to_owned) else {
            return self.renamed(body);
        };
        let mut references: Vec<Reference> =
            serde_json::from_value(body["references"].clone()).unwrap_or_default();
        references.iter_mut().for_each(|each| each.subject = self.qualified(&each.subject));
        let mut body = self.renamed(body)?;
        let imports = match imports {
            Some(imports) => imports,
            None => self.upstream.client()?.imports(&references).await?,
        };
        let file = body["subject"].as_str().filter(|name| name.ends_with(".proto"));
        let name = file.unwrap_or("default").to_owned();
        let source = Source { format: Format::Protobuf, text, imports };
        let descriptor = compute(move || wire::serialized(&source, &name)).await?;
        body["schema"] = descriptor.map_err(Failure::invalid_schema)?.into();
        Ok(body)
    }
}
