//! What needs me?

mod charts;
mod first_steps;

use countersign_workflow::catalog::Link;
use countersign_workflow::manage::Claim;
use countersign_workflow::mirror::DriftFilter;
use countersign_workflow::queries::{Queue, RequestFilter, StateFilter};
use countersign_workflow::requests::{Request, State};
use countersign_workflow::{Page, Paging};
use leptos::prelude::*;

use self::first_steps::{checklist, first_steps};
use super::emergencies;
use crate::components::{
    Callout, Card, Heading, Tone, drift_table, environment_badge, link, note, request_table,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(visit: Visit) -> Reply {
    let (workflow, actor, few) = (visit.workflow(), &visit.actor, Paging::first(6));
    let waiting = workflow.queue_by_change_set(actor, Queue::Reviews, &few).await?.items;
    let sign_offs = workflow.queue_by_change_set(actor, Queue::SignOffs, &few).await?.items;
    let failed = workflow.queue_by_change_set(actor, Queue::FailedPushes, &few).await?.items;
    let drift = DriftFilter { owner: Some(actor.id), ..DriftFilter::default() };
    let drift = workflow.drifts(&drift, &few).await?.items;
    let links = workflow.links_to_accept(actor, &few).await?;
    let mut claims = workflow.claims(None).await?;
    claims.retain(|claim| claim.check(actor).is_ok());
    let mut open = workflow.open_emergencies(None).await?;
    open.retain(|(request, _)| {
        actor.must_be_admin_or_auditor().is_ok() || actor.role_in(request.subject.team_id).is_some()
    });
    let weekly_requests = workflow.weekly_requests().await?;
    let mine = RequestFilter {
        state: StateFilter::Open,
        author: Some(actor.id),
        ..RequestFilter::default()
    };
    let mine = workflow.requests_by_change_set(&mine, &few).await?.items;
    let published =
        RequestFilter { state: StateFilter::Only(State::Published), ..RequestFilter::default() };
    let published = workflow.requests_by_change_set(&published, &few).await?.items;
    let steps = if actor.is_superadmin() { first_steps(&visit).await? } else { Vec::new() };
    let teams: Vec<&str> = actor.teams.iter().map(|membership| membership.team.as_str()).collect();
    let about = match teams.as_slice() {
        [] => format!("Signed in as {}", actor.name),
        teams => format!("Signed in as {}, of {}", actor.name, teams.join(", ")),
    };
    let takes_part = actor.must_be_in_a_team().is_ok();
    let stranded = teams.is_empty() && actor.must_be_admin_or_auditor().is_err();

    visit
        .render("Dashboard", || {
            view! {
                <Heading title="Dashboard" about=about.into_any()>
                    <a class="button" href="/requests">
                        "All requests"
                    </a>
                </Heading>
                {steps.iter().any(|step| !step.done).then(|| checklist(steps))}
                {stranded
                    .then(|| {
                        view! {
                            <Callout tone=Tone::Info title="You are in no team yet">
                                <p>
                                    "To request or review schemas, ask a lead of your "
                                    <a href="/teams">"team"</a>" to add you."
                                </p>
                            </Callout>
                        }
                    })}
                {emergencies::flags(open)}
                {(!failed.is_empty())
                    .then(|| panel("Failed to publish", "/requests?state=failed", &failed, ""))}
                {(!sign_offs.is_empty())
                    .then(|| panel("Waiting for your sign-off", "/approvals", &sign_offs, ""))}
                {takes_part
                    .then(|| panel(
                        "Waiting for your review",
                        "/approvals",
                        &waiting,
                        "Nothing waits for you. Requests on your teams' topics appear here.",
                    ))}
                {drift_table(&drift)
                    .map(|list| {
                        view! {
                            <Card
                                title="Drift on your topics"
                                aside=link("/drift", "See all")
                                flush=true
                            >
                                {list}
                            </Card>
                        }
                    })}
                {other_decisions(links, claims)}
                {(takes_part || !mine.is_empty())
                    .then(|| panel(
                        "Your open requests",
                        "/my-requests?state=open",
                        &mine,
                        "You have none. Open a topic and choose Request schema.",
                    ))}
                {charts::view(&weekly_requests)}
                {panel(
                    "Published",
                    "/requests?state=published",
                    &published,
                    "Approved requests appear here once the registry holds them.",
                )}
            }
        })
        .await
}

fn panel(
    title: &'static str,
    more: &'static str,
    requests: &[Request],
    when_empty: &'static str,
) -> AnyView {
    let body = request_table(requests).unwrap_or_else(|| note(when_empty));
    view! {
        <Card title aside=link(more, "See all") flush=true>
            {body}
        </Card>
    }
    .into_any()
}

fn other_decisions(links: Page<Link>, claims: Vec<Claim>) -> Option<AnyView> {
    let aside = links.next.map(|_| link("/links/to-accept", "See all links")).into_any();
    let links = links.items.into_iter().map(|each| {
        let text = format!(
            "Accept {} as a {} of {}",
            each.team,
            each.role,
            each.topic.as_deref().unwrap_or_default()
        );
        (link(each.path(), text), Some(environment_badge(&each.environment)))
    });
    let claims = claims.into_iter().map(|each| {
        (link(paths::topic(&each.topic), format!("{} claims {}", each.team, each.topic)), None)
    });
    let rows: Vec<_> = claims
        .chain(links)
        .map(|(what, place)| {
            view! {
                <li>
                    <div class="grow">{what}</div>
                    {place}
                </li>
            }
        })
        .collect();
    (!rows.is_empty()).then(|| {
        view! {
            <Card title="Also for you to decide" aside flush=true>
                <ul class="rows">{rows}</ul>
            </Card>
        }
        .into_any()
    })
}
