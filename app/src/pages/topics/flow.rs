//! Producers, the topic and its consumers in one environment, and who reads which field.

use countersign_workflow::catalog::{Link, LinkRole, Topic};
use countersign_workflow::impact::FieldUse;
use leptos::prelude::*;

use crate::components::{Card, Choices, Tone, badge, field_marks, indent, listed, switch, table};
use crate::web::paths;

pub fn diagram(topic: &Topic, links: &[Link], environments: &Choices, chosen: &str) -> AnyView {
    let side = |role: LinkRole| {
        let node = |link: &Link| {
            let (tone, state) = match &link.contract {
                _ if role == topic.centre => (Tone::Info, "sets the schema"),
                Some(_) if link.is_accepted => (Tone::Good, "accepted contract"),
                Some(_) if link.decline_reason.is_some() => (Tone::Neutral, "declined contract"),
                Some(_) => (Tone::Warning, "contract to accept"),
                None => (Tone::Neutral, "no contract"),
            };
            view! {
                <li>
                    <a class=format!("node {}", tone.class()) href=link.path()>
                        <strong>{link.team.clone()}</strong>
                        <small>{state}</small>
                    </a>
                </li>
            }
        };
        let nodes: Vec<_> = links
            .iter()
            .filter(|link| link.role == role && link.environment == chosen)
            .map(node)
            .collect();
        let none = nodes.is_empty().then(|| {
            view! {
                <li>
                    <a class="node vacant" href=format!("{}/links", paths::topic(&topic.name))>
                        {format!("Link a {role}")}
                    </a>
                </li>
            }
        });
        view! { <ul aria-label=format!("The {role}s in {chosen}")>{nodes}{none}</ul> }
    };
    let version = topic
        .latest
        .iter()
        .find(|(environment, _)| environment == chosen)
        .map_or("no schema".to_owned(), |(_, number)| format!("version {number}"));
    let tab = |(name, _): &(String, String)| {
        let href = format!("{}?environment={}", paths::topic(&topic.name), paths::encode(name));
        (name.clone(), href, name == chosen)
    };
    let aside = switch("Environment", environments.iter().map(tab));
    let (producers, consumers, name) =
        (side(LinkRole::Producer), side(LinkRole::Consumer), topic.name.clone());
    view! {
        <Card title="Flow" aside>
            <div class="flow">
                {producers} <span class="arrow"></span> <div class="node topic">
                    <strong>{name}</strong>
                    <small>{version}</small>
                </div> <span class="arrow"></span> {consumers}
            </div>
        </Card>
    }
    .into_any()
}

/// The deprecated fields, each with the teams that keep it from being removed.
pub fn deprecated(FieldUse { fields, unknown }: &FieldUse, environment: &str) -> Option<AnyView> {
    let rows = fields.iter().filter(|(field, _)| field.is_deprecated).map(|(field, teams)| {
        let readers = match (teams.is_empty(), unknown.is_empty()) {
            (false, _) => teams.join(", "),
            (true, true) => "Nobody, so it can be removed".to_owned(),
            (true, false) => format!("No contract, but perhaps {}", listed(unknown)),
        };
        view! {
            <tr>
                <td class="fixed">
                    <code>{field.path.clone()}</code>
                </td>
                <td class="wide">{readers}</td>
            </tr>
        }
    });
    let rows = table(&["Field", "Still read by"], rows)?;
    let title = format!("Deprecated fields in {environment}");
    Some(view! { <Card title flush=true>{rows}</Card> }.into_any())
}

pub fn field_use(FieldUse { fields, unknown }: &FieldUse, environment: &str) -> Option<AnyView> {
    if unknown.is_empty() && fields.iter().all(|(_, teams)| teams.is_empty()) {
        return None;
    }
    let rows = fields.iter().map(|(field, teams)| {
        let indent = indent(field.depth);
        let readers = if teams.is_empty() {
            badge(Tone::Neutral, "In no contract")
        } else {
            teams.join(", ").into_any()
        };
        view! {
            <tr>
                <td class="name">
                    <div>{indent}<span>{field.name.clone()}</span>{field_marks(field)}</div>
                </td>
                <td class="doc">{readers}</td>
            </tr>
        }
    });
    let rows = table(&["Field", "Read by"], rows)?;
    let caveat = (!unknown.is_empty())
        .then(|| format!("Without a contract, and so may read any: {}", unknown.join(", ")));
    let aside = view! { <span class="muted">{caveat}</span> }.into_any();
    Some(
        view! {
            <Card title=format!("Who reads what in {environment}") aside flush=true>
                <div class="tree" tabindex="0">
                    {rows}
                </div>
            </Card>
        }
        .into_any(),
    )
}
