//! The one conversation of a change set.

use countersign_workflow::requests::{ChangeSetEvent, ChangeSetReview, EventKind};
use leptos::prelude::*;

use crate::components::listed;
use crate::pages::review::conversation::timeline;

pub fn card(ChangeSetReview { events, reviews, .. }: &ChangeSetReview) -> AnyView {
    let object = |ChangeSetEvent { event, subjects }: &ChangeSetEvent| {
        let is_on_all = subjects.len() == reviews.len()
            && reviews.iter().all(|each| subjects.contains(&each.request.subject.name));
        match event.kind {
            EventKind::Revised => format!("a revision of {}", listed(subjects)),
            EventKind::AddedToChangeSet | EventKind::RemovedFromChangeSet => listed(subjects),
            _ if is_on_all && subjects.len() > 1 => "the change set".to_owned(),
            _ => listed(subjects),
        }
    };
    timeline(events.iter().map(|each| (&each.event, object(each).into_any())), true)
}
