//! Who may do what to a request, and in which states. The use cases enforce this, and the review
//! page asks the same function which buttons to offer.

use crate::base::{Conn, edit};
use crate::requests::model::{Authors, Request, State, find};
use crate::{Actor, RequestId, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Approve,
    /// Let it break a house rule.
    Waive,
    AskForChanges,
    /// Take back the request for changes.
    Reopen,
    Decline,
    Revise,
    Withdraw,
    Retry,
    /// Compare with the subject as it is now.
    Rebase,
    /// Who may sign off depends on the linked team, so `Affected::check` decides that.
    SignOff,
}

impl Action {
    fn is_allowed_in(self, state: State) -> bool {
        use State::{ChangesRequested, Failed, Pending};
        match self {
            Self::Approve | Self::Waive | Self::AskForChanges | Self::Rebase => state == Pending,
            Self::Decline | Self::Revise | Self::Withdraw => {
                matches!(state, Pending | ChangesRequested | Failed)
            }
            Self::Reopen => state == ChangesRequested,
            Self::Retry => state == Failed,
            Self::SignOff => true,
        }
    }

    fn done(self) -> &'static str {
        match self {
            Self::Approve => "approved",
            Self::Waive => "given a waiver",
            Self::AskForChanges => "sent back for changes",
            Self::Reopen => "put back to review",
            Self::Decline => "declined",
            Self::Revise => "revised",
            Self::Withdraw => "withdrawn",
            Self::Retry => "tried again",
            Self::Rebase => "compared again",
            Self::SignOff => "signed off",
        }
    }

    pub(crate) fn check(self, actor: &Actor, request: &Request, authors: &Authors) -> Result<()> {
        actor.must_not_be_auditor()?;
        let (owners, requester) = (&request.subject.team, &request.requester);
        let is_owner = actor.role_in(request.subject.team_id).is_some();
        let is_reviewer = request.reviewing_teams().any(|team| actor.role_in(team).is_some());
        let is_requester = actor.id == request.requester_id;
        match self {
            Self::Approve => authors.must_not_include(actor.id, "approve it")?,
            Self::Reopen => authors.must_not_include(actor.id, "put it back to review")?,
            Self::Waive => authors.must_not_include(actor.id, "waive the rule")?,
            Self::AskForChanges | Self::Decline if authors.may_be_behind(actor.id) => {
                authors.must_not_include(actor.id, "decide")?;
            }
            _ => {}
        }
        let refusal = match self {
            Self::Waive if request.teams_of_policy().all(|team| actor.role_in(team).is_none()) => {
                Some(format!(
                    "Only members of {owners}, its fallback team or the additional reviewers can waive a rule."
                ))
            }
            Self::Approve | Self::AskForChanges | Self::Reopen | Self::Decline if !is_reviewer => {
                Some(format!(
                    "Only members of {owners}, its fallback team or the additional reviewers can decide."
                ))
            }
            Self::Revise | Self::AskForChanges if !request.adds_a_schema() => Some(
                "This has no schema to revise. Decline or withdraw it, and file another."
                    .to_owned(),
            ),
            Self::Revise | Self::Retry | Self::Rebase
                if !(is_requester || is_owner || (is_reviewer && self != Self::Revise)) =>
            {
                Some(format!("Only {requester} and members of {owners} can do this."))
            }
            Self::Withdraw if !is_requester => {
                Some(format!("Only {requester} can withdraw this request."))
            }
            _ => None,
        };
        if let Some(message) = refusal {
            refuse!(Forbidden, "{message}");
        }
        if !self.is_allowed_in(request.state) {
            let (id, state) = (request.id, request.state.in_words());
            refuse!(WrongState, "Request #{id} is {state}, so it cannot be {} now.", self.done());
        }
        Ok(())
    }

    /// Loads the request if `actor` may take this action. Every action goes through here.
    pub(crate) async fn permit(
        self,
        conn: &mut Conn,
        actor: &Actor,
        id: RequestId,
    ) -> Result<Request> {
        let request = find(conn, id).await?;
        self.check(actor, &request, &Authors::of(conn, &request).await?)?;
        Ok(request)
    }
}

impl Request {
    /// Refuses to act on what someone read, if it has been revised since.
    pub(crate) fn must_be_at(&self, read: Option<i64>) -> Result<()> {
        edit::must_be_current("the request", read, self.revision, true)
    }
}
