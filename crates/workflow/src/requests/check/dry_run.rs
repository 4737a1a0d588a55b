//! The check that a pipeline runs, which files nothing.

use std::sync::Arc;

use countersign_registry::{DryRun, Reference, RegistryError};
use countersign_schema::{Explanation, Format, Grade, Level};

use super::validate::{Answer, ask_registry};
use super::{ReviewBase, SchemaFile, content_of, must_stay_inside};
use crate::base::Explain;
use crate::catalog::environments::unable_to_validate;
use crate::catalog::{Environment, Subject, environments, subjects};
use crate::impact::findings::{self, Candidate};
use crate::impact::{Findings, Impact, Verdict};
use crate::mirror::references::{ImportGraph, Importer};
use crate::mirror::{Known, Proposals, Version, WantedReference, versions};
use crate::requests::model::Content;
use crate::{Context, Result, impact};

#[derive(Clone, Debug, Default)]
pub struct Checked {
    /// The version that has this content already.
    pub held_as: Option<i64>,
    /// The version that it would follow.
    pub base: Option<i64>,
    pub level: Option<Level>,
    /// Why the registry would refuse it. Empty if it would not.
    pub objections: Vec<String>,
    pub explanation: Option<Explanation>,
    pub impact: Vec<Impact>,
    pub findings: Findings,
    /// For a shared subject, those that import it.
    pub used_by: Vec<Subject>,
}

impl Checked {
    pub fn verdict(&self) -> Verdict {
        if let Some(number) = self.held_as {
            let summary = format!("Already published, as version {number}");
            return Verdict { grade: Grade::Safe, summary };
        }
        Verdict::of(self.base.is_some(), self.explanation.as_ref(), &self.impact)
            .given(&self.objections)
            .and(&self.findings)
    }
}

/// Any user may check against any environment, since a check files no request.
pub async fn check_schema(
    cx: &Context,
    subject: &str,
    environment: &str,
    file: SchemaFile<'_>,
) -> Result<Checked> {
    let subject = subjects::subject(&cx.db, subject).await.named_in("subject")?;
    let environment =
        environments::environment(&cx.db, environment).await.named_in("environment")?;
    let content = content_of(cx, &subject, &environment, file).await?;
    let importers =
        ImportGraph::default().importers(&mut cx.db.read(), &subject, environment.id).await?;
    check_content(cx, (&subject, &environment), &content, &importers, &Proposals::new()).await
}

/// `beside` is the rest of the change set.
pub async fn check_content(
    cx: &Context,
    (subject, environment): (&Subject, &Environment),
    content: &Content,
    importers: &[Arc<Importer>],
    beside: &Proposals,
) -> Result<Checked> {
    must_stay_inside(&cx.db, &subject.name, environment).await?;
    let unable = |error| unable_to_validate(environment, &error);
    let reading = versions::must_refresh(cx, subject, environment).await?;
    let (held_as, dry_run) = match ask_registry(cx, &subject.name, environment, content, &reading)
        .await
        .map_err(unable)?
    {
        Answer::Holds(held) => (Some(held.version), DryRun::Passes),
        Answer::New(dry_run) => (None, dry_run),
    };
    let review_base =
        ReviewBase::new(&cx.db, (subject, environment), &reading, content, dry_run).await?;
    let base = review_base.deleted.as_ref().or(review_base.base.as_ref());
    let (place, proposed) = ((subject, environment.id), Some(content.to_source()));
    let conn = &mut cx.db.read();
    let (impact, findings) = match held_as {
        Some(_) => Default::default(),
        None => (
            impact::assess_proposal(conn, place, base, proposed, importers, beside).await?,
            review_base.findings(conn, subject, content).await?,
        ),
    };
    Ok(Checked {
        findings,
        held_as,
        base: base.map(|base| base.number),
        level: review_base.level,
        objections: review_base.objections,
        explanation: review_base.explanation.filter(|_| held_as.is_none()),
        impact,
        used_by: impact::subjects_of(conn, importers).await?,
    })
}

/// Checks the first version of a subject that is not in the catalogue yet.
pub async fn check_first_version(
    cx: &Context,
    (subject, environment): (&str, &Environment),
    content: &Content,
) -> Result<Checked> {
    must_stay_inside(&cx.db, subject, environment).await?;
    let ask = async {
        let remote = environments::remote(cx, environment, subject).await?;
        let reading = remote.read(Known::default()).await?;
        Ok(match ask_registry(cx, subject, environment, content, &reading).await? {
            Answer::New(DryRun::Passes) if !reading.has_versions() => Vec::new(),
            Answer::New(DryRun::Fails(reasons)) if !reading.has_versions() => reasons,
            _ => vec![format!(
                "The registry of {} has this subject already, so a superadmin must assign it.",
                environment.name
            )],
        })
    };
    let objections = ask.await.map_err(|error| unable_to_validate(environment, &error))?;
    let candidate = Candidate {
        subject: subject.to_owned(),
        topic: subjects::topic_of(subject).map(str::to_owned),
        source: content.to_source(),
        data_contract: content.data_contract.clone(),
        base: None,
        level: None,
        is_promotion: false,
    };
    let conn = &mut cx.db.read();
    let findings = findings::of_schema(conn, candidate).await?;
    let impact =
        impact::assess_new_subject(conn, subject, environment.id, content.to_source()).await?;
    Ok(Checked { objections, impact, findings, ..Checked::default() })
}

/// The number of the version that has this schema and these references, by the registry's lookup.
pub async fn held_as(
    cx: &Context,
    (subject, environment): (&Subject, &Environment),
    (format, text, wanted): (Format, &str, &[WantedReference]),
    latest: &Version,
) -> Result<Option<i64>> {
    let reference = |WantedReference { name, subject, version }: WantedReference| {
        Some(Reference { name: name?, subject, version: version? })
    };
    let references: Vec<Reference> = wanted.iter().cloned().filter_map(reference).collect();
    let lookup = async {
        let remote = environments::remote(cx, environment, &subject.name).await?;
        let proposal =
            remote.proposal(format, text, &references).under(&latest.data_contract.whole);
        remote.client.lookup(&remote.name, &proposal).await
    };
    match lookup.await {
        Ok(held) => Ok(held.map(|held| held.version)),
        Err(error @ RegistryError::Unavailable { .. }) => {
            Err(unable_to_validate(environment, &error))
        }
        // The full check that follows says what is wrong with it, and where.
        Err(_) => Ok(None),
    }
}
