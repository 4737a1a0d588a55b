//! The tab "Producers and consumers".

use axum::extract::Path;
use countersign_workflow::Actor;
use countersign_workflow::links::{Link, LinkId, LinkRole, NewLink};
use leptos::prelude::*;

use super::render_tab;
use crate::components::{
    Button, Card, Empty, Select, Table, ago, choices, environment_badge, hidden, labelled,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let topic = visit.workflow().topic(&name).await?;
    let links = visit.workflow().links(&topic).await?;
    let teams = choices(visit.workflow().teams_acted_for(&visit.actor).await?);
    let environments = visit.environment_choices().await?;
    render_tab(&visit, &topic, "Producers and consumers", || {
        let rows = links.iter().map(|link| row(link, &visit.actor)).collect_view();
        let list = match links.is_empty() {
            true => view! {
                <Empty title="No team is linked">
                    "Link your team to be told of every new version, and to be named to its reviewers."
                </Empty>
            }.into_any(),
            false => view! { <Table columns=&["Team", "Role", "Environment", "Linked"]>{rows}</Table> }.into_any(),
        };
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

fn row(link: &Link, actor: &Actor) -> impl IntoView + use<> {
    let unlink = actor.must_act_for(link.team_id, &link.team).is_ok().then(|| {
        view! {
            <form method="post">
                {hidden("link", link.id)}<Button label="Unlink" look="quiet danger" />
            </form>
        }
    });
    view! {
        <tr>
            <td class="wide">
                <a class="strong" href=paths::team(&link.team)>
                    {link.team.clone()}
                </a>
            </td>
            <td>{if link.role == LinkRole::Producer { "Producer" } else { "Consumer" }}</td>
            <td>{environment_badge(&link.environment)}</td>
            <td class="muted">
                <div class="actions spread">{ago(link.created_at)}{unlink}</div>
            </td>
        </tr>
    }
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
