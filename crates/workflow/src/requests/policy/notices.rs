//! Who is told of each event, and in which words.

use super::{clients, house_rules, reviewers, sign_off};
use crate::base::Conn;
use crate::catalog::links;
use crate::mirror::references;
use crate::notify::{Audience, Category, Notice, watchers};
use crate::requests::model::{EventKind, Kind, Request, State, authors, stored_explanation};
use crate::{Actor, Result, TeamId, UserId};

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
        users: authors::writers(conn, *id).await?,
        // The author whom a service token names is notified too, so they notice if it is false.
        except: by.filter(|actor| actor.service_team().is_none()).map(|actor| actor.id),
        owners: vec![subject.team_id],
        ..Audience::of(Category::MyRequests, format!("request.{kind}"))
    };
    if matches!(
        kind,
        EventKind::Submitted | EventKind::Published | EventKind::Declined | EventKind::Withdrawn
    ) {
        audience.watchers = watchers(conn, subject.topic_id).await?;
    }
    if request.state.is_final() && kind != EventKind::Commented {
        let (teams, members): (Vec<TeamId>, Vec<UserId>) =
            objectors(conn, request).await?.into_iter().unzip();
        let authors = audience.users.iter().map(|&user| (user, Category::MyRequests));
        audience.own_categories =
            members.into_iter().map(|user| (user, Category::SignOffs)).chain(authors).collect();
        audience.teams.extend(teams);
    }
    let is_emergency = request.emergency_reason.is_some();
    let mut link_label = "Open the request";

    let (title, opening) = match kind {
        EventKind::Released if by.is_some() => {
            audience.teams.push(subject.team_id);
            (format!("Released: {what}"), format!("{who} released request #{id}."))
        }
        EventKind::Delayed
        | EventKind::Rebased
        | EventKind::Retried
        | EventKind::Released
        | EventKind::AddedToChangeSet => {
            return Ok(None);
        }
        EventKind::Submitted | EventKind::Revised if request.state == State::Publishing => {
            return Ok(None);
        }
        EventKind::SignedOff | EventKind::Objected | EventKind::Overridden | EventKind::Waived => {
            let (title, phrase) = match kind {
                EventKind::Waived => ("Rule waived", "waived a house rule for"),
                EventKind::SignedOff => ("Signed off", "signed off on"),
                EventKind::Objected => ("Objection", "objects to"),
                _ => ("Sign-off overridden", "overrode a sign-off on"),
            };
            audience.teams.extend((kind == EventKind::Objected).then_some(subject.team_id));
            (
                format!("{title}: {what}"),
                format!("{who} {phrase} revision {revision} of request #{id}."),
            )
        }
        EventKind::Submitted | EventKind::Revised => {
            audience.teams.extend(request.reviewing_teams());
            audience.category = Category::Reviews;
            link_label = "Review the change";
            let phrase = match (kind, request.kind) {
                (EventKind::Revised, _) => format!("sent revision {revision} of request #{id}"),
                (_, Kind::Promote) if request.force_reason.is_none() => {
                    format!("asks for a promotion in request #{id}")
                }
                _ => format!("asks for a {} in request #{id}", request.what()),
            };
            (
                format!(
                    "{} requested: {what}",
                    if is_emergency { "Emergency review" } else { "Review" }
                ),
                format!("{who} {phrase}. {} decides.", subject.team),
            )
        }
        EventKind::Commented | EventKind::Withdrawn | EventKind::RemovedFromChangeSet => {
            audience.users.extend(participants(conn, request).await?);
            match kind {
                EventKind::Commented => {
                    (format!("New comment: {what}"), format!("{who} commented on request #{id}."))
                }
                _ => (format!("Withdrawn: {what}"), format!("{who} withdrew request #{id}.")),
            }
        }
        EventKind::Reopened => (
            format!("Review goes on: {what}"),
            format!("{who} no longer asks for changes to request #{id}."),
        ),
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
            audience.teams.extend(request.reviewing_teams());
            audience.category = Category::Reviews;
            link_label = "Review the change";
            (
                format!("Review needed again: {what}"),
                format!("Request #{id} was not published, and it must be approved again."),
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
            audience.teams.push(subject.team_id);
            audience.teams.extend(request.clients(conn).await?.iter().map(|each| each.team_id));
            audience.teams.extend(references::referring_teams(conn, subject, environment).await?);
            link_label = "See what changed";
            audience.category = if is_emergency { Category::Alerts } else { Category::Published };
            audience.teams.extend(request.reviewing_teams().filter(|_| is_emergency));
            let title = match request.version {
                Some(version) => {
                    format!("Published: {} version {version} in {environment}", subject.name)
                }
                None => format!("Applied: {} of {what}", request.what()),
            };
            let approval = match reviewers::in_words(&reviewers::approvals(conn, request).await?) {
                None => "the policy needed no approval".to_owned(),
                Some(approvers) => format!("it was approved by {approvers}"),
            };
            (
                title,
                format!(
                    "{} asked for this change in request #{id}, and {approval}.",
                    request.requester
                ),
            )
        }
    };
    let details = details(conn, request, kind, body).await?;
    let body = paragraphs([opening.as_str(), body, &details]);
    Ok(Some((audience, Notice { title, body, link_label, path: request.path() })))
}

