//! Confluent's API, called in a way that suits Confluent, Karapace, Apicurio and Redpanda alike.

mod apicurio;
mod config;
mod imports;
mod karapace;
mod listing;
mod relay;
mod reply;
mod set_level_or_delete;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use countersign_schema::{Format, Level, registry_identity};
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::apicurio::{only_looks_like, same_for_the_registry};
pub use self::config::Config;
use self::reply::{NO_SCHEMA, NO_SUBJECT, NO_VERSION, Reply};
pub use self::set_level_or_delete::Mode;
use crate::http::{Http, Repeat, segment};
use crate::wire::SchemaBody;
use crate::{DataContract, DryRun, Proposal, Reference, RegistryError, Result, StoredVersion};

const CALLS_AT_ONCE: usize = 6;

/// The `:.name:` that a subject in a context starts with.
pub fn context_of(subject: &str) -> Option<&str> {
    let name_length = subject.strip_prefix(":.")?.find(':')?;
    subject.get(..name_length + 3)
}

#[derive(Clone, Debug)]
pub struct Confluent {
    pub http: Http,
    /// In bulk, the versions that have been referred to. Many schemas refer to the same few.
    pub referred: Option<Arc<Mutex<HashMap<Reference, StoredVersion>>>>,
    /// The one that the header `X-Registry-GroupId` names.
    pub apicurio_group: Option<String>,
}

fn body_of(Proposal { format, schema, references, data_contract }: &Proposal) -> Value {
    json!(SchemaBody::new(*format, schema, references, data_contract))
}

