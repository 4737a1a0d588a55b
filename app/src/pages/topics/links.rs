//! The tab "Producers and consumers".

use axum::extract::Path;
use countersign_workflow::Actor;
use countersign_workflow::links::{Link, LinkId, NewLink};
use leptos::prelude::*;

use super::render_tab;
use crate::components::{
    Button, Card, Icon, Select, choices, empty, environment_badge, labelled, table,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let topic = visit.workflow().topic(&name).await?;
    let links = visit.workflow().links(&topic).await?;
    let teams = choices(visit.workflow().teams_acted_for(&visit.actor).await?);
    let environments = visit.environment_choices().await?;
    render_tab(&visit, &topic, "Producers and consumers", || {
        let by_team = links.chunk_by(|a, b| (a.team_id, a.role) == (b.team_id, b.role));
        let rows = by_team.filter_map(|links| row(links, &visit.actor));
        let list = table(&["Team", "Role", "Environments"], rows).unwrap_or_else(|| {
            empty("No team is linked", "Link yours, to be told of every new version.")
        });
        let roles = labelled([("consumer", "Consumer"), ("producer", "Producer")]);
        let form = (!teams.is_empty() && !environments.is_empty()).then(|| {
            view! {
                <Card title="Link your team">
                    <form class="filters" method="post">
                        <Select name="team" label="Team" choices=teams />
                        <Select name="role" label="Role" choices=roles />
                        <Select name="environment" label="Environment" choices=environments />
                        <Button label="Link team" look="primary" />
                    </form>
                </Card>
            }
        });
        view! {
            {list}
            {form}
        }
    })
    .await
}

/// One team in one role, with each environment in which it has that role.
fn row(links: &[Link], actor: &Actor) -> Option<AnyView> {
    let Link { team, team_id, role, .. } = links.first()?;
    let may_unlink = actor.must_act_for(*team_id, team).is_ok();
    let environment = |link: &Link| {
        let label = format!("Unlink {team} in {}", link.environment);
        let unlink = view! {
            <button
                class="button quiet"
                name="link"
                value=link.id.0
                title=label.clone()
                aria-label=label
            >
                {Icon::Cross.view()}
            </button>
        };
        view! {
            <span class="linked">
                {environment_badge(&link.environment)}{may_unlink.then_some(unlink)}
            </span>
        }
    };
    let row = view! {
        <tr>
            <td class="fixed">
                <a class="strong" href=paths::team(team)>
                    {team.clone()}
                </a>
            </td>
            <td class="fixed capital">{role.to_string()}</td>
            <td class="wide">
                <form class="inline" method="post">
                    {links.iter().map(environment).collect_view()}
                </form>
            </td>
        </tr>
    };
    Some(row.into_any())
}

pub async fn act(topic: Path<String>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let outcome = match form.number("link") {
        Some(id) => workflow.remove_link(actor, LinkId(id)).await.map(|()| "The team is unlinked."),
        None => {
            let link = NewLink {
                topic: &topic,
                environment: form.get("environment"),
                team: form.get("team"),
                role: form.choice("role")?,
            };
            workflow
                .add_link(actor, &link)
                .await
                .map(|_| "The team is linked, and will be told of new versions.")
        }
    };
    visit.settle(outcome, |visit| page(topic, visit)).await
}