pub(super) fn paragraphs<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}

/// The exceptions that it uses and the changes that it makes, where the event calls for them.
pub(super) async fn details(
    conn: &mut Conn,
    request: &Request,
    kind: EventKind,
    body: &str,
) -> Result<String> {
    use EventKind::{Published, Revised, SentBack, Submitted};
    let mut details = Vec::new();
    if matches!(kind, Submitted | Revised | Published) {
        details.extend(request.emergency_reason.as_ref().map(|reason| {
            format!(
                "It is an emergency, which skips the lower environments, sign-offs and all \
                approvals but one: {reason}"
            )
        }));
        let force = request.force_reason.as_ref().filter(|reason| *reason != body);
        details.extend(force.map(|reason| format!("It counts as breaking: {reason}")));
    }
    if matches!(kind, Submitted | Revised | SentBack | Published) {
        details.push(verdict_and_changes(conn, request).await?);
        details.extend(clients::in_use(conn, request).await?);
    }
    Ok(details.join("\n\n"))
}

/// The verdict, and then a line for each of the worst changes.
async fn verdict_and_changes(conn: &mut Conn, request: &Request) -> Result<String> {
    let explanation = stored_explanation(conn, request).await?;
    let affected = sign_off::affected(conn, request, false).await?;
    let verdict = request.verdict(explanation.as_ref(), affected.iter().map(|each| &each.impact));
    let findings = house_rules::stored(conn, request).await?;
    let verdict = verdict.and(&findings);
    let listed = explanation.map(|found| format!("{found:.CHANGES_SHOWN$}")).unwrap_or_default();
    // The verdict replaces the first line, which sums up the changes but ignores contracts.
    let lines = std::iter::once(verdict.summary.as_str()).chain(listed.lines().skip(1));
    let broken = findings.violations.iter().filter(|each| each.is_blocking()).take(CHANGES_SHOWN);
    let lines = lines.map(str::to_owned).chain(broken.map(|each| format!("- {}", each.message)));
    Ok(lines.collect::<Vec<_>>().join("\n"))
}

async fn participants(conn: &mut Conn, request: &Request) -> Result<Vec<UserId>> {
    sql!(
        "SELECT DISTINCT user_id FROM timeline WHERE request_id = $1 AND user_id IS NOT NULL",
        request.id
    )
    .values(conn)
    .await
}

/// The members of each team that has objected, to any revision.
async fn objectors(conn: &mut Conn, request: &Request) -> Result<Vec<(TeamId, UserId)>> {
    let query = "SELECT DISTINCT m.team_id, m.user_id FROM sign_offs w JOIN members m ON m.team_id = w.team_id
        WHERE w.request_id = $1 AND (w.word = 'objected' OR (w.word = 'overridden' AND EXISTS (
            SELECT 1 FROM timeline l JOIN members n ON n.user_id = l.user_id
            WHERE l.request_id = $1 AND l.kind = 'objected' AND n.team_id = w.team_id)))";
    sql!(query, request.id).all(conn).await
}
