//! Who is told of each event, and in which words.

use super::verdict::stored_explanation;
use super::{EventKind, Kind, Request, reviewers};
use crate::accounts::UserId;
use crate::db::Conn;
use crate::notifications::{Audience, Notice};
use crate::{Actor, Result, links, standards};

const CHANGES_SHOWN: usize = 10;

pub(super) async fn of_event(
    conn: &mut Conn,
    request: &Request,
    by: Option<&Actor>,
    kind: EventKind,
    body: &str,
) -> Result<Option<(Audience, Notice)>> {
    let Request { id, subject, environment, revision, .. } = request;
    let what = format!("{} in {environment}", subject.name);
    let who = by.map_or("Countersign", |actor| &actor.name);
    let mut audience = Audience {
        users: reviewers::authors(conn, *id).await?,
        teams: Vec::new(),
        except: by.map(|actor| actor.id),
    };
    let mut link_label = "Open the request";

    let (title, opening) = match kind {
        EventKind::Delayed | EventKind::Rebased | EventKind::Retried => return Ok(None),
        EventKind::Submitted | EventKind::Revised => {
            audience.teams.push(subject.team_id);
            link_label = "Review the change";
            let deed = match (kind, request.kind) {
                (EventKind::Revised, _) => format!("sent revision {revision} of request #{id}"),
                (_, Kind::Register) => format!("asks for a new schema in request #{id}"),
                (_, Kind::Promote) => format!("asks for a promotion in request #{id}"),
            };
            (
                format!("Review requested: {what}"),
                format!("{who} {deed}. {} decides.", subject.team),
            )
        }
        EventKind::Commented | EventKind::Withdrawn => {
            audience.users.extend(participants(conn, request).await?);
            match kind {
                EventKind::Commented => {
                    (format!("New comment: {what}"), format!("{who} commented on request #{id}."))
                }
                _ => (format!("Withdrawn: {what}"), format!("{who} withdrew request #{id}.")),
            }
        }
        EventKind::ChangesRequested => (
            format!("Changes requested: {what}"),
            format!("{who} asks for changes to request #{id}."),
        ),
        EventKind::Approved => (
            format!("Approved: {what}"),
            format!("{who} approved revision {revision} of request #{id}."),
        ),
        EventKind::Declined => {
            (format!("Declined: {what}"), format!("{who} declined request #{id}."))
        }
        EventKind::SentBack => {
            audience.teams.push(subject.team_id);
            link_label = "Review the change";
            (
                format!("Review needed again: {what}"),
                format!("Request #{id} was not published, and its approvals are void."),
            )
        }
        EventKind::Failed => {
            audience.users.extend(participants(conn, request).await?);
            (
                format!("Publishing failed: {what}"),
                format!("Request #{id} could not be published. Retry, revise or withdraw it."),
            )
        }
        EventKind::Published => {
            let linked = links::of_subject(conn, subject, request.environment_id).await?;
            audience.teams.extend(linked.iter().map(|link| link.team_id));
            audience.teams.extend(standards::referring_teams(conn, subject, environment).await?);
            link_label = "See what changed";
            let version = request.version.unwrap_or_default();
            let approvers = reviewers::approvers(conn, request).await?.join(", ");
            (
                format!("Published: {} version {version} in {environment}", subject.name),
                format!(
                    "{} asked for this change in request #{id}, and {approvers} approved it for \
                     {}.",
                    request.requester, subject.team
                ),
            )
        }
    };
    let explanation = match kind {
        EventKind::Submitted | EventKind::Revised | EventKind::SentBack | EventKind::Published => {
            stored_explanation(conn, request).await?
        }
        _ => None,
    };
    let changes =
        explanation.map(|explanation| format!("{explanation:.CHANGES_SHOWN$}")).unwrap_or_default();
    let paragraphs = [opening.as_str(), body, &changes];
    let body =
        paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n");
    Ok(Some((audience, Notice { title, body, link_label, path: request.path() })))
}

async fn participants(conn: &mut Conn, request: &Request) -> Result<Vec<UserId>> {
    sql!(
        "SELECT DISTINCT user_id FROM timeline WHERE request_id = $1 AND user_id IS NOT NULL",
        request.id
    )
    .values(conn)
    .await
}
