//! Writing version rows. A row is never deleted, since requests point at it.

use countersign_registry::StoredVersion;
use countersign_schema::{Level, Source, text};

use super::{Origin, VersionId};
use crate::db::{Json, Tx};
use crate::environments::EnvironmentId;
use crate::references::References;
use crate::requests::Content;
use crate::subjects::SubjectId;
use crate::{Result, Timestamp};

/// After a request has set it, so that the next reading does not take it for drift.
pub(crate) async fn note_level(
    tx: &mut Tx,
    (subject, environment): (SubjectId, EnvironmentId),
    level: Level,
) -> Result<()> {
    let query = "UPDATE baselines SET level = $3 WHERE subject_id = $1 AND environment_id = $2";
    sql!(query, subject, environment, <&str>::from(level)).run(tx).await.map(drop)
}

pub(crate) async fn retire(tx: &mut Tx, id: VersionId) -> Result<bool> {
    let changed = sql!(
        "UPDATE versions SET gone_at = $2 WHERE id = $1 AND gone_at IS NULL",
        id,
        Timestamp::now()
    );
    Ok(changed.run(tx).await? > 0)
}

pub(super) enum Put {
    New,
    /// Gone and back again, as after a spell without rights. It keeps its row, and so its origin.
    Back,
    Unchanged,
}

/// Makes `stored` a live version.
pub(super) async fn put(
    tx: &mut Tx,
    (subject, environment): (SubjectId, EnvironmentId),
    (stored, references): (&StoredVersion, &References),
    origin: Origin,
) -> Result<(VersionId, Put)> {
    let fingerprint = text::fingerprint(&stored.schema);
    let same: Option<(VersionId, Option<Timestamp>)> = sql!(
        "SELECT id, gone_at FROM versions
         WHERE subject_id = $1 AND environment_id = $2 AND number = $3
           AND registry_id = $4 AND stored_fingerprint = $5",
        subject,
        environment,
        stored.version,
        stored.id,
        fingerprint,
    )
    .optional(tx)
    .await?;
    if let Some((id, None)) = same {
        return Ok((id, Put::Unchanged));
    }
    // After a permanent delete a registry gives the same numbers to other content.
    sql!(
        "UPDATE versions SET gone_at = $4
         WHERE subject_id = $1 AND environment_id = $2 AND number = $3 AND gone_at IS NULL",
        subject,
        environment,
        stored.version,
        Timestamp::now(),
    )
    .run(tx)
    .await?;
    if let Some((id, _)) = same {
        sql!("UPDATE versions SET gone_at = NULL WHERE id = $1", id).run(tx).await?;
        return Ok((id, Put::Back));
    }
    let id = VersionId(tx.next_id("versions").await?);
    sql!(
        "INSERT INTO versions (id, subject_id, environment_id, number, registry_id, format,
             schema_text, references_json, imports_json, fingerprint, stored_fingerprint, origin,
             seen_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
        id,
        subject,
        environment,
        stored.version,
        stored.id,
        stored.format(),
        stored.schema.replace('\0', "\u{fffd}"),
        Json(&references.direct),
        Json(&references.imports),
        Source::fingerprint_of(&stored.schema, &references.imports),
        fingerprint,
        origin,
        Timestamp::now(),
    )
    .run(tx)
    .await?;
    Ok((id, Put::New))
}

/// Records that a request published `submitted`, which the registry holds as `stored`. A read that
/// saw the version first will have taken it for drift.
pub(crate) async fn adopt(
    tx: &mut Tx,
    place: (SubjectId, EnvironmentId),
    stored: &StoredVersion,
    submitted: &Content,
) -> Result<VersionId> {
    let (id, _) = put(tx, place, (stored, &submitted.references), Origin::Request).await?;
    sql!(
        "UPDATE versions SET origin = $2, format = $3, schema_text = $4, fingerprint = $5,
             references_json = $6, imports_json = $7
         WHERE id = $1",
        id,
        Origin::Request,
        <&str>::from(submitted.format),
        submitted.text,
        submitted.fingerprint,
        Json(&submitted.references.direct),
        Json(&submitted.references.imports),
    )
    .run(tx)
    .await?;
    Ok(id)
}
