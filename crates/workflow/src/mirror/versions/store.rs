//! Writing version rows. A row is never deleted, since requests point at it.

use countersign_registry::{Config, StoredVersion};
use countersign_schema::{Format, Level, Reading, Source, text};

use super::{HeldDataContract, Origin};
use crate::base::{Json, Tx};
use crate::mirror::{References, drift, search_index};
use crate::{EnvironmentId, Result, SubjectId, Timestamp, VersionId};

/// A version that a registry holds and we do not, ready to store.
pub(crate) struct Found {
    pub stored: StoredVersion,
    references: References,
    data_contract: HeldDataContract,
    pub fingerprint: String,
    stored_fingerprint: String,
    error: Option<String>,
}

impl Found {
    /// Parses the schema, so call it through `compute`.
    pub fn new(stored: StoredVersion, references: References, config: &Config) -> Self {
        let error = match stored.format().parse::<Format>() {
            Ok(_) if references.are_unread() => Some(unread(&references)),
            Ok(format) => {
                let source = Source {
                    format,
                    text: stored.schema.clone(),
                    imports: references.imports.clone(),
                };
                source.parse(Reading::Stored).err().map(|error| error.to_string())
            }
            Err(_) => Some(format!("Countersign does not read the format `{}`.", stored.format())),
        };
        let data_contract = HeldDataContract::under(config, stored.data_contract.clone());
        Self { error, ..Self::unparsed(stored, references, data_contract) }
    }

    fn unparsed(
        stored: StoredVersion,
        references: References,
        data_contract: HeldDataContract,
    ) -> Self {
        let stored_fingerprint = text::fingerprint(&stored.schema);
        let fingerprint = match references.imports.as_slice() {
            [] => stored_fingerprint.clone(),
            imports => Source::fingerprint_of(&stored.schema, imports),
        };
        Self { stored, references, data_contract, fingerprint, stored_fingerprint, error: None }
    }
}

fn unread(references: &References) -> String {
    let names = references.direct.iter().take(5).map(|each| format!("`{}`", each.subject));
    format!(
        "The registry did not hand over all that it refers to through {}. Check that those \
         versions exist, and that the environment's account may read them. Each sync tries again.",
        names.collect::<Vec<_>>().join(", ")
    )
}

/// Gives a version the imports that could not be read when it was stored.
pub(super) async fn complete(tx: &mut Tx, id: VersionId, found: &Found) -> Result<()> {
    let subject: Vec<SubjectId> = sql!(
        "UPDATE versions SET imports_json = $2, fingerprint = $3, trouble = $4
         WHERE id = $1 AND imports_json = '[]' RETURNING subject_id",
        id,
        Json(&found.references.imports),
        found.fingerprint,
        found.error.as_deref().map(storable),
    )
    .values(tx)
    .await?;
    search_index::mark(tx, subject).await
}

fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// Returns the first one's id.
pub async fn insert_all(
    tx: &mut Tx,
    environment: EnvironmentId,
    versions: &[(SubjectId, &Found)],
    origin: Origin,
) -> Result<VersionId> {
    let (ids, now) = (tx.next_ids("versions", versions.len()).await?, tx.now());
    let rows = versions.iter().zip(ids.clone()).map(|((subject, found), id)| {
        let Found { stored, references, data_contract, fingerprint, stored_fingerprint, error } =
            found;
        row![
            id,
            subject,
            environment,
            stored.version,
            stored.id,
            stored.revision,
            storable(&stored.format()),
            storable(&stored.schema),
            Json(&references.direct),
            Json(&references.imports),
            Json(&data_contract.whole),
            Json(&data_contract.own),
            fingerprint,
            stored_fingerprint,
            error.as_deref().map(storable),
            origin,
            now,
        ]
    });
    let into = "versions (id, subject_id, environment_id, number, registry_id, revision_id, format,
        schema_text, references_json, imports_json, data_contract_json, own_data_contract_json,
        fingerprint, stored_fingerprint, trouble, origin, seen_at)";
    tx.insert_all(into, rows.collect()).await?;
    search_index::mark(tx, versions.iter().map(|(subject, _)| *subject).collect::<Vec<_>>())
        .await?;
    Ok(VersionId(ids.start))
}

