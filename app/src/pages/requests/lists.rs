//! Lists of requests. None has a button to decide: that takes reading the change.

use countersign_workflow::queries::{RequestFilter, StateFilter};
use countersign_workflow::requests::Kind;
use leptos::prelude::*;

use crate::components::{
    Field, Filters, Heading, Select, button_link, hidden, labelled, link, pager, request_table,
    with_any,
};
use crate::web::{Reply, Visit};

pub async fn mine(visit: Visit) -> Reply {
    let filter = RequestFilter { author: Some(visit.actor.id), ..RequestFilter::default() };
    list(visit, "My requests", filter, "Open a topic and choose Request schema.").await
}

pub async fn promotions(visit: Visit) -> Reply {
    let filter = RequestFilter { kind: Some(Kind::Promote), ..RequestFilter::default() };
    list(
        visit,
        "Promotion requests",
        filter,
        "On a topic's Schemas tab, choose Promote beside a version.",
    )
    .await
}

pub async fn all(visit: Visit) -> Reply {
    list(visit, "Requests", RequestFilter::default(), "Open a topic and choose Request schema.")
        .await
}

async fn list(
    visit: Visit,
    title: &'static str,
    base: RequestFilter,
    how_to_start: &'static str,
) -> Reply {
    let [topic, environment, team, author_name] =
        ["topic", "environment", "team", "author"].map(|name| visit.form.get(name).to_owned());
    let is_by_anyone = base.author.is_none();
    let filter = RequestFilter {
        state: StateFilter::named(visit.form.get("state"))?,
        topic,
        environment,
        team,
        author_name,
        ..base
    };
    let requests = visit.workflow().requests_by_change_set(&filter, &visit.paging()).await?;
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let states = labelled([
        ("open", "Open"),
        ("pending", "Pending"),
        ("changes_requested", "Changes requested"),
        ("publishing", "Publishing"),
        ("failed", "Failed"),
        ("published", "Published"),
        ("declined", "Declined"),
        ("withdrawn", "Withdrawn"),
    ]);
    let takes_part = visit.actor.must_be_in_a_team().is_ok();
    let topic = visit.form.filled("topic").map(str::to_owned);
    let heading = topic.as_ref().map_or(title.to_owned(), |topic| format!("{title} for {topic}"));

    visit
        .render(title, || {
            let list = request_table(&requests.items).unwrap_or_else(|| {
                visit.empty_list(
                    "No requests here",
                    (how_to_start, " ", link("/topics", "Go to the topics")),
                )
            });
            view! {
                <Heading title=heading>
                    {takes_part.then(|| button_link("/change-sets/new", "New change set"))}
                </Heading>
                <Filters>
                    {topic.map(|topic| hidden("topic", topic))}
                    <Select name="state" label="State" choices=with_any("Any", states) />
                    <Select
                        name="environment"
                        label="Environment"
                        choices=with_any("Any", environments)
                    /> <Select name="team" label="Owners" choices=with_any("Any team", teams) />
                    {is_by_anyone.then(|| view! { <Field name="author" label="Author" /> })}
                </Filters>
                {list}
                {pager(&visit, requests.next.as_deref())}
            }
        })
        .await
}
