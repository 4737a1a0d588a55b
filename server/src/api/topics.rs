use axum::Json;
use axum::extract::Path;
use countersign_workflow::requests::RequestId;
use countersign_workflow::subjects::value_subject;
use countersign_workflow::topics::{NewTopic, Topic, TopicFilter};
use countersign_workflow::versions::{Origin, Version};
use countersign_workflow::{Code, Error, Page, Timestamp};
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, created};
use crate::explanation::ExplanationOut;

#[derive(Serialize)]
pub struct TopicOut {
    name: String,
    team: String,
    description: String,
    subject: String,
    created_at: Timestamp,
}

impl From<Topic> for TopicOut {
    fn from(Topic { name, team, description, created_at, .. }: Topic) -> Self {
        Self { subject: value_subject(&name), name, team, description, created_at }
    }
}

#[derive(Serialize)]
pub struct VersionOut {
    environment: String,
    version: i64,
    schema_id: i64,
    format: String,
    schema: String,
    fingerprint: String,
    origin: Origin,
    request: Option<RequestId>,
}

impl From<Version> for VersionOut {
    fn from(
        Version {
            environment,
            number,
            registry_id,
            format,
            schema,
            fingerprint,
            origin,
            request_id,
            ..
        }: Version,
    ) -> Self {
        Self {
            environment,
            version: number,
            schema_id: registry_id,
            format,
            schema,
            fingerprint,
            origin,
            request: request_id,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TopicIn {
    name: String,
    team: String,
    description: Option<String>,
}

pub async fn list(call: Call) -> Answer<Page<TopicOut>> {
    let [search, team, environment] = ["q", "team", "environment"].map(|name| call.filter(name));
    let topics =
        call.workflow.topics(&TopicFilter { search, team, environment }, &call.paging()?).await?;
    Ok(Json(topics.map(Into::into)))
}

pub async fn read(call: Call, Path(topic): Path<String>) -> Answer<TopicOut> {
    Ok(Json(call.workflow.topic(&topic).await?.into()))
}

pub async fn add(call: Call, Body(body): Body<TopicIn>) -> Created<TopicOut> {
    let topic = NewTopic {
        name: &body.name,
        team: &body.team,
        description: &body.description.unwrap_or_default(),
    };
    created(call.workflow.add_topic(&call.actor, &topic).await?)
}

pub async fn versions(call: Call, Path(subject): Path<String>) -> Answer<Page<VersionOut>> {
    let subject = call.workflow.subject(&subject).await?;
    let shelves = match call.filter("environment").as_str() {
        "" => call.workflow.shelves(&subject).await?,
        name => vec![call.workflow.shelf(&subject, call.workflow.environment(name).await?).await?],
    };
    if let Some((shelf, trouble)) =
        shelves.iter().find_map(|shelf| Some((shelf, shelf.trouble.as_ref()?)))
    {
        return Err(Code::RegistryUnreachable
            .because(format!("{}: {trouble}", shelf.environment.name))
            .into());
    }
    let versions = shelves.into_iter().flat_map(|shelf| shelf.versions).collect();
    Ok(Json(call.paging()?.slice(versions)?.map(Into::into)))
}

/// One version against another, each named as `DEV/3`.
pub async fn compare(call: Call, Path(subject): Path<String>) -> Answer<Option<ExplanationOut>> {
    let subject = call.workflow.subject(&subject).await?;
    let version = async |field: &'static str| {
        let name = call.filter(field);
        let place = name
            .split_once('/')
            .and_then(|(environment, number)| Some((environment, number.parse().ok()?)));
        let (environment, number) =
            place.ok_or_else(|| Error::invalid(field, "Name a version as in `DEV/3`."))?;
        call.workflow.version(&subject, environment, number).await
    };
    let (old, new) = (version("old").await?, version("new").await?);
    Ok(Json(call.workflow.compare_versions(&subject, &old, &new).await?.map(Into::into)))
}
