//! Namespaces, house rules, tags, and the whole set-up as one document.

use axum::Json;
use axum::extract::Path;
use axum::response::Response;
use countersign_workflow::Page;
use countersign_workflow::catalog::{Enforcement, Namespace, NamespaceMode, Rule, RuleKind};
use countersign_workflow::manage::{Applied, NewNamespace, Setup};
use countersign_workflow::queries::{CSV, TagFilter, TaggedFields, Tags};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Done, Problem, done, file};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamespaceIn {
    team: String,
    #[serde(default)]
    mode: NamespaceMode,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RuleIn {
    /// A namespace's prefix. Without it, the rule is for all.
    namespace: Option<String>,
    /// A regular expression for the whole name, formats with commas between, or a level.
    #[serde(default)]
    value: String,
    enforcement: Enforcement,
    /// Needed if it publishes a request that waits.
    #[serde(default)]
    confirm: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TagIn {
    /// Null for none.
    #[serde(deserialize_with = "Option::deserialize")]
    team: Option<String>,
    #[serde(default)]
    confirm: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct TaggedOut {
    tag: String,
    subject: String,
    environment: String,
    fields: Vec<String>,
    team: Option<String>,
    consumers: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetupIn {
    setup: Setup,
    #[serde(default)]
    dry_run: bool,
    /// Needed if it publishes a request that waits.
    #[serde(default)]
    confirm: bool,
}

pub async fn namespaces(call: Call) -> Answer<Page<Namespace>> {
    Ok(Json(call.paging()?.slice(call.workflow.namespaces().await?)?))
}

pub async fn set_namespace(
    call: Call,
    Path(prefix): Path<String>,
    Body(body): Body<NamespaceIn>,
) -> Answer<Namespace> {
    let new = NewNamespace { prefix: &prefix, team: &body.team, mode: body.mode };
    Ok(Json(call.workflow.set_namespace(&call.actor, &new).await?))
}

pub async fn remove_namespace(call: Call, Path(prefix): Path<String>) -> Done {
    done(call.workflow.remove_namespace(&call.actor, &prefix, call.is_confirmed()).await)
}

pub async fn rules(call: Call) -> Answer<Page<Rule>> {
    Ok(Json(call.paging()?.slice(call.workflow.rules().await?)?))
}

pub async fn set_rule(call: Call, Path(kind): Path<RuleKind>, Body(body): Body<RuleIn>) -> Done {
    let RuleIn { namespace, value, enforcement, confirm } = body;
    done(
        call.workflow
            .set_rule(&call.actor, &Rule { namespace, kind, value, enforcement }, confirm)
            .await,
    )
}

pub async fn remove_rule(call: Call, Path(kind): Path<RuleKind>) -> Done {
    let namespace = Some(call.filter("namespace")).filter(|prefix| !prefix.is_empty());
    done(
        call.workflow
            .remove_rule(&call.actor, namespace.as_deref(), kind, call.is_confirmed())
            .await,
    )
}

pub async fn tags(call: Call) -> Answer<Tags> {
    Ok(Json(call.workflow.tags().await?))
}

pub async fn set_tag(call: Call, Path(tag): Path<String>, Body(body): Body<TagIn>) -> Done {
    done(
        call.workflow.set_tag_reviewer(&call.actor, &tag, body.team.as_deref(), body.confirm).await,
    )
}

pub async fn tagged_fields(call: Call) -> Answer<Page<TaggedOut>> {
    let out = |TaggedFields { tag, subject, environment, fields, consumers, .. }| TaggedOut {
        tag,
        subject: subject.name,
        environment,
        fields,
        team: super::owner(subject.team_id, subject.team),
        consumers,
    };
    let filter = TagFilter::named(|name| call.filter(name));
    Ok(Json(call.workflow.tagged_fields(&filter, &call.paging()?).await?.map(out)))
}

pub async fn export_tagged_fields(call: Call) -> Result<Response, Problem> {
    let filter = TagFilter::named(|name| call.filter(name));
    Ok(file(CSV, call.workflow.export_tagged_fields(filter).await?))
}

pub async fn export(call: Call) -> Answer<Setup> {
    Ok(Json(call.workflow.export_setup(&call.actor).await?))
}

pub async fn apply(call: Call, Body(body): Body<SetupIn>) -> Answer<Applied> {
    Ok(Json(call.workflow.apply_setup(&call.actor, &body.setup, body.dry_run, body.confirm).await?))
}
