//! Noting drift as it is read, and closing it when it is undone.

use countersign_schema::Level;

use super::Kind;
use crate::base::{JobKind, Tx, outbox};
use crate::{EnvironmentId, Result, SubjectId, VersionId};

type Place = (SubjectId, EnvironmentId);

async fn raise(
    tx: &mut Tx,
    (subject, environment): Place,
    kind: Kind,
    version: Option<VersionId>,
    [before, after]: [Option<&str>; 2],
) -> Result<()> {
    let id = tx.next_id("drift").await?;
    insert!(tx, drift => {
        id, subject_id: subject, environment_id: environment, kind, version_id: version,
        level_before: before, level_after: after, state: "open", told: 0, found_at: tx.now(),
    })
    .await?;
    alert_if_gateway_only(tx, id, environment).await?;
    tell_soon(tx, environment).await
}

/// Unlike the owners, the superadmins are not kept waiting until a sync ends.
async fn alert_if_gateway_only(tx: &mut Tx, drift: i64, environment: EnvironmentId) -> Result<()> {
    let query = "UPDATE drift SET awaits_alert = 1
        WHERE id = $1 AND (SELECT is_gateway_only FROM environments WHERE id = $2) = 1";
    let queued =
        sql!("SELECT id FROM outbox WHERE target_id = $1 AND kind = 'bypass'", environment);
    if sql!(query, drift, environment).run(tx).await? == 0 || queued.exists(tx).await? {
        return Ok(());
    }
    outbox::enqueue(tx, JobKind::Bypass, environment.0).await
}

pub async fn raise_version(
    tx: &mut Tx,
    place: Place,
    version: VersionId,
    kind: Kind,
) -> Result<()> {
    raise(tx, place, kind, Some(version), [None, None]).await
}

/// Replaces any open drift of the level. If the level is back where it was, it raises none.
pub async fn raise_level(tx: &mut Tx, place: Place, before: Level, now: Level) -> Result<()> {
    let before = settle_level(tx, place).await?.unwrap_or(before.to_string());
    match <&str>::from(now) {
        now if now == before => Ok(()),
        now => raise(tx, place, Kind::Level, None, [Some(&before), Some(now)]).await,
    }
}

/// Returns whether there was any to close.
pub async fn settle_version(tx: &mut Tx, version: VersionId, kind: Kind) -> Result<bool> {
    let query = "UPDATE drift SET state = 'fixed', closed_at = $3
        WHERE version_id = $1 AND kind = $2 AND state = 'open'";
    Ok(sql!(query, version, kind, tx.now()).run(tx).await? > 0)
}

/// Returns the level from before the drift, if there was any.
pub async fn settle_level(tx: &mut Tx, (subject, environment): Place) -> Result<Option<String>> {
    let query = "UPDATE drift SET state = 'fixed', closed_at = $3
        WHERE subject_id = $1 AND environment_id = $2 AND kind = 'level' AND state = 'open'
        RETURNING level_before";
    Ok(sql!(query, subject, environment, tx.now()).values(tx).await?.pop())
}

/// Queues a job to notify the owners, unless one is waiting or a running sync will queue it.
pub async fn tell_soon(tx: &mut Tx, environment: EnvironmentId) -> Result<()> {
    let query = "SELECT id FROM outbox
        WHERE target_id = $1 AND (kind = 'sync' OR (kind = 'drift' AND lease IS NULL))";
    let is_in_hand = sql!(query, environment);
    match is_in_hand.exists(tx).await? {
        true => Ok(()),
        false => outbox::enqueue(tx, JobKind::Drift, environment.0).await,
    }
}
