//! What a reviewer is told of a schema that the registry would take.

use countersign_schema::{Conflict, Direction, Level, Reading, Schema};

use super::validate::Content;
use super::{Review, Validated};
use crate::versions::{self, Version};
use crate::{Result, Workflow, compute};

#[derive(Clone, Debug)]
pub struct Verdict {
    /// The number of the version that it follows, or `None` for a subject's first.
    pub base: Option<i64>,
    pub level: Option<Level>,
    /// `None` without a version to follow, or with one that we cannot read.
    pub reach: Option<Reach>,
    /// For a promotion that goes back in time: the source's later version, which it would follow.
    pub undoes: Option<Version>,
}

/// Who can read what, whatever the level demands.
#[derive(Clone, Debug)]
pub struct Reach {
    /// Why the new schema cannot read existing data.
    pub backward: Vec<Conflict>,
    /// Why today's readers cannot read new data.
    pub forward: Vec<Conflict>,
}

impl Reach {
    fn of(content: &Content, base: &Version) -> Option<Self> {
        let new = Schema::parse(content.format, &content.text, Reading::Stored).ok()?;
        let old = base.parse()?;
        let conflicts = |direction| new.conflicts_with(&old, base.number, direction);
        Some(Self {
            backward: conflicts(Direction::Backward),
            forward: conflicts(Direction::Forward),
        })
    }
}

impl Workflow {
    pub async fn verdict_on_review(&self, review: &Review) -> Result<Verdict> {
        self.verdict(
            review.revision.clone().into_content()?,
            review.base.clone(),
            review.request.level(),
        )
        .await
    }

    pub async fn verdict_on_draft(&self, draft: &Validated) -> Result<Verdict> {
        self.verdict(draft.content.clone(), draft.base.clone(), draft.level).await
    }

    async fn verdict(
        &self,
        content: Content,
        base: Option<Version>,
        level: Option<Level>,
    ) -> Result<Verdict> {
        let Some(base) = base else {
            return Ok(Verdict { base: None, level, reach: None, undoes: None });
        };
        let later = versions::later_than(&mut *self.db.read().await?, content.source).await?;
        let undoes = later.into_iter().find(|later| later.has_same_content(&base));
        compute(move || Verdict {
            base: Some(base.number),
            level,
            reach: Reach::of(&content, &base),
            undoes,
        })
        .await
    }
}
