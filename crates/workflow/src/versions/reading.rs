//! Reading a subject from its registry, and bringing our rows in line with it.
//!
//! It takes three steps, since no transaction may span the network: note what is [`Known`], take
//! a [`Reading`], and record it. A reading only ever retires versions that were known before it
//! began, so a slow one cannot undo what was published meanwhile.

use std::time::Duration;

use countersign_registry::{RegistryError, StoredVersion};
use countersign_schema::{Level, text};

use super::store::{self, Put};
use super::{Origin, Version, VersionId, live};
use crate::audit::{Entry, SYSTEM};
use crate::db::{Conn, Tx};
use crate::environments::{Environment, RemoteSubject};
use crate::references::References;
use crate::subjects::Subject;
use crate::{Error, Result, Workflow, requests};

const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Known {
    pub versions: Vec<Version>,
    /// Whether the subject has been read from this very registry before.
    has_baseline: bool,
    pub level: Option<Level>,
}

/// `None` if the subject has not been read from this registry, and inside, if that hid its level.
pub(crate) async fn known_level(
    conn: &mut Conn,
    subject: &Subject,
    environment: &Environment,
) -> Result<Option<Option<Level>>> {
    let mut levels: Vec<Option<String>> = sql!(
        "SELECT level FROM baselines
         WHERE subject_id = $1 AND environment_id = $2 AND registry_address = $3",
        subject.id,
        environment.id,
        environment.registry_address(),
    )
    .values(conn)
    .await?;
    Ok(levels.pop().map(|level| level?.parse().ok()))
}

impl Known {
    pub async fn load(
        conn: &mut Conn,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<Self> {
        let level = known_level(conn, subject, environment).await?;
        Ok(Self {
            versions: live(conn, subject.id, environment.id).await?,
            has_baseline: level.is_some(),
            level: level.flatten(),
        })
    }

    fn has(&self, stored: &StoredVersion) -> bool {
        self.numbered(stored.version).is_some_and(|known| {
            known.registry_id == stored.id
                && known.stored_fingerprint == text::fingerprint(&stored.schema)
        })
    }

    fn numbered(&self, number: i64) -> Option<&Version> {
        let index = self.versions.binary_search_by_key(&number, |version| version.number).ok()?;
        self.versions.get(index)
    }
}

/// What a registry said, as a difference from what was known.
pub(crate) struct Reading {
    /// The live versions, rising.
    pub numbers: Vec<i64>,
    pub level: Option<Level>,
    unknown: Vec<(StoredVersion, References)>,
    gone: Vec<(VersionId, i64)>,
    is_baseline: bool,
    level_before: Option<Level>,
}

impl RemoteSubject {
    pub async fn read(&self, known: Known) -> Result<Reading, RegistryError> {
        let Self { client, name, .. } = self;
        let (numbers, level) = tokio::try_join!(client.version_numbers(name), client.level(name))?;
        if numbers.is_empty() && known.has_baseline && !known.versions.is_empty() {
            client.confirm_deleted(name).await?;
        }

        // Versions never change, unless the subject was wiped and filled again. The newest one
        // that we know tells which, and saves fetching all the others.
        let (mut old, mut wanted): (Vec<i64>, Vec<i64>) = numbers
            .iter()
            .partition(|&&number| known.has_baseline && known.numbered(number).is_some());
        let witness = old.pop();
        wanted.extend(witness);
        let mut fetched = client.versions(name, &wanted).await?;
        if witness.is_some() && fetched.last().is_some_and(|witness| !known.has(witness)) {
            fetched.extend(client.versions(name, &old).await?);
        }
        fetched.sort_by_key(|stored| stored.version);
        let mut unknown = Vec::new();
        for stored in fetched.into_iter().filter(|stored| !known.has(stored)) {
            let references = self.references_of(&stored).await?;
            unknown.push((stored, references));
        }

        let gone = (known.versions.iter())
            .filter(|version| numbers.binary_search(&version.number).is_err())
            .map(|version| (version.id, version.number))
            .collect();
        let (is_baseline, level_before) = (!known.has_baseline, known.level);
        Ok(Reading { numbers, level, unknown, gone, is_baseline, level_before })
    }
}

impl Reading {
    pub fn has_versions(&self) -> bool {
        !self.numbers.is_empty()
    }

