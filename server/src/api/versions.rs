use axum::Json;
use axum::extract::Path;
use countersign_schema::Field;
use countersign_workflow::references::Reference;
use countersign_workflow::requests::RequestId;
use countersign_workflow::versions::{Origin, Version, fields_of};
use countersign_workflow::{Code, Error, Page};
use serde::Serialize;

use super::Answer;
use super::extract::Call;
use crate::explanation::ExplanationOut;

#[derive(Serialize)]
pub struct VersionOut {
    environment: String,
    version: i64,
    schema_id: i64,
    format: String,
    schema: String,
    references: Vec<Reference>,
    fingerprint: String,
    origin: Origin,
    request: Option<RequestId>,
}

impl From<Version> for VersionOut {
    fn from(version: Version) -> Self {
        Self {
            environment: version.environment,
            version: version.number,
            schema_id: version.registry_id,
            format: version.format,
            schema: version.schema,
            references: version.references.direct,
            fingerprint: version.fingerprint,
            origin: version.origin,
            request: version.request_id,
        }
    }
}

#[derive(Serialize)]
pub struct VersionWithFieldsOut {
    #[serde(flatten)]
    version: VersionOut,
    fields: Vec<Field>,
}

pub async fn read(
    call: Call,
    Path((subject, environment, number)): Path<(String, String, i64)>,
) -> Answer<VersionWithFieldsOut> {
    let version = call
        .workflow
        .version(&call.workflow.subject(&subject).await?, &environment, number)
        .await?;
    Ok(Json(VersionWithFieldsOut {
        fields: fields_of(version.source()).await?,
        version: version.into(),
    }))
}

pub async fn list(call: Call, Path(subject): Path<String>) -> Answer<Page<VersionOut>> {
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
