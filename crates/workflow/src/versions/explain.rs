use countersign_schema::{Explanation, Format, Level, Reading, Schema};

use super::{Known, Version};
use crate::subjects::Subject;
use crate::{Result, Workflow, compute, environments};

/// `text` against the part of `history` that `level` covers. `None` without a latest version that
/// we can read. A registry that does not tell its level most likely has the default.
pub(crate) async fn explain(
    format: Format,
    text: &str,
    history: &[Version],
    level: Option<Level>,
) -> Result<Option<Explanation>> {
    let level = level.unwrap_or_default();
    let (text, history) = (text.to_owned(), level.scope(history).to_vec());
    compute(move || {
        let readable: Vec<(i64, Schema)> =
            history.iter().filter_map(|old| Some((old.number, old.parse()?))).collect();
        let new = Schema::parse(format, &text, Reading::Stored).ok()?;
        Explanation::of(&new, &readable, level).filter(|_| {
            readable.last().map(|(number, _)| *number) == history.last().map(|old| old.number)
        })
    })
    .await
}

impl Version {
    /// `None` if it is in a format, or has references, that we cannot read.
    fn parse(&self) -> Option<Schema> {
        Schema::parse(self.format.parse().ok()?, &self.schema, Reading::Stored).ok()
    }
}

impl Workflow {
    /// Any two versions, as if `new` were to follow `old`, under the level where `old` is.
    pub async fn compare_versions(
        &self,
        subject: &Subject,
        old: &Version,
        new: &Version,
    ) -> Result<Option<Explanation>> {
        let Ok(format) = new.format.parse() else {
            return Ok(None);
        };
        let mut conn = self.db.read().await?;
        let environment = environments::find(&mut conn, &old.environment).await?;
        let level = Known::load(&mut conn, subject, &environment).await?.level;
        drop(conn);
        explain(format, &new.schema, std::slice::from_ref(old), level).await
    }

    /// Every live version as last read, by environment and then oldest first.
    pub async fn known_versions(&self, subject: &Subject) -> Result<Vec<Version>> {
        let mut conn = self.db.read().await?;
        let mut all = Vec::new();
        for environment in environments::all(&mut conn).await? {
            all.extend(super::live(&mut conn, subject.id, environment.id).await?);
        }
        Ok(all)
    }
}
