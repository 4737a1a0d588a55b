//! What a reviewer is told of a schema. It is worked out once for each round and stored, so the
//! page, the API and the mails all say the same, and the record shows what was approved.

use countersign_schema::{Explanation, Level};

use super::{Request, Review, Validated};
use crate::db::Conn;
use crate::versions::{self, Version, VersionId};
use crate::{Error, Result, Workflow};

#[derive(Clone, Debug)]
pub struct Verdict {
    /// The number of the version that it follows, or `None` for a subject's first.
    pub base: Option<i64>,
    pub level: Option<Level>,
    /// `None` without a version to follow, or with one that we cannot read.
    pub explanation: Option<Explanation>,
    /// For a promotion that goes back in time: the source's later version, which it would follow.
    pub undoes: Option<Version>,
}

pub(super) async fn stored_explanation(
    conn: &mut Conn,
    request: &Request,
) -> Result<Option<Explanation>> {
    let json: String =
        sql!("SELECT explanation_json FROM requests WHERE id = $1", request.id).value(conn).await?;
    serde_json::from_str(&json).map_err(Error::fault)
}

impl Workflow {
    pub async fn verdict_on_review(&self, review: &Review) -> Result<Verdict> {
        let Review { request, revision, base, explanation, .. } = review;
        self.verdict(
            revision.source_version_id,
            base.as_ref(),
            request.level(),
            explanation.clone(),
        )
        .await
    }

    pub async fn verdict_on_draft(
        &self,
        Validated { content, basis, .. }: &Validated,
    ) -> Result<Verdict> {
        self.verdict(content.source, basis.base.as_ref(), basis.level, basis.explanation.clone())
            .await
    }

    async fn verdict(
        &self,
        source: Option<VersionId>,
        base: Option<&Version>,
        level: Option<Level>,
        explanation: Option<Explanation>,
    ) -> Result<Verdict> {
        let later = versions::later_than(&mut *self.db.read().await?, source).await?;
        let undoes =
            later.into_iter().find(|later| base.is_some_and(|base| later.has_same_content(base)));
        Ok(Verdict { base: base.map(|base| base.number), level, explanation, undoes })
    }
}
