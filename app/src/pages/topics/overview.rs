use axum::extract::Path;
use countersign_workflow::Paging;
use countersign_workflow::links::{Link, LinkRole};
use countersign_workflow::requests::RequestFilter;
use countersign_workflow::topics::Topic;
use leptos::prelude::*;

use super::{latest_versions, render_tab};
use crate::components::{
    Button, Card, Choices, Confirm, Select, TextArea, link, note, request_table,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let workflow = visit.workflow();
    let topic = workflow.topic(&name).await?;
    let links = workflow.links(&topic).await?;
    let filter = RequestFilter { topic: topic.name.clone(), ..RequestFilter::default() };
    let requests = workflow.requests(&filter, &Paging::first(8)).await?.items;
    let environments = visit.environment_choices().await?;
    let may_edit = visit.actor.must_act_for(topic.team_id, &topic.team).is_ok();
    let new_owners =
        if visit.actor.is_superadmin() { Some(visit.team_choices().await?) } else { None };

    render_tab(&visit, &topic, "Overview", || {
        let facts = view! {
            <dl class="facts">
                <dt>"Description"</dt>
                <dd class="prose">
                    {if topic.description.is_empty() {
                        "None".to_owned()
                    } else {
                        topic.description.clone()
                    }}
                </dd>
                <dt>"Latest versions"</dt>
                <dd>{latest_versions(&topic, &environments)}</dd>
                <dt>"Producers"</dt>
                <dd>{teams_in(&topic, &links, LinkRole::Producer)}</dd>
                <dt>"Consumers"</dt>
                <dd>{teams_in(&topic, &links, LinkRole::Consumer)}</dd>
            </dl>
        };
        let recent = request_table(&requests)
            .unwrap_or_else(|| note("None yet. Choose Request schema to propose one."));
        let all = link(format!("/requests?topic={}", paths::encode(&topic.name)), "See all");
        let unused = requests.is_empty() && topic.latest.is_empty();
        let settings =
            may_edit.then(|| settings(&topic, new_owners, unused, visit.form.refusal().is_some()));
        view! {
            <Card title="About">{facts}</Card>
            <Card title="Requests" aside=all flush=true>
                {recent}
            </Card>
            {settings}
        }
    })
    .await
}

fn teams_in(topic: &Topic, links: &[Link], role: LinkRole) -> AnyView {
    let mut teams: Vec<&str> =
        links.iter().filter(|link| link.role == role).map(|link| link.team.as_str()).collect();
    teams.dedup();
    match teams.is_empty() {
        true => view! {
            "None linked. "
            <a href=format!("{}/links", paths::topic(&topic.name))>"Link your team"</a>
        }
        .into_any(),
        false => teams.join(", ").into_any(),
    }
}

fn settings(topic: &Topic, new_owners: Option<Choices>, unused: bool, open: bool) -> AnyView {
    let assign = new_owners.map(|teams| {
        view! {
            <form class="stack narrow" method="post">
                <Select
                    name="team"
                    label="Owning team"
                    choices=teams
                    value=topic.team.clone()
                    hint="Open requests move to the new owners."
                />
                <div class="actions">
                    <Button label="Assign topic" does="assign" />
                </div>
            </form>
        }
    });
    view! {
        <details class="card" open=open>
            <summary>"Topic settings"</summary>
            <div class="body stack">
                <form class="stack narrow" method="post">
                    <TextArea
                        name="description"
                        label="Description"
                        value=topic.description.clone()
                    />
                    <div class="actions">
                        <Button label="Save description" does="describe" />
                    </div>
                </form>
                {assign}
                {unused
                    .then(|| {
                        view! {
                            <Confirm
                                label="Remove this topic"
                                does="remove"
                                warning="Your team's links to it go too."
                            />
                        }
                    })}
            </div>
        </details>
    }
    .into_any()
}

pub async fn act(topic: Path<String>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let outcome = match form.button() {
        "remove" => match workflow.remove_topic(actor, &topic).await {
            Ok(()) => return Ok(visit.done("/topics", "The topic is removed.")),
            Err(error) => Err(error),
        },
        "assign" => workflow
            .assign_topic(actor, &topic, form.get("team"))
            .await
            .map(|()| "The topic is assigned."),
        _ => workflow
            .describe_topic(actor, &topic, form.get("description"))
            .await
            .map(|()| "The description is saved."),
    };
    visit.settle(outcome, |visit| page(topic, visit)).await
}
