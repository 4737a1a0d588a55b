use axum::Json;
use axum::extract::Path;
use countersign_workflow::Page;
use countersign_workflow::catalog::{Lifecycle, SharedSubject};
use countersign_workflow::manage::NewSharedSubject;
use countersign_workflow::queries::{Usage, UsageIn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::topics::{DescriptionIn, OwnerIn};
use super::{Answer, Created, Done, created, done};

#[derive(Serialize, JsonSchema)]
pub struct SharedOut {
    name: String,
    team: Option<String>,
    description: String,
    format: Option<String>,
}

impl From<SharedSubject> for SharedOut {
    fn from(SharedSubject { subject, description, format, .. }: SharedSubject) -> Self {
        Self {
            name: subject.name,
            team: super::owner(subject.team_id, subject.team),
            description,
            format,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct SharedWithUsersOut {
    #[serde(flatten)]
    shared: SharedOut,
    used_by: Vec<UsageOut>,
}

#[derive(Serialize, JsonSchema)]
struct UsageOut {
    subject: String,
    team: Option<String>,
    follows: bool,
    environments: Vec<UsageIn>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SharedIn {
    name: String,
    team: String,
    description: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Standard {
    // Required, though it may be null.
    #[serde(deserialize_with = "Option::deserialize")]
    standard: Option<String>,
}

pub async fn list(call: Call) -> Answer<Page<SharedOut>> {
    let (search, paging) = (call.filter("q"), call.paging()?);
    let found = match call.choice("lifecycle")? {
        Some(Lifecycle::Archived) => {
            call.workflow.archived_shared_subjects(&search, &paging).await?
        }
        _ => call.workflow.shared_subjects(&search, &paging).await?,
    };
    Ok(Json(found.map(Into::into)))
}

pub async fn archive(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.archive_shared_subject(&call.actor, &name, true).await)
}

pub async fn restore(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.archive_shared_subject(&call.actor, &name, false).await)
}

pub async fn read(call: Call, Path(name): Path<String>) -> Answer<SharedWithUsersOut> {
    let shared = call.workflow.shared_subject(&name).await?;
    let out = |Usage { subject, follows, environments }| UsageOut {
        subject: subject.name,
        team: super::owner(subject.team_id, subject.team),
        follows,
        environments,
    };
    let used_by = call.workflow.usage(&shared.subject).await?.into_iter().map(out).collect();
    Ok(Json(SharedWithUsersOut { shared: shared.into(), used_by }))
}

pub async fn add(call: Call, Body(body): Body<SharedIn>) -> Created<SharedOut> {
    let new = NewSharedSubject {
        name: &body.name,
        team: &body.team,
        description: &body.description.unwrap_or_default(),
    };
    created(call.workflow.add_shared_subject(&call.actor, &new).await?)
}

pub async fn standard(call: Call, Path(subject): Path<String>) -> Answer<Standard> {
    let subject = call.workflow.subject(&subject).await?;
    Ok(Json(Standard { standard: call.workflow.standard_of(&subject).await? }))
}

pub async fn follow(
    call: Call,
    subject: Path<String>,
    Body(body): Body<Standard>,
) -> Answer<Standard> {
    call.workflow.follow_standard(&call.actor, &subject, body.standard.as_deref()).await?;
    standard(call, subject).await
}

pub async fn describe(
    call: Call,
    name: Path<String>,
    Body(body): Body<DescriptionIn>,
) -> Answer<SharedWithUsersOut> {
    call.workflow.describe_shared_subject(&call.actor, &name, &body.description).await?;
    read(call, name).await
}

pub async fn assign(
    call: Call,
    name: Path<String>,
    Body(body): Body<OwnerIn>,
) -> Answer<SharedWithUsersOut> {
    call.workflow.assign_shared_subject(&call.actor, &name, &body.team).await?;
    read(call, name).await
}

pub async fn remove(call: Call, Path(name): Path<String>) -> Done {
    done(call.workflow.remove_shared_subject(&call.actor, &name).await)
}
