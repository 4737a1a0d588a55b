//! What an environment demands of a request.

use axum::extract::Path;
use countersign_workflow::catalog::Policy;
use countersign_workflow::{Code, Error};
use leptos::prelude::*;

use super::top;
use crate::components::{Button, Select, checkbox, choices, hidden, with_any};
use crate::web::{Form, Reply, Visit};

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    visit.actor.must_be_admin_or_auditor()?;
    let environment = visit.workflow().environment(&name).await?;
    let teams = with_any("None", visit.team_choices().await?);
    // After a stale read, the page must show what the other person saved.
    let keeps_input = visit.form.refusal().is_some_and(|why| why.code != Code::StaleRevision);
    let policy = if keeps_input { sent(&visit) } else { environment.policy };
    let (title, may_save) =
        (format!("Policy of {}", environment.name), visit.actor.is_superadmin());
    let breaking = policy.breaking_approvals.map(|count| count.to_string()).unwrap_or_default();
    visit
        .render(&title, || {
            view! {
                {top(&environment.name, "Policy")}
                <p class="muted">"A change here also applies to the open requests."</p>
                <form class="stack narrow" method="post">
                    {hidden("revision", policy.revision.unwrap_or_default())}
                    <Select
                        name="approvals"
                        label="Approvals needed"
                        choices=choices(["0", "1", "2", "3"])
                        value=policy.approvals.to_string()
                        hint="With 0, the owning team's safe changes are published at once, and \
                        all others take one approval."
                    />
                    <Select
                        name="breaking_approvals"
                        label="Approvals for a breaking change"
                        choices=with_any("The same, and at least 1", choices(["1", "2", "3"]))
                        value=breaking
                        hint="A change is breaking if it breaks a contract, is forced, weakens \
                            the compatibility level or deletes a version."
                    />
                    <Select
                        name="further_team"
                        label="Additional reviewers"
                        choices=teams
                        value=policy.additional_reviewers.unwrap_or_default()
                        hint="A team, such as a platform team, that must give one approval \
                            besides those of the owners."
                    />
                    <div>
                        {checkbox(
                            "sign_off",
                            "Require sign-off from teams whose accepted contract breaks",
                            policy.sign_off,
                        )}
                        {checkbox(
                            "allows_force",
                            "Allow force, weaker compatibility levels and deletions",
                            policy.allows_force,
                        )}
                        {checkbox(
                            "allows_emergencies",
                            "Allow emergencies, which skip promotion and all but one approval",
                            policy.allows_emergencies,
                        )}
                    </div>
                    <div class="actions">
                        <Button label="Save policy" look="primary" disabled=!may_save />
                        {(!may_save)
                            .then(|| view! { <span class="muted">"Only a superadmin can change it."</span> })}
                    </div>
                </form>
            }
        })
        .await
}

fn sent(visit: &Visit) -> Policy {
    let form = &visit.form;
    let is_ticked = |name| form.sent(name).is_some();
    Policy {
        approvals: form.number("approvals").unwrap_or(Policy::default().approvals),
        breaking_approvals: form.number("breaking_approvals"),
        additional_reviewers: form.filled("further_team").map(str::to_owned),
        sign_off: is_ticked("sign_off"),
        allows_force: is_ticked("allows_force"),
        allows_emergencies: is_ticked("allows_emergencies"),
        revision: form.edit().revision,
    }
}

pub async fn act(name: Path<String>, mut visit: Visit) -> Reply {
    let (policy, is_confirmed) = (sent(&visit), visit.form.edit().is_confirmed);
    let outcome = visit.workflow().set_policy(&visit.actor, &name, &policy, is_confirmed).await;
    if matches!(&outcome, Err(Error::Refused(why)) if why.code == Code::StaleRevision) {
        visit.form = Form::default();
    }
    visit.settle(outcome.map(|_| "The policy is saved."), |visit| page(name, visit)).await
}
