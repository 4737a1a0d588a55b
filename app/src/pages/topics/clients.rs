//! Whose clients fetch schemas through the gateway, with a link in one click for a team without one.

use std::collections::BTreeSet;

use countersign_workflow::Actor;
use countersign_workflow::catalog::{LinkRole, Topic};
use countersign_workflow::requests::Review;
use countersign_workflow::usage::ClientUsage;
use leptos::prelude::*;

use crate::components::{
    Button, Callout, Card, Tone, ago, badge, environment_badge, hidden, link, listed, table,
};
use crate::web::paths;

fn links_tab(topic: &str) -> String {
    format!("{}/links", paths::topic(topic))
}

fn link_state(usage: &ClientUsage, actor: &Actor) -> Option<AnyView> {
    let ClientUsage { team, team_id, role, environment, .. } = usage;
    let action = links_tab(usage.topic.as_ref()?);
    if usage.is_linked {
        return Some(view! { <span class="muted">"Linked"</span> }.into_any());
    }
    if actor.must_act_for(*team_id, team).is_err() {
        return Some(badge(Tone::Warning, "No link"));
    }
    let form = view! {
        <form method="post" action=action>
            {hidden("team", team)}
            {hidden("role", role)}
            {hidden("environment", environment)}
            <Button label=format!("Link as {role}") look="small" />
        </form>
    };
    Some(form.into_any())
}

/// Nothing if no client has fetched anything.
pub fn card(all: &[ClientUsage], actor: &Actor) -> Option<AnyView> {
    let row = |usage: &ClientUsage| {
        view! {
            <tr>
                <td class="fixed">
                    <a class="strong named" href=paths::team(&usage.team)>
                        {usage.team.clone()}
                    </a>
                </td>
                <td class="fixed">
                    <span class="capital">{usage.role.to_string()}</span>
                </td>
                <td>{environment_badge(&usage.environment)}</td>
                <td class="wide">
                    {format!("{}, {}", usage.subject, usage.versions_in_words())}
                    <div class="muted">"Last fetched "{ago(usage.last_fetched_at)}</div>
                </td>
                <td class="fixed">{link_state(usage, actor)}</td>
            </tr>
        }
    };
    let rows = table(&["Team", "Role", "Environment", "Fetched", "Link"], all.iter().map(row))?;
    let card = view! {
        <Card title="Clients seen at the gateway" flush=true>
            {rows}
        </Card>
    };
    Some(card.into_any())
}

fn teams<'a>(all: impl Iterator<Item = &'a ClientUsage>) -> Option<String> {
    let teams = BTreeSet::from_iter(all.map(|each| &each.team));
    (!teams.is_empty()).then(|| listed(teams))
}

/// Names the other teams that read the topic without a link.
pub fn unlinked(topic: &Topic, all: &[ClientUsage]) -> Option<AnyView> {
    let readers = teams(all.iter().filter(|each| {
        each.lacks_link() && each.role == LinkRole::Consumer && each.team_id != topic.team_id
    }))?;
    let see = link(links_tab(&topic.name), "See what they fetch");
    let callout = view! {
        <Callout tone=Tone::Info title=format!("Read without a link by {readers}")>
            <p>"They are told of new versions, but no contract protects them. "{see}</p>
        </Callout>
    };
    Some(callout.into_any())
}

/// For a deletion. `all` are the clients that fetched the version.
pub fn in_use(number: i64, all: &[ClientUsage]) -> Option<AnyView> {
    let title = format!("Version {number} is in use by {}", teams(all.iter())?);
    let callout = view! {
        <Callout tone=Tone::Warning title>
            <p>
                "Consumers can still read messages that were written with it. A producer that \
                writes with it fails at its next start."
            </p>
        </Callout>
    };
    Some(callout.into_any())
}

pub fn in_review(Review { request, clients, .. }: &Review, actor: &Actor) -> AnyView {
    let warning = request.target_version.and_then(|number| in_use(number, clients));
    (warning, card(clients, actor)).into_any()
}
