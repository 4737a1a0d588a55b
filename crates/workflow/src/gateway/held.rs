//! Finding a client's schema among a subject's versions where the registry's lookup misses it, as
//! when the client sends a Protobuf descriptor and the subject holds the text.

use countersign_registry::wire::SchemaBody;
use countersign_registry::{DataContract, RegistryError};
use countersign_schema::{Format, Source, wire};

use super::Upstream;
use crate::catalog::environments::unable_to_validate;
use crate::catalog::{Environment, Subject, subjects};
use crate::mirror::{Version, versions};
use crate::{Context, Error, Result, compute};

/// Of a subject that is not in the catalogue, this many of the latest versions are compared.
const VERSIONS_FETCHED: usize = 50;

/// A schema that a client sent, with all that it imports.
#[derive(Clone)]
pub(super) struct Sent {
    pub source: Source,
    pub data_contract: DataContract,
}

pub(super) fn format_of(schema: &SchemaBody) -> Result<Format> {
    schema.format().map_err(|advice| Error::invalid("schemaType", advice))
}

impl Sent {
    /// The first of `candidates` that means the same, and has the metadata and rules that were sent.
    pub async fn first_among<T: Send + 'static>(
        &self,
        mut candidates: Vec<(T, Source, DataContract)>,
    ) -> Result<Option<T>> {
        candidates.retain(|(_, source, data_contract)| {
            source.format == self.source.format && data_contract.covers(&self.data_contract)
        });
        if candidates.is_empty() {
            return Ok(None);
        }
        let sent = self.source.clone();
        compute(move || {
            let wanted = wire::meaning(&sent).ok()?;
            let is_same = |source: &Source| wire::meaning(source).is_ok_and(|it| it == wanted);
            candidates.into_iter().find(|(_, source, _)| is_same(source)).map(|(found, ..)| found)
        })
        .await
    }

    /// The number of the latest version of `subject` that holds it.
    pub async fn held_in(
        &self,
        cx: &Context,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<Option<i64>> {
        versions::must_refresh(cx, subject, environment).await?;
        let live = versions::live(&mut cx.db.read(), subject.id, environment.id).await?;
        let candidate = |it: Version| Some((it.number, it.source()?, it.data_contract.whole));
        self.first_among(live.into_iter().rev().filter_map(candidate).collect()).await
    }
}

async fn versions_in_registry(
    upstream: &Upstream,
    subject: &str,
) -> Result<Vec<(i64, Source, DataContract)>, RegistryError> {
    let (client, name) = (upstream.client()?, upstream.full_name(subject));
    let mut numbers = client.version_numbers(&name).await?;
    numbers.reverse();
    numbers.truncate(VERSIONS_FETCHED);
    let mut found = Vec::new();
    for stored in client.versions(&name, &numbers).await? {
        let Ok(format) = stored.format().parse() else { continue };
        let imports = match client.imports(stored.references()).await {
            Err(RegistryError::Invalid(_)) => continue,
            imports => imports?,
        };
        let source = Source { format, text: stored.schema, imports };
        found.push((stored.version, source, stored.data_contract));
    }
    Ok(found)
}

/// The number of the version of `subject` that means the same as `schema`.
pub async fn version_by_meaning(
    cx: &Context,
    upstream: &Upstream,
    subject: &str,
    schema: &SchemaBody,
) -> Result<Option<i64>> {
    let unable = |error| unable_to_validate(&upstream.environment, &error);
    let client = upstream.client().map_err(unable)?;
    let imports = match client.imports(upstream.for_registry(schema).references()).await {
        // No version can refer to what is not there.
        Err(RegistryError::Invalid(_)) => return Ok(None),
        imports => imports.map_err(unable)?,
    };
    let source = Source { format: format_of(schema)?, text: schema.schema.clone(), imports };
    let sent = Sent { source, data_contract: schema.data_contract.clone() };
    let known = subjects::optional(&mut cx.db.read(), subject).await?;
    match known {
        Some(subject) => sent.held_in(cx, &subject, &upstream.environment).await,
        None => {
            sent.first_among(versions_in_registry(upstream, subject).await.map_err(unable)?).await
        }
    }
}
