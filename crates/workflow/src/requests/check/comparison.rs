//! How a schema differs from the version before it. This is stored once for each round, so the
//! page, the API and the mails agree, and the record shows what was approved.

use countersign_schema::{Explanation, Level};

use super::Validated;
use crate::impact::{Findings, Impact, Verdict};
use crate::mirror::references::ImportGraph;
use crate::mirror::{Proposals, Version, versions};
use crate::{Database, Result, VersionId, impact};

#[derive(Clone, Debug)]
pub struct Comparison {
    /// The number of the version that it follows, or `None` for a subject's first.
    pub base: Option<i64>,
    pub is_base_deleted: bool,
    pub is_forced: bool,
    /// If so, the registry cannot check it until its change set has published those.
    pub has_pending_references: bool,
    pub level: Option<Level>,
    /// `None` without a version to follow, or with one that we cannot read.
    pub explanation: Option<Explanation>,
    pub findings: Findings,
    /// For a promotion of an old version: the newer one in the source that it would roll back.
    pub undoes: Option<Version>,
}

impl Comparison {
    pub fn verdict(&self, impact: &[Impact]) -> Verdict {
        Verdict::of(self.base.is_some(), self.explanation.as_ref(), impact).and(&self.findings)
    }
}

pub async fn comparison_of_draft(
    db: &Database,
    draft @ Validated { subject, content, review_base, .. }: &Validated,
) -> Result<Comparison> {
    let findings = review_base.findings(&mut db.read(), subject, content).await?;
    Ok(Comparison {
        findings,
        base: draft.base().map(|base| base.number),
        is_base_deleted: review_base.deleted.is_some(),
        is_forced: content.force.is_some(),
        has_pending_references: content.references.has_pending(),
        level: review_base.level,
        explanation: review_base.explanation.clone(),
        undoes: undone_by(db, content.source, draft.base()).await?,
    })
}

pub async fn impact_of_draft(db: &Database, draft: &Validated) -> Result<Vec<Impact>> {
    let (place, proposed) = ((&draft.subject, draft.environment.id), draft.content.to_source());
    impact::assess_draft(&mut db.read(), place, draft.base(), Some(proposed)).await
}

/// The impact of each of `drafts`, if they were filed as one change set.
pub async fn impact_of_drafts(db: &Database, drafts: &[Validated]) -> Result<Vec<Vec<Impact>>> {
    let proposal = |each: &Validated| (each.subject.name.clone(), each.content.to_source());
    let beside: Proposals = drafts.iter().map(proposal).collect();
    let (conn, mut graph, mut all) = (&mut db.read(), ImportGraph::default(), Vec::new());
    for draft @ Validated { subject, environment, content, .. } in drafts {
        let importers = graph.importers(conn, subject, environment.id).await?;
        let (place, new) = ((subject, environment.id), Some(content.to_source()));
        all.push(
            impact::assess_proposal(conn, place, draft.base(), new, &importers, &beside).await?,
        );
    }
    Ok(all)
}

/// The version after `source` in its environment that has the content of `base`.
pub async fn undone_by(
    db: &Database,
    source: Option<VersionId>,
    base: Option<&Version>,
) -> Result<Option<Version>> {
    let later = versions::later_than(&mut db.read(), source).await?;
    Ok(later.into_iter().find(|later| base.is_some_and(|base| later.has_same_content(base))))
}
