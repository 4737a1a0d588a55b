//! Reading a subject from its registry, and bringing our rows in line with it.
//!
//! It takes three steps, since no transaction may span the network: note what is [`Known`], take
//! a [`Reading`], and record it. A reading only ever retires versions that were known before it
//! began, so a slow one cannot undo what was published meanwhile.

use countersign_registry::{Config, DataContract, RegistryError, StoredVersion};
use countersign_schema::{Level, text};

use super::store::Found;
use super::{HeldDataContract, Version, live, pushes};
use crate::base::Conn;
use crate::catalog::environments::unable_to_validate;
use crate::catalog::{Environment, RemoteSubject, Subject, environments};
use crate::mirror::References;
use crate::{Context, Result, SubjectId, Timestamp, VersionId, compute};

#[derive(Default)]
pub(crate) struct Known {
    versions: Vec<Version>,
    /// Whether the subject has been read from this registry before, even if it had no versions.
    has_baseline: bool,
    level: Option<Level>,
    /// When a request on the subject last changed its state.
    last_move: Option<Timestamp>,
}

/// The registry that the subject was last read from, and the level there unless it was hidden.
async fn baseline(
    conn: &mut Conn,
    subject: SubjectId,
    environment: &Environment,
) -> Result<Option<(String, Option<Level>)>> {
    let query = "SELECT registry_address, level FROM baselines
        WHERE subject_id = $1 AND environment_id = $2";
    let row: Option<(String, Option<String>)> =
        sql!(query, subject, environment.id).optional(conn).await?;
    Ok(row.map(|(address, level)| (address, level.and_then(|level| level.parse().ok()))))
}

pub async fn known_level(
    conn: &mut Conn,
    subject: SubjectId,
    environment: &Environment,
) -> Result<Option<Level>> {
    let known = baseline(conn, subject, environment).await?;
    Ok(known
        .filter(|(address, _)| *address == environment.registry_address())
        .and_then(|(_, level)| level))
}

/// Whether our rows tell what the environment's present registry has of the subject.
pub async fn has_been_read(
    conn: &mut Conn,
    subject: SubjectId,
    environment: &Environment,
) -> Result<bool> {
    Ok(environment.is_imported()
        || baseline(conn, subject, environment)
            .await?
            .is_some_and(|(address, _)| address == environment.registry_address()))
}

impl Known {
    /// For a subject that has never been read from `environment`.
    pub fn unseen(environment: &Environment) -> Self {
        Self { has_baseline: environment.is_imported(), ..Self::default() }
    }

    pub async fn load(
        conn: &mut Conn,
        subject: SubjectId,
        environment: &Environment,
    ) -> Result<Self> {
        let last_move = pushes::last_move(conn, subject, environment.id).await?;
        let Some((address, level)) = baseline(conn, subject, environment).await? else {
            return Ok(Self { last_move, ..Self::unseen(environment) });
        };
        let has_baseline = address == environment.registry_address();
        let versions = live(conn, subject, environment.id).await?;
        Ok(Self { versions, has_baseline, level: level.filter(|_| has_baseline), last_move })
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
    pub config: Config,
    /// The metadata and rules of the latest version, which the next one inherits.
    pub latest_data_contract: DataContract,
    pub unknown: Vec<Found>,
    /// Known versions that are no longer listed, or whose number now has other content.
    pub(super) gone: Vec<(VersionId, i64)>,
    /// Known versions whose references could not be read before, and now could.
    pub(super) completed: Vec<(VersionId, Found)>,
    /// The metadata and rules of versions that were stored without them.
    pub(super) data_contracts: Vec<(VersionId, HeldDataContract)>,
    /// Whether this is the first reading, so that unknown versions are imported and are not drift.
    pub is_baseline: bool,
    is_first_at_address: bool,
    pub(super) level_before: Option<Level>,
    pub(super) last_move: Option<Timestamp>,
}

impl RemoteSubject {
    pub async fn read(&self, known: Known) -> Result<Reading, RegistryError> {
        let Self { client, name, .. } = self;
        let (numbers, config) =
            tokio::try_join!(client.version_numbers(name), client.config(name))?;
        if numbers.is_empty() && known.has_baseline && !known.versions.is_empty() {
            client.confirm_deleted(name).await?;
        }

        // Versions never change, unless the subject was wiped and filled again. Fetching the newest
        // known version detects that, and saves fetching all the others.
        let (mut old, mut wanted): (Vec<i64>, Vec<i64>) = numbers
            .iter()
            .partition(|&&number| known.has_baseline && known.numbered(number).is_some());
        let witness = old.pop();
        wanted.extend(witness);
        let mut fetched = client.versions(name, &wanted).await?;
        let latest = fetched.iter().max_by_key(|stored| stored.version);
        let latest_data_contract = latest.map(|it| it.data_contract.clone()).unwrap_or_default();
        fetched.retain(|stored| !known.has(stored));
        if fetched.iter().any(|stored| Some(stored.version) == witness) {
            let others = client.versions(name, &old).await?;
            fetched.extend(others.into_iter().filter(|stored| !known.has(stored)));
        }
        fetched.sort_by_key(|stored| stored.version);
        let mut unknown = Vec::new();
        for stored in fetched {
            let references = self.references_of(&stored).await?;
            unknown.push((stored, references));
        }

        let is_replaced = |number: i64| {
            unknown.binary_search_by_key(&number, |(stored, _)| stored.version).is_ok()
        };
        let (gone, kept): (Vec<&Version>, Vec<&Version>) =
            known.versions.iter().partition(|version| {
                numbers.binary_search(&version.number).is_err() || is_replaced(version.number)
            });
        // A new address that holds all that the old one did is the same registry, or its copy.
        let is_same_registry = known.has_baseline || (gone.is_empty() && !kept.is_empty());
        Ok(Reading {
            level: config.level,
            unknown: analysed(unknown, &config).await?,
            gone: gone.iter().map(|version| (version.id, version.number)).collect(),
            completed: self.read_references_again(&kept, &config).await?,
            data_contracts: self.read_data_contracts(&kept, &config).await?,
            is_baseline: !is_same_registry,
            is_first_at_address: !known.has_baseline,
            level_before: known.level,
            last_move: known.last_move,
            numbers,
            config,
            latest_data_contract,
        })
    }

