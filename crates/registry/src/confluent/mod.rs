//! Confluent's API, called in a way that suits Confluent, Karapace, Apicurio and Redpanda alike.

mod imports;
mod listing;
mod reply;
mod upkeep;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use countersign_schema::{Format, Level};
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use self::reply::{NO_SCHEMA, NO_SUBJECT, NO_VERSION, Reply};
use crate::http::{Http, Repeat, segment};
use crate::{DryRun, Proposal, Reference, RegistryError, Result, StoredVersion};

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
}

impl Confluent {
    /// Every call here is safe to repeat, registering included.
    async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Reply> {
        self.http.call(method, path, body, Repeat::Safe).await.map(Reply)
    }

    async fn get(&self, path: &str) -> Result<Reply> {
        self.call(Method::GET, path, None).await
    }

    async fn post(&self, path: &str, proposal: &Proposal) -> Result<Reply> {
        let mut body = json!({ "schema": proposal.schema });
        // Left out where they can be, since the oldest registries do not know the keys.
        if proposal.format != Format::Avro {
            body["schemaType"] = proposal.format.to_string().to_uppercase().into();
        }
        if !proposal.references.is_empty() {
            body["references"] = json!(proposal.references);
        }
        self.call(Method::POST, path, Some(&body)).await
    }

    /// For a subject that had versions and now seems to have none. Without rights on it, Karapace
    /// answers every call with 40401. No registry in use does that for one that was deleted.
    pub async fn confirm_deleted(&self, subject: &str) -> Result<()> {
        let subject = segment(subject).to_string();
        let probe = Proposal::new(Format::Avro, "\"string\"");
        let replies = [
            self.get(&format!("/subjects/{subject}/versions?deleted=true")).await?,
            self.get(&format!("/config/{subject}?defaultToGlobal=true")).await?,
            self.post(&format!("/compatibility/subjects/{subject}/versions/latest"), &probe)
                .await?,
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

    pub async fn lookup(
        &self,
        subject: &str,
        proposal: &Proposal,
    ) -> Result<Option<StoredVersion>> {
        let reply = self.post(&format!("/subjects/{}", segment(subject)), proposal).await?;
        if reply.is_absent(&[NO_SUBJECT, NO_SCHEMA]) {
            return Ok(None);
        }
        reply.parse().map(Some)
    }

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
        let reply = self.post(&path, proposal).await?;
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
        let Registered { id } = self.post(&path, proposal).await?.parse()?;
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

/// A reference that names no context means that of the schema which makes it.
fn in_context_of(subject: &str, mut stored: StoredVersion) -> StoredVersion {
    for reference in stored.references.iter_mut().flatten() {
        if let (Some(context), None) = (context_of(subject), context_of(&reference.subject)) {
            reference.subject.insert_str(0, context);
        }
    }
    stored
}
