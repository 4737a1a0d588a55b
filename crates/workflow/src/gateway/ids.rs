//! What our copy of a registry knows of a schema's id.

use countersign_registry::wire::SchemaBody;
use countersign_schema::{Import, text};

use super::Upstream;
use crate::base::Sql;
use crate::mirror::versions;
use crate::{Database, Result, VersionId};

/// Rows that were read from another address say nothing about this registry's ids.
fn versions_with(upstream: &Upstream, id: i64) -> Sql {
    let query = "SELECT v.id, s.name FROM versions v JOIN subjects s ON s.id = v.subject_id
        JOIN baselines b ON b.subject_id = v.subject_id AND b.environment_id = v.environment_id
        WHERE v.environment_id = $1 AND v.registry_id = $2 AND v.gone_at IS NULL
          AND b.registry_address = $3 LIMIT 1";
    sql!(query, upstream.environment.id, id, upstream.environment.registry_address())
}

async fn version_with(db: &Database, upstream: &Upstream, id: i64) -> Result<Option<VersionId>> {
    let found: Option<(VersionId, String)> =
        versions_with(upstream, id).optional(&mut db.read()).await?;
    let is_inside = |name: &str| upstream.subject_stored_as(&upstream.full_name(name)).is_some();
    Ok(found.filter(|(_, subject)| is_inside(subject)).map(|(version, _)| version))
}

/// Whether a live version in the environment is known to have this id.
pub async fn has_schema_id(db: &Database, upstream: &Upstream, id: i64) -> Result<bool> {
    Ok(version_with(db, upstream, id).await?.is_some())
}

/// The schema with this id and the texts that it imports, for when the registry does not answer.
pub async fn stored_schema(
    db: &Database,
    upstream: &Upstream,
    id: i64,
) -> Result<Option<(SchemaBody, Vec<Import>)>> {
    let id = version_with(db, upstream, id).await?;
    let Some(version) = versions::by_id(&mut db.read(), id).await? else { return Ok(None) };
    Ok(version.source().map(|source| {
        let (schema, references) = (text::plain(&source.text), &version.references.direct);
        let body =
            SchemaBody::new(source.format, &schema, references, &version.data_contract.whole);
        (upstream.for_registry(&body), source.imports)
    }))
}
