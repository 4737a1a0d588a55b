//! What the buttons of a change set's page do.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use countersign_workflow::{ChangeSetId, Error, RequestId};

use super::{page, path_of_request};
use crate::pages::review;
use crate::web::{Reply, Visit};

pub async fn act(id: Path<ChangeSetId>, visit: Visit) -> Reply {
    if let Some(path) = path_of_request(*id, &visit).await? {
        return Ok(Redirect::to(&path).into_response());
    }
    let outcome = match visit.form.number("request") {
        Some(member) => on_member(*id, RequestId(member), &visit).await,
        None => on_whole(*id, &visit).await,
    };
    visit.settle(outcome, |visit| page(id, visit)).await
}

async fn on_member(set: ChangeSetId, id: RequestId, visit: &Visit) -> Result<&'static str, Error> {
    if visit.workflow().request(id).await?.change_set_id != set {
        return Err(Error::invalid("request", format!("Request #{id} is not in this change set.")));
    }
    review::act_on(id, visit).await
}

async fn on_whole(id: ChangeSetId, visit: &Visit) -> Result<&'static str, Error> {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let (comment, read) = (form.get("comment"), form.number("revision"));
    Ok(match form.button() {
        "approve" => {
            let (read, acknowledges) =
                (read.unwrap_or_default(), form.sent("acknowledge").is_some());
            workflow.approve_change_set(actor, id, read, acknowledges, comment).await?;
            "Your approval is recorded."
        }
        "changes" => {
            workflow.ask_for_changes_to_change_set(actor, id, comment, read).await?;
            "You asked for changes."
        }
        "decline" => {
            workflow.decline_change_set(actor, id, comment, read).await?;
            "You declined the change set."
        }
        "withdraw" => {
            workflow.withdraw_change_set(actor, id).await?;
            "You withdrew the change set."
        }
        "retry" => {
            workflow.retry_change_set(actor, id).await?;
            "Publishing is tried again."
        }
        "rename" => {
            workflow.rename_change_set(actor, id, form.get("title")).await?;
            "The change set is renamed."
        }
        _ => {
            workflow.comment_on_change_set(actor, id, comment, read).await?;
            "Your comment is added."
        }
    })
}