/// Stores the level that a request has set, so that the next reading does not take it for drift.
pub async fn note_level(
    tx: &mut Tx,
    (subject, environment): (SubjectId, EnvironmentId),
    level: Level,
) -> Result<()> {
    drift::settle_level(tx, (subject, environment)).await?;
    let query = "UPDATE baselines SET level = $3 WHERE subject_id = $1 AND environment_id = $2";
    sql!(query, subject, environment, <&str>::from(level)).run(tx).await.map(drop)
}

pub async fn retire(tx: &mut Tx, id: VersionId) -> Result<bool> {
    let query = "UPDATE versions SET gone_at = $2 WHERE id = $1 AND gone_at IS NULL
                 RETURNING subject_id";
    let subject: Option<SubjectId> = sql!(query, id, tx.now()).values(tx).await?.pop();
    search_index::mark(tx, subject).await?;
    Ok(subject.is_some())
}

pub(super) enum Put {
    New,
    /// Listed again after it was gone, as after a loss of rights. It keeps its row and origin.
    Back,
    Unchanged,
}

/// Makes `stored` a live version.
pub(super) async fn put(
    tx: &mut Tx,
    (subject, environment): (SubjectId, EnvironmentId),
    found @ Found { stored, .. }: &Found,
    origin: Origin,
) -> Result<(VersionId, Put)> {
    let same: Option<(VersionId, Option<Timestamp>)> = sql!(
        "SELECT id, gone_at FROM versions
         WHERE subject_id = $1 AND environment_id = $2 AND number = $3
           AND registry_id = $4 AND stored_fingerprint = $5",
        subject,
        environment,
        stored.version,
        stored.id,
        found.stored_fingerprint,
    )
    .optional(tx)
    .await?;
    if let Some((id, None)) = same {
        return Ok((id, Put::Unchanged));
    }
    // After a permanent delete a registry gives the same numbers to other content.
    let query = "UPDATE versions SET gone_at = $4
        WHERE subject_id = $1 AND environment_id = $2 AND number = $3 AND gone_at IS NULL";
    sql!(query, subject, environment, stored.version, tx.now()).run(tx).await?;
    if let Some((id, _)) = same {
        sql!("UPDATE versions SET gone_at = NULL WHERE id = $1", id).run(tx).await?;
        search_index::mark(tx, [subject]).await?;
        return Ok((id, Put::Back));
    }
    Ok((insert_all(tx, environment, &[(subject, found)], origin).await?, Put::New))
}

/// Records that a request published `submitted`, which the registry holds as `stored`. A read that
/// saw the version first will have taken it for drift.
pub async fn adopt(
    tx: &mut Tx,
    place: (SubjectId, EnvironmentId),
    stored: &StoredVersion,
    (submitted, fingerprint, references): (&Source, &str, &References),
    reviewed: &HeldDataContract,
) -> Result<VersionId> {
    let whole = stored.data_contract.clone();
    let is_kept = whole.missing_from(&reviewed.whole).is_empty();
    let own = if is_kept { reviewed.own.clone() } else { whole.clone() };
    let found =
        Found::unparsed(stored.clone(), references.clone(), HeldDataContract { whole, own });
    let (id, _) = put(tx, place, &found, Origin::Request).await?;
    found.data_contract.store(tx, id).await?;
    search_index::mark(tx, [place.0]).await?;
    drift::settle_version(tx, id, drift::Kind::Added).await?;
    sql!(
        "UPDATE versions SET origin = $2, format = $3, schema_text = $4, fingerprint = $5,
             references_json = $6, imports_json = $7, trouble = NULL
         WHERE id = $1",
        id,
        Origin::Request,
        <&str>::from(submitted.format),
        submitted.text,
        fingerprint,
        Json(&references.direct),
        Json(&references.imports),
    )
    .run(tx)
    .await?;
    Ok(id)
}
