//! The last step of every change to a request: record it, notify people and commit.

use super::reassess::{assess_afresh, update_status};
use super::{change_set_notices, house_rules};
use crate::base::{SYSTEM, Tx, audit};
use crate::catalog::Token;
use crate::mirror::references::ImportGraph;
use crate::requests::model::{EventKind, Request, change_set, find};
use crate::{Actor, Entry, Result, Settings};

/// A request, and what has happened to it.
pub(crate) type Step = (Request, EventKind);

pub async fn conclude(
    settings: &Settings,
    tx: Tx,
    request: Request,
    by: Option<&Actor>,
    kind: EventKind,
    body: &str,
) -> Result<Request> {
    conclude_at(settings, tx, request, by, kind, (None, body)).await
}

pub async fn conclude_at(
    settings: &Settings,
    tx: Tx,
    request: Request,
    by: Option<&Actor>,
    kind: EventKind,
    said: (Option<&str>, &str),
) -> Result<Request> {
    let mut steps = [(request, kind)];
    conclude_all(settings, tx, &mut steps, by, said).await?;
    let [(request, _)] = steps;
    Ok(request)
}

/// For steps that one action took on members of one change set.
pub async fn conclude_all(
    settings: &Settings,
    mut tx: Tx,
    steps: &mut [Step],
    by: Option<&Actor>,
    said: (Option<&str>, &str),
) -> Result<()> {
    let Some(set) = steps.first().map(|(request, _)| request.change_set_id) else {
        return tx.commit_bookkeeping().await;
    };
    let mut graph = ImportGraph::default();
    for (request, kind) in steps.iter_mut() {
        if kind.starts_a_round() {
            assess_afresh(&mut tx, request, &mut graph, None).await?;
            house_rules::assess(&mut tx, request).await?;
        }
        if kind.starts_a_round() || kind.is_decision() {
            update_status(settings, &mut tx, request, *kind != EventKind::SentBack).await?;
        }
    }
    // The others may have new authors, and a shared subject answers for the topics outside its set.
    if steps.iter().any(|(request, kind)| !request.is_lone() && kind.edits_the_set()) {
        for mut other in change_set::open_members(&mut tx, set).await? {
            if !steps.iter().any(|(own, kind)| own.id == other.id && kind.starts_a_round()) {
                assess_afresh(&mut tx, &other, &mut graph, None).await?;
                update_status(settings, &mut tx, &mut other, true).await?;
            }
        }
    }
    let may_start = |kind: EventKind| {
        kind.starts_a_round()
            || kind.is_decision()
            || kind.edits_the_set()
            || matches!(kind, EventKind::Retried | EventKind::Published)
    };
    let has_started = steps.iter().any(|(_, kind)| may_start(*kind))
        && change_set::start_if_ready(&mut tx, set).await?;
    if has_started {
        for (request, _) in steps.iter_mut() {
            *request = find(&mut tx, request.id).await?;
        }
    }
    let mut entries = Vec::new();
    for (request, kind) in steps.iter() {
        entries.push(add_event(&mut tx, request, by, *kind, said).await?);
    }
    change_set_notices::tell(settings, &mut tx, steps, by, &in_words(said)).await?;
    for (request, _) in steps.iter().filter(|(_, kind)| has_started && kind.starts_a_round()) {
        let said = (None, "The policy needs no approval for it.");
        entries.push(add_event(&mut tx, request, None, EventKind::Released, said).await?);
    }
    audit::write_all(&mut tx, &entries).await?;
    tx.commit_waking_workers().await
}

/// Adds the event and its notifications, and returns its audit entry.
pub(super) async fn record(
    settings: &Settings,
    tx: &mut Tx,
    request: &Request,
    by: Option<&Actor>,
    kind: EventKind,
    said: (Option<&str>, &str),
) -> Result<Entry> {
    let entry = add_event(tx, request, by, kind, said).await?;
    change_set_notices::tell(settings, tx, &[(request.clone(), kind)], by, &in_words(said)).await?;
    Ok(entry)
}

fn in_words((path, body): (Option<&str>, &str)) -> String {
    let place = path.filter(|path| !path.is_empty());
    place.map_or(body.to_owned(), |path| format!("On `{path}`: {body}"))
}

async fn add_event(
    tx: &mut Tx,
    request: &Request,
    by: Option<&Actor>,
    kind: EventKind,
    said @ (path, body): (Option<&str>, &str),
) -> Result<Entry> {
    let id = tx.next_id("timeline").await?;
    insert!(tx, timeline => {
        id, request_id: request.id, kind, user_id: by.map(|actor| actor.id),
        revision: request.revision, body, path, created_at: tx.now(),
    })
    .await?;
    let mut entry = request.audit(by.map_or(SYSTEM, |actor| &actor.name), kind, &in_words(said));
    if let Some(Token { name, team: Some(_), teams, .. }) = by.and_then(|by| by.token.as_ref()) {
        entry.detail += &format!(" (by the service token {name} of {})", teams.join(", "));
    }
    Ok(entry)
}
