//! The way from one request to the next that waits, in the order and under the filters of the list.

use axum::response::{IntoResponse, Redirect};
use countersign_workflow::ChangeSetId;
use countersign_workflow::queries::Counts;
use leptos::prelude::*;

use super::filter_in;
use crate::web::{Form, Reply, Visit, paths};

/// Has the query of the list, in the address of a request.
const LIST: &str = "list";

/// The query for a request's page that was opened from the list with this one.
pub(super) fn remembering(list: &str) -> String {
    let pairs = url::form_urlencoded::parse(list.as_bytes());
    let filters = pairs.filter(|(name, value)| name != "cursor" && !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(filters)
        .finish()
        .as_str()
    {
        "" => String::new(),
        filters => format!("?{LIST}={}", paths::encode(filters)),
    }
}

pub async fn open(visit: Visit) -> Reply {
    let list = visit.form.get(LIST);
    let filter = filter_in(&Form::from_urlencoded(list.as_bytes()))?;
    let after = ChangeSetId(visit.form.number("after").unwrap_or_default());
    Ok(match visit.workflow().next_approval(&visit.actor, &filter, after).await? {
        Some(next) => Redirect::to(&(next.path() + &remembering(list))).into_response(),
        None if list.is_empty() => visit.done("/approvals", "Nothing else waits for you."),
        None => visit.done("/approvals", "Nothing else matches your filters."),
    })
}

pub(super) fn button(label: &'static str, href: String) -> AnyView {
    with_key(label, href, "n", "button primary")
}

fn with_key(label: &'static str, href: String, key: &'static str, class: &'static str) -> AnyView {
    view! {
        <a class=class href=href aria-keyshortcuts=key>
            {label}
            <kbd aria-hidden="true">{key}</kbd>
        </a>
    }
    .into_any()
}

/// For the top of a request's page. `is_waiting` is whether that one still waits for the reader.
pub fn buttons(form: &Form, here: ChangeSetId, is_waiting: bool) -> AnyView {
    let Counts { approvals, .. } = use_context().unwrap_or_default();
    let href = format!("/approvals/next?after={here}&{LIST}={}", paths::encode(form.get(LIST)));
    let next = (approvals > i64::from(is_waiting)).then(|| match is_waiting {
        true => with_key("Next request", href, "n", "button"),
        false => button("Next request", href),
    });
    (is_waiting.then(|| with_key("Go to the decision", "#comment".to_owned(), "d", "button")), next)
        .into_any()
}
