//! Signing off, objecting and overriding.

use crate::base::Explain;
use crate::catalog::teams;
use crate::notify::{Audience, Category, Notice};
use crate::requests::model::{EventKind, Request, lock};
use crate::requests::policy::{Action, ApprovalStatus, SignOffAnswer, conclude};
use crate::{Actor, Context, Error, RequestId, Result, notify};

/// `revision` is the one that was read.
#[derive(Clone, Copy, Debug)]
pub struct SignOffDecision<'a> {
    pub team: &'a str,
    pub answer: SignOffAnswer,
    pub revision: i64,
    pub reason: &'a str,
}

/// An objection takes back an earlier sign-off.
pub async fn decide_sign_off(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    SignOffDecision { team, answer, revision, reason }: SignOffDecision<'_>,
) -> Result<Request> {
    let mut tx = lock(&cx.db, id).await?;
    let request = Action::SignOff.permit(&mut tx, actor, id).await?;
    let team = teams::find(&mut tx, team).await.named_in("team")?;
    let status = ApprovalStatus::of(&mut tx, &request).await?;
    let affected = status.affected.iter().find(|each| each.impact.team_id == team.id);
    let affected = affected.ok_or_else(|| {
        Error::forbidden(format!(
            "{} is not linked to this topic in {}.",
            team.name, request.environment
        ))
    })?;
    affected.check(answer, actor, &request, &status.authors)?;
    request.must_be_at(Some(revision))?;
    let reason = answer.reason(reason)?;
    let kind = match answer {
        SignOffAnswer::SignedOff => EventKind::SignedOff,
        SignOffAnswer::Objected => EventKind::Objected,
        SignOffAnswer::Overridden => EventKind::Overridden,
    };
    let query = "INSERT INTO sign_offs (request_id, revision, team_id, word, user_id, reason)
        VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (request_id, revision, team_id)
        DO UPDATE SET word = $4, user_id = $5, reason = $6";
    sql!(query, id, revision, team.id, answer, actor.id, reason).run(&mut tx).await?;
    if answer == SignOffAnswer::Overridden {
        let notice = Notice {
            title: format!("Overridden: {} in {}", request.subject.name, request.environment),
            body: format!(
                "{} of {} lets request #{id} go ahead without the sign-off of {}.\n\n{reason}",
                actor.name, request.subject.team, team.name
            ),
            link_label: "See what breaks",
            path: request.path(),
        };
        let skipped = Audience::of(Category::Alerts, "request.sign_off_skipped").teams([team.id]);
        notify::notify(&cx.settings, &mut tx, &skipped, &notice).await?;
    }
    let body = format!("For {}. {reason}", team.name);
    conclude(&cx.settings, tx, request, Some(actor), kind, body.trim_end()).await
}
