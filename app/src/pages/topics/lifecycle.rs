//! Deprecating, archiving and restoring a topic.

use countersign_workflow::catalog::Topic;
use leptos::prelude::*;

use crate::components::{Button, Callout, Field, Fold, Tone, badge, link};
use crate::pages::settings;
use crate::web::{Form, paths};

pub fn mark(topic: &Topic) -> Option<AnyView> {
    match (topic.archived_at, topic.sunset_at) {
        (Some(_), _) => Some(badge(Tone::Neutral, "Archived")),
        (_, Some(_)) => Some(badge(Tone::Warning, "Deprecated")),
        _ => None,
    }
}

pub fn banner(topic: &Topic) -> Option<AnyView> {
    let instead =
        topic.successor.as_ref().map(|name| (" Use ", link(paths::topic(name), name), " instead."));
    let (tone, title, text) = match (topic.archived_at, topic.sunset_at) {
        (Some(at), _) => (
            Tone::Neutral,
            "This topic is archived",
            format!("It has taken no requests since {}, and its history stays.", at.date()),
        ),
        (_, Some(at)) => (
            Tone::Warning,
            "This topic is deprecated",
            format!("It may be archived from {}.", at.date()),
        ),
        _ => return None,
    };
    let banner = view! {
        <Callout tone title>
            <p>{text}{instead}</p>
        </Callout>
    };
    Some(banner.into_any())
}

pub fn forms(topic: &Topic, form: &Form) -> AnyView {
    let is_archived = topic.archived_at.is_some();
    let open = is_archived || matches!(form.button(), "deprecate" | "archive");
    let sunset = topic.sunset_at.map(|day| day.date());
    let undo =
        sunset.is_some().then(|| view! { <Button label="Keep it in use" does="undeprecate" /> });
    let successor = topic.successor.clone().unwrap_or_default();
    let deprecate = (!is_archived).then(|| {
        view! {
            <form class="stack narrow" method="post">
                <Field
                    name="sunset"
                    label="Sunset date"
                    kind="date"
                    value=sunset.unwrap_or_default()
                    hint="The linked teams are told now. From this day on it can be archived, \
                    even if they still use it."
                />
                <Field name="successor" label="Successor" value=successor hint="Optional. The topic to use instead." />
                <div class="actions">
                    <Button label="Deprecate topic" does="deprecate" />
                    {undo}
                </div>
            </form>
        }
    });
    view! {
        <Fold title=if is_archived { "Restore" } else { "Deprecate or archive" } open>
            {deprecate}
            {settings::archive(is_archived)}
        </Fold>
    }
    .into_any()
}
