//! The one interface to every kind of registry.

use countersign_schema::{Import, Level};
use serde_json::Value;

use crate::confluent::Confluent;
use crate::pubsub::{self, PubSub};
use crate::wire::Reply;
use crate::{Config, DryRun, Mode, Proposal, Reference, Result, StoredVersion};

/// One registry.
#[derive(Clone, Debug)]
pub struct Client(pub(crate) Backend);

#[derive(Clone, Debug)]
pub(crate) enum Backend {
    Confluent(Confluent),
    PubSub(PubSub),
}

impl Client {
    /// For reading a whole registry: it and its clones make at most `calls_at_once` calls at a
    /// time, and wait out a rate limit.
    #[must_use]
    pub fn in_bulk(mut self, calls_at_once: usize) -> Self {
        match &mut self.0 {
            Backend::Confluent(api) => {
                api.http.go_bulk(calls_at_once);
                api.referred = Some(Default::default());
            }
            Backend::PubSub(api) => api.http.go_bulk(calls_at_once),
        }
        self
    }

    /// Pub/Sub numbers nothing. Its revisions keep the numbers in `given`, and others follow.
    #[must_use]
    pub fn numbered(mut self, given: Vec<(String, i64)>) -> Self {
        if let Backend::PubSub(pubsub) = &mut self.0 {
            pubsub.numbers = given;
        }
        self
    }

    /// Also the test of a connection, since some other routes answer without credentials.
    pub async fn subjects(&self) -> Result<Vec<String>> {
        self.subjects_under("").await
    }

    /// Those that start with `prefix`, in order.
    pub async fn subjects_under(&self, prefix: &str) -> Result<Vec<String>> {
        let names = match &self.0 {
            Backend::Confluent(api) => api.subjects(prefix).await?,
            Backend::PubSub(api) => api.schemas().await?,
        };
        Ok(names.into_iter().filter(|name| name.starts_with(prefix)).collect())
    }

    /// The numbers of the live versions, rising. Empty for a new subject.
    pub async fn version_numbers(&self, subject: &str) -> Result<Vec<i64>> {
        match &self.0 {
            Backend::Confluent(api) => api.version_numbers(subject).await,
            Backend::PubSub(api) => {
                Ok(api.revisions(subject).await?.iter().map(|each| each.version).collect())
            }
        }
    }

    /// Fails if a subject that seems to have lost its versions may only be hidden from us.
    pub async fn confirm_deleted(&self, subject: &str) -> Result<()> {
        match &self.0 {
            Backend::Confluent(api) => api.confirm_deleted(subject).await,
            Backend::PubSub(_) => Ok(()),
        }
    }

    /// In the order of `numbers`.
    pub async fn versions(&self, subject: &str, numbers: &[i64]) -> Result<Vec<StoredVersion>> {
        match &self.0 {
            Backend::Confluent(api) => api.versions(subject, numbers).await,
            Backend::PubSub(api) => api.versions(subject, numbers).await,
        }
    }

    /// All that `references` lead to, each after what it needs. Of two with one name, the first
    /// counts. `Invalid` if one is missing, or if there are too many.
    pub async fn imports(&self, references: &[Reference]) -> Result<Vec<Import>> {
        match &self.0 {
            Backend::Confluent(api) => api.imports(references).await,
            Backend::PubSub(_) => Ok(Vec::new()),
        }
    }

    /// The live version that holds `proposal`, however the registry has reprinted it. `Refused` if
    /// the registry cannot tell it from a version that differs.
    pub async fn lookup(
        &self,
        subject: &str,
        proposal: &Proposal,
    ) -> Result<Option<StoredVersion>> {
        match &self.0 {
            Backend::Confluent(api) => api.lookup(subject, proposal).await,
            Backend::PubSub(api) => api.lookup(subject, proposal).await,
        }
    }

