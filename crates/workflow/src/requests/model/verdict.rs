//! The verdict on a request, from the comparison that is stored for each round.

use countersign_schema::{Explanation, Grade};

use super::{Kind, Request};
use crate::base::Conn;
use crate::impact::{Impact, Verdict};
use crate::{Error, Result};

pub async fn stored_explanation(conn: &mut Conn, request: &Request) -> Result<Option<Explanation>> {
    let json: String =
        sql!("SELECT explanation_json FROM requests WHERE id = $1", request.id).value(conn).await?;
    serde_json::from_str(&json).map_err(Error::fault)
}

impl Request {
    pub(crate) fn verdict<'a>(
        &self,
        explanation: Option<&Explanation>,
        impact: impl IntoIterator<Item = &'a Impact>,
    ) -> Verdict {
        let (grade, summary) = match self.kind {
            Kind::Register | Kind::Promote => {
                let follows = self.compared_version_id.or(self.base_version_id).is_some();
                return Verdict::of(follows, explanation, impact).given(&self.objections());
            }
            Kind::Delete => (Grade::Breaking, "It deletes a version."),
            Kind::ChangeLevel if self.weakens_level() => {
                (Grade::Breaking, "It weakens the compatibility level.")
            }
            Kind::ChangeLevel => (Grade::Safe, "It does not weaken the compatibility level."),
        };
        Verdict::new(grade, summary).with(impact)
    }
}
