//! What quick search finds, as a page and as the list under its box.

use countersign_workflow::queries::search::{Match, Matches};
use countersign_workflow::{Error, Workflow};
use leptos::prelude::*;

use crate::components::{Field, Filters, Heading, empty, link};
use crate::web::{Reply, Visit, paths};

const ON_THE_PAGE: usize = 25;
const UNDER_THE_BOX: usize = 5;

pub async fn page(visit: Visit) -> Reply {
    let text = visit.form.get("q");
    let found = visit.workflow().search(text, ON_THE_PAGE).await?;
    let is_cut = [&found.names, &found.fields, &found.tagged].map(Vec::len).contains(&ON_THE_PAGE);
    visit
        .render("Search", || {
            let wider =
                link(format!("/topics?q={}", paths::encode(text)), "Look in topics' descriptions");
            let found = match groups(found) {
                Some(groups) => view! { <div class="card matches">{groups}</div> }.into_any(),
                None if text.trim().is_empty() => empty(
                    "What are you looking for?",
                    "Type a topic's or a field's name, a tag, or a request's number.",
                ),
                None => empty("Nothing matches", ("Start at the beginning of a word. ", wider)),
            };
            view! {
                <Heading title="Search" />
                <Filters button="Search">
                    <Field name="q" label="Topic, field or request number" kind="search" />
                </Filters>
                {found}
                {is_cut
                    .then_some(
                        view! {
                            <p class="muted">
                                "These are the first matches. Type more to narrow them."
                            </p>
                        },
                    )}
            }
        })
        .await
}

pub async fn first_matches(workflow: &Workflow, text: &str) -> Result<String, Error> {
    if text.trim().is_empty() {
        return Ok(String::new());
    }
    let none = || view! { <p>"No topic, field or request matches."</p> }.into_any();
    Ok(groups(workflow.search(text, UNDER_THE_BOX).await?).unwrap_or_else(none).to_html())
}

fn groups(Matches { names, fields, tagged, requests, is_complete }: Matches) -> Option<AnyView> {
    let requests = requests.into_iter().map(|request| Match {
        name: format!("#{} {}", request.id, request.subject.name),
        place: format!("{}, {}", request.environment, request.state.in_words()),
        path: request.path(),
    });
    let row = |Match { name, place, path }| {
        view! {
            <li>
                <a href=path>
                    <strong>{name}</strong>
                    " "
                    <span class="muted">{place}</span>
                </a>
            </li>
        }
    };
    let group = |(title, matches): (&'static str, Vec<Match>)| {
        (!matches.is_empty()).then(|| {
            view! {
                <h2>{title}</h2>
                <ul>{matches.into_iter().map(row).collect_view()}</ul>
            }
        })
    };
    let groups = [
        ("Topics and shared subjects", names),
        ("Requests", requests.collect()),
        ("Fields", fields),
        ("Fields with this tag", tagged),
    ];
    let groups: Vec<_> = groups.into_iter().filter_map(group).collect();
    let behind = (!is_complete).then_some(
        view! { <p>"Some subjects are still being indexed. Try again in a moment."</p> },
    );
    (!groups.is_empty() || !is_complete).then(|| (groups, behind).into_any())
}
