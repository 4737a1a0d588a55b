//! What the buttons of a request's page do.

use axum::extract::Path;
use countersign_workflow::requests::{Seen, SignOffAnswer, SignOffDecision};
use countersign_workflow::{ChangeSetId, Error, RequestId};

use super::page;
use crate::components::REPLY;
use crate::web::{Reply, Visit};

pub async fn act(id: Path<RequestId>, visit: Visit) -> Reply {
    let outcome = act_on(*id, &visit).await;
    visit.settle(outcome, |visit| page(id, visit)).await
}

/// Returns what to tell the user. A change set's page has some of these buttons for each member.
pub async fn act_on(id: RequestId, visit: &Visit) -> Result<&'static str, Error> {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let comment = form.get("comment");
    let read = form.number("revision");
    let seen = Seen {
        revision: read.unwrap_or_default(),
        round: form.number("round"),
        acknowledges: form.sent("acknowledge").is_some(),
    };
    let decide_sign_off = async |answer| {
        let decide_sign_off = SignOffDecision {
            team: form.get("team"),
            answer,
            revision: seen.revision,
            reason: form.get(REPLY),
        };
        workflow.decide_sign_off(actor, id, decide_sign_off).await
    };
    match form.button() {
        "approve" => {
            workflow.approve(actor, id, seen, comment).await.map(|_| "You approved the request.")
        }
        "changes" => workflow
            .ask_for_changes(actor, id, comment, read)
            .await
            .map(|_| "You asked for changes."),
        "decline" => {
            workflow.decline(actor, id, comment, read).await.map(|_| "You declined the request.")
        }
        "signed_off" => decide_sign_off(SignOffAnswer::SignedOff).await.map(|_| "You signed off."),
        "objected" => {
            decide_sign_off(SignOffAnswer::Objected).await.map(|_| "Your objection is sent.")
        }
        "overridden" => decide_sign_off(SignOffAnswer::Overridden)
            .await
            .map(|_| "You overrode the sign-off, and the team is told."),
        "waive" => workflow
            .waive(actor, id, seen, form.choice("rule")?, form.get(REPLY))
            .await
            .map(|_| "You waived the rule."),
        "rebase" => workflow.rebase(actor, id).await.map(|_| "This is the up-to-date comparison."),
        "reopen" => workflow.reopen(actor, id).await.map(|_| "It is back in review."),
        "withdraw" => workflow.withdraw(actor, id).await.map(|_| "You withdrew the request."),
        "retry" => workflow.retry(actor, id).await.map(|_| "Publishing is tried again."),
        "join" => {
            let set = ChangeSetId(form.choice("change_set")?);
            workflow
                .add_to_change_set(actor, id, set)
                .await
                .map(|_| "It is added to the change set.")
        }
        "remove" => workflow
            .remove_from_change_set(actor, id)
            .await
            .map(|_| "The subject is removed from the change set."),
        _ => workflow
            .comment(actor, id, form.sent("path"), form.sent(REPLY).unwrap_or(comment), read)
            .await
            .map(|_| "Your comment is added."),
    }
}
