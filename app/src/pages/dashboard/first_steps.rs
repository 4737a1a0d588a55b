//! What a superadmin still has to set up.

use countersign_workflow::catalog::TopicFilter;
use countersign_workflow::{Error, Paging};
use leptos::prelude::*;

use crate::components::{Card, Icon};
use crate::web::Visit;

pub struct Step {
    pub done: bool,
    label: &'static str,
    href: &'static str,
    why: &'static str,
}

pub async fn first_steps(visit: &Visit) -> Result<Vec<Step>, Error> {
    let workflow = visit.workflow();
    let largest_team = workflow.largest_team_size().await?;
    let topics = workflow.topics(&TopicFilter::default(), &Paging::first(1)).await?;
    let two_members = match workflow.sends_mail() || workflow.sign_on().is_external() {
        true => "A team needs two members, since nobody approves their own request.",
        false => {
            "Without a mail server you pass on each invitation yourself, so you and those whom you \
             invite cannot approve each other's requests. Give a team two members besides you."
        }
    };
    let step = |done, label, href, why| Step { done, label, href, why };
    Ok(vec![
        step(
            !workflow.environments().await?.is_empty(),
            "Add environments",
            "/admin/environments",
            "One for each registry, in the order of promotion.",
        ),
        step(largest_team.is_some(), "Add a team", "/teams", "Teams own topics."),
        step(largest_team > Some(1), "Invite people", "/admin/users", two_members),
        step(
            !topics.items.is_empty(),
            "Add a topic",
            "/add-topic",
            "Or import all of a registry, under its environment's Import and sync.",
        ),
        step(
            workflow.count_unowned().await? == 0 && !topics.items.is_empty(),
            "Assign owners",
            "/unowned",
            "Imported topics have no owning team at first.",
        ),
    ])
}

pub fn checklist(steps: Vec<Step>) -> AnyView {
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
