//! A version's `metadata` and `ruleSet`. They leave this crate only with sensitive values masked.

use countersign_registry::{Config, DataContract};
use countersign_schema::Schema;
use serde_json::Value;

use crate::base::{Json, Tx};
use crate::{Result, VersionId};

#[derive(Clone, Debug, Hash, Default, sqlx::FromRow)]
pub struct HeldDataContract {
    #[sqlx(rename = "data_contract_json", try_from = "Json<DataContract>")]
    pub(crate) whole: DataContract,
    /// Without what one registry adds, such as the rule with its own encryption key.
    #[sqlx(rename = "own_data_contract_json", try_from = "Json<DataContract>")]
    pub(crate) own: DataContract,
}

impl From<Json<Self>> for DataContract {
    fn from(Json(contract): Json<Self>) -> Self {
        contract
    }
}

impl HeldDataContract {
    pub(crate) fn under(config: &Config, whole: DataContract) -> Self {
        Self { own: config.own_part(&whole), whole }
    }

    pub fn masked(&self) -> DataContract {
        self.whole.masked()
    }

    /// The part to copy into a request for another environment.
    pub fn masked_own_part(&self) -> DataContract {
        self.own.masked()
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.own.identity() == other.own.identity()
            || self.whole.identity() == other.whole.identity()
    }

    pub(super) async fn store(&self, tx: &mut Tx, version: VersionId) -> Result<()> {
        let query = "UPDATE versions SET data_contract_json = $2, own_data_contract_json = $3,
            is_data_contract_unread = 0 WHERE id = $1";
        sql!(query, version, Json(&self.whole), Json(&self.own)).run(tx).await.map(drop)
    }
}

/// Adds the tags that a version's `metadata` gives its fields to those in its text.
pub fn with_tags_of(schema: Schema, data_contract: &DataContract) -> Schema {
    let tags = data_contract.metadata().and_then(|metadata| metadata.get("tags")?.as_object());
    let names = |list: &Value| {
        let all = list.as_array().into_iter().flatten();
        all.filter_map(Value::as_str).map(str::to_owned).collect()
    };
    let by_field = tags.into_iter().flatten().map(|(field, list)| (field.clone(), names(list)));
    schema.with_tags(&by_field.collect())
}
