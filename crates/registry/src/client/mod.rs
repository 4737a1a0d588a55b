//! The calls that Countersign makes, in a way that suits Confluent, Karapace, Apicurio and
//! Redpanda alike.

mod http;
mod imports;
mod reply;
mod upkeep;

use std::time::Duration;

use countersign_schema::{Format, Level, text};
use futures_util::{StreamExt, TryStreamExt, stream};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::http::{Connector, Credentials};
use self::reply::{NO_SCHEMA, NO_SUBJECT, NO_VERSION};
use crate::RegistryError;

type Result<T> = std::result::Result<T, RegistryError>;

const CALLS_AT_ONCE: usize = 6;

/// A schema on its way to a registry.
#[derive(Clone, Debug)]
pub struct Proposal(Value);

impl Proposal {
    pub fn new(format: Format, schema: &str) -> Self {
        let mut body = json!({ "schema": text::plain(schema) });
        // Left out for Avro, since the oldest registries do not know the key.
        if format != Format::Avro {
            body["schemaType"] = format.to_string().to_uppercase().into();
        }
        Self(body)
    }

    #[must_use]
    pub fn referring_to(mut self, references: &[Reference]) -> Self {
        if !references.is_empty() {
            self.0["references"] = json!(references);
        }
        self
    }
}

/// Another subject's version that a schema refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reference {
    pub name: String,
    pub subject: String,
    pub version: i64,
}

/// A version as the registry holds it. `schema` is its reprint, not the text that was sent.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct StoredVersion {
    pub version: i64,
    pub id: i64,
    pub schema: String,
    #[serde(rename = "schemaType")]
    schema_type: Option<String>,
    references: Option<Vec<Reference>>,
}

impl StoredVersion {
    /// In lower case. It may be one that we cannot read.
    pub fn format(&self) -> String {
        self.schema_type.as_deref().unwrap_or("avro").to_lowercase()
    }

    pub fn references(&self) -> &[Reference] {
        self.references.as_deref().unwrap_or_default()
    }
}

/// Whether the registry would take a schema now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DryRun {
    Passes,
    /// With the registry's reasons, of which some registries give none.
    Fails(Vec<String>),
}

/// One registry.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    base: String,
    credentials: Credentials,
}

impl Client {
    /// Also the test of a connection, since some other routes answer without credentials.
    pub async fn subjects(&self) -> Result<Vec<String>> {
        self.get("/subjects").await?.parse()
    }

    /// The numbers of the live versions, rising. Empty for a new subject.
    pub async fn version_numbers(&self, subject: &str) -> Result<Vec<i64>> {
        let reply = self.get(&format!("/subjects/{}/versions", segment(subject))).await?;
        if reply.is_absent(&[NO_SUBJECT]) {
            return Ok(Vec::new());
        }
        let mut numbers: Vec<i64> = reply.parse()?;
        numbers.sort_unstable();
        numbers.dedup();
        Ok(numbers)
    }

    /// For a subject that had versions and now seems to have none. Without rights on it, Karapace
    /// answers every call with 40401. No registry in use does that for one that was deleted.
    pub async fn confirm_deleted(&self, subject: &str) -> Result<()> {
        let subject = segment(subject).to_string();
        let probe = Proposal::new(Format::Avro, "\"string\"");
        let replies = [
            self.get(&format!("/subjects/{subject}/versions?deleted=true")).await?,
            self.get(&format!("/config/{subject}?defaultToGlobal=true")).await?,
            self.post(&format!("/compatibility/subjects/{subject}/versions/latest"), &probe.0)
                .await?,
        ];
        if replies.iter().all(|reply| reply.is_absent(&[NO_SUBJECT]) || reply.status == 403) {
            return Err(RegistryError::Denied(
                "it hides a subject that it listed before".to_owned(),
            ));
        }
        Ok(())
    }

    pub async fn versions(&self, subject: &str, numbers: &[i64]) -> Result<Vec<StoredVersion>> {
        let read = |number: i64| async move {
            self.get(&format!("/subjects/{}/versions/{number}", segment(subject))).await?.parse()
        };
        stream::iter(numbers.to_vec()).map(read).buffered(CALLS_AT_ONCE).try_collect().await
    }

