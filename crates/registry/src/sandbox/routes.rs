//! Confluent's routes over the [`Store`].

use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use countersign_schema::{Level, intake};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::RwLock;

use super::content::Content;
use super::store::{Store, Version, Which};
use crate::wire::{Answer, Failure, SchemaBody, version_named};

type Shared = State<Arc<RwLock<Store>>>;
type Body<T> = Result<Json<T>, JsonRejection>;
type Reply = Result<Answer, Failure>;

pub fn router(store: Store) -> Router {
    Router::new()
        .route("/", get(async || Answer(json!({}))))
        .route("/schemas/types", get(async || Answer(json!(["JSON", "AVRO", "PROTOBUF"]))))
        .route("/schemas/ids/{id}", get(schema_by_id))
        .route("/schemas/ids/{id}/versions", get(versions_by_id))
        .route("/subjects", get(list_subjects))
        .route("/subjects/{subject}", post(lookup).delete(delete_subject))
        .route("/subjects/{subject}/versions", get(list_versions).post(register))
        .route("/subjects/{subject}/versions/{version}", get(read_version).delete(delete_version))
        .route("/subjects/{subject}/versions/{version}/referencedby", get(referenced_by))
        .route("/compatibility/subjects/{subject}/versions", post(dry_run_by_level))
        .route("/compatibility/subjects/{subject}/versions/{version}", post(dry_run))
        .route("/config", get(read_global_config).put(set_config))
        .route("/config/{subject}", get(read_config).put(set_config).delete(clear_config))
        .route("/mode", get(read_mode).put(set_mode))
        .route("/mode/{subject}", get(read_mode).put(set_mode).delete(clear_mode))
        .fallback(async || (StatusCode::NOT_FOUND, Answer(json!("Not Found"))))
        .layer(DefaultBodyLimit::max(intake::MAX_FILE_BYTES))
        .with_state(Arc::new(RwLock::new(store)))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Flags {
    deleted: bool,
    permanent: bool,
    default_to_global: bool,
}

fn accept<T>(body: Body<T>) -> Result<T, Failure> {
    let Json(body) =
        body.map_err(|error| Failure::new(error.status().as_u16(), error.body_text()))?;
    Ok(body)
}

fn schema_in(body: Body<SchemaBody>) -> Result<Content, Failure> {
    let body = accept(body)?;
    let format = body.format().map_err(|advice| Failure::new(422, advice))?;
    let references = body.references().to_vec();
    Ok(Content { schema: body.schema, format, references, data_contract: body.data_contract })
}

fn which(version: &str) -> Result<Which, Failure> {
    Ok(version_named(version)?.map_or(Which::Latest, Which::Number))
}

fn describe(store: &Store, subject: &str, version: Version) -> Reply {
    let mut reply = store.content(version.id)?.describe();
    reply["subject"] = subject.into();
    reply["version"] = version.number.into();
    reply["id"] = version.id.into();
    Ok(Answer(reply))
}

async fn schema_by_id(store: Shared, Path(id): Path<i64>) -> Reply {
    Ok(Answer(store.read().await.content(id)?.describe()))
}

async fn versions_by_id(store: Shared, Path(id): Path<i64>, flags: Query<Flags>) -> Reply {
    let store = store.read().await;
    store.content(id)?;
    let places = store.subjects(flags.deleted).into_iter().flat_map(|subject| {
        let versions = store.versions(subject, flags.deleted).unwrap_or_default().into_iter();
        let holding = versions.filter(|version| version.id == id);
        holding.map(move |version| json!({ "subject": subject, "version": version.number }))
    });
    Ok(Answer(places.collect()))
}

async fn referenced_by(store: Shared, Path((subject, version)): Path<(String, String)>) -> Reply {
    let store = store.read().await;
    let number = store.version(&subject, which(&version)?, false)?.number;
    Ok(Answer(json!(store.referring_to(&subject, &[number]))))
}

async fn list_subjects(store: Shared, flags: Query<Flags>) -> Answer {
    Answer(json!(store.read().await.subjects(flags.deleted)))
}

async fn list_versions(store: Shared, Path(subject): Path<String>, flags: Query<Flags>) -> Reply {
    let versions = store.read().await.versions(&subject, flags.deleted)?;
    Ok(Answer(versions.iter().map(|version| version.number).collect()))
}

async fn read_version(
    store: Shared,
    Path((subject, version)): Path<(String, String)>,
    flags: Query<Flags>,
) -> Reply {
    let store = store.read().await;
    describe(&store, &subject, store.version(&subject, which(&version)?, flags.deleted)?)
}

async fn lookup(
    store: Shared,
    Path(subject): Path<String>,
    flags: Query<Flags>,
    body: Body<SchemaBody>,
) -> Reply {
    let store = store.read().await;
    describe(&store, &subject, store.lookup(&subject, &schema_in(body)?, flags.deleted)?)
}

async fn dry_run(
    store: Shared,
    Path((subject, version)): Path<(String, String)>,
    body: Body<SchemaBody>,
) -> Reply {
    store.read().await.dry_run(&subject, &schema_in(body)?, Some(which(&version)?)).map(verdict)
}

async fn dry_run_by_level(
    store: Shared,
    Path(subject): Path<String>,
    body: Body<SchemaBody>,
) -> Reply {
    store.read().await.dry_run(&subject, &schema_in(body)?, None).map(verdict)
}

fn verdict(reasons: Vec<String>) -> Answer {
    Answer(match reasons.as_slice() {
        [] => json!({ "is_compatible": true }),
        _ => json!({ "is_compatible": false, "messages": reasons }),
    })
}

async fn register(store: Shared, Path(subject): Path<String>, body: Body<SchemaBody>) -> Reply {
    Ok(Answer(json!({ "id": store.write().await.register(&subject, &schema_in(body)?)? })))
}

async fn delete_subject(store: Shared, Path(subject): Path<String>, flags: Query<Flags>) -> Reply {
    Ok(Answer(json!(store.write().await.delete_subject(&subject, flags.permanent)?)))
}

async fn delete_version(
    store: Shared,
    Path((subject, version)): Path<(String, String)>,
    flags: Query<Flags>,
) -> Reply {
    let version = which(&version)?;
    Ok(Answer(json!(store.write().await.delete_version(&subject, version, flags.permanent)?)))
}

async fn read_global_config(store: Shared) -> Answer {
    Answer(store.read().await.configs().in_force(None).describe("compatibilityLevel"))
}

async fn read_config(store: Shared, Path(subject): Path<String>, flags: Query<Flags>) -> Reply {
    let store = store.read().await;
    if store.configs().own(Some(&subject)).is_none() {
        store.versions(&subject, true)?;
        if !flags.default_to_global {
            return Err(Failure::new(40408, "The subject has no level of its own."));
        }
    }
    Ok(Answer(store.configs().in_force(Some(&subject)).describe("compatibilityLevel")))
}

/// Changes the settings that are named. A first config without a level gets the built-in one.
async fn set_config(
    store: Shared,
    subject: Option<Path<String>>,
    body: Body<Map<String, Value>>,
) -> Reply {
    let (subject, mut settings) = (subject.map(|Path(subject)| subject), accept(body)?);
    let mut store = store.write().await;
    let level = match settings.shift_remove("compatibility") {
        None if !settings.is_empty() => {
            store.configs().own(subject.as_deref()).unwrap_or_default().level
        }
        named => Level::deserialize(named.unwrap_or_default())
            .map_err(|_| Failure::new(42203, "Invalid compatibility level."))?,
    };
    store.set_config(subject.clone(), Some(level), settings)?;
    Ok(Answer(store.configs().in_force(subject.as_deref()).describe("compatibility")))
}

async fn clear_config(store: Shared, Path(subject): Path<String>) -> Reply {
    let mut store = store.write().await;
    store.set_config(Some(subject), None, Map::new())?;
    Ok(Answer(json!({ "compatibility": store.configs().in_force(None).level })))
}

async fn read_mode(store: Shared, subject: Option<Path<String>>) -> Answer {
    let subject = subject.map(|Path(subject)| subject);
    Answer(json!({ "mode": store.read().await.configs().mode(subject.as_deref()) }))
}

async fn set_mode(store: Shared, subject: Option<Path<String>>, body: Body<Value>) -> Reply {
    let body = accept(body)?;
    let modes = ["READWRITE", "READONLY", "READONLY_OVERRIDE", "IMPORT"];
    let mode = modes.into_iter().find(|mode| body["mode"] == *mode);
    let mode = mode.ok_or_else(|| Failure::new(42204, "Invalid mode."))?;
    store.write().await.set_mode(subject.map(|Path(subject)| subject), Some(mode.to_owned()))?;
    Ok(Answer(json!({ "mode": mode })))
}

async fn clear_mode(store: Shared, Path(subject): Path<String>) -> Reply {
    let mut store = store.write().await;
    let mode = store.configs().mode(Some(&subject)).to_owned();
    store.set_mode(Some(subject), None)?;
    Ok(Answer(json!({ "mode": mode })))
}
