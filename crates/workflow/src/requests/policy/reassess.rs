//! Updates an open request's impact and queues, and starts publishing once nothing is missing.

use countersign_schema::contract::Breach;

use super::conclude::record;
use super::{Affected, ApprovalStatus, house_rules};
use crate::base::{Job, Json, Tx};
use crate::impact::{After, Impact, Status, Verdict};
use crate::mirror::references::ImportGraph;
use crate::mirror::versions;
use crate::notify::{Audience, Category, Notice};
use crate::requests::model::{
    EventKind, Kind, NewState, Request, Revision, State, change_set, find, pending_references,
    select_requests,
};
use crate::{Database, RequestId, Result, Settings, TeamId, impact, notify};

/// Counts the approvals on pending requests again, after `team`'s members or fallback changed.
pub async fn recount(settings: &Settings, tx: &mut Tx, team: TeamId) -> Result<()> {
    let query = select_requests!(
        "WHERE r.state = 'pending'
             AND ($1 IN (o.id, o.fallback_team_id, e.further_team_id)
           OR r.id IN (SELECT request_id FROM tag_reviews WHERE team_id = $1))
         AND r.id IN (SELECT request_id FROM approvals) ORDER BY r.id"
    );
    for mut request in sql!(query, team).all::<Request>(tx).await? {
        release_if_ready(settings, tx, &mut request).await?;
    }
    Ok(())
}

/// Starts publishing if a change outside the request, such as to a team, has made it ready.
pub async fn release_if_ready(
    settings: &Settings,
    tx: &mut Tx,
    request: &mut Request,
) -> Result<()> {
    if advance(settings, tx, request).await? {
        let body = "The policy of its environment is met.";
        let entry = record(settings, tx, request, None, EventKind::Released, (None, body));
        entry.await?.write(tx).await?;
    }
    Ok(())
}

/// Stores what the request does to each linked team, and returns those that it breaks in a new way.
pub async fn assess(
    tx: &mut Tx,
    request: &Request,
    graph: &mut ImportGraph,
) -> Result<Vec<TeamId>> {
    let before =
        versions::by_id(tx, request.compared_version_id.or(request.base_version_id)).await?;
    let (subject, environment) = (&request.subject, request.environment_id);
    let impacts = match request.kind {
        Kind::Register | Kind::Promote => {
            let proposed = Revision::find(tx, request.id, request.revision).await?.source();
            let importers = graph.importers(tx, subject, environment).await?;
            let beside =
                pending_references::proposals_for(tx, request.change_set_id, &importers).await?;
            let place = (subject, environment);
            impact::assess_proposal(tx, place, before.as_ref(), proposed, &importers, &beside)
                .await?
        }
        // Only deleting the latest version changes what is written from now on.
        Kind::Delete if request.target_version_id == request.base_version_id => {
            let live = versions::live(tx, subject.id, environment).await?;
            let previous = live.iter().rfind(|each| Some(each.id) != request.target_version_id);
            impact::assess(
                tx,
                subject,
                environment,
                before.as_ref(),
                After::falling_back_to(previous),
            )
            .await?
        }
        Kind::Delete | Kind::ChangeLevel => {
            impact::assess(tx, subject, environment, before.as_ref(), After::Unchanged).await?
        }
    };
    let query = "DELETE FROM impacts WHERE request_id = $1 RETURNING team_id, told, breaches_json";
    let old: Vec<(TeamId, i64, Json<Vec<Breach>>)> = sql!(query, request.id).all(tx).await?;
    let mut worse_off = Vec::new();
    for Impact { team_id, role, status, breaches, is_exposed, binds, .. } in impacts {
        let old = old.iter().find(|(team, ..)| *team == team_id);
        let is_known = |breach| old.is_some_and(|(.., known)| known.0.contains(breach));
        worse_off.extend((!breaches.iter().all(is_known)).then_some(team_id));
        insert!(tx, impacts => {
            request_id: request.id, team_id, role, status, breaches_json: Json(&breaches),
            is_exposed, binds, told: old.map_or(0, |(_, told, _)| *told),
        })
        .await?;
    }
    Ok(worse_off)
}

/// It may now break more than a team signed off on, so they are asked again. A team that is
/// `editing` its own contract is not, or it could undo an override.
pub(super) async fn assess_afresh(
    tx: &mut Tx,
    request: &Request,
    graph: &mut ImportGraph,
    editing: Option<TeamId>,
) -> Result<()> {
    for team in assess(tx, request, graph).await?.into_iter().filter(|&it| Some(it) != editing) {
        let void = "DELETE FROM sign_offs
            WHERE request_id = $1 AND team_id = $2 AND revision = $3 AND word <> 'objected'";
        sql!(void, request.id, team, request.revision).run(tx).await?;
        let ask = "UPDATE impacts SET told = 0 WHERE request_id = $1 AND team_id = $2";
        sql!(ask, request.id, team).run(tx).await?;
    }
    Ok(())
}

/// Updates the request, and publishes its change set if that is ready. Returns whether it started.
pub(super) async fn advance(
    settings: &Settings,
    tx: &mut Tx,
    request: &mut Request,
) -> Result<bool> {
    // Another member may have started the set since this one was read.
    if !request.is_lone() {
        *request = find(tx, request.id).await?;
    }
    update_status(settings, tx, request, true).await?;
    let has_started = change_set::start_if_ready(tx, request.change_set_id).await?;
    if has_started {
        *request = find(tx, request.id).await?;
    }
    Ok(has_started)
}

