//! The tab "Producers and consumers".

use axum::extract::Path;
use countersign_workflow::Actor;
use countersign_workflow::catalog::Link;
use countersign_workflow::manage::{NewLink, Scope};
use leptos::prelude::*;

use super::{clients, render_tab};
use crate::components::{
    Button, Card, Field, Select, choices, empty, environment_badge, labelled, link_badge, table,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let topic = visit.workflow().topic(&name).await?;
    let links = visit.workflow().links(&topic).await?;
    let seen = visit.workflow().usage_of_topic(&topic).await?;
    let teams = choices(visit.workflow().teams_acted_for(&visit.actor).await?);
    let environments = visit.environment_choices().await?;
    render_tab(&visit, &topic, "Producers and consumers", || {
        let rows = links.iter().map(|link| row(link, &visit.actor));
        let list = table(&["Team", "Role", "Environment", "Contract", "State"], rows)
            .unwrap_or_else(|| {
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
                        <Field
                            name="prefix"
                            label="Or all topics with the prefix"
                            placeholder="orders."
                        />
                        <Button label="Link team" look="primary" />
                    </form>
                </Card>
            }
        });
        view! {
            {list}
            {clients::card(&seen, &visit.actor)}
            {form}
        }
    })
    .await
}

fn row(link: &Link, actor: &Actor) -> AnyView {
    let Link { team, team_id, role, environment, contract, .. } = link;
    let label = match contract {
        Some(contract) => contract.in_words(),
        None if actor.must_act_for(*team_id, team).is_ok() => "none: add one".to_owned(),
        None => "none".to_owned(),
    };

    view! {
        <tr>
            <td class="fixed">
                <a class="strong named" href=paths::team(team)>
                    {team.clone()}
                </a>
            </td>
            <td class="fixed">
                <span class="capital">{role.to_string()}</span>
                {link.prefix.as_ref().map(|_| format!(" of {}", link.scope()))}
            </td>
            <td>{environment_badge(environment)}</td>
            <td class="wide">
                <a href=link.path() title=format!("The link of {team} as {role} in {environment}")>
                    {label}
                </a>
            </td>
            <td class="fixed">{link_badge(link)}</td>
        </tr>
    }
    .into_any()
}

pub async fn act(topic: Path<String>, visit: Visit) -> Reply {
    let form = &visit.form;
    let link = NewLink {
        scope: form.filled("prefix").map_or(Scope::Topic(&topic), Scope::Prefix),
        environment: form.get("environment"),
        team: form.get("team"),
        role: form.choice("role")?,
        contract: None,
    };
    match visit.workflow().add_link(&visit.actor, &link).await {
        Ok(link) => {
            Ok(visit.done(&link.path(), "The team is linked, and will be told of new versions."))
        }
        Err(error) => visit.settle(Err(error), |visit| page(topic, visit)).await,
    }
}
