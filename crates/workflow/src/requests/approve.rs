use super::{Action, EventKind, Request, RequestId, State, reviewers};
use crate::db::Tx;
use crate::outbox::{self, JobKind};
use crate::{Actor, Code, Result, Timestamp, Workflow, input};

/// What a reviewer read.
#[derive(Clone, Copy, Debug)]
pub struct Seen {
    pub revision: i64,
    /// With this, the approval is also refused if the version compared with has changed since.
    pub round: Option<i64>,
}

impl Request {
    pub(super) async fn start_publishing(&mut self, tx: &mut Tx) -> Result<()> {
        self.move_to(tx, State::Publishing, None).await?;
        outbox::enqueue(tx, JobKind::Publish, self.id.0).await
    }
}

impl Workflow {
    pub async fn approve(
        &self,
        actor: &Actor,
        id: RequestId,
        seen: Seen,
        comment: &str,
    ) -> Result<Request> {
        let mut tx = self.db.write().await?;
        let mut request = Action::Approve.permit(&mut tx, actor, id).await?;
        request.must_be_at(Some(seen.revision))?;
        if seen.round.is_some_and(|round| round != request.round) {
            let message = "The subject changed after you opened this request. Read it again.";
            return Err(Code::StaleRevision.because(message).into());
        }
        let comment = input::prose("comment", comment)?;
        sql!(
            "INSERT INTO approvals (request_id, round, user_id, team_id, revision, created_at)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
            id,
            request.round,
            actor.id,
            request.subject.team_id,
            request.revision,
            Timestamp::now(),
        )
        .run(&mut tx)
        .await?;
        if reviewers::policy_is_met(&mut tx, &request).await? {
            request.start_publishing(&mut tx).await?;
        }
        self.conclude(tx, request, Some(actor), EventKind::Approved, &comment).await
    }
}
