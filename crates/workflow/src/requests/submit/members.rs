//! Adding a request to a change set, and removing one from it.

use crate::requests::check;
use crate::requests::model::{ChangeSet, EventKind, Request, change_set, find, pending_references};
use crate::requests::policy::{Action, conclude};
use crate::{Actor, ChangeSetId, Context, Database, Entry, RequestId, Result};

const MOST_OFFERED: i64 = 50;

/// Anyone else could hold a set up with a request that nobody wants.
fn must_be_able_to_join(actor: &Actor, request: &Request, set: &ChangeSet) -> Result<()> {
    if actor.id != request.requester_id || set.open().all(|each| each.requester_id != actor.id) {
        refuse!(Forbidden, "You can add only a request of yours, to a change set of yours.");
    }
    set.must_accept(request.kind, 1)?;
    if !request.is_lone() || request.change_set_id == set.id {
        refuse!(
            WrongState,
            "Request #{} is in change set #{} already.",
            request.id,
            request.change_set_id
        );
    }
    if request.environment != set.environment {
        refuse!(Invalid, "Change set #{} is for {}, and this is not.", set.id, set.environment);
    }
    Ok(())
}

/// The sets that `actor` could add `request` to, newest first. A lone request is one too.
pub async fn change_sets_to_join(
    db: &Database,
    actor: &Actor,
    request: &Request,
) -> Result<Vec<ChangeSet>> {
    let (mut conn, mut sets) = (db.read(), Vec::new());
    let is_own_and_lone = actor.id == request.requester_id && request.is_lone();
    if !is_own_and_lone || Action::Withdraw.permit(&mut conn, actor, request.id).await.is_err() {
        return Ok(sets);
    }
    let query = "SELECT DISTINCT COALESCE(change_set_id, id) AS id FROM requests
        WHERE requester_id = $1 AND environment_id = $2
          AND state IN ('pending', 'changes_requested', 'failed') ORDER BY 1 DESC LIMIT $3";
    for id in sql!(query, actor.id, request.environment_id, MOST_OFFERED).values(&mut conn).await? {
        let set = ChangeSet::find(&mut conn, id).await?;
        if must_be_able_to_join(actor, request, &set).is_ok() {
            sets.push(set);
        }
    }
    Ok(sets)
}

/// Its approvals stand. If `set` is a lone request, the two form a set with a new number.
pub async fn add_to_change_set(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    set: ChangeSetId,
) -> Result<Request> {
    transaction!(cx.db.write(), |tx| {
        let request = Action::Withdraw.permit(&mut tx, actor, id).await?;
        let joined = ChangeSet::find(&mut tx, set).await?;
        must_be_able_to_join(actor, &request, &joined)?;
        let set = joined.with_a_row(&mut tx).await?;
        change_set::put_in(&mut tx, set, id).await?;
        joined.update_default_title(&mut tx, set).await?;
        let (request, body) =
            (find(&mut tx, id).await?, format!("It is part of change set #{set}."));
        conclude(&cx.settings, tx, request, Some(actor), EventKind::AddedToChangeSet, &body).await
    })
}

/// Withdraws one member. The rest of the set goes on, and is published if it waited only for that.
pub async fn remove_from_change_set(cx: &Context, actor: &Actor, id: RequestId) -> Result<Request> {
    check::must_not_have_landed(cx, Action::Withdraw, actor, id).await?;
    transaction!(cx.db.write(), |tx| {
        let mut request = Action::Withdraw.permit(&mut tx, actor, id).await?;
        if request.is_lone() {
            refuse!(WrongState, "Request #{id} is in no change set. Withdraw it instead.");
        }
        let set = ChangeSet::find(&mut tx, request.change_set_id).await?;
        change_set::mark_removed(&mut tx, &mut request).await?;
        set.update_default_title(&mut tx, set.id).await?;
        pending_references::must_have_its_imports(&mut tx, request.change_set_id).await?;
        conclude(&cx.settings, tx, request, Some(actor), EventKind::RemovedFromChangeSet, "").await
    })
}

pub async fn rename_change_set(
    db: &Database,
    actor: &Actor,
    id: ChangeSetId,
    title: &str,
) -> Result<()> {
    actor.must_not_be_auditor()?;
    let Some(title) = change_set::checked_title(title)? else {
        refuse!(Invalid.at("title"), "Enter a title.");
    };
    let mut tx = db.write().await?;
    let set = ChangeSet::find(&mut tx, id).await?;
    set.must_be_renamable_by(actor)?;
    sql!("UPDATE change_sets SET title = $2 WHERE id = $1", id, title).run(&mut tx).await?;
    let detail = format!("Change set #{id} is called {title}; was {}", set.title);
    let entry = Entry::new(&actor.name, "request.change_set_renamed", detail);
    tx.commit(entry.environment(&set.environment)).await
}
