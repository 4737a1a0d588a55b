//! Filing several requests as one change set, or revising the set that is open for them.

use std::collections::HashSet;

use super::new_schema::{add_revision, already_open, insert_request};
use crate::base::{Conn, Tx, input};
use crate::requests::check::{self, Validated};
use crate::requests::model::{
    Author, ChangeSet, EventKind, Kind, Request, Revision, State, change_set, find, open_on,
    pending_references,
};
use crate::requests::policy::{Action, Step, conclude_all};
use crate::{Actor, ChangeSetId, Context, Result};

#[derive(Clone, Debug)]
pub enum SetSubmission {
    Filed(ChangeSet),
    Revised(ChangeSet),
    /// The open set proposes it already.
    Unchanged(ChangeSet),
    /// The registry holds all of it.
    Published,
}

impl SetSubmission {
    pub fn change_set(&self) -> Option<&ChangeSet> {
        match self {
            Self::Filed(set) | Self::Revised(set) | Self::Unchanged(set) => Some(set),
            Self::Published => None,
        }
    }
}

pub(crate) struct SetProposal<'a> {
    pub kind: Kind,
    /// All in one environment.
    pub members: Vec<Validated>,
    /// `None` if it must not revise an open set.
    pub revises: Option<Revises>,
    pub title: Option<&'a str>,
    pub commit_url: Option<String>,
    pub remarks: &'a str,
}

pub(crate) struct Revises {
    /// Without it, the sender's own set that is open for any of the members.
    pub set: Option<ChangeSetId>,
    /// The subjects that need no change, and so leave the set.
    pub unchanged: HashSet<String>,
}

impl Revises {
    pub fn adding_to(set: ChangeSetId) -> Self {
        Self { set: Some(set), unchanged: HashSet::new() }
    }
}

impl<'a> SetProposal<'a> {
    pub(super) fn promoting(set: &'a ChangeSet, members: Vec<Validated>, remarks: &'a str) -> Self {
        let (title, commit_url) = (Some(set.title.as_str()), set.commit_url.clone());
        Self { kind: Kind::Promote, members, revises: None, title, commit_url, remarks }
    }
}

