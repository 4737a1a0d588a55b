//! The owners' answer to drift.

use super::{Drift, DriftFilter, Kind, State, find, matching, select_drift};
use crate::base::{Conn, Tx, audit, input};
use crate::mirror::{Origin, Version, versions};
use crate::{Actor, Code, Database, DriftId, Entry, Result};

/// Keeps the transaction short.
const MOST_AT_ONCE: i64 = 2000;

impl Drift {
    /// Checks that `actor` may close it. Accepting a version amounts to approving it, so a
    /// superadmin may do that only for a subject without owners.
    pub fn check(&self, actor: &Actor) -> Result<()> {
        let owners = &self.subject;
        if self.kind == Kind::Level || owners.team_id.is_nobody() {
            actor.must_act_for(owners.team_id, &owners.team)?;
        } else if actor.role_in(owners.team_id).is_none() {
            refuse!(Forbidden, "Only members of {} can answer this.", owners.team);
        }
        match self.state {
            State::Open => Ok(()),
            state => Err(Code::WrongState.because(format!("It is {state} already.")).into()),
        }
    }

    async fn close(&self, tx: &mut Tx, actor: &Actor, state: State, note: &str) -> Result<Entry> {
        let query =
            "UPDATE drift SET state = $2, closed_by = $3, closed_at = $4, note = $5 WHERE id = $1";
        sql!(query, self.id, state, actor.id, tx.now(), note).run(tx).await?;
        let entry = Entry::new(
            &actor.name,
            &format!("drift.{state}"),
            format!("{}. {note}", self.what()).trim_end(),
        );
        Ok(entry.subject(&self.subject).environment(&self.environment))
    }
}

/// The other open drift with the same cause: a change of the global level shows on every subject
/// that inherits it, and a subject's deletion on each of its versions.
async fn alike(conn: &mut Conn, actor: &Actor, drift: &Drift) -> Result<Vec<Drift>> {
    let query = select_drift!(
        "WHERE d.state = 'open' AND d.environment_id = $1 AND d.id <> $2 AND d.kind = $3
           AND ((d.level_before = $4 AND d.level_after = $5) OR (d.kind = 'deleted'
           AND s.id = $6))"
    );
    let query = sql!(
        query,
        drift.environment_id,
        drift.id,
        drift.kind,
        drift.level_before,
        drift.level_after,
        drift.subject.id
    );
    let mut all: Vec<Drift> = query.all(conn).await?;
    all.retain(|each| each.check(actor).is_ok());
    Ok(all)
}

/// How many others are part of the same change, which `actor` could acknowledge too.
pub async fn count_drift_alike(db: &Database, actor: &Actor, drift: &Drift) -> Result<usize> {
    Ok(alike(&mut db.read(), actor, drift).await?.len())
}

pub async fn acknowledge_drift(
    db: &Database,
    actor: &Actor,
    id: DriftId,
    note: &str,
    with_alike: bool,
) -> Result<Drift> {
    let note = input::prose("note", note)?;
    let mut tx = db.write().await?;
    let drift = find(&mut tx, id).await?;
    drift.check(actor)?;
    if with_alike {
        for other in alike(&mut tx, actor, &drift).await? {
            other.close(&mut tx, actor, State::Acknowledged, &note).await?.write(&mut tx).await?;
        }
    }
    let entry = drift.close(&mut tx, actor, State::Acknowledged, &note).await?;
    tx.commit(entry).await?;
    super::drift(db, id).await
}

/// Closes drift on an added version that a reviewed one has followed. It still cannot be promoted.
pub async fn mark_drift_fixed(
    db: &Database,
    actor: &Actor,
    id: DriftId,
    note: &str,
) -> Result<Drift> {
    let note = input::prose("note", note)?;
    let mut tx = db.write().await?;
    let drift = find(&mut tx, id).await?;
    drift.check(actor)?;
    if followed_by(&mut tx, &drift).await?.is_none() {
        refuse!(
            WrongState,
            "No reviewed version has followed it. Request one, or acknowledge this."
        );
    }
    let entry = drift.close(&mut tx, actor, State::Fixed, &note).await?;
    tx.commit(entry).await?;
    super::drift(db, id).await
}

pub async fn followed_by(conn: &mut Conn, drift: &Drift) -> Result<Option<Version>> {
    let later = versions::later_than(conn, drift.version_id.filter(|_| drift.kind == Kind::Added));
    Ok(later.await?.into_iter().find(|later| later.origin == Origin::Request))
}

/// The open drift that matches, up to the finding `newest`, and that `actor` may close.
async fn to_answer(
    conn: &mut Conn,
    actor: &Actor,
    filter: &DriftFilter,
    newest: DriftId,
) -> Result<Vec<Drift>> {
    let filter = DriftFilter { state: State::Open, ..filter.clone() };
    let mut all = matching(conn, &filter, newest.0.saturating_add(1), MOST_AT_ONCE).await?;
    all.retain(|each| each.check(actor).is_ok());
    Ok(all)
}

pub async fn count_drift_to_answer(
    db: &Database,
    actor: &Actor,
    filter: &DriftFilter,
    newest: DriftId,
) -> Result<usize> {
    Ok(to_answer(&mut db.read(), actor, filter, newest).await?.len())
}

/// `newest` is the last finding that the caller saw, so that nothing later is accepted unseen.
/// Returns how many it closed.
pub async fn acknowledge_matching_drift(
    db: &Database,
    actor: &Actor,
    filter: &DriftFilter,
    newest: DriftId,
    note: &str,
) -> Result<usize> {
    actor.must_not_be_auditor()?;
    let note = input::required_prose("note", note, "Say why you accept them. The note is kept.")?;
    let (mut tx, mut entries) = (db.write().await?, Vec::new());
    for drift in to_answer(&mut tx, actor, filter, newest).await? {
        entries.push(drift.close(&mut tx, actor, State::Acknowledged, &note).await?);
    }
    audit::write_all(&mut tx, &entries).await?;
    tx.commit_waking_workers().await.map(|()| entries.len())
}
