//! What search finds, as a page and as the list under the box of every page.

use countersign_workflow::queries::search::{Match, Matches, SearchKind};
use countersign_workflow::{Error, Workflow};
use leptos::prelude::*;

use crate::components::{Field, Filters, Heading, Select, empty, link, pager, with_any};
use crate::web::{Reply, Visit, paths};

const OF_EACH_KIND: usize = 10;
const UNDER_THE_BOX: usize = 5;
const KINDS: [(SearchKind, &str); 6] = [
    (SearchKind::Names, "Topics and shared subjects"),
    (SearchKind::Fields, "Fields"),
    (SearchKind::Tagged, "Fields with this tag"),
    (SearchKind::Teams, "Teams"),
    (SearchKind::People, "People"),
    (SearchKind::Remarks, "Remarks and comments"),
];

pub async fn page(visit: Visit) -> Reply {
    let (workflow, text) = (visit.workflow(), visit.form.get("q"));
    let chosen = KINDS.into_iter().find(|(kind, _)| visit.form.get("kind") == <&str>::from(kind));
    let (found, next) = match chosen {
        Some((kind, title)) => {
            let page = workflow.search_in(kind, text, &visit.paging()).await?;
            (group(title, page.items, None), page.next)
        }
        None => (first_of_each(workflow, text, OF_EACH_KIND).await?, None),
    };
    let kinds = KINDS.map(|(kind, title)| (kind.to_string(), title.to_owned()));
    visit
        .render("Search", || {
            let wider = match chosen {
                Some(_) => link(format!("/search?q={}", paths::encode(text)), "Look in everything"),
                None => link(format!("/topics?q={}", paths::encode(text)), "Look in topics' descriptions"),
            };
            let found = match found {
                Some(groups) => view! { <div class="card matches">{groups}</div> }.into_any(),
                None if text.trim().is_empty() => empty(
                    "What are you looking for?",
                    "Type a topic, a field or its path, a tag, a request's number, a team, a person \
                    or words from a remark.",
                ),
                None => empty("Nothing matches", ("Start at the beginning of a word. ", wider)),
            };
            view! {
                <Heading title="Search" />
                <Filters button="Search">
                    <Field name="q" label="Search for" kind="search" />
                    <Select name="kind" label="In" choices=with_any("Everything", kinds.into()) />
                </Filters>
                {found}
                {pager(&visit, next.as_deref())}
            }
        })
        .await
}

pub async fn first_matches(workflow: &Workflow, text: &str) -> Result<String, Error> {
    if text.trim().is_empty() {
        return Ok(String::new());
    }
    let none = || view! { <p>"Nothing matches."</p> }.into_any();
    Ok(first_of_each(workflow, text, UNDER_THE_BOX).await?.unwrap_or_else(none).to_html())
}

async fn first_of_each(
    workflow: &Workflow,
    text: &str,
    most: usize,
) -> Result<Option<AnyView>, Error> {
    // One more, to learn whether there are more.
    let Matches { names, fields, tagged, requests, remarks, teams, people, is_complete } =
        workflow.search(text, most + 1).await?;
    let of_kind = |((kind, title), mut matches): ((SearchKind, &'static str), Vec<Match>)| {
        let all = format!("/search?q={}&kind={kind}", paths::encode(text));
        let all = (matches.len() > most).then_some(all);
        matches.truncate(most);
        group(title, matches, all)
    };
    let mut groups = Vec::from_iter(
        KINDS.into_iter().zip([names, fields, tagged, teams, people, remarks]).map(of_kind),
    );
    let requests = requests.into_iter().take(most).map(|request| Match {
        name: format!("#{} {}", request.id, request.subject.name),
        place: format!("{}, {}", request.environment, request.state.in_words()),
        path: request.path(),
        owners: Some(request.subject.team),
    });
    groups.insert(1, group("Requests", requests.collect(), None));
    let behind = (!is_complete).then_some(
        view! { <p>"Some subjects are still being indexed. Try again in a moment."</p> },
    );
    Ok((groups.iter().any(Option::is_some) || !is_complete).then(|| (groups, behind).into_any()))
}

/// `all` is the address of the rest.
fn group(title: &'static str, matches: Vec<Match>, all: Option<String>) -> Option<AnyView> {
    let row = |Match { name, place, owners, path }| {
        let place = owners.iter().fold(place, |place, owners| format!("{place} · {owners}"));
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
    let all =
        all.map(|href| view! { <li class="all">{link(href, format!("See all: {title}"))}</li> });
    (!matches.is_empty()).then(|| {
        view! {
            <h2>{title}</h2>
            <ul>{matches.into_iter().map(row).collect_view()}{all}</ul>
        }
        .into_any()
    })
}
