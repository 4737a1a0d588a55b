use axum::Json;
use axum::extract::Path;
use countersign_schema::contract::Breach;
use countersign_workflow::catalog::{Contract, Link, LinkRole};
use countersign_workflow::manage::{NewContract, NewLink, Scope};
use countersign_workflow::{Edit, Error, LinkId, Page};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, Done, created, done};

#[derive(Serialize, JsonSchema)]
pub struct LinkOut {
    id: LinkId,
    topic: Option<String>,
    prefix: Option<String>,
    environment: String,
    team: String,
    role: LinkRole,
    contract: Option<ContractParts>,
    accepted: bool,
    /// Why the owners have declined it, if they have.
    declined: Option<String>,
    /// Of the contract. Send it with the next one.
    revision: i64,
}

/// One of `schema`, `version` and `fields`.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContractParts {
    schema: Option<String>,
    format: Option<String>,
    version: Option<i64>,
    /// Where `version` has that number, which for a copied link is not the link's own.
    #[serde(skip_deserializing)]
    environment: Option<String>,
    fields: Option<Vec<String>>,
    /// In Protobuf, the one message that the team uses.
    message: Option<String>,
}

/// One of `schema`, `version` and `fields`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContractEditIn {
    #[serde(flatten)]
    parts: ContractParts,
    /// The one that you read.
    revision: Option<i64>,
    /// That you mean to release the requests that wait for the contract.
    #[serde(default)]
    confirm: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "`contract` must be a schema's text, or an object with `schema`, `version` or \
        `fields`"
)]
enum ContractIn {
    Text(String),
    Parts(ContractParts),
}

impl ContractIn {
    fn read(&self) -> Result<NewContract<'_>, Error> {
        let parts = match self {
            Self::Text(text) => {
                return Ok(NewContract::Schema {
                    bytes: text.as_bytes(),
                    format: None,
                    message: None,
                });
            }
            Self::Parts(parts) => parts,
        };
        parts.read()
    }
}

impl ContractParts {
    fn read(&self) -> Result<NewContract<'_>, Error> {
        let (format, message) = (self.format.as_deref(), self.message.as_deref());
        match (&self.schema, self.version, &self.fields) {
            (Some(schema), None, None) => {
                Ok(NewContract::Schema { bytes: schema.as_bytes(), format, message })
            }
            (None, Some(number), None) => Ok(NewContract::Version { number, message }),
            (None, None, Some(_)) if message.is_some() => Err(Error::invalid(
                "message",
                "Leave this out with `fields`. A later message's fields start with its name.",
            )),
            (None, None, Some(fields)) => Ok(NewContract::Fields(fields.clone())),
            _ => Err(Error::invalid("contract", "Send one of `schema`, `version` and `fields`.")),
        }
    }
}

impl From<Contract> for ContractParts {
    fn from(contract: Contract) -> Self {
        match contract {
            Contract::Schema { source, message } => Self {
                message,
                format: Some(source.format.to_string()),
                schema: Some(source.text),
                ..Self::default()
            },
            Contract::Version { environment, number, message, .. } => Self {
                message,
                version: Some(number),
                environment: Some(environment),
                ..Self::default()
            },
            Contract::Fields { paths } => Self { fields: Some(paths), ..Self::default() },
        }
    }
}

