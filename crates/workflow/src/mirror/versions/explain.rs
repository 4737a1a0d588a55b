//! Comparing stored versions with each other, or with a new schema.

use countersign_registry::DataContract;
use countersign_schema::{Explanation, Field, Format, Level, Reading, Schema, SchemaError, Source};

use super::{Version, known_level, with_tags_of};
use crate::catalog::{Subject, environments};
use crate::{Database, Result, compute};

/// `None` for a first version, or if a schema cannot be parsed.
pub async fn explain(
    (source, data_contract): (Source, &DataContract),
    history: Vec<Version>,
    level: Option<Level>,
) -> Result<Option<Explanation>> {
    let data_contract = data_contract.clone();
    compute(move || {
        explain_parsed((&source.parse(Reading::Stored).ok()?, &data_contract), &history, level)
    })
    .await
}

/// A registry that does not tell its level most likely has the default.
pub fn explain_parsed(
    (new, data_contract): (&Schema, &DataContract),
    history: &[Version],
    level: Option<Level>,
) -> Option<Explanation> {
    let beside = data_contract.changes_from(&history.last()?.data_contract.whole);
    let level = level.unwrap_or_default();
    Some(Explanation::of_stored(new, history, level, |old| (old.number, old.read()))?.and(beside))
}

/// Empty for a schema that we cannot read.
pub async fn fields_of(source: Option<Source>) -> Result<Vec<Field>> {
    fields_with_tags(source, DataContract::default()).await
}

/// The same, with the tags that `data_contract` gives them.
pub async fn fields_with_tags(
    source: Option<Source>,
    data_contract: DataContract,
) -> Result<Vec<Field>> {
    let Some(source) = source else { return Ok(Vec::new()) };
    let fields =
        move || Some(with_tags_of(source.parse(Reading::Stored).ok()?, &data_contract).fields());
    Ok(compute(fields).await?.unwrap_or_default())
}

impl Version {
    /// `None` if it is in a format that we do not know, or lacks the texts that it refers to.
    pub fn source(&self) -> Option<Source> {
        if self.references.are_unread() {
            return None;
        }
        Some(Source {
            format: self.format.parse().ok()?,
            text: self.schema.clone(),
            imports: self.references.imports.clone(),
        })
    }

    pub(crate) fn parse(&self) -> Option<Schema> {
        self.read().ok()
    }

    pub(crate) fn parse_with_tags(&self) -> Option<Schema> {
        Some(with_tags_of(self.parse()?, &self.data_contract.whole))
    }

    fn read(&self) -> Result<Schema, SchemaError> {
        let format = Format::named(&self.format)
            .map_err(|message| SchemaError { message, position: None })?;
        Source { format, text: self.schema.clone(), imports: self.references.imports.clone() }
            .parse(Reading::Stored)
    }
}

/// Compares any two versions as if `new` followed `old`, under the level of `old`'s environment.
pub async fn compare_versions(
    db: &Database,
    subject: &Subject,
    old: &Version,
    new: &Version,
) -> Result<Option<Explanation>> {
    let Some(source) = new.source() else {
        return Ok(None);
    };
    let mut conn = db.read();
    let environment = environments::find(&mut conn, &old.environment).await?;
    let level = known_level(&mut conn, subject.id, &environment).await?;
    drop(conn);
    explain((source, &new.data_contract.whole), vec![old.clone()], level).await
}

/// Each live version's environment and number as last read, by environment and then rising.
pub async fn known_versions(db: &Database, subject: &Subject) -> Result<Vec<(String, i64)>> {
    sql!(
        "SELECT e.name, v.number FROM versions v JOIN environments e ON e.id = v.environment_id
         WHERE v.subject_id = $1 AND v.gone_at IS NULL ORDER BY e.id, v.number",
        subject.id
    )
    .all(&mut db.read())
    .await
}
