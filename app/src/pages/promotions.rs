//! Subjects by environment, and promoting several at once.

use countersign_workflow::automation::Pick;
use countersign_workflow::automation::promotions::Outcome;
use countersign_workflow::catalog::Environment;
use countersign_workflow::queries::MatrixFilter;
use countersign_workflow::queries::matrix::{Cell, CellState, Row};
use leptos::prelude::*;

use crate::components::{
    Button, Field, Filters, Heading, Select, Tone, badge, button_link, environment_badge, link,
    pager, rich, table, with_any,
};
use crate::web::{Reply, Visit, paths};

const STATES: [(CellState, Tone, &str); 6] = [
    (CellState::InStep, Tone::Good, "In step"),
    (CellState::Ahead, Tone::Neutral, "Ahead"),
    (CellState::Behind, Tone::Warning, "Behind"),
    (CellState::Missing, Tone::Neutral, "Missing"),
    (CellState::Waiting, Tone::Info, "Waiting"),
    (CellState::Drifted, Tone::Bad, "Drifted"),
];

pub async fn page(visit: Visit) -> Reply {
    let [search, team] = ["q", "team"].map(|name| visit.form.get(name).to_owned());
    let state = visit.form.filled("show").map(|_| visit.form.choice("show")).transpose()?;
    let matrix =
        visit.workflow().matrix(&MatrixFilter { search, team, state }, &visit.paging()).await?;
    let (teams, environments) =
        (visit.team_choices().await?, visit.workflow().environments().await?);
    let states = STATES.map(|(state, _, label)| (state.to_string(), label.to_owned())).into();
    let may_promote = visit.actor.must_be_in_a_team().is_ok();
    let can_pick = may_promote
        && matrix.items.iter().flat_map(|row| &row.cells).any(|cell| cell.is_promotable);
    visit
        .render("Promotions", || {
            let rows = matrix
                .items
                .iter()
                .map(|each| row(each, &environments, may_promote))
                .collect_view();
            let heads = environments
                .iter()
                .map(|each| view! { <th scope="col">{environment_badge(&each.name)}</th> })
                .collect_view();
            let list = match matrix.items.is_empty() {
                true => visit.empty_list(
                    "No subject here",
                    "A subject appears once it has a version or a request.",
                ),
                false => view! {
                    <div class="table matrix">
                        <table>
                            <thead>
                                <tr>
                                    <th scope="col">"Subject"</th>
                                    {heads}
                                </tr>
                            </thead>
                            <tbody>{rows}</tbody>
                        </table>
                    </div>
                }
                .into_any(),
            };
            view! {
                <Heading
                    title="Promotions"
                    about="The latest version of each subject in each environment, compared by \
                        content."
                        .into_any()
                >
                    {button_link("/promotions/requests", "Promotion requests")}
                </Heading>
                <Filters>
                    <Field name="q" label="Search" kind="search" placeholder="Subject" />
                    <Select name="team" label="Owners" choices=with_any("Any team", teams) />
                    <Select
                        name="show"
                        label="Status"
                        choices=with_any("Anything", states)
                    />
                </Filters>
                <form class="stack" method="post">
                    {list}
                    {can_pick
                        .then(|| {
                            view! {
                                <div class="filters">
                                    <Field name="remarks" label="Remarks" />
                                    <Button label="Promote selected" look="primary" />
                                    <p class="muted beside">
                                        "Each gets its own review, and takes its change set along. \
                                         Referenced schemas are promoted first."
                                    </p>
                                </div>
                            }
                        })}
                </form>
                {pager(&visit, matrix.next.as_deref())}
            }
        })
        .await
}

