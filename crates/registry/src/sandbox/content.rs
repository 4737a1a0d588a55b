//! What one schema id stands for.

use countersign_schema::{Format, registry_identity};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::wire::{Failure, SchemaBody};
use crate::{DataContract, Reference};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Content {
    pub schema: String,
    #[serde(default)]
    pub format: Format,
    #[serde(default)]
    pub references: Vec<Reference>,
    #[serde(flatten)]
    pub data_contract: DataContract,
}

pub type Identity = (String, Format, Vec<Reference>, String);

impl Content {
    pub fn identity(&self) -> Result<Identity, Failure> {
        let text = registry_identity(self.format, &self.schema).map_err(Failure::invalid_schema)?;
        Ok((text, self.format, self.references.clone(), self.data_contract.identity()))
    }

    /// As in a reply, which leaves out the defaults.
    pub fn describe(&self) -> Value {
        json!(SchemaBody::new(self.format, &self.schema, &self.references, &self.data_contract))
    }
}