    fn is_news(&self) -> bool {
        self.is_baseline
            || self.level.is_some_and(|level| Some(level) != self.level_before)
            || !self.unknown.is_empty()
            || !self.gone.is_empty()
    }

    pub async fn record(
        &self,
        tx: &mut Tx,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<()> {
        let audit = |action, detail: String| {
            Entry::new(SYSTEM, action, detail).subject(subject).environment(&environment.name)
        };
        for &(id, number) in &self.gone {
            if store::retire(tx, id).await? {
                audit("version.gone", format!("The registry no longer lists version {number}"))
                    .write(tx)
                    .await?;
            }
        }
        let (origin, action, how) = match self.is_baseline {
            true => (Origin::Import, "version.imported", "was already in the registry"),
            false => (Origin::Drift, "version.drifted", "appeared without a request"),
        };
        for (stored, references) in &self.unknown {
            let (action, how) =
                match store::put(tx, (subject.id, environment.id), (stored, references), origin)
                    .await?
                    .1
                {
                    Put::New => (action, how),
                    Put::Back => ("version.back", "is listed by the registry again"),
                    Put::Unchanged => continue,
                };
            audit(action, format!("Version {} {how}", stored.version)).write(tx).await?;
        }
        if let (false, Some(before), Some(now)) = (self.is_baseline, self.level_before, self.level)
            && before != now
        {
            audit("version.level_changed", format!("The level is {now}; was {before}"))
                .write(tx)
                .await?;
        }
        sql!(
            "INSERT INTO baselines (subject_id, environment_id, registry_address, level)
             VALUES ($1, $2, $3, $4) ON CONFLICT (subject_id, environment_id)
             DO UPDATE SET registry_address = $3, level = $4",
            subject.id,
            environment.id,
            environment.registry_address(),
            self.level.or(self.level_before).map(<&str>::from),
        )
        .run(tx)
        .await
        .map(drop)
    }
}

impl Workflow {
    /// Reads the subject and records what is new. The inner error is the registry's.
    pub(crate) async fn refresh(
        &self,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<Result<Reading, RegistryError>> {
        let reading = self.take_reading(subject, environment).await?;
        if let Some(reading) = reading.as_ref().ok().filter(|reading| reading.is_news()) {
            let mut tx = self.db.write().await?;
            // A new version may be our own push in flight, so the worker has the word.
            if !requests::is_publishing(&mut tx, subject.id, environment.id).await? {
                reading.record(&mut tx, subject, environment).await?;
                tx.commit_bookkeeping().await?;
            }
        }
        Ok(reading)
    }

    /// A refresh for a page, which waits only briefly and leaves the rest for the next visit.
    /// Returns why the rows may be out of date.
    pub(crate) async fn refresh_briefly(
        &self,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<Option<String>> {
        let (workflow, subject, environment) = (self.clone(), subject.clone(), environment.clone());
        let refresh = tokio::spawn(async move { workflow.refresh(&subject, &environment).await });
        Ok(match tokio::time::timeout(PATIENCE, refresh).await {
            Ok(finished) => finished.map_err(Error::fault)??.err().map(|error| error.to_string()),
            Err(_) => Some("The registry is slow to answer.".to_owned()),
        })
    }

    pub(crate) async fn take_reading(
        &self,
        subject: &Subject,
        environment: &Environment,
    ) -> Result<Result<Reading, RegistryError>> {
        let known = Known::load(&mut *self.db.read().await?, subject, environment).await?;
        Ok(async { self.remote(environment, &subject.name)?.read(known).await }.await)
    }
}
