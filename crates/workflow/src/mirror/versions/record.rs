//! Bringing our rows in line with a reading. After the first one, each difference is drift.

use super::pushes::MaybeLanded;
use super::store::Put;
use super::{Origin, Reading, known_level, pushes, store};
use crate::base::{JobKind, SYSTEM, Tx, outbox};
use crate::catalog::{Environment, Subject, namespaces};
use crate::mirror::drift::{self, Kind};
use crate::mirror::search_index;
use crate::{Entry, Result};

impl Reading {
    /// Drops a reading that overlapped one of our pushes, since it may show a half-done push, such
    /// as a level set to NONE. The worker records the outcome of the push itself.
    pub async fn record_unless_pushing(
        &self,
        tx: &mut Tx,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<()> {
        if pushes::is_publishing(tx, subject.id, environment.id).await?
            || pushes::last_move(tx, subject.id, environment.id).await? != self.last_move
        {
            return Ok(());
        }
        self.record(tx, subject, environment).await
    }

    pub async fn record(
        &self,
        tx: &mut Tx,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<()> {
        let place = (subject.id, environment.id);
        let audit = |action, detail: String| {
            Entry::new(SYSTEM, action, detail).subject(subject).environment(&environment.name)
        };
        let ours = MaybeLanded::on(tx, subject.id, environment.id).await?;
        for &(id, number) in &self.gone {
            if !store::retire(tx, id).await? {
                continue;
            }
            audit("version.gone", format!("The registry no longer lists version {number}"))
                .write(tx)
                .await?;
            let undoes_drift = drift::settle_version(tx, id, Kind::Added).await?;
            if !self.is_baseline && !undoes_drift && ours.deletes != Some(id) {
                drift::raise_version(tx, place, id, Kind::Deleted).await?;
            }
        }

        for (id, found) in &self.completed {
            store::complete(tx, *id, found).await?;
        }
        for (id, data_contract) in &self.data_contracts {
            data_contract.store(tx, *id).await?;
            search_index::mark(tx, [subject.id]).await?;
        }

        let is_observed = !self.unknown.is_empty() && namespaces::is_observed(tx, subject).await?;
        let (origin, action, how) = match (self.is_baseline, is_observed) {
            (true, _) => (Origin::Import, "version.imported", "was already in the registry"),
            (_, true) => {
                (Origin::Observed, "version.observed", "appeared in an observed namespace")
            }
            _ => (Origin::Drift, "version.drifted", "appeared without a request"),
        };
        for found in &self.unknown {
            let (action, how) = match store::put(tx, place, found, origin).await? {
                (id, Put::New) => {
                    match origin {
                        _ if ours.adds(found) => {}
                        Origin::Drift => drift::raise_version(tx, place, id, Kind::Added).await?,
                        Origin::Observed => outbox::enqueue(tx, JobKind::NewVersion, id.0).await?,
                        Origin::Import | Origin::Request => {}
                    }
                    (action, how)
                }
                (id, Put::Back) => {
                    if !drift::settle_version(tx, id, Kind::Deleted).await?
                        && origin == Origin::Drift
                    {
                        drift::raise_version(tx, place, id, Kind::Added).await?;
                    }
                    ("version.back", "is listed by the registry again")
                }
                (_, Put::Unchanged) => continue,
            };
            audit(action, format!("Version {} {how}", found.stored.version)).write(tx).await?;
        }

        // A reading that began later may have been recorded first.
        let stored = known_level(tx, subject.id, environment).await?;
        let level = if stored == self.level_before { self.level.or(stored) } else { stored };
        if let Some((before, now)) = stored.zip(level).filter(|(before, now)| before != now) {
            audit("version.level_changed", format!("The level is {now}; was {before}"))
                .write(tx)
                .await?;
            if self.has_versions() && ours.level.as_deref() != Some(now.into()) {
                drift::raise_level(tx, place, before, now).await?;
            }
        }
        sql!(
            "INSERT INTO baselines (subject_id, environment_id, registry_address, level)
             VALUES ($1, $2, $3, $4) ON CONFLICT (subject_id, environment_id)
             DO UPDATE SET registry_address = $3, level = $4",
            subject.id,
            environment.id,
            environment.registry_address(),
            level.map(<&str>::from),
        )
        .run(tx)
        .await
        .map(drop)
    }
}
