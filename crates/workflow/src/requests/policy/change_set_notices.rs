//! One message for what happened to several members of a change set at once.

use super::{Step, notices, reviewers};
use crate::base::{Conn, Tx};
use crate::notify::{Audience, Notice};
use crate::requests::model::{EventKind, Request, select_requests};
use crate::{Actor, ChangeSetId, Result, Settings, notify};

const SUBJECTS_SHOWN: usize = 20;

/// A member that is published is only noted, and [`announce`] tells of it with the others.
pub(super) async fn tell(
    settings: &Settings,
    tx: &mut Tx,
    steps: &[Step],
    by: Option<&Actor>,
    body: &str,
) -> Result<()> {
    let (published, others): (Vec<&Step>, Vec<&Step>) = steps
        .iter()
        .partition(|(request, kind)| *kind == EventKind::Published && !request.is_lone());
    for (request, _) in published {
        let is_more_to_come = sql!(
            "SELECT id FROM requests WHERE change_set_id = $1 AND state = 'publishing' LIMIT 1",
            request.change_set_id
        );
        sql!("UPDATE requests SET is_unannounced = 1 WHERE id = $1", request.id).run(tx).await?;
        if !is_more_to_come.exists(tx).await? {
            announce(settings, tx, request.change_set_id).await?;
        }
    }
    tell_once(settings, tx, &others, by, body).await
}

/// Whether a member has been published since the set's pushes last started.
pub async fn has_unannounced(conn: &mut Conn, set: ChangeSetId) -> Result<bool> {
    let query = "SELECT id FROM requests WHERE change_set_id = $1 AND is_unannounced = 1 LIMIT 1";
    sql!(query, set).exists(conn).await
}

/// Tells the linked teams what has been published, when the set's pushes end or are stopped.
pub async fn announce(settings: &Settings, tx: &mut Tx, set: ChangeSetId) -> Result<()> {
    let query =
        select_requests!("WHERE r.change_set_id = $1 AND r.is_unannounced = 1 ORDER BY r.id");
    let landed: Vec<Request> = sql!(query, set).all(tx).await?;
    sql!("UPDATE requests SET is_unannounced = 0 WHERE change_set_id = $1", set).run(tx).await?;
    let steps: Vec<Step> = landed.into_iter().map(|each| (each, EventKind::Published)).collect();
    tell_once(settings, tx, &Vec::from_iter(&steps), None, "").await
}

async fn tell_once(
    settings: &Settings,
    tx: &mut Tx,
    steps: &[&Step],
    by: Option<&Actor>,
    body: &str,
) -> Result<()> {
    let (mut first, mut told): (Option<(Audience, Notice)>, Vec<&Step>) = (None, Vec::new());
    for &step @ (request, kind) in steps {
        let Some((audience, notice)) = notices::of_event(tx, request, by, *kind, body).await?
        else {
            continue;
        };
        told.push(step);
        match &mut first {
            Some((everyone, _)) => everyone.include(audience),
            None => first = Some((audience, notice)),
        }
    }
    let Some((audience, mut notice)) = first else { return Ok(()) };
    if let [(request, _), _, ..] = told[..] {
        let news = notice.title.split(':').next().unwrap_or_default();
        let title = request.change_set_title.as_deref().unwrap_or_default();
        notice = Notice {
            title: format!("{news}: {title} in {}", request.environment),
            body: body_of(tx, &told, by, body).await?,
            path: request.change_set_id.path(),
            ..notice
        };
    }
    notify::notify(settings, tx, &audience, &notice).await
}

async fn body_of(
    conn: &mut Conn,
    steps: &[&Step],
    by: Option<&Actor>,
    body: &str,
) -> Result<String> {
    let Some((Request { change_set_id: id, .. }, kind)) = steps.first() else {
        return Ok(String::new());
    };
    let (who, count) = (by.map_or("Countersign", |actor| &actor.name), steps.len());
    let phrase = match kind {
        EventKind::Approved => "approved",
        EventKind::ChangesRequested => "asks for changes to",
        EventKind::Commented => {
            return Ok(format!("{who} commented on change set #{id}.\n\n{body}"));
        }
        EventKind::Declined => "declined",
        EventKind::Reopened => "no longer asks for changes to",
        EventKind::Published => "published",
        EventKind::Withdrawn | EventKind::RemovedFromChangeSet => "withdrew",
        _ => "asks for a review of",
    };
    let mut texts =
        vec![format!("{who} {phrase} {count} subjects of change set #{id}."), body.to_owned()];
    for (request, kind) in steps.iter().take(SUBJECTS_SHOWN) {
        let (subject, team) = (&request.subject.name, &request.subject.team);
        let line = match request.version {
            _ if *kind == EventKind::RemovedFromChangeSet => {
                format!("`{subject}` has left the set.")
            }
            Some(version) => {
                let approvers = reviewers::in_words(&reviewers::approvals(conn, request).await?);
                let approval =
                    approvers.map_or(String::new(), |who| format!(", approved by {who}"));
                format!("`{subject}` is at version {version}{approval}.")
            }
            None => format!("`{subject}` belongs to {team}."),
        };
        texts.push(format!("{line} {}", notices::details(conn, request, *kind, body).await?));
    }
    texts.extend((count > SUBJECTS_SHOWN).then(|| format!("And {} more.", count - SUBJECTS_SHOWN)));
    Ok(notices::paragraphs(texts.iter().map(|text| text.trim_end())))
}