    async fn read_data_contracts(
        &self,
        versions: &[&Version],
        config: &Config,
    ) -> Result<Vec<(VersionId, HeldDataContract)>, RegistryError> {
        let unread = versions.iter().filter(|version| version.is_data_contract_unread);
        let (ids, numbers): (Vec<_>, Vec<_>) = unread.map(|each| (each.id, each.number)).unzip();
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let stored = self.client.versions(&self.name, &numbers).await?;
        let held =
            stored.into_iter().map(|each| HeldDataContract::under(config, each.data_contract));
        Ok(ids.into_iter().zip(held).collect())
    }

    async fn read_references_again(
        &self,
        versions: &[&Version],
        config: &Config,
    ) -> Result<Vec<(VersionId, Found)>, RegistryError> {
        let (mut ids, mut read) = (Vec::new(), Vec::new());
        for version in versions.iter().filter(|version| version.references.are_unread()) {
            for stored in self.client.versions(&self.name, &[version.number]).await? {
                let references = self.references_of(&stored).await?;
                if stored.id == version.registry_id && !references.are_unread() {
                    ids.push(version.id);
                    read.push((stored, references));
                }
            }
        }
        Ok(ids.into_iter().zip(analysed(read, config).await?).collect())
    }
}

async fn analysed(
    read: Vec<(StoredVersion, References)>,
    config: &Config,
) -> Result<Vec<Found>, RegistryError> {
    if read.is_empty() {
        return Ok(Vec::new());
    }
    let config = config.clone();
    compute(move || {
        read.into_iter()
            .map(|(stored, references)| Found::new(stored, references, &config))
            .collect()
    })
    .await
    .map_err(|_| RegistryError::unavailable("reading its schemas was cut short"))
}

impl Reading {
    pub fn has_versions(&self) -> bool {
        !self.numbers.is_empty()
    }

    pub fn is_news(&self) -> bool {
        self.is_first_at_address
            || self.level.is_some_and(|level| Some(level) != self.level_before)
            || !self.unknown.is_empty()
            || !self.gone.is_empty()
            || !self.completed.is_empty()
            || !self.data_contracts.is_empty()
    }
}

/// Reads the subject and records what is new. The inner error is the registry's.
pub async fn refresh(
    cx: &Context,
    subject: &Subject,
    environment: &Environment,
) -> Result<Result<Reading, RegistryError>> {
    let reading = take_reading(cx, subject, environment).await?;
    if let Some(reading) = reading.as_ref().ok().filter(|reading| reading.is_news()) {
        let mut tx = cx.db.write().await?;
        reading.record_unless_pushing(&mut tx, subject, environment).await?;
        tx.commit_bookkeeping().await?;
    }
    Ok(reading)
}

/// Like [`refresh`], but a registry's error becomes a refusal.
pub async fn must_refresh(
    cx: &Context,
    subject: &Subject,
    environment: &Environment,
) -> Result<Reading> {
    refresh(cx, subject, environment).await?.map_err(|why| unable_to_validate(environment, &why))
}

pub async fn take_reading(
    cx: &Context,
    subject: &Subject,
    environment: &Environment,
) -> Result<Result<Reading, RegistryError>> {
    let known = Known::load(&mut cx.db.read(), subject.id, environment).await?;
    Ok(async { environments::remote(cx, environment, &subject.name).await?.read(known).await }
        .await)
}