/// Updates the queues, warns broken teams, and stores whether the request is ready.
pub(super) async fn update_status(
    settings: &Settings,
    tx: &mut Tx,
    request: &mut Request,
    may_publish: bool,
) -> Result<()> {
    let mut status = ApprovalStatus::of(tx, request).await?;
    if void_if_unaware(settings, tx, request, &status).await? {
        status = ApprovalStatus::of(tx, request).await?;
    }
    let missing = status.missing;
    // A request that needs no approval does not start if the registry is known to refuse it.
    let may_succeed = request.objections().is_empty() || !status.approvers.is_empty();
    request.is_ready = may_publish && status.is_met() && may_succeed;
    sql!(
        "UPDATE requests SET awaits_owners = $2, awaits_further = $3, owners_id = $4, is_ready = $5
         WHERE id = $1",
        request.id,
        missing.owners > 0 || !status.findings.blocking().is_empty(),
        missing.additional_reviewers || (request.emergency_reason.is_some() && missing.owners > 0),
        request.subject.team_id,
        request.is_ready
    )
    .run(tx)
    .await?;
    store_verdict(tx, request, &status.verdict).await?;
    for each in &status.tag_reviews {
        let query = "UPDATE tag_reviews SET awaits = $3 WHERE request_id = $1 AND team_id = $2";
        sql!(query, request.id, each.team_id, each.is_awaited()).run(tx).await?;
    }
    for each in status.affected.iter().filter(|each| each.impact.status == Status::Breaks) {
        let (id, team) = (request.id, each.impact.team_id);
        let query = "UPDATE impacts SET awaits = $3 WHERE request_id = $1 AND team_id = $2";
        sql!(query, id, team, each.is_awaited()).run(tx).await?;
        // A team is told once for each revision, and again if its sign-off becomes required.
        let news = 2 * request.revision + i64::from(each.must_sign_off);
        let query =
            "UPDATE impacts SET told = $3 WHERE request_id = $1 AND team_id = $2 AND told < $3";
        let untold = sql!(query, id, team, news);
        if untold.run(tx).await? > 0 {
            warn(settings, tx, request, each).await?;
        }
    }
    Ok(())
}

async fn store_verdict(tx: &mut Tx, request: &Request, verdict: &Verdict) -> Result<()> {
    let query = "UPDATE requests SET verdict_grade = $2, verdict_summary = $3 WHERE id = $1";
    sql!(query, request.id, verdict.grade.to_string(), verdict.summary).run(tx).await.map(drop)
}

/// For a request that was open at an upgrade. It releases none.
pub async fn store_missing_verdict(db: &Database, job: &Job) -> Result<()> {
    transaction!(db.write(), |tx| {
        job.finish(&mut tx).await?;
        let mut request = find(&mut tx, RequestId(job.target_id)).await?;
        house_rules::assess(&mut tx, &mut request).await?;
        let status = ApprovalStatus::of(&mut tx, &request).await?;
        store_verdict(&mut tx, &request, &status.verdict).await?;
        tx.commit_bookkeeping().await
    })
}

async fn warn(
    settings: &Settings,
    tx: &mut Tx,
    request: &Request,
    affected: &Affected,
) -> Result<()> {
    let Request { id, subject, environment, requester, .. } = request;
    let (title, next) = match (affected.must_sign_off, &request.emergency_reason) {
        (true, _) => (
            "Sign-off needed",
            "It waits until one of you signs off, or you update your contract so that it \
             holds.",
        ),
        (false, Some(_)) => {
            ("An emergency breaks your contract", "As an emergency, it does not wait for you.")
        }
        (false, None) => (
            "A change breaks your contract",
            "It does not wait for you, so object or comment soon.",
        ),
    };

    let notice = Notice {
        title: format!("{title}: {} in {environment}", subject.name),
        body: format!(
            "Request #{id} by {requester} would break {}. {next}\n\n{}",
            affected.impact.team,
            affected.impact.breach_list()
        ),
        link_label: "See what breaks",
        path: request.path(),
    };
    let team = Audience::of(Category::SignOffs, "request.breaks_contract")
        .teams([affected.impact.team_id]);
    notify::notify(settings, tx, &team, &notice).await
}

/// Voids the approvals if the request now breaks a team that the approvers did not acknowledge.
/// That team cannot block it, so nobody else would look again. Returns whether it voided them.
async fn void_if_unaware(
    settings: &Settings,
    tx: &mut Tx,
    request: &mut Request,
    status: &ApprovalStatus,
) -> Result<bool> {
    if request.state != State::Pending {
        return Ok(false);
    }
    let Some(reason) = status.unacknowledged(tx, request).await? else { return Ok(false) };
    request.round += 1;
    sql!("UPDATE requests SET round = $2 WHERE id = $1", request.id, request.round).run(tx).await?;
    request.move_to(tx, NewState::Pending(Some(&reason))).await?;
    let entry = record(settings, tx, request, None, EventKind::SentBack, (None, &reason));
    entry.await?.write(tx).await?;
    Ok(true)
}