    /// The live version that holds `proposal`, however the registry has reprinted it.
    pub async fn lookup(
        &self,
        subject: &str,
        proposal: &Proposal,
    ) -> Result<Option<StoredVersion>> {
        let reply = self.post(&format!("/subjects/{}", segment(subject)), &proposal.0).await?;
        if reply.is_absent(&[NO_SUBJECT, NO_SCHEMA]) {
            return Ok(None);
        }
        reply.parse().map(Some)
    }

    /// Asks whether `proposal` may follow the versions `live`.
    pub async fn dry_run(
        &self,
        subject: &str,
        proposal: &Proposal,
        level: Option<Level>,
        live: &[i64],
    ) -> Result<DryRun> {
        // Confluent and Apicurio compare with the named version only, whatever the level.
        let targets: Vec<String> = match level {
            Some(level) if level.is_transitive() && !live.is_empty() => {
                live.iter().rev().map(i64::to_string).collect()
            }
            _ => vec!["latest".to_owned()],
        };
        let ask = |target: String| self.dry_run_against(subject, proposal, target, live.is_empty());
        let mut answers = stream::iter(targets).map(ask).buffered(CALLS_AT_ONCE);
        while let Some(answer) = answers.try_next().await? {
            let DryRun::Fails(reasons) = answer else { continue };
            if !live.is_empty() && level != Some(Level::None) {
                return Ok(DryRun::Fails(reasons));
            }
            // Nothing can conflict here. A no with reasons is how Confluent and Redpanda say
            // "invalid"; one without is Apicurio applying a level that it will not enforce.
            if !reasons.is_empty() {
                return Err(RegistryError::Invalid(reasons.join(" ")));
            }
        }
        Ok(DryRun::Passes)
    }

    async fn dry_run_against(
        &self,
        subject: &str,
        proposal: &Proposal,
        target: String,
        first_version: bool,
    ) -> Result<DryRun> {
        #[derive(Deserialize)]
        struct Answer {
            is_compatible: bool,
            messages: Option<Vec<String>>,
        }
        let path =
            format!("/compatibility/subjects/{}/versions/{target}?verbose=true", segment(subject));
        let reply = self.post(&path, &proposal.0).await?;
        if first_version && reply.is_absent(&[NO_SUBJECT, NO_VERSION]) {
            return Ok(DryRun::Passes);
        }
        let Answer { is_compatible, messages } = reply.parse()?;
        let reasons = messages.into_iter().flatten().take(20).collect();
        Ok(if is_compatible { DryRun::Passes } else { DryRun::Fails(reasons) })
    }

    /// Registers `proposal` and reads it back. Content that the subject holds already comes back
    /// as its old version, with nothing added. Any error but `Unavailable` means that it was not
    /// stored.
    pub async fn register(&self, subject: &str, proposal: &Proposal) -> Result<StoredVersion> {
        #[derive(Deserialize)]
        struct Registered {
            id: i64,
        }
        let path = format!("/subjects/{}/versions", segment(subject));
        let Registered { id } = self.post(&path, &proposal.0).await?.parse()?;
        // A follower answers reads from its own copy, which may lag.
        let mut why = "it took the schema, and does not show it yet".to_owned();
        for wait in [0, 100, 400] {
            tokio::time::sleep(Duration::from_millis(wait)).await;
            match self.read_back(subject, proposal, id).await {
                Ok(Some(version)) => return Ok(version),
                Ok(None) => {}
                Err(_) => why = "it took the schema, and reading it back failed".to_owned(),
            }
        }
        Err(RegistryError::unavailable(why))
    }

    async fn read_back(
        &self,
        subject: &str,
        proposal: &Proposal,
        id: i64,
    ) -> Result<Option<StoredVersion>> {
        match self.lookup(subject, proposal).await? {
            // Lookup is looser than register in Karapace, and has found an older look-alike.
            Some(found) if found.id != id => {
                let all = self.versions(subject, &self.version_numbers(subject).await?).await?;
                Ok(all.into_iter().rfind(|version| version.id == id))
            }
            found => Ok(found),
        }
    }
}

/// A subject's name as one path segment. Karapace reads a raw `+` as a space.
fn segment(subject: &str) -> impl std::fmt::Display {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(subject, RESERVED)
}
