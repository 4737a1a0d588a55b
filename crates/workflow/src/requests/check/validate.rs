//! Validation against an environment's registry. The registry says whether a schema can be
//! registered, and our own analysis says why not.

use countersign_registry::{DataContract, DryRun, Mode, RegistryError, StoredVersion};

use super::ReviewBase;
use crate::catalog::environments::unable_to_validate;
use crate::catalog::{Environment, Subject, environments};
use crate::mirror::versions::claims;
use crate::mirror::{Reading, References, Version, versions};
use crate::requests::model::{Author, Content};
use crate::{Code, Context, Database, Error, Refusal, Result};

/// A schema that the registry would take now. Nothing else can be filed.
#[derive(Clone, Debug)]
pub struct Validated {
    pub subject: Subject,
    pub environment: Environment,
    pub(crate) review_base: ReviewBase,
    pub(crate) content: Content,
    pub(crate) emergency: Option<String>,
}

impl Validated {
    /// The version that it would follow, even if deleted.
    pub fn base(&self) -> Option<&Version> {
        self.review_base.deleted.as_ref().or(self.review_base.base.as_ref())
    }

    pub(crate) fn also_by(mut self, co_authors: impl IntoIterator<Item = Author>) -> Self {
        self.content.co_authors.extend(co_authors);
        self
    }

    pub fn schema(&self) -> &str {
        &self.content.text
    }

    pub fn references(&self) -> &References {
        &self.content.references
    }

    /// The metadata and rules that the new version would have, with sensitive values masked.
    pub fn masked_data_contract(&self) -> DataContract {
        self.review_base.data_contract.masked()
    }
}

/// Either the registry has the content already, or it has checked its compatibility.
pub(super) enum Answer {
    Holds(StoredVersion),
    New(DryRun),
}

pub(super) async fn ask_registry(
    cx: &Context,
    subject: &str,
    environment: &Environment,
    content: &Content,
    reading: &Reading,
) -> Result<Answer, RegistryError> {
    // A registry cannot check a schema before it holds the references. Until then, the review base
    // goes by our own analysis.
    if content.references.has_pending() {
        return Ok(Answer::New(DryRun::Passes));
    }
    let remote = environments::remote(cx, environment, subject).await?;
    let (client, name) = (&remote.client, &remote.name);
    let data_contract = content.data_contract_after(reading);
    let proposal = content.proposal(&remote, &data_contract);
    let dry_run = client.dry_run(name, &proposal, reading.level, &reading.numbers);
    let lookup = async {
        match client.lookup(name, &proposal).await? {
            // An earlier version may hold it as it was asked for, with nothing inherited.
            None if data_contract.identity() != content.data_contract.identity() => {
                client.lookup(name, &content.proposal(&remote, &content.data_contract)).await
            }
            held => Ok(held),
        }
    };
    match tokio::join!(lookup, dry_run) {
        (Ok(Some(held)), _) => Ok(Answer::Holds(held)),
        (held, dry_run) => held.and(dry_run).map(Answer::New),
    }
}

pub async fn validate(
    cx: &Context,
    subject: Subject,
    environment: Environment,
    content: Content,
) -> Result<Validated> {
    subject.must_take_requests()?;
    must_stay_inside(&cx.db, &subject.name, &environment).await?;
    let unable = |error| unable_to_validate(&environment, &error);
    let reading = versions::must_refresh(cx, &subject, &environment).await?;
    claims::must_hold(&mut cx.db.read(), &subject, &environment).await?;

    let dry_run = match ask_registry(cx, &subject.name, &environment, &content, &reading)
        .await
        .map_err(unable)?
    {
        Answer::Holds(held) => {
            return Err(already_registered(&environment, held.version, reading.numbers.last()));
        }
        Answer::New(dry_run) => dry_run,
    };
    must_be_in_mode(cx, &[Mode::ReadWrite], &subject, &environment).await?;
    let review_base =
        ReviewBase::new(&cx.db, (&subject, &environment), &reading, &content, dry_run).await?;
    if !review_base.objections.is_empty() {
        let reasons = review_base.objections;
        let level =
            reading.level.map_or("its compatibility level".to_owned(), |level| level.to_string());
        let message = format!("{} would refuse this schema under {level}.", environment.name);
        return Err(
            Refusal { reasons, ..Code::SchemaIncompatible.because(message).at("schema") }.into()
        );
    }
    Ok(Validated { subject, environment, review_base, content, emergency: None })
}

/// Validates a member of a change set, which is forced only if the registry would refuse it.
pub async fn validate_member(
    cx: &Context,
    (subject, environment): (&Subject, &Environment),
    content: Content,
    force: Option<&String>,
) -> Result<Validated> {
    let with = |content| Box::pin(validate(cx, subject.clone(), environment.clone(), content));
    match with(content.clone()).await {
        Err(Error::Refused(refusal))
            if refusal.code == Code::SchemaIncompatible && force.is_some() =>
        {
            with(Content { force: force.cloned(), ..content }).await
        }
        validated => validated,
    }
}

/// Checks the registry's mode now. A dry run ignores it, so the push would be the first to fail.
pub async fn must_be_in_mode(
    cx: &Context,
    allowed: &[Mode],
    subject: &Subject,
    environment: &Environment,
) -> Result<()> {
    let remote = environments::remote(cx, environment, &subject.name).await;
    let remote = remote.map_err(|error| unable_to_validate(environment, &error))?;
    let why = match remote.client.mode(&remote.name).await {
        mode if allowed.contains(&mode) => return Ok(()),
        Mode::Import => "IMPORT, in which it takes only copies from another registry",
        _ => "READONLY, in which it takes no change",
    };
    let message = format!(
        "The registry of {} has `{}` in the mode {why}. Ask its operators to set READWRITE, \
         and then try again.",
        environment.name, subject.name
    );
    Err(Code::RegistryReadOnly.because(message).into())
}

/// Where environments share a registry, a topic named `prd.orders` in one without a prefix
/// would otherwise write to `orders` of the one whose prefix is `prd.`.
pub async fn must_stay_inside(
    db: &Database,
    subject: &str,
    environment: &Environment,
) -> Result<()> {
    let full_name = format!("{}{subject}", environment.subject_prefix);
    let all = environments::environments(db).await?;
    let other_owner = environment.other_owner_of(&full_name, &all);
    other_owner.map_or(Ok(()), |other| {
        let message = format!(
            "`{full_name}` starts with the prefix of {}, which shares \
            this registry. Use another name.",
            other.name
        );
        Err(Error::invalid("environment", message))
    })
}

fn already_registered(environment: &Environment, version: i64, latest: Option<&i64>) -> Error {
    let advice = match latest {
        Some(&latest) if latest != version => {
            format!(
                "Registering it again would not roll back version {latest}. Change it, if only \
                 in its docs, to make a new version."
            )
        }
        _ => "There is nothing to change.".to_owned(),
    };
    let message =
        format!("{} already holds this schema as version {version}. {advice}", environment.name);
    Refusal { version: Some(version), ..Code::AlreadyRegistered.because(message).at("schema") }
        .into()
}
