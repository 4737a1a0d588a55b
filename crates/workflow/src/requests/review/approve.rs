//! Approving the revision and the round that the reviewer read.

use std::collections::BTreeSet;

use crate::base::{Tx, input};
use crate::catalog::{environments, teams};
use crate::requests::model::{self, EventKind, Request, lock};
use crate::requests::policy::{Action, ApprovalStatus, conclude_all, exceptions};
use crate::{Actor, Code, Context, RequestId, Result};

/// What a reviewer read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seen {
    pub revision: i64,
    /// It may be left out only while no revision has had a second round.
    pub round: Option<i64>,
    /// Whether the reviewer accepts that it breaks teams whose sign-off is not required.
    pub acknowledges: bool,
}

impl Request {
    /// One revision can be reviewed in several rounds, each against another version. Until that
    /// happens, rounds and revisions count up together, so the revision names the round.
    pub(super) fn must_be_in(&self, read: Option<i64>) -> Result<()> {
        let message = match read {
            _ if read.unwrap_or(self.revision) == self.round => return Ok(()),
            Some(_) => {
                "The subject changed after you opened this request. Read it again.".to_owned()
            }
            None => format!(
                "The request is in round {} of its review. Read it again, and send that number \
                 as `round`.",
                self.round
            ),
        };
        Err(Code::StaleRevision.because(message).into())
    }
}

pub async fn approve(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    seen: Seen,
    comment: &str,
) -> Result<Request> {
    let mut tx = lock(&cx.db, id).await?;
    let request = Action::Approve.permit(&mut tx, actor, id).await?;
    request.must_be_at(Some(seen.revision))?;
    request.must_be_in(seen.round)?;
    approve_all(cx, tx, actor, vec![request], seen.acknowledges, comment).await?;
    model::request(&cx.db, id).await
}

/// `actor` must be permitted to approve each of `requests`, which are in one change set.
pub(super) async fn approve_all(
    cx: &Context,
    mut tx: Tx,
    actor: &Actor,
    requests: Vec<Request>,
    acknowledges: bool,
    comment: &str,
) -> Result<()> {
    let (mut comment, mut broken) = (input::prose("comment", comment)?, BTreeSet::new());
    for request in &requests {
        broken.extend(add_approval(&mut tx, actor, request).await?);
    }
    if !broken.is_empty() {
        let teams = Vec::from_iter(broken).join(", ");
        if !acknowledges {
            refuse!(Invalid.at("acknowledge"), "This breaks {teams}. Acknowledge that to approve.");
        }
        comment = format!("Acknowledges that it breaks {teams}. {comment}").trim_end().to_owned();
    }
    let mut steps = Vec::from_iter(requests.into_iter().map(|each| (each, EventKind::Approved)));
    conclude_all(&cx.settings, tx, &mut steps, Some(actor), (None, &comment)).await
}

/// Returns the teams that it breaks without their sign-off, which the approval acknowledges.
async fn add_approval(tx: &mut Tx, actor: &Actor, request: &Request) -> Result<Vec<String>> {
    let environment = environments::find(tx, &request.environment).await?;
    exceptions::obstacle(request, &environment).map_or(Ok(()), Err)?;
    let status = ApprovalStatus::of(tx, request).await?;
    status.must_be_approvable_by(actor)?;
    for team in &status.to_acknowledge {
        let query = "INSERT INTO acknowledgements (request_id, round, team_id)
            VALUES ($1, $2, (SELECT id FROM teams WHERE name_key = $3)) ON CONFLICT DO NOTHING";
        sql!(query, request.id, request.round, teams::name_key(team)).run(tx).await?;
    }
    sql!(
        "INSERT INTO approvals (request_id, round, user_id, team_id, revision, created_at,
                                for_team_id)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
        request.id,
        request.round,
        actor.id,
        request.subject.team_id,
        request.revision,
        tx.now(),
        request.reviewing_teams().find(|&team| actor.role_in(team).is_some()),
    )
    .run(tx)
    .await?;
    Ok(status.to_acknowledge)
}
