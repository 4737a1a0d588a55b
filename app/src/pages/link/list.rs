//! All links, also those by a prefix that no topic has yet, and those that wait for an answer.

use countersign_workflow::catalog::Link;
use leptos::prelude::*;

use crate::components::{
    Filters, Heading, Select, environment_badge, link_badge, pager, table, tabs, with_any,
};
use crate::web::{Reply, Visit};

const ALL: &str = "All links";
const TO_ACCEPT: &str = "For you to accept";

pub async fn all(visit: Visit) -> Reply {
    let links = visit.workflow().all_links(visit.form.get("team"), &visit.paging()).await?;
    let teams = with_any("Any team", visit.team_choices().await?);
    visit
        .render("Links", || {
            let advice = "A team links itself on a topic's tab Producers and consumers.";
            view! {
                {top(ALL)}
                <Filters>
                    <Select name="team" label="Linked team" choices=teams />
                </Filters>
                {list(&links.items).unwrap_or_else(|| visit.empty_list("No team is linked", advice))}
                {pager(&visit, links.next.as_deref())}
            }
        })
        .await
}

pub async fn to_accept(visit: Visit) -> Reply {
    let links = visit.workflow().links_to_accept(&visit.actor, &visit.paging()).await?;
    visit
        .render("Links to accept", || {
            let advice = "Other teams' contracts on your teams' topics appear here.";
            let list = list(&links.items)
                .unwrap_or_else(|| visit.empty_list("No link waits for you", advice));
            (top(TO_ACCEPT), list, pager(&visit, links.next.as_deref()))
        })
        .await
}

fn top(tab: &str) -> AnyView {
    view! {
        <Heading title="Links" above=("Topics".to_owned(), "/topics".to_owned()) />
        {tabs(vec![(ALL, "/links".to_owned()), (TO_ACCEPT, "/links/to-accept".to_owned())], tab)}
    }
    .into_any()
}

fn list(links: &[Link]) -> Option<AnyView> {
    let row = |link: &Link| {
        let contract = link.contract.as_ref().map_or("no contract".to_owned(), |it| it.in_words());
        let topic = link.topic.clone().unwrap_or_else(|| link.scope());
        view! {
            <tr>
                <td class="wide">
                    <a class="strong" href=link.path()>
                        {format!("{} as {} of {topic}", link.team, link.role)}
                    </a>
                    <div class="muted">{format!("With {contract}")}</div>
                </td>
                <td>{environment_badge(&link.environment)}</td>
                <td class="fixed">{link_badge(link)}</td>
            </tr>
        }
    };
    table(&["Link", "Environment", "State"], links.iter().map(row))
}
