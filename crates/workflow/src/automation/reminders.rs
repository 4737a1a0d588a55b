//! A request that has waited for two days reminds whoever it waits for, and again every two days.

use std::time::Duration;

use crate::base::Tx;
use crate::notify::{Audience, Category, Notice};
use crate::requests::model::authors;
use crate::requests::policy::reviewers;
use crate::requests::{ApprovalStatus, Request, State, select_requests};
use crate::{Context, Result, Settings, notify, requests};

const REMIND_AFTER: Duration = Duration::from_secs(48 * 3600);

pub async fn send_reminders(cx: &Context) -> Result<usize> {
    let query = select_requests!(
        "WHERE r.state IN ('pending', 'changes_requested', 'failed')
           AND r.updated_at < $1 AND r.reminded_at < $1 ORDER BY r.id LIMIT 1"
    );
    let (since, mut count) = (cx.db.now().minus(REMIND_AFTER), 0);
    loop {
        let mut tx = cx.db.write().await?;
        let Some(mut request) = sql!(query, since).optional::<Request>(&mut tx).await? else {
            return Ok(count);
        };
        sql!("UPDATE requests SET reminded_at = $2 WHERE id = $1", request.id, tx.now())
            .run(&mut tx)
            .await?;
        // One reminder stands for the members of a change set that wait for the same people.
        let alike = "UPDATE requests SET reminded_at = $4
            WHERE change_set_id = $1 AND owners_id = $2 AND state = $3 AND is_ready = $5
              AND id NOT IN (SELECT request_id FROM impacts WHERE awaits = 1)";
        let Request { change_set_id, subject, state, is_ready, .. } = &request;
        sql!(alike, change_set_id, subject.team_id, state, tx.now(), is_ready).run(&mut tx).await?;
        // Who is in which team may have changed since anyone last looked.
        requests::release_if_ready(&cx.settings, &mut tx, &mut request).await?;
        if request.state != State::Publishing {
            remind(&cx.settings, &mut tx, &request).await?;
        }
        tx.commit_bookkeeping().await?;
        count += 1;
    }
}

async fn remind(settings: &Settings, tx: &mut Tx, request: &Request) -> Result<()> {
    let Request { id, subject, environment, requester, state, .. } = request;
    let status = ApprovalStatus::of(tx, request).await?;
    let mut audience = Audience::of(Category::Reminders, "request.waiting");
    let mut body = format!("Request #{id} by {requester} is {}.", state.in_words());
    if *state == State::Pending {
        let open =
            reviewers::eligible(tx, subject, request.environment_id, &status.authors).await?;
        let open = open.iter().filter(|each| {
            !status.approvers.contains(&each.name)
                && ((each.for_owners && status.missing.owners > 0)
                    || (each.is_additional_reviewer && status.missing.additional_reviewers))
        });
        audience.users.extend(open.map(|each| each.id));
        for each in status.tag_reviews.iter().filter(|each| each.is_awaited()) {
            audience.users.extend(each.open(&status.approvers).map(|(id, _)| id));
        }
        audience.teams.extend((!status.findings.blocking().is_empty()).then_some(subject.team_id));
        let awaited = status.affected.iter().filter(|each| each.is_awaited());
        audience.teams.extend(awaited.map(|each| each.impact.team_id));
        body.push_str("\n\nStill missing:");
        let unmet = status.requirements.iter().filter(|each| !each.is_met);
        body.extend(unmet.map(|each| format!("\n- {}", each.what)));
    }
    if *state != State::Pending || status.shortage.is_some() {
        audience.users.extend(authors::writers(tx, *id).await?);
        body.extend(status.shortage.map(|why| format!("\n\n{why}")));
    }
    let title = format!("Still waiting: {} in {environment}", subject.name);
    let notice = Notice { title, body, link_label: "Open the request", path: request.path() };
    notify::notify(settings, tx, &audience, &notice).await
}
