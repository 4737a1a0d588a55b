use countersign_workflow::requests::{Request, RequestFilter, State, StateFilter};
use countersign_workflow::topics::TopicFilter;
use countersign_workflow::{Error, Paging};
use leptos::prelude::*;

use crate::components::{Callout, Card, Heading, Icon, Tone, link, note, request_table};
use crate::web::{Reply, Visit};

pub async fn page(visit: Visit) -> Reply {
    let (workflow, actor, few) = (visit.workflow(), &visit.actor, Paging::first(6));
    let waiting = workflow.approvals_queue(actor, &few).await?.items;
    let mine = RequestFilter {
        state: StateFilter::Open,
        author: Some(actor.id),
        ..RequestFilter::default()
    };
    let mine = workflow.requests(&mine, &few).await?.items;
    let published =
        RequestFilter { state: StateFilter::Only(State::Published), ..RequestFilter::default() };
    let published = workflow.requests(&published, &few).await?.items;
    let steps = if actor.is_superadmin() { first_steps(&visit).await? } else { Vec::new() };
    let teams: Vec<&str> = actor.teams.iter().map(|membership| membership.team.as_str()).collect();
    let about = match teams.as_slice() {
        [] => format!("Signed in as {}", actor.name),
        teams => format!("Signed in as {}, of {}", actor.name, teams.join(", ")),
    };
    let stranded = teams.is_empty() && actor.must_oversee().is_err();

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
                {panel(
                    "Waiting for your review",
                    "/approvals",
                    &waiting,
                    "Nothing waits for you. Requests on your teams' topics appear here.",
                )}
                {panel(
                    "Your open requests",
                    "/my-requests?state=open",
                    &mine,
                    "You have none. Open a topic and choose Request schema.",
                )}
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

struct Step {
    done: bool,
    label: &'static str,
    href: &'static str,
    why: &'static str,
}

async fn first_steps(visit: &Visit) -> Result<Vec<Step>, Error> {
    let workflow = visit.workflow();
    let teams = workflow.teams().await?;
    let topics = workflow.topics(&TopicFilter::default(), &Paging::first(1)).await?;
    let step = |done, label, href, why| Step { done, label, href, why };
    Ok(vec![
        step(
            !workflow.environments().await?.is_empty(),
            "Add environments",
            "/admin/environments",
            "One for each registry, in the order of promotion.",
        ),
        step(!teams.is_empty(), "Add a team", "/teams", "Teams own topics."),
        step(
            teams.iter().any(|team| team.member_count > 1),
            "Invite people",
            "/admin/users",
            "A team needs two members, since nobody approves their own request.",
        ),
        step(
            !topics.items.is_empty(),
            "Add a topic",
            "/add-topic",
            "Its existing versions are read from the registries.",
        ),
    ])
}

fn checklist(steps: Vec<Step>) -> AnyView {
    let row = |step: Step| {
        let (icon, state) =
            if step.done { (Icon::Check, "Done") } else { (Icon::Promote, "To do") };
        view! {
            <li>
                {icon.view()} <div class="grow">
                    <a class="strong" href=step.href>
                        {step.label}
                    </a>
                    <p class="muted">{step.why}</p>
                </div> <span class="muted">{state}</span>
            </li>
        }
    };
    view! {
        <Card title="Getting started" flush=true>
            <ul class="rows">{steps.into_iter().map(row).collect_view()}</ul>
        </Card>
    }
    .into_any()
}