fn row(Row { subject, cells }: &Row, environments: &[Environment], may_promote: bool) -> AnyView {
    let cell = |(cell, here): (&Cell, &Environment)| {
        let parent =
            cells.iter().find(|each| Some(&each.environment) == here.promotes_from.as_ref());
        let pick = cell.lacks.filter(|_| cell.is_promotable && may_promote).map(|number| {
            let (from, to) = (here.promotes_from.as_deref().unwrap_or_default(), &here.name);
            view! {
                <label class="tick">
                    <input
                        type="checkbox"
                        name=format!("pick:{to}/{number}/{}", subject.name)
                        aria-label=format!(
                            "Promote v{number} of {} from {from} to {to}",
                            subject.name,
                        )
                    />
                    <span class="muted">{format!("Promote v{number}")}</span>
                </label>
            }
        });
        let shown = STATES
            .iter()
            .find(|(state, ..)| *state == cell.state)
            .map(|(_, tone, label)| badge(*tone, label));
        view! {
            <td data-label=here.name.clone()>
                <a class="latest" href=address(&subject.name, cell, parent)>
                    {shown}
                    {cell.version.map(|number| format!("v{number}"))}
                </a>
                {pick}
            </td>
        }
    };
    view! {
        <tr>
            <td class="wide">
                <a class="strong" href=subject.path()>
                    {subject.name.clone()}
                </a>
                <div class="muted">{subject.team.clone()}</div>
            </td>
            {cells.iter().zip(environments).map(cell).collect_view()}
        </tr>
    }
    .into_any()
}

/// The page with the cell's diff: its drift, its request, what it lacks, or its own last change.
fn address(subject: &str, cell: &Cell, parent: Option<&Cell>) -> Option<String> {
    let here = &cell.environment;
    let lacking = || {
        let against = cell.version.map_or(String::new(), |number| format!("{here}/{number}"));
        Some(format!(
            "{}?against={against}",
            paths::version(subject, &parent?.environment, cell.lacks?)
        ))
    };
    (cell.drift.map(|id| format!("/drift/{id}")))
        .or(cell.request.map(|id| format!("/requests/{id}")))
        .or_else(lacking)
        .or(cell.version.map(|number| paths::version(subject, here, number)))
}

pub async fn act(mut visit: Visit) -> Reply {
    let pick = |name: String| {
        let mut parts = name.splitn(3, '/');
        let (to, version) = (parts.next()?.to_owned(), parts.next()?.parse().ok());
        Some(Pick { to, version, subject: parts.next()?.to_owned() })
    };
    let picks = visit.form.ticked("pick:").into_iter().filter_map(pick).collect();
    let outcomes = match visit
        .workflow()
        .promote_several(&visit.actor, picks, visit.form.get("remarks"))
        .await
    {
        Ok(outcomes) => outcomes,
        Err(error) => {
            visit.refuse(error)?;
            return page(visit).await;
        }
    };
    let row = |(pick, outcome): &(Pick, Outcome)| {
        let (tone, label, words) = match outcome {
            Outcome::Filed(request) => {
                (Tone::Good, "Filed", link(request.path(), format!("Request #{}", request.id)))
            }
            Outcome::Queued(first) => {
                let words = (
                    "It is filed once ",
                    link(first.path(), format!("request #{}", first.id)),
                    format!(" for {} is published.", first.subject.name),
                );
                (Tone::Info, "Queued", words.into_any())
            }
            Outcome::Refused(refusal) => (
                Tone::Bad,
                "Refused",
                rich(&format!("{} {}", refusal.message, refusal.reasons.join(" "))),
            ),
        };
        view! {
            <tr>
                <td class="strong">{pick.subject.clone()}</td>
                <td>{environment_badge(&pick.to)}</td>
                <td>{badge(tone, label)}</td>
                <td class="wide">{words}</td>
            </tr>
        }
    };
    visit
        .render("Promotions requested", || {
            view! {
                <Heading
                    title="Promotions requested"
                    above=("Promotions".to_owned(), "/promotions".to_owned())
                />
                {table(&["Subject", "To", "Outcome", "Details"], outcomes.iter().map(row))}
            }
        })
        .await
}
