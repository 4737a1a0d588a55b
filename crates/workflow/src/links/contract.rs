//! What a linked team reads or writes.

use countersign_schema::{Format, Reading, Source, intake};
use serde::{Deserialize, Serialize};

use super::{Link, LinkId, LinkRole, Scope, find};
use crate::db::Json;
use crate::environments::Environment;
use crate::subjects::value_subject;
use crate::versions::{self, Version, fields_of};
use crate::{Actor, Code, Error, Refusal, Result, Workflow, compute, requests};

const MAX_FIELDS: usize = 1000;

/// Stored as JSON, so a name never changes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Contract {
    Schema {
        source: Source,
    },
    /// With its text, since the number means nothing in the next environment.
    Version {
        environment: String,
        number: i64,
        source: Source,
    },
    Fields {
        paths: Vec<String>,
    },
}

#[derive(Clone, Debug)]
pub enum NewContract<'a> {
    Schema { bytes: &'a [u8], format: Option<&'a str> },
    Version(i64),
    Fields(Vec<String>),
}

impl From<Json<Option<Contract>>> for Option<Contract> {
    fn from(Json(contract): Json<Self>) -> Self {
        contract
    }
}

impl Contract {
    pub fn source(&self) -> Option<&Source> {
        let (Self::Schema { source } | Self::Version { source, .. }) = self else { return None };
        Some(source)
    }

    /// To follow "with".
    pub fn in_words(&self) -> String {
        const NAMED: usize = 5;
        match self {
            Self::Schema { source } => {
                format!("a schema of its own in {}", source.format.in_words())
            }
            Self::Version { environment, number, .. } => {
                format!("version {number} of {environment}")
            }
            Self::Fields { paths } if paths.len() > NAMED => format!("{} fields", paths.len()),
            Self::Fields { paths } => {
                format!("the field{} {}", if paths.len() == 1 { "" } else { "s" }, paths.join(", "))
            }
        }
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::invalid("contract", message)
}

impl Workflow {
    /// `None` takes the contract away.
    pub async fn set_contract(
        &self,
        actor: &Actor,
        id: LinkId,
        contract: Option<&NewContract<'_>>,
    ) -> Result<Link> {
        let link = self.link(id).await?;
        actor.must_act_for(link.team_id, &link.team)?;
        let environment = self.environment(&link.environment).await?;
        let contract = match contract {
            Some(contract) => {
                Some(self.read_contract(link.as_scope(), &environment, link.role, contract).await?)
            }
            None => None,
        };
        self.store_contract(actor, id, contract).await
    }

    pub(super) async fn store_contract(
        &self,
        actor: &Actor,
        id: LinkId,
        contract: Option<Contract>,
    ) -> Result<Link> {
        let mut tx = self.db.write().await?;
        let before = find(&mut tx, id).await?;
        sql!("UPDATE links SET contract_json = $2 WHERE id = $1", id, Json(&contract))
            .run(&mut tx)
            .await?;
        let link = find(&mut tx, id).await?;
        if before.contract.is_none() {
            self.ask_to_accept(&mut tx, actor, &link).await?;
        }
        self.follow_edit(&mut tx, actor, &link, "changed the contract of").await?;
        tx.commit(link.audit(actor, "link.contract_set")).await?;
        Ok(link)
    }

    /// It need not hold against the latest version, since it may be written for the next.
    pub(super) async fn read_contract(
        &self,
        scope: Scope<'_>,
        environment: &Environment,
        role: LinkRole,
        new: &NewContract<'_>,
    ) -> Result<Contract> {
        let (mut live, mut proposed) = (Vec::new(), None);
        if let Scope::Topic(topic) = scope {
            let subject = self.subject(&value_subject(&self.topic(topic).await?.name)).await?;
            self.refresh_briefly(&subject, environment).await;
            let mut conn = self.db.read();
            live = versions::live(&mut conn, subject.id, environment.id).await?;
            proposed = requests::proposed_on(&mut conn, subject.id, environment.id).await?;
        }
        let latest = live.last().and_then(Version::source);
        match new {
            NewContract::Schema { bytes, format } => {
                let named = format.map(Format::named).transpose().map_err(invalid)?;
                let bytes = bytes.to_vec();
                let source = compute(move || own_schema(&bytes, named, latest)).await?;
                let source = source.map_err(|error| Refusal {
                    position: error.position,
                    ..Code::SchemaInvalid
                        .because(format!("The contract is invalid. {error}"))
                        .at("contract")
                })?;
                Ok(Contract::Schema { source })
            }
            NewContract::Version(number) => {
                let source =
                    live.iter().find(|version| version.number == *number).and_then(Version::source);
                let source = source.ok_or_else(|| {
                    invalid(format!(
                        "{} has no version {number} \
                    of one topic to pin. Pick another, or give a schema.",
                        environment.name
                    ))
                })?;
                Ok(Contract::Version {
                    environment: environment.name.clone(),
                    number: *number,
                    source,
                })
            }
            NewContract::Fields(_) if role == LinkRole::Producer => Err(invalid(
                "A producer's contract is the whole schema that it writes. Give a schema or a \
                 version.",
            )),
            NewContract::Fields(paths) if paths.is_empty() || paths.len() > MAX_FIELDS => {
                Err(invalid(format!("Tick from 1 to {MAX_FIELDS} fields.")))
            }
            NewContract::Fields(paths) => {
                let known = [fields_of(latest).await?, fields_of(proposed).await?].concat();
                match paths.iter().find(|path| known.iter().all(|field| field.path != **path)) {
                    Some(unknown) => Err(Error::not_found("field", unknown)).map_err(|error| {
                        invalid(format!(
                            "{error} Pick from the topic's latest version, or give a schema."
                        ))
                    }),
                    None => Ok(Contract::Fields { paths: paths.clone() }),
                }
            }
        }
    }
}

/// It may name the types that the topic's latest version refers to.
fn own_schema(
    bytes: &[u8],
    named: Option<Format>,
    latest: Option<Source>,
) -> Result<Source, countersign_schema::SchemaError> {
    let text = intake::read(bytes)?;
    let format = named
        .or_else(|| Format::of(&text))
        .or(latest.as_ref().map(|latest| latest.format))
        .unwrap_or_default();
    let mut source = Source { format, text, imports: Vec::new() };
    if source.parse(Reading::New).is_err() {
        source.imports = latest
            .filter(|latest| latest.format == format)
            .map_or(Vec::new(), |latest| latest.imports);
        source.parse(Reading::New)?;
    }
    Ok(source)
}