impl Confluent {
    /// Every call here is safe to repeat, registering included.
    async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        self.http.call(method, path, body, Repeat::Safe).await.map(Reply)
    }

    async fn get(&self, path: &str) -> Result<Reply> {
        self.call(Method::GET, path, None).await
    }

    async fn post(&self, path: &str, subject: &str, proposal: &Proposal) -> Result<Reply> {
        let body = body_of(proposal);
        let answer = self.http.last_answer(Method::POST, path, Some(&body), Repeat::Safe).await?;
        match self.diagnose(subject, proposal, &answer).await {
            Some(refusal) => Err(refusal),
            None if answer.is_temporary() => Err(answer.unavailable()),
            None => Ok(Reply(answer)),
        }
    }

    /// For a subject that had versions and now seems to have none. Without rights on it, Karapace
    /// answers every call with 40401. No registry in use does that for one that was deleted.
    pub async fn confirm_deleted(&self, subject: &str) -> Result<()> {
        let subject = segment(subject).to_string();
        let probe = body_of(&Proposal::new(Format::Avro, "\"string\""));
        let dry_run = format!("/compatibility/subjects/{subject}/versions/latest");
        let replies = [
            self.get(&format!("/subjects/{subject}/versions?deleted=true")).await?,
            self.get(&format!("/config/{subject}?defaultToGlobal=true")).await?,
            self.call(Method::POST, &dry_run, Some(&probe)).await?,
        ];
        if replies.iter().all(|reply| reply.is_absent(&[NO_SUBJECT]) || reply.status() == 403) {
            return Err(RegistryError::Denied(
                "it hides a subject that it listed before".to_owned(),
            ));
        }
        Ok(())
    }

    pub async fn versions(&self, subject: &str, numbers: &[i64]) -> Result<Vec<StoredVersion>> {
        let read = |number: i64| async move {
            let reply =
                self.get(&format!("/subjects/{}/versions/{number}", segment(subject))).await?;
            reply.parse().map(|stored| in_context_of(subject, stored))
        };
        stream::iter(numbers.to_vec()).map(read).buffered(CALLS_AT_ONCE).try_collect().await
    }

    async fn all_versions(&self, subject: &str) -> Result<Vec<StoredVersion>> {
        self.versions(subject, &self.version_numbers(subject).await?).await
    }

    pub async fn lookup(
        &self,
        subject: &str,
        proposal: &Proposal,
    ) -> Result<Option<StoredVersion>> {
        // A registry that keeps no data contracts also looks past them.
        let is_whole = |found: &StoredVersion| {
            found.data_contract.missing_from(&proposal.data_contract).is_empty()
        };
        let Some(found) = self.ask_for_lookup(subject, proposal).await?.filter(is_whole) else {
            return Ok(None);
        };
        if !only_looks_like(&found, proposal) {
            return Ok(Some(found));
        }
        match self.true_copy(subject, proposal, &found).await? {
            None if self.core_api(subject, proposal).await?.is_none() => {
                Err(same_for_the_registry(found.version))
            }
            held => Ok(held),
        }
    }

    async fn ask_for_lookup(
        &self,
        subject: &str,
        proposal: &Proposal,
    ) -> Result<Option<StoredVersion>> {
        #[derive(Deserialize)]
        struct Found {
            subject: Option<String>,
            version: i64,
            id: i64,
        }
        let reply =
            self.post(&format!("/subjects/{}", segment(subject)), subject, proposal).await?;
        if reply.is_absent(&[NO_SUBJECT, NO_SCHEMA]) {
            return Ok(None);
        }
        let found: Found = reply.parse()?;
        // Confluent goes on to search its other contexts, for a lookup as for a version by number.
        // But an alias, or a context in the address, also answers under another name.
        let is_renamed = found.subject.as_ref().is_some_and(|name| name != subject);
        if is_renamed && !self.version_numbers(subject).await?.contains(&found.version) {
            return Ok(None);
        }
        // The text in this reply need not be the one that a reading will see, as in Apicurio 3.3.
        let path = format!("/subjects/{}/versions/{}", segment(subject), found.version);
        let reply = self.get(&path).await?;
        if is_renamed && reply.0.body["subject"].as_str() != found.subject.as_deref() {
            return Ok(None);
        }
        let stored: StoredVersion = reply.parse()?;
        if stored.id != found.id {
            return Err(RegistryError::unavailable("its versions changed while being read"));
        }
        Ok(Some(in_context_of(subject, stored)))
    }

    /// The version that holds `proposal` with all its details, where lookup gave `look_alike`.
    async fn true_copy(
        &self,
        subject: &str,
        proposal: &Proposal,
        look_alike: &StoredVersion,
    ) -> Result<Option<StoredVersion>> {
        let identity = |text: &str| registry_identity(proposal.format, text).ok();
        let wanted = identity(&proposal.schema);
        Ok(self.all_versions(subject).await?.into_iter().rfind(|each| {
            wanted.is_some()
                && each.references() == look_alike.references()
                && identity(&each.schema) == wanted
                && !only_looks_like(each, proposal)
        }))
    }

    pub async fn dry_run(
        &self,
        subject: &str,
        proposal: &Proposal,
        level: Option<Level>,
        live: &[i64],
    ) -> Result<DryRun> {
        if !proposal.data_contract.is_empty() && (self.is_apicurio() || self.is_karapace().await) {
            return Err(RegistryError::Refused(DataContract::NOT_KEPT.to_owned()));
        }
        // A `compatibilityGroup` picks the versions by their metadata, which only the route without
        // a version does. Not every registry has it.
        if !proposal.data_contract.is_empty() && !live.is_empty() {
            match self.dry_run_against(subject, proposal, String::new(), false).await {
                Err(RegistryError::NotARegistry(_)) => {}
                answer => return answer,
            }
        }
        match self.ask_for_dry_run(subject, proposal, level, live).await {
            Err(error) if !live.is_empty() => {
                let scope = (level.unwrap_or_default(), live);
                self.dry_run_with_references(subject, proposal, scope, error).await
            }
            answer => answer,
        }
    }

    async fn ask_for_dry_run(
        &self,
        subject: &str,
        proposal: &Proposal,
        level: Option<Level>,
        live: &[i64],
    ) -> Result<DryRun> {
        // Confluent and Apicurio compare with the named version only, whatever the level.
        let targets: Vec<String> = match level {
            Some(level) if level.is_transitive() && !live.is_empty() => {
                live.iter().rev().map(|number| format!("/{number}")).collect()
            }
            _ => vec!["/latest".to_owned()],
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
            format!("/compatibility/subjects/{}/versions{target}?verbose=true", segment(subject));
        let reply = self.post(&path, subject, proposal).await?;
        if first_version && reply.is_absent(&[NO_SUBJECT, NO_VERSION]) {
            return Ok(DryRun::Passes);
        }
        let Answer { is_compatible, messages } = reply.parse()?;
        let reasons = messages.into_iter().flatten().take(20).collect();
        Ok(if is_compatible { DryRun::Passes } else { DryRun::Fails(reasons) })
    }

    pub async fn register(&self, subject: &str, proposal: &Proposal) -> Result<StoredVersion> {
        #[derive(Deserialize)]
        struct Registered {
            id: i64,
        }
        let path = format!("/subjects/{}/versions", segment(subject));
        let Registered { id } = self.post(&path, subject, proposal).await?.parse()?;
        let stored = read_back(|| self.with_id(subject, proposal, id)).await?;
        if !only_looks_like(&stored, proposal) {
            return Ok(stored);
        }
        if let Some(held) = self.true_copy(subject, proposal, &stored).await? {
            return Ok(held);
        }
        // Apicurio has added nothing, and named a version that it held before.
        let Some(core_api) = self.core_api(subject, proposal).await? else {
            return Err(same_for_the_registry(stored.version));
        };
        core_api.add_version(proposal).await?;
        read_back(|| self.lookup(subject, proposal)).await
    }

    /// Lookup is looser than register in Karapace, and can find an older look-alike. It finds
    /// nothing where Confluent has dropped rules for which it has no licence.
    async fn with_id(
        &self,
        subject: &str,
        proposal: &Proposal,
        id: i64,
    ) -> Result<Option<StoredVersion>> {
        match self.ask_for_lookup(subject, proposal).await? {
            Some(found) if found.id == id => Ok(Some(found)),
            _ => Ok(self.all_versions(subject).await?.into_iter().rfind(|each| each.id == id)),
        }
    }
}

/// A follower answers reads from its own copy, which may lag.
async fn read_back<F>(look: impl Fn() -> F) -> Result<StoredVersion>
where
    F: Future<Output = Result<Option<StoredVersion>>>,
{
    let mut why = "it took the schema, and does not show it yet";
    for wait in [0, 100, 400] {
        tokio::time::sleep(Duration::from_millis(wait)).await;
        match look().await {
            Ok(Some(version)) => return Ok(version),
            Ok(None) => {}
            Err(_) => why = "it took the schema, and reading it back failed",
        }
    }
    Err(RegistryError::unavailable(why))
}

/// A reference that names no context means that of the schema which makes it.
fn in_context_of(subject: &str, mut stored: StoredVersion) -> StoredVersion {
    for reference in stored.references.iter_mut().flatten() {
        if let (Some(context), None) = (context_of(subject), context_of(&reference.subject)) {
            reference.subject.insert_str(0, context);
        }
    }
    stored
}