/// What a proposal does to the requests that are open.
struct Plan<'a> {
    set: Option<ChangeSet>,
    new: Vec<&'a Validated>,
    revised: Vec<(Request, &'a Validated)>,
    kept: Vec<(Request, &'a Validated)>,
    removed: Vec<Request>,
}

impl<'a> Plan<'a> {
    async fn of(conn: &mut Conn, actor: &Actor, proposal: &'a SetProposal<'_>) -> Result<Self> {
        let named = proposal.revises.as_ref().and_then(|revises| revises.set);
        let subjects: HashSet<&str> =
            proposal.members.iter().map(|each| each.subject.name.as_str()).collect();
        let (mut set, mut new, mut revised, mut kept) = (named, Vec::new(), Vec::new(), Vec::new());
        for member in &proposal.members {
            let Some(open) = open_on(conn, member.subject.id, member.environment.id).await? else {
                new.push(member);
                continue;
            };
            let is_alike = open.kind == proposal.kind
                && open.emergency_reason.is_some() == member.emergency.is_some();
            if !is_alike
                || (!open.is_lone() && *set.get_or_insert(open.change_set_id) != open.change_set_id)
            {
                return Err(in_the_way(&open, member));
            }
            let last = Revision::find(conn, open.id, open.revision).await?;
            let is_same = last.fingerprint == member.content.fingerprint
                && last.force_reason.is_some() == member.content.force.is_some()
                && last.references.pending().all(|subject| subjects.contains(subject));
            if is_same { &mut kept } else { &mut revised }.push((open, member));
        }
        let set = match set {
            Some(id) => Some(ChangeSet::find(conn, id).await?),
            None => None,
        };
        let is_unchanged = |each: &&Request| {
            proposal.revises.as_ref().is_some_and(|it| it.unchanged.contains(&each.subject.name))
                && each.state != State::Publishing
        };
        let removed = set.iter().flat_map(ChangeSet::open).filter(is_unchanged).cloned().collect();
        let plan = Self { set, new, revised, kept, removed };
        if !plan.is_idle() {
            plan.must_be_allowed(conn, actor, proposal).await?;
        }
        Ok(plan)
    }

    fn is_idle(&self) -> bool {
        self.new.is_empty()
            && self.revised.is_empty()
            && self.removed.is_empty()
            && (self.kept.len() == 1 || self.kept.iter().all(|(open, _)| !open.is_lone()))
    }

    /// A pipeline changes only what it sent itself. Naming the set also lets its owners revise it.
    async fn must_be_allowed(
        &self,
        conn: &mut Conn,
        actor: &Actor,
        proposal: &SetProposal<'_>,
    ) -> Result<()> {
        let is_named = proposal.revises.as_ref().is_some_and(|revises| revises.set.is_some());
        let mut is_own_set = false;
        for (open, member) in self.revised.iter().chain(&self.kept) {
            let is_own = Revision::find(conn, open.id, open.revision).await?.is_from(actor);
            // A client of the gateway only ever adds to a set.
            let may_revise = proposal.revises.is_some() && actor.gateway_token().is_none();
            if !may_revise || !(is_own || (is_named && !open.is_lone())) {
                return Err(in_the_way(open, member));
            }
            if open.state == State::Publishing {
                ChangeSet::find(conn, open.change_set_id).await?.must_be_editable()?;
            }
        }
        let Some(set) = &self.set else { return Ok(()) };
        let joining = self.revised.iter().chain(&self.kept).filter(|(open, _)| open.is_lone());
        set.must_accept(proposal.kind, self.new.len() + joining.count())?;
        for open in set.open() {
            let is_own = Revision::find(conn, open.id, open.revision).await?.is_from(actor);
            let is_revised = self.revised.iter().any(|(each, _)| each.id == open.id);
            if self.removed.iter().any(|each| each.id == open.id) && !is_own {
                Action::Withdraw.permit(conn, actor, open.id).await?;
            } else if is_revised && !is_own {
                Action::Revise.permit(conn, actor, open.id).await?;
            }
            is_own_set |= is_own || is_revised || open.requester_id == actor.id;
        }
        if !is_own_set {
            refuse!(Forbidden, "Only the authors of change set #{} can add to it.", set.id);
        }
        Ok(())
    }
}

fn in_the_way(open: &Request, member: &Validated) -> crate::Error {
    let which = match open.is_lone() {
        true => format!("Request #{} by {}", open.id, open.requester),
        false => format!("Change set #{} by {}", open.change_set_id, open.requester),
    };
    already_open(&member.subject, &member.environment, &which).into()
}

/// Members that stay the same keep their approvals.
pub async fn file_change_set(
    cx: &Context,
    actor: &Actor,
    proposal: SetProposal<'_>,
) -> Result<SetSubmission> {
    change_set::must_be_few(proposal.members.len())?;
    let remarks = input::prose("remarks", proposal.remarks)?;
    let draft = Plan::of(&mut cx.db.read(), actor, &proposal).await?;
    for request in draft.revised.iter().map(|(open, _)| open).chain(&draft.removed) {
        check::must_not_be_live(cx, request).await.map_err(|it| it.about(&request.subject.name))?;
    }

    transaction!(cx.db.write(), |tx| {
        let plan = Plan::of(&mut tx, actor, &proposal).await?;
        if plan.is_idle() {
            return Ok(match plan.kept.first() {
                Some((open, _)) => {
                    SetSubmission::Unchanged(ChangeSet::find(&mut tx, open.change_set_id).await?)
                }
                None => SetSubmission::Published,
            });
        }
        let is_new = plan.set.is_none() && plan.revised.is_empty() && plan.kept.is_empty();
        let id = store_heading(&mut tx, plan.set.as_ref(), &proposal).await?;
        let mut steps = carry_out(&mut tx, actor, (id, proposal.kind), plan, &remarks).await?;
        conclude_all(&cx.settings, tx, &mut steps, Some(actor), (None, &remarks)).await?;
        let set = change_set::change_set(&cx.db, id).await?;
        Ok(if is_new { SetSubmission::Filed(set) } else { SetSubmission::Revised(set) })
    })
}

async fn store_heading(
    tx: &mut Tx,
    set: Option<&ChangeSet>,
    SetProposal { members, title, commit_url, .. }: &SetProposal<'_>,
) -> Result<ChangeSetId> {
    let Some(set) = set else {
        let names: Vec<&str> = members.iter().map(|each| each.subject.name.as_str()).collect();
        let title = title.map_or_else(|| change_set::default_title(&names), str::to_owned);
        return change_set::insert(tx, &title, commit_url.as_deref(), members.len()).await;
    };
    let id = set.with_a_row(tx).await?;
    let query = "UPDATE change_sets SET title = COALESCE($2, title), commit_url = $3 WHERE id = $1";
    sql!(query, id, title, commit_url).run(tx).await.map(|_| id)
}

async fn carry_out(
    tx: &mut Tx,
    actor: &Actor,
    (set, kind): (ChangeSetId, Kind),
    Plan { set: before, new, revised, kept, removed }: Plan<'_>,
    remarks: &str,
) -> Result<Vec<Step>> {
    let mut steps = Vec::new();
    for member in new {
        steps.push((insert_request(tx, actor, kind, member, remarks).await?, EventKind::Submitted));
    }
    // The changes that a reviewer asked for may have been made in another file.
    let (reopened, kept): (Vec<_>, Vec<_>) =
        kept.into_iter().partition(|(open, _)| open.state == State::ChangesRequested);
    for (mut open, Validated { content, review_base, .. }) in revised.into_iter().chain(reopened) {
        let revision = open.revision + 1;
        add_revision(tx, open.id, revision, actor, content, remarks).await?;
        open.start_round(tx, revision, review_base, None).await?;
        steps.push((open.id, EventKind::Revised));
    }
    for (open, _) in kept {
        for author in Author::all_behind(actor) {
            author.add_to(tx, open.id).await?;
        }
        steps.extend(open.is_lone().then_some((open.id, EventKind::AddedToChangeSet)));
    }
    for mut open in removed {
        change_set::mark_removed(tx, &mut open).await?;
        steps.push((open.id, EventKind::RemovedFromChangeSet));
    }
    for (id, _) in &steps {
        change_set::put_in(tx, set, *id).await?;
    }
    if let Some(before) = before {
        before.update_default_title(tx, set).await?;
    }
    pending_references::must_have_its_imports(tx, set).await?;
    let mut loaded = Vec::new();
    for (id, kind) in steps {
        loaded.push((find(tx, id).await?, kind));
    }
    Ok(loaded)
}
