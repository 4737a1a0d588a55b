use countersign_workflow::catalog::{Topic, TopicFilter};
use leptos::prelude::*;

use super::{add, latest_versions, lifecycle};
use crate::components::{
    Choices, Field, Filters, Heading, Select, action_link, button_link, labelled, pager, table,
    with_any,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(visit: Visit) -> Reply {
    let [search, team, environment] =
        ["q", "team", "environment"].map(|name| visit.form.get(name).to_owned());
    let lifecycle = visit.form.choice("lifecycle").unwrap_or_default();

    let topics = visit
        .workflow()
        .topics(&TopicFilter { search, team, environment, lifecycle }, &visit.paging())
        .await?;
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let unowned = visit.workflow().count_unowned().await?;
    let add = action_link("Add topic", "/add-topic".to_owned(), add::allowed(&visit.actor));

    visit
        .render("Topics", || {
            let row = |topic| row(topic, &environments);
            let list = table(&["Topic", "Owners", "Latest versions"], topics.items.iter().map(row))
                .unwrap_or_else(|| visit.empty_list("No topics yet", "Add one for your team, then request its schema."));
            view! {
                <Heading title="Topics">
                    {(unowned > 0)
                        .then(|| button_link("/unowned", format!("{unowned} without owners")))}
                    {button_link("/links", "Links")}
                    {add}
                </Heading>
                <Filters>
                    <Field
                        name="q"
                        label="Search"
                        kind="search"
                        placeholder="Name or description"
                    />
                    <Select name="team" label="Owners" choices=with_any("Any team", teams) />
                    <Select
                        name="environment"
                        label="Has a schema in"
                        choices=with_any("Any or none", environments)
                    />
                    <Select
                        name="lifecycle"
                        label="State"
                        choices=labelled([("", "In use"), ("deprecated", "Deprecated"), ("archived", "Archived")])
                    />
                </Filters>
                {list}
                {pager(&visit, topics.next.as_deref())}
            }
        })
        .await
}

fn row(topic: &Topic, environments: &Choices) -> AnyView {
    view! {
        <tr>
            <td class="wide">
                <a class="strong" href=paths::topic(&topic.name)>
                    {topic.name.clone()}
                </a>
                {lifecycle::mark(topic).map(|mark| (" ", mark))}
                <div class="muted clamp">{topic.description.clone()}</div>
            </td>
            <td>
                <div class="named">{topic.team.clone()}</div>
            </td>
            <td>{latest_versions(topic, environments)}</td>
        </tr>
    }
    .into_any()
}
