use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use countersign_workflow::Page;
use countersign_workflow::links::{Link, LinkId, LinkRole, NewLink};
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, Problem, created};

#[derive(Serialize)]
pub struct LinkOut {
    id: LinkId,
    topic: String,
    environment: String,
    team: String,
    role: LinkRole,
}

impl From<Link> for LinkOut {
    fn from(Link { id, topic, environment, team, role, .. }: Link) -> Self {
        Self { id, topic, environment, team, role }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinkIn {
    team: String,
    environment: String,
    role: LinkRole,
}

pub async fn list(call: Call, Path(topic): Path<String>) -> Answer<Page<LinkOut>> {
    let links = call.workflow.links(&call.workflow.topic(&topic).await?).await?;
    Ok(Json(call.paging()?.slice(links)?.map(Into::into)))
}

pub async fn read(call: Call, Path(id): Path<LinkId>) -> Answer<LinkOut> {
    Ok(Json(call.workflow.link(id).await?.into()))
}

pub async fn add(
    call: Call,
    Path(topic): Path<String>,
    Body(body): Body<LinkIn>,
) -> Created<LinkOut> {
    let link = NewLink {
        topic: &topic,
        environment: &body.environment,
        team: &body.team,
        role: body.role,
    };
    created(call.workflow.add_link(&call.actor, &link).await?)
}

pub async fn remove(call: Call, Path(id): Path<LinkId>) -> Result<StatusCode, Problem> {
    call.workflow.remove_link(&call.actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}
