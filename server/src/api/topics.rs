use axum::Json;
use axum::extract::Path;
use countersign_workflow::catalog::{LinkRole, Part, Topic, TopicFilter};
use countersign_workflow::manage::{CentreChange, Deprecation, NewTopic};
use countersign_workflow::{Page, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, Done, created, done};

#[derive(Serialize, JsonSchema)]
pub struct TopicOut {
    name: String,
    team: Option<String>,
    description: String,
    subject: String,
    key_subject: String,
    centre: LinkRole,
    /// A switch of the centre that waits for sign-off. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    centre_change: Option<CentreChange>,
    created_at: Timestamp,
    /// If it is deprecated, the day from which it may be archived, such as `2027-03-31`.
    sunset: Option<String>,
    successor: Option<String>,
    archived_at: Option<Timestamp>,
    /// When it is added, what a house rule advises about its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    advice: Option<String>,
}

impl From<Topic> for TopicOut {
    fn from(topic: Topic) -> Self {
        let Topic { name, team_id, team, description, centre, created_at, .. } = topic;
        Self {
            sunset: topic.sunset_at.map(Timestamp::date),
            successor: topic.successor,
            archived_at: topic.archived_at,
            advice: None,
            subject: Part::Value.of(&name),
            key_subject: Part::Key.of(&name),
            name,
            team: super::owner(team_id, team),
            description,
            centre,
            centre_change: None,
            created_at,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TopicIn {
    name: String,
    team: String,
    description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DescriptionIn {
    pub description: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnerIn {
    pub team: String,
}

#[derive(Serialize, JsonSchema)]
pub struct FieldUseOut {
    fields: Vec<ReadersOut>,
    without_contract: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct ReadersOut {
    path: String,
    deprecated: bool,
    teams: Vec<String>,
}

pub async fn list(call: Call) -> Answer<Page<TopicOut>> {
    let [search, team, environment] = ["q", "team", "environment"].map(|name| call.filter(name));
    let lifecycle = call.choice("lifecycle")?.unwrap_or_default();
    let topics = call
        .workflow
        .topics(&TopicFilter { search, team, environment, lifecycle }, &call.paging()?)
        .await?;
    Ok(Json(topics.map(Into::into)))
}

pub async fn read(call: Call, Path(topic): Path<String>) -> Answer<TopicOut> {
    let topic = call.workflow.topic(&topic).await?;
    let centre_change = call.workflow.centre_change(&topic).await?;
    Ok(Json(TopicOut { centre_change, ..topic.into() }))
}

pub async fn add(call: Call, Body(body): Body<TopicIn>) -> Created<TopicOut> {
    let topic = NewTopic {
        name: &body.name,
        team: &body.team,
        description: &body.description.unwrap_or_default(),
    };
    let topic = call.workflow.add_topic(&call.actor, &topic).await?;
    let advice = call.workflow.topic_name_advice(&topic.name).await?;
    created(TopicOut { advice, ..topic.into() })
}

pub async fn field_use(
    call: Call,
    Path((topic, environment)): Path<(String, String)>,
) -> Answer<FieldUseOut> {
    let (topic, environment) =
        (call.workflow.topic(&topic).await?, call.workflow.environment(&environment).await?);
    let used = call.workflow.field_use(&topic, &environment).await?;
    let fields = used.fields.into_iter().map(|(field, teams)| ReadersOut {
        path: field.path,
        deprecated: field.is_deprecated,
        teams,
    });
    Ok(Json(FieldUseOut { fields: fields.collect(), without_contract: used.unknown }))
}

pub async fn describe(
    call: Call,
    name: Path<String>,
    Body(body): Body<DescriptionIn>,
) -> Answer<TopicOut> {
    call.workflow.describe_topic(&call.actor, &name, &body.description).await?;
    read(call, name).await
}

pub async fn assign(call: Call, name: Path<String>, Body(body): Body<OwnerIn>) -> Answer<TopicOut> {
    call.workflow.assign_topic(&call.actor, &name, &body.team).await?;
    read(call, name).await
}

pub async fn remove(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.remove_topic(&call.actor, &name).await)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeprecationIn {
    /// The day from which it may be archived, such as `2027-03-31`.
    sunset: String,
    successor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordIn {
    /// The record's full name, such as `shop.OrderPaid`.
    record: String,
}

pub async fn deprecate(
    call: Call,
    Path(name): Path<String>,
    Body(body): Body<DeprecationIn>,
) -> Answer<TopicOut> {
    let deprecation = Deprecation { sunset: &body.sunset, successor: body.successor.as_deref() };
    Ok(Json(call.workflow.deprecate_topic(&call.actor, &name, Some(deprecation)).await?.into()))
}

pub async fn undeprecate(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.deprecate_topic(&call.actor, &name, None).await.map(drop))
}

pub async fn archive(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.archive_topic(&call.actor, &name, true).await)
}

pub async fn restore(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.archive_topic(&call.actor, &name, false).await)
}

pub async fn subjects(call: Call, Path(name): Path<String>) -> Answer<Page<String>> {
    let all = call.workflow.subjects_of_topic(&call.workflow.topic(&name).await?).await?;
    Ok(Json(call.paging()?.slice(all)?.map(|subject| subject.name)))
}

pub async fn add_record(call: Call, Path(name): Path<String>, Body(body): Body<RecordIn>) -> Done {
    done(call.workflow.add_record_subject(&call.actor, &name, &body.record).await.map(drop))
}
