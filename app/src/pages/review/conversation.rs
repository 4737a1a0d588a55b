use countersign_schema::Change;
use countersign_workflow::Actor;
use countersign_workflow::requests::{Event, EventKind, Review};
use leptos::prelude::*;

use crate::components::{Button, Card, Icon, ReplyBox, Tone, ago, hidden, link, rich};

pub fn card(review: &Review) -> AnyView {
    let revision = |event: &Event| {
        let path = format!("{}/revisions/{}", review.request.path(), event.revision);
        link(path, format!("revision {}", event.revision))
    };
    timeline(
        review.events.iter().map(|event| (event, revision(event))),
        review.request.adds_a_schema(),
    )
}

/// Each event comes with what it happened to.
pub fn timeline<'a>(
    events: impl Iterator<Item = (&'a Event, AnyView)>,
    is_schema: bool,
) -> AnyView {
    let entries = events.map(|(event, object)| entry(event, object, is_schema)).collect_view();
    view! {
        <Card title="Conversation">
            <ol class="timeline">{entries}</ol>
        </Card>
    }
    .into_any()
}

/// What has been said about one change, and a way to add to it.
pub fn on_change(review: &Review, change: &Change, actor: &Actor) -> AnyView {
    let comment = |event: &Event| {
        view! {
            <p class="prose quote">
                <strong>{event.user.clone()}</strong>
                ": "
                {event.body.clone()}
            </p>
        }
    };
    // Older comments, and those on a path's lesser changes, are in the conversation only.
    let is_first = review
        .explanation
        .iter()
        .flat_map(|found| &found.changes)
        .find(|each| each.path == change.path)
        == Some(change);
    let belongs = |event: &&Event| {
        is_first
            && event.revision == review.request.revision
            && event.path.as_ref() == Some(&change.path)
    };
    let comments = review.events.iter().filter(belongs).map(comment).collect_view();
    let label =
        format!("Comment on {}", if change.path.is_empty() { "the schema" } else { &change.path });
    let reply = actor.must_not_be_auditor().is_ok().then(|| {
        let about = vec![("request", review.request.id.to_string()), ("path", change.path.clone())];
        let seen = hidden("revision", review.request.revision);
        view! {
            <ReplyBox summary="Comment" label about>
                {seen}
                <div class="actions">
                    <Button label="Comment on this change" does="comment" />
                </div>
            </ReplyBox>
        }
    });
    view! {
        {comments}
        {reply}
    }
    .into_any()
}

fn entry(event: &Event, object: AnyView, is_schema: bool) -> AnyView {
    let (tone, icon, phrase) = match event.kind {
        EventKind::Submitted | EventKind::Revised => (Tone::Neutral, Icon::Request, "submitted"),
        EventKind::AddedToChangeSet => (Tone::Neutral, Icon::Request, "added"),
        EventKind::RemovedFromChangeSet => (Tone::Neutral, Icon::Cross, "removed"),
        EventKind::Commented => (Tone::Neutral, Icon::Comment, "commented on"),
        EventKind::ChangesRequested => (Tone::Warning, Icon::Comment, "asked for changes to"),
        EventKind::Reopened => (Tone::Neutral, Icon::Comment, "no longer asks for changes to"),
        EventKind::Approved => (Tone::Good, Icon::Check, "approved"),
        EventKind::SignedOff => (Tone::Good, Icon::Check, "signed off on"),
        EventKind::Objected => (Tone::Bad, Icon::Cross, "objected to"),
        EventKind::Overridden => (Tone::Warning, Icon::Warning, "overrode a sign-off on"),
        EventKind::Waived => (Tone::Warning, Icon::Warning, "waived a house rule for"),
        EventKind::Released if event.user.is_some() => (Tone::Warning, Icon::Promote, "released"),
        EventKind::Released => (Tone::Good, Icon::Promote, "found all requirements met for"),
        EventKind::Declined => (Tone::Bad, Icon::Cross, "declined"),
        EventKind::Withdrawn => (Tone::Neutral, Icon::Cross, "withdrew"),
        EventKind::Delayed => (Tone::Warning, Icon::Clock, "could not yet publish"),
        EventKind::SentBack => (Tone::Warning, Icon::Warning, "reset the approvals of"),
        EventKind::Rebased => (Tone::Neutral, Icon::Clock, "refreshed the comparison of"),
        EventKind::Failed => (Tone::Bad, Icon::Warning, "failed to publish"),
        EventKind::Retried => (Tone::Neutral, Icon::Promote, "retried publishing"),
        EventKind::Published if !is_schema => (Tone::Good, Icon::Check, "applied"),
        EventKind::Published => (Tone::Good, Icon::Check, "published"),
    };
    let ending = match event.kind {
        EventKind::AddedToChangeSet => Some(" to the change set"),
        EventKind::RemovedFromChangeSet => Some(" from the change set"),
        _ => None,
    };
    let body = match (&event.user, event.body.as_str()) {
        (_, "") => None,
        (Some(_), text) => Some(view! { <p class="prose quote">{text.to_owned()}</p> }.into_any()),
        (None, text) => Some(view! { <p class="muted">{rich(text)}</p> }.into_any()),
    };
    view! {
        <li>
            <span class=format!("dot {}", tone.class())>{icon.view()}</span>
            <div class="grow">
                <p>
                    <strong>
                        {event.user.clone().unwrap_or_else(|| "Countersign".to_owned())}
                    </strong>
                    {format!(" {phrase} ")}
                    {event
                        .path
                        .clone()
                        .filter(|path| !path.is_empty())
                        .map(|path| {
                            view! {
                                <code>{path}</code>
                                " in "
                            }
                        })}
                    {object}
                    {ending}
                    <span class="muted">" · "{ago(event.created_at)}</span>
                </p>
                {body}
            </div>
        </li>
    }
    .into_any()
}
