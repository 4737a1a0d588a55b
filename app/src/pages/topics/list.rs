use countersign_workflow::topics::{Topic, TopicFilter};
use leptos::prelude::*;

use super::{add, latest_versions};
use crate::components::{
    Empty, Field, Filters, Heading, Select, Table, action_link, pager, with_any,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(visit: Visit) -> Reply {
    let [search, team, environment] =
        ["q", "team", "environment"].map(|name| visit.form.get(name).to_owned());
    let filtered = [&search, &team, &environment].iter().any(|filter| !filter.is_empty());
    let topics = visit
        .workflow()
        .topics(&TopicFilter { search, team, environment }, &visit.paging())
        .await?;
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let add = action_link("Add topic", "/add-topic".to_owned(), add::allowed(&visit.actor));

    visit
        .render("Topics", || {
            let row = |topic: &Topic| {
                view! {
                    <tr>
                        <td class="wide">
                            <a class="strong" href=paths::topic(&topic.name)>
                                {topic.name.clone()}
                            </a>
                            <div class="muted clamp">{topic.description.clone()}</div>
                        </td>
                        <td>{topic.team.clone()}</td>
                        <td>{latest_versions(topic, &environments)}</td>
                    </tr>
                }
            };
            let rows = topics.items.iter().map(row).collect_view();
            let list = match (topics.items.is_empty(), filtered) {
                (true, true) => view! {
                    <Empty title="No topic matches">
                        <a href="/topics">"Clear the filters"</a>
                    </Empty>
                }
                .into_any(),
                (true, false) => view! {
                    <Empty title="No topics yet">
                        "Add a topic for your team, and then request its first schema."
                    </Empty>
                }
                .into_any(),
                (false, _) => {
                    view! { <Table columns=&["Topic", "Owners", "Latest versions"]>{rows}</Table> }
                        .into_any()
                }
            };
            view! {
                <Heading title="Topics">{add}</Heading>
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
                </Filters>
                {list}
                {pager(&visit, topics.next.as_deref())}
            }
        })
        .await
}
