//! A list of requests, in which the members of a change set share one row.

use std::collections::BTreeSet;

use countersign_workflow::requests::{ChangeSet, Kind, Request};
use leptos::prelude::*;

use super::{Tone, ago, badge, environment_badge, listed, request_badge, state_badge, table};

pub fn request_table(requests: &[Request]) -> Option<AnyView> {
    let mut rows: Vec<(&Request, Vec<&Request>)> = Vec::new();
    for request in requests {
        let is_its_set = |first: &Request| {
            is_member(first) && is_member(request) && first.change_set_id == request.change_set_id
        };
        match rows.iter_mut().rfind(|(first, _)| is_its_set(first)) {
            Some((_, members)) => members.push(request),
            None => rows.push((request, vec![request])),
        }
    }
    let rows = rows.into_iter().map(|(first, members)| row(first, members));
    table(&["Request", "Environment", "State", "Owners", "Opened"], rows)
}

fn is_member(request: &Request) -> bool {
    !request.is_lone() && !request.is_removed
}

/// The linked name of a request or of its change set, with a line on what it asks for. `query` is
/// added to the link.
pub fn request_title(first: &Request, members: &[&Request], query: &str) -> AnyView {
    let set_title = first.change_set_title.as_ref().filter(|_| is_member(first));
    let (path, title, what) = match set_title {
        Some(title) => {
            let subjects = listed(members.iter().map(|each| &each.subject.name));
            let kind = if first.kind == Kind::Promote { "promotion of " } else { "" };
            (
                first.change_set_id.path(),
                title,
                format!("#{} · {kind}{subjects}", first.change_set_id),
            )
        }
        None => (first.path(), &first.subject.name, format!("#{} · {}", first.id, first.what())),
    };
    let is_emergency = members.iter().any(|each| each.emergency_reason.is_some());
    view! {
        <a class="strong" href=path + query>
            {title.clone()}
        </a>
        " "
        {set_title.map(|_| badge(Tone::Neutral, "Change set"))}
        {is_emergency.then(|| badge(Tone::Bad, "Emergency"))}
        <div class="muted">{format!("{what} · by {}", first.requester)}</div>
    }
    .into_any()
}

/// For a change set, `requests` are those of its members that belong in this list.
fn row(first: &Request, mut requests: Vec<&Request>) -> AnyView {
    requests.sort_by_key(|each| each.id);
    let state = match is_member(first) {
        true => state_badge(ChangeSet::state_of(&requests)),
        false => request_badge(first),
    };
    let owners = listed(BTreeSet::from_iter(requests.iter().map(|each| &each.subject.team)));
    view! {
        <tr>
            <td class="wide">{request_title(first, &requests, "")}</td>
            <td>{environment_badge(&first.environment)}</td>
            <td class="fixed">{state}</td>
            <td class="fixed">
                <div class="named">{owners}</div>
            </td>
            <td class="fixed muted">{ago(first.created_at)}</td>
        </tr>
    }
    .into_any()
}
