use axum::Json;
use axum::extract::Path;
use countersign_workflow::Page;
use countersign_workflow::catalog::{Member, Role, Team};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, Done, created, done};

#[derive(Serialize, JsonSchema)]
pub struct TeamOut {
    name: String,
    email: Option<String>,
    fallback: Option<String>,
}

impl From<Team> for TeamOut {
    fn from(Team { name, email, fallback, .. }: Team) -> Self {
        Self { name, email, fallback }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct MemberOut {
    user: String,
    role: Role,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamIn {
    name: String,
    email: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberIn {
    role: Role,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FallbackIn {
    team: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MailboxIn {
    email: Option<String>,
}

pub async fn list(call: Call) -> Answer<Page<TeamOut>> {
    Ok(Json(call.paging()?.slice(call.workflow.teams().await?)?.map(Into::into)))
}

pub async fn read(call: Call, Path(team): Path<String>) -> Answer<TeamOut> {
    Ok(Json(call.workflow.team(&team).await?.into()))
}

pub async fn add(call: Call, Body(body): Body<TeamIn>) -> Created<TeamOut> {
    created(call.workflow.add_team(&call.actor, &body.name, &body.email.unwrap_or_default()).await?)
}

pub async fn members(call: Call, Path(team): Path<String>) -> Answer<Page<MemberOut>> {
    let members = call.workflow.members(&call.workflow.team(&team).await?).await?;
    Ok(Json(
        call.paging()?
            .slice(members)?
            .map(|Member { name, role, .. }| MemberOut { user: name, role }),
    ))
}

pub async fn set_member(
    call: Call,
    Path((team, user)): Path<(String, String)>,
    Body(MemberIn { role }): Body<MemberIn>,
) -> Answer<MemberOut> {
    call.workflow.set_member(&call.actor, &team, &user, role).await?;
    Ok(Json(MemberOut { user, role }))
}

pub async fn remove_member(call: Call, Path((team, user)): Path<(String, String)>) -> Done {
    done(call.workflow.remove_member(&call.actor, &team, &user).await)
}

pub async fn set_fallback(
    call: Call,
    Path(team): Path<String>,
    Body(body): Body<FallbackIn>,
) -> Answer<TeamOut> {
    Ok(Json(call.workflow.set_fallback(&call.actor, &team, body.team.as_deref()).await?.into()))
}

pub async fn set_mailbox(
    call: Call,
    team: Path<String>,
    Body(body): Body<MailboxIn>,
) -> Answer<TeamOut> {
    call.workflow.change_team_mailbox(&call.actor, &team, &body.email.unwrap_or_default()).await?;
    read(call, team).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NameIn {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MergeIn {
    into: String,
    /// Needed if it publishes a request that waits.
    #[serde(default)]
    confirm: bool,
}

pub async fn rename(
    call: Call,
    Path(team): Path<String>,
    Body(body): Body<NameIn>,
) -> Answer<TeamOut> {
    Ok(Json(call.workflow.rename_team(&call.actor, &team, &body.name).await?.into()))
}

pub async fn merge(
    call: Call,
    Path(team): Path<String>,
    Body(body): Body<MergeIn>,
) -> Answer<TeamOut> {
    Ok(Json(call.workflow.merge_teams(&call.actor, &team, &body.into, body.confirm).await?.into()))
}

pub async fn remove(call: Call, Path(team): Path<String>) -> Done {
    done(call.workflow.remove_team(&call.actor, &team).await)
}
