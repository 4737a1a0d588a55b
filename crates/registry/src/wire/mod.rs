//! Confluent's bodies as they travel, for the client, the sandbox and the gateway.

mod failure;

use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use countersign_schema::Format;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::failure::Failure;
pub use crate::http::segment;
use crate::{DataContract, Reference};

pub const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";

/// The number of the version that a path names, or `None` for the latest.
pub fn version_named(version: &str) -> Result<Option<i64>, Failure> {
    match (version, version.parse()) {
        ("latest" | "-1", _) => Ok(None),
        (_, Ok(number @ 1..)) => Ok(Some(number)),
        _ => Err(Failure::new(42202, "A version is a positive number or 'latest'.")),
    }
}

/// A body with the status 200.
pub struct Answer(pub Value);

impl IntoResponse for Answer {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, MEDIA_TYPE)], self.0.to_string()).into_response()
    }
}

/// A body with any status.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: StatusCode,
    pub body: Value,
}

impl Reply {
    /// The body of a success, or else the whole reply.
    pub fn into_result(self) -> Result<Value, Self> {
        if self.status.is_success() { Ok(self.body) } else { Err(self) }
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        (self.status, Answer(self.body)).into_response()
    }
}

/// A schema as it is registered, looked up, checked and read by id. Keys are left out where they
/// can be, since the oldest registries do not know them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SchemaBody {
    #[serde(flatten)]
    pub data_contract: DataContract,
    pub schema: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    references: Option<Vec<Reference>>,
}

impl SchemaBody {
    pub fn new(
        format: Format,
        schema: &str,
        references: &[Reference],
        data_contract: &DataContract,
    ) -> Self {
        Self {
            data_contract: data_contract.clone(),
            schema: schema.to_owned(),
            schema_type: (format != Format::Avro).then(|| format.to_string().to_uppercase()),
            references: (!references.is_empty()).then(|| references.to_vec()),
        }
    }

    pub fn format(&self) -> Result<Format, String> {
        self.schema_type.as_deref().map_or(Ok(Format::Avro), Format::named)
    }

    pub fn references(&self) -> &[Reference] {
        self.references.as_deref().unwrap_or_default()
    }

    pub fn references_mut(&mut self) -> &mut [Reference] {
        self.references.as_deref_mut().unwrap_or_default()
    }
}
