use axum::Json;
use axum::extract::Path;
use countersign_workflow::subjects::Part;
use countersign_workflow::topics::{NewTopic, Topic, TopicFilter};
use countersign_workflow::{Page, Timestamp};
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, created};

#[derive(Serialize)]
pub struct TopicOut {
    name: String,
    team: String,
    description: String,
    subject: String,
    key_subject: String,
    created_at: Timestamp,
}

impl From<Topic> for TopicOut {
    fn from(Topic { name, team, description, created_at, .. }: Topic) -> Self {
        Self {
            subject: Part::Value.of(&name),
            key_subject: Part::Key.of(&name),
            name,
            team,
            description,
            created_at,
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
