//! What a reviewer reads about a request, and the decisions that they can make on it.

mod approve;
mod change_set;
mod comment;
mod decide;
mod decide_on_set;
mod sign_off;
mod visits;
mod waive;

pub use approve::Seen;
pub use change_set::{ChangeSetEvent, ChangeSetReview, EarlierReview};
pub use sign_off::SignOffDecision;

pub(crate) use approve::approve;
pub(crate) use change_set::change_set_review;
pub(crate) use comment::comment;
pub(crate) use decide::{ask_for_changes, decline, rebase, reopen, retry, withdraw};
pub(crate) use decide_on_set::{
    approve_change_set, ask_for_changes_to_change_set, comment_on_change_set, decline_change_set,
    retry_change_set, withdraw_change_set,
};
pub(crate) use sign_off::decide_sign_off;
pub(crate) use visits::note_visit;
pub(crate) use waive::waive;

use std::collections::HashSet;

use countersign_schema::Explanation;

use crate::catalog::Subject;
use crate::mirror::references::ImportGraph;
use crate::mirror::{HeldDataContract, Version, versions};
use crate::requests::check::{self, Comparison};
use crate::requests::model::{
    self, Event, EventKind, Request, Revision, State, pending_references, revision, timeline,
};
use crate::requests::policy::{Action, Affected, ApprovalStatus, SignOffAnswer, exceptions};
use crate::usage::ClientUsage;
use crate::{Actor, Context, Database, RequestId, Result, impact};

const MOST_REFRESHED: usize = 20;

#[derive(Clone, Debug)]
pub struct Review {
    pub request: Request,
    pub revision: Revision,
    /// The metadata and rules that the new version would have, including those it inherits.
    pub data_contract: HeldDataContract,
    /// The version that it follows, even if deleted, or `None` for a subject's first.
    pub base: Option<Version>,
    /// `None` without a base, or with one that we cannot read.
    pub explanation: Option<Explanation>,
    /// The subject's latest version, where that is no longer `base` and the request is pending.
    pub overtaken_by: Option<i64>,
    pub approval_status: ApprovalStatus,
    pub events: Vec<Event>,
    pub version_to_delete: Option<Version>,
    /// For a published emergency, the lower environments that have not caught up.
    pub lagging: Vec<String>,
    /// For an open request on a shared subject, the subjects that import it.
    pub used_by: Vec<Subject>,
    /// While it is open, whose clients fetched the subject there, or the version to delete.
    pub clients: Vec<ClientUsage>,
    /// Whether imports tie it to others in its change set, so that it cannot be revised alone.
    pub is_tied: bool,
}

impl Review {
    /// The authors' latest remarks. A revision without remarks keeps the earlier ones.
    pub fn latest_remarks(&self) -> Option<&Event> {
        let by_author =
            |event: &&Event| matches!(event.kind, EventKind::Submitted | EventKind::Revised);
        self.events.iter().filter(by_author).rfind(|event| !event.body.is_empty())
    }

    /// Why Countersign sent it back to its reviewers, until they have reviewed it again.
    pub fn why_sent_back(&self) -> Option<&str> {
        let status = &self.approval_status;
        let is_reviewed_again = !status.approvers.is_empty() && !status.lacks_approvals();
        self.request
            .state_reason
            .as_deref()
            .filter(|_| self.request.state == State::Pending && !is_reviewed_again)
    }

    /// Checks that `actor` may take `action`, so that the page can choose its buttons.
    pub fn check(&self, actor: &Actor, action: Action) -> Result<()> {
        action.check(actor, &self.request, &self.approval_status.authors)?;
        if action == Action::Approve {
            self.approval_status.must_be_approvable_by(actor)
        } else {
            Ok(())
        }
    }

    /// Whether `actor` can approve it, or give a sign-off that it needs.
    pub fn waits_for(&self, actor: &Actor) -> bool {
        let is_theirs = |each: &Affected| {
            each.is_awaited() && self.check_answer(actor, each, SignOffAnswer::SignedOff).is_ok()
        };
        (self.approval_status.lacks_approvals() && self.check(actor, Action::Approve).is_ok())
            || self.check(actor, Action::Waive).is_ok()
                && !self.approval_status.findings.blocking().is_empty()
            || self.approval_status.affected.iter().any(is_theirs)
    }

    /// Checks that `actor` may give `answer` for one linked team.
    pub fn check_answer(
        &self,
        actor: &Actor,
        affected: &Affected,
        answer: SignOffAnswer,
    ) -> Result<()> {
        affected.check(answer, actor, &self.request, &self.approval_status.authors)
    }
}

pub async fn review(db: &Database, id: RequestId) -> Result<Review> {
    let request = model::request(db, id).await?;
    let tied = match request.is_lone() {
        true => HashSet::new(),
        false => pending_references::tied_subjects(&mut db.read(), request.change_set_id).await?,
    };
    review_of(db, request, &tied, &mut ImportGraph::default()).await
}

/// The members of a change set share `tied` and `graph`.
async fn review_of(
    db: &Database,
    request: Request,
    tied: &HashSet<String>,
    graph: &mut ImportGraph,
) -> Result<Review> {
    let (mut conn, id) = (db.read(), request.id);
    let importers = match request.adds_a_schema() && !request.state.is_final() {
        true => graph.importers(&mut conn, &request.subject, request.environment_id).await?,
        false => Vec::new(),
    };
    let latest = match request.state {
        State::Pending => {
            versions::latest_number(&mut conn, request.subject.id, request.environment_id).await?
        }
        _ => None,
    };
    let mut approval_status = ApprovalStatus::of(&mut conn, &request).await?;
    Ok(Review {
        revision: Revision::find(&mut conn, id, request.revision).await?,
        data_contract: revision::reviewed(&mut conn, id).await?,
        base: versions::by_id(&mut conn, request.compared_version_id.or(request.base_version_id))
            .await?,
        explanation: approval_status.explanation.take(),
        overtaken_by: latest
            .filter(|(id, _)| Some(*id) != request.base_version_id)
            .map(|(_, number)| number),
        approval_status,
        events: timeline::events(&mut conn, id).await?,
        version_to_delete: versions::by_id(&mut conn, request.target_version_id).await?,
        lagging: exceptions::lagging(&mut conn, &request).await?,
        used_by: impact::subjects_of(&mut conn, &importers).await?,
        clients: match request.state.is_final() {
            true => Vec::new(),
            false => request.clients(&mut conn).await?,
        },
        is_tied: tied.contains(&request.subject.name),
        request,
    })
}

/// Has the subjects of pending requests read in the background, so that the next view shows any newer
/// version. Returns why the last such reading failed. The push checks every subject again.
pub async fn refresh_pending(cx: &Context, requests: &[Request]) -> Result<Option<String>> {
    let pending = requests.iter().filter(|each| each.state == State::Pending).take(MOST_REFRESHED);
    let refresh = |each: &Request| {
        versions::refresh_in_background(cx, &each.subject, each.environment_id).error()
    };
    Ok(pending.filter_map(refresh).last())
}

pub async fn comparison_in(db: &Database, review: &Review) -> Result<Comparison> {
    let Review { request, revision, base, explanation, .. } = review;
    Ok(Comparison {
        base: base.as_ref().map(|base| base.number),
        is_base_deleted: request.compared_version_id.is_some(),
        is_forced: request.force_reason.is_some(),
        has_pending_references: revision.references.has_pending(),
        level: request.level(),
        explanation: explanation.clone(),
        findings: review.approval_status.findings.clone(),
        undoes: check::undone_by(db, revision.source_version_id, base.as_ref()).await?,
    })
}