impl From<Link> for LinkOut {
    fn from(
        Link {
            id,
            topic,
            prefix,
            environment,
            team,
            role,
            contract,
            is_accepted,
            decline_reason,
            revision,
            ..
        }: Link,
    ) -> Self {
        Self {
            id,
            topic,
            prefix,
            environment,
            team,
            role,
            contract: contract.map(Into::into),
            accepted: is_accepted,
            declined: decline_reason,
            revision,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkIn {
    team: String,
    environment: String,
    role: LinkRole,
    contract: Option<ContractIn>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AcceptanceIn {
    topic: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CopyIn {
    to: String,
    /// That you mean to replace the contract there, or to release the requests that wait for it.
    #[serde(default)]
    confirm: bool,
}

pub async fn list(call: Call, Path(topic): Path<String>) -> Answer<Page<LinkOut>> {
    let links = call.workflow.links(&call.workflow.topic(&topic).await?).await?;
    Ok(Json(call.paging()?.slice(links)?.map(Into::into)))
}

#[derive(Serialize, JsonSchema)]
pub struct CheckedLinkOut {
    #[serde(flatten)]
    link: LinkOut,
    /// Where its contract does not hold against the latest version.
    breaches: Vec<Breach>,
    /// What the contract does for the team, in a sentence.
    effect: String,
}

pub async fn read(call: Call, Path(id): Path<LinkId>) -> Answer<CheckedLinkOut> {
    let link = call.workflow.link(id).await?;
    Ok(Json(CheckedLinkOut {
        breaches: call.workflow.contract_breaches(&link).await?,
        effect: call.workflow.link_effect(&link).await?,
        link: link.into(),
    }))
}

async fn add_over(scope: Scope<'_>, call: Call, body: LinkIn) -> Created<LinkOut> {
    let contract = body.contract.as_ref().map(ContractIn::read).transpose()?;
    let link = NewLink {
        scope,
        environment: &body.environment,
        team: &body.team,
        role: body.role,
        contract,
    };
    created(call.workflow.add_link(&call.actor, &link).await?)
}

pub async fn add(
    call: Call,
    Path(topic): Path<String>,
    Body(body): Body<LinkIn>,
) -> Created<LinkOut> {
    add_over(Scope::Topic(&topic), call, body).await
}

pub async fn add_for_prefix(
    call: Call,
    Path(prefix): Path<String>,
    Body(body): Body<LinkIn>,
) -> Created<LinkOut> {
    add_over(Scope::Prefix(&prefix), call, body).await
}

pub async fn set_contract(
    call: Call,
    Path(id): Path<LinkId>,
    Body(body): Body<ContractEditIn>,
) -> Answer<LinkOut> {
    let edit = Edit { revision: body.revision, is_confirmed: body.confirm };
    let link = call.workflow.set_contract(&call.actor, id, Some(&body.parts.read()?), edit).await?;
    Ok(Json(link.into()))
}

pub async fn remove_contract(call: Call, Path(id): Path<LinkId>) -> Answer<LinkOut> {
    let revision = call.filter("revision").parse().ok();
    let edit = Edit { revision, is_confirmed: call.is_confirmed() };
    Ok(Json(call.workflow.set_contract(&call.actor, id, None, edit).await?.into()))
}

pub async fn accept(
    call: Call,
    Path(id): Path<LinkId>,
    Body(body): Body<AcceptanceIn>,
) -> Answer<LinkOut> {
    Ok(Json(call.workflow.accept_link(&call.actor, id, body.topic.as_deref()).await?.into()))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LinkDeclineIn {
    /// For a link by prefix, the topic that you answer for.
    topic: Option<String>,
    reason: String,
}

pub async fn decline(
    call: Call,
    Path(id): Path<LinkId>,
    Body(body): Body<LinkDeclineIn>,
) -> Answer<LinkOut> {
    Ok(Json(
        call.workflow
            .decline_link(&call.actor, id, body.topic.as_deref(), &body.reason)
            .await?
            .into(),
    ))
}

pub async fn list_all(call: Call) -> Answer<Page<LinkOut>> {
    Ok(Json(call.workflow.all_links(&call.filter("team"), &call.paging()?).await?.map(Into::into)))
}

pub async fn copy(
    call: Call,
    Path(id): Path<LinkId>,
    Body(body): Body<CopyIn>,
) -> Created<LinkOut> {
    created(call.workflow.copy_link(&call.actor, id, &body.to, body.confirm).await?)
}

pub async fn remove(call: Call, Path(id): Path<LinkId>) -> Done {
    done(call.workflow.remove_link(&call.actor, id, call.is_confirmed()).await)
}

pub async fn to_accept(call: Call) -> Answer<Page<LinkOut>> {
    Ok(Json(call.workflow.links_to_accept(&call.actor, &call.paging()?).await?.map(Into::into)))
}
