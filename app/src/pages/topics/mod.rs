//! The list of topics, and a topic's four tabs.

pub mod add;
mod centre;
mod claims;
pub mod clients;
mod flow;
mod lifecycle;
pub mod links;
pub mod list;
pub mod overview;
pub mod schemas;

use axum::extract::Path;
use countersign_workflow::catalog::{Topic, value_subject};
use leptos::prelude::*;

use crate::components::{
    Heading, action_link, audit_table, environment_badge, owned_by, pager, tabs,
};
use crate::web::{Reply, Visit, paths};

/// Renders `body` as the tab called `tab`.
async fn render_tab<V: IntoView + 'static>(
    visit: &Visit,
    topic: &Topic,
    tab: &str,
    body: impl FnOnce() -> V,
) -> Reply {
    let home = paths::topic(&topic.name);
    let all_tabs = [
        ("Overview", ""),
        ("Schemas", "/schemas"),
        ("Producers and consumers", "/links"),
        ("History", "/history"),
    ];
    let request = paths::request_schema(&schemas::subject_shown(&visit.form, &topic.name));
    let allowed = visit.actor.must_be_in_a_team().and(topic.must_take_requests());
    let request = action_link("Request schema", request, allowed);
    let owners = owned_by(topic.team_id, &topic.team);
    visit
        .render(&format!("{} · {tab}", topic.name), || {
            view! {
                <Heading
                    title=topic.name.clone()
                    above=("Topics".to_owned(), "/topics".to_owned())
                    about=owners
                >
                    {request}
                </Heading>
                {tabs(all_tabs.map(|(label, path)| (label, format!("{home}{path}"))).into(), tab)}
                {lifecycle::banner(topic)}
                {body()}
            }
        })
        .await
}

/// The topic's latest version in each environment that has one, in the order of promotion.
fn latest_versions(topic: &Topic, environments: &[(String, String)]) -> AnyView {
    let latest = |(environment, _): &(String, String)| {
        let (_, number) = topic.latest.iter().find(|(name, _)| name == environment)?;
        let href = paths::version(&value_subject(&topic.name), environment, *number);
        Some(view! {
            <a class="latest" href=href>
                {environment_badge(environment)}
                {format!("v{number}")}
            </a>
        })
    };
    let versions = environments.iter().filter_map(latest).collect_view();
    match topic.latest.is_empty() {
        true => view! { <span class="muted">"No schema yet"</span> }.into_any(),
        false => view! { <div class="actions">{versions}</div> }.into_any(),
    }
}

pub async fn history(Path(name): Path<String>, visit: Visit) -> Reply {
    let topic = visit.workflow().topic(&name).await?;
    let history = visit.workflow().topic_history(&topic.name, &visit.paging()).await?;
    render_tab(&visit, &topic, "History", || {
        view! {
            {audit_table(&history.items)}
            {pager(&visit, history.next.as_deref())}
        }
    })
    .await
}
