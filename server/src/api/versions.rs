use axum::Json;
use axum::extract::Path;
use countersign_schema::Field;
use countersign_workflow::mirror::{Origin, Reference, Version, fields_with_tags};
use countersign_workflow::queries::lineage::{Decision, Onward, Step};
use countersign_workflow::{Code, Error, Page, RequestId, VersionId};
use schemars::JsonSchema;
use serde::Serialize;

use super::Answer;
use super::data_contract::DataContractOut;
use super::extract::Call;
use super::requests::RequestOut;
use crate::explanation::ExplanationOut;

#[derive(Serialize, JsonSchema)]
pub struct VersionOut {
    /// It holds even once the version is deleted.
    id: VersionId,
    subject: String,
    environment: String,
    version: i64,
    schema_id: i64,
    format: String,
    schema: String,
    references: Vec<Reference>,
    #[serde(flatten)]
    data_contract: DataContractOut,
    fingerprint: String,
    origin: Origin,
    request: Option<RequestId>,
    /// For drift, whether the owners have accepted it.
    acknowledged: bool,
    deleted: bool,
    /// Pub/Sub's name for it.
    revision_id: Option<String>,
    /// Why its text cannot be analysed.
    problem: Option<String>,
}

impl From<Version> for VersionOut {
    fn from(version: Version) -> Self {
        Self {
            id: version.id,
            subject: version.subject,
            acknowledged: version.is_acknowledged,
            deleted: version.gone_at.is_some(),
            revision_id: version.revision_id,
            problem: version.error,
            environment: version.environment,
            version: version.number,
            schema_id: version.registry_id,
            format: version.format,
            schema: version.schema,
            references: version.references.direct,
            data_contract: version.data_contract.masked().into(),
            fingerprint: version.fingerprint,
            origin: version.origin,
            request: version.request_id,
        }
    }
}

#[derive(Serialize, JsonSchema)]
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
        fields: fields_with_tags(version.source(), version.data_contract.masked()).await?,
        version: version.into(),
    }))
}

pub async fn list(call: Call, Path(subject): Path<String>) -> Answer<Page<VersionOut>> {
    let subject = call.workflow.subject(&subject).await?;
    let versions_by_environment = match call.filter("environment").as_str() {
        "" => call.workflow.versions_by_environment(&subject).await?,
        name => {
            vec![call.workflow.versions_in(&subject, call.workflow.environment(name).await?).await?]
        }
    };
    if let Some((in_environment, error)) = versions_by_environment
        .iter()
        .find_map(|in_environment| Some((in_environment, in_environment.error.as_ref()?)))
    {
        return Err(Code::RegistryUnreachable
            .because(format!("{}: {error}", in_environment.environment.name))
            .into());
    }
    let versions = versions_by_environment
        .into_iter()
        .flat_map(|in_environment| in_environment.versions)
        .collect();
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

#[derive(Serialize, JsonSchema)]
pub struct ChainOut {
    #[serde(flatten)]
    version: VersionOut,
    /// From where the content first appeared to this version.
    chain: Vec<StepOut>,
    /// Its promotions, open ones included, each followed by theirs.
    onwards: Vec<StepOut>,
    /// For Pub/Sub, what an operator runs to let the topic take it.
    attach_command: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct StepOut {
    id: Option<VersionId>,
    environment: String,
    version: Option<i64>,
    fingerprint: Option<String>,
    request: Option<RequestOut>,
    /// All who wrote the request that published it.
    authors: Vec<String>,
    votes: Vec<Decision>,
}

impl From<Step> for StepOut {
    fn from(Step { version, request, authors, decisions }: Step) -> Self {
        let Version { id, environment, number, fingerprint, .. } = version;
        Self {
            id: Some(id),
            environment,
            version: Some(number),
            fingerprint: Some(fingerprint),
            request: request.map(Into::into),
            authors,
            votes: decisions,
        }
    }
}

pub async fn chain(call: Call, Path(id): Path<VersionId>) -> Answer<ChainOut> {
    let workflow = &call.workflow;
    let version = workflow.version_by_id(id).await?;
    let chain = workflow.chain(&version).await?;
    let onward = |onward| match onward {
        Onward::Published(step) => StepOut::from(*step),
        Onward::Requested(request) => StepOut {
            id: None,
            environment: request.environment.clone(),
            version: None,
            fingerprint: None,
            request: Some((*request).into()),
            authors: Vec::new(),
            votes: Vec::new(),
        },
    };
    let (subject, environment) = (
        workflow.subject(&version.subject).await?,
        workflow.environment(&version.environment).await?,
    );
    Ok(Json(ChainOut {
        attach_command: version.attach_command(&subject, &environment),
        version: version.into(),
        chain: chain.steps.into_iter().map(Into::into).collect(),
        onwards: chain.onwards.into_iter().map(onward).collect(),
    }))
}