    /// Asks whether `proposal` may follow the versions `live`. Confluent's dry run fills in no
    /// data contract, so `proposal` must come with the one from [`Config::apply`].
    pub async fn dry_run(
        &self,
        subject: &str,
        proposal: &Proposal,
        level: Option<Level>,
        live: &[i64],
    ) -> Result<DryRun> {
        match &self.0 {
            Backend::Confluent(api) => api.dry_run(subject, proposal, level, live).await,
            Backend::PubSub(api) => api.dry_run(subject, proposal).await,
        }
    }

    /// Registers `proposal` and reads it back. Content that the subject holds already comes back
    /// as its old version, with nothing added. Any error but `Unavailable` means that it was not
    /// stored.
    pub async fn register(&self, subject: &str, proposal: &Proposal) -> Result<StoredVersion> {
        match &self.0 {
            Backend::Confluent(api) => api.register(subject, proposal).await,
            Backend::PubSub(api) => api.commit(subject, proposal).await,
        }
    }

    /// The config in force for `subject`. It is empty if these credentials may not read it.
    pub async fn config(&self, subject: &str) -> Result<Config> {
        match &self.0 {
            Backend::Confluent(api) => api.config(subject).await,
            Backend::PubSub(_) => Ok(Config::of(pubsub::LEVEL, Default::default())),
        }
    }

    /// The level in force for `subject`, or `None` if these credentials may not read it.
    pub async fn level(&self, subject: &str) -> Result<Option<Level>> {
        Ok(self.config(subject).await?.level)
    }

    pub async fn mode(&self, subject: &str) -> Mode {
        match &self.0 {
            Backend::Confluent(api) => api.mode(subject).await,
            Backend::PubSub(_) => Mode::ReadWrite,
        }
    }

    pub async fn global_level(&self) -> Result<Option<Level>> {
        self.inherited_level("").await
    }

    /// The level that `subject` has without one of its own: its context's, or the global one.
    pub async fn inherited_level(&self, subject: &str) -> Result<Option<Level>> {
        match &self.0 {
            Backend::Confluent(api) => {
                Ok(api.inherited_config(subject).await?.and_then(|config| config.level))
            }
            Backend::PubSub(_) => Ok(Some(pubsub::LEVEL)),
        }
    }

    /// `None` if the subject inherits its level.
    pub async fn own_level(&self, subject: &str) -> Result<Option<Level>> {
        Ok(self.with_upkeep()?.own_config(subject).await?.and_then(|own| own.level))
    }

    /// With `None` the subject inherits its level. If it has other settings of its own, it keeps
    /// them, and gets the level that it would inherit. No other setting in force changes.
    pub async fn set_level(&self, subject: &str, level: Option<Level>) -> Result<()> {
        match level {
            Some(level) => self.with_upkeep()?.set_level(subject, level).await,
            None => self.with_upkeep()?.inherit_level(subject).await,
        }
    }

    /// Softly: its id still resolves, so messages that were written with it stay readable.
    pub async fn delete_version(&self, subject: &str, version: i64) -> Result<()> {
        self.with_upkeep()?.delete_version(subject, version).await
    }

    /// The ids of the schemas that refer to a version.
    pub async fn referring_to(&self, subject: &str, version: i64) -> Result<Vec<i64>> {
        self.with_upkeep()?.referring_to(subject, version).await
    }

    /// One try at a GET of `path` in Confluent's API, or with `body` at a POST. A refusal is a
    /// reply like any other, unless it is about our credentials.
    pub async fn relay(&self, path: &str, body: Option<&Value>) -> Result<Reply> {
        match &self.0 {
            Backend::Confluent(api) => api.relay(path, body).await,
            Backend::PubSub(_) => {
                Err(crate::RegistryError::Refused("Pub/Sub has no Confluent API.".to_owned()))
            }
        }
    }

    fn with_upkeep(&self) -> Result<&Confluent> {
        match &self.0 {
            Backend::Confluent(api) => Ok(api),
            Backend::PubSub(_) => {
                Err(crate::RegistryError::Refused(pubsub::NO_LEVELS_OR_DELETION.to_owned()))
            }
        }
    }
}
