use super::{EventKind, Request, RequestId, find};
use crate::{Actor, Result, Workflow, input};

impl Workflow {
    /// Anyone but an auditor, in any state: a consumer may have a question after the fact.
    pub async fn comment(&self, actor: &Actor, id: RequestId, body: &str) -> Result<Request> {
        actor.must_not_be_auditor()?;
        let body = input::required_prose("body", body, "Write a comment first.")?;
        let mut tx = self.db.write().await?;
        let request = find(&mut tx, id).await?;
        self.conclude(tx, request, Some(actor), EventKind::Commented, &body).await
    }
}
