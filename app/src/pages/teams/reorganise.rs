//! Renaming, merging and removing a team.

use countersign_workflow::Error;
use countersign_workflow::catalog::Team;
use leptos::prelude::*;

use crate::components::{Button, Choices, Confirm, Field, Fold, Select, with_any};
use crate::web::{Form, Visit, paths};

pub fn forms(team: &Team, others: Choices, form: &Form) -> AnyView {
    let (name, open) =
        (team.name.clone(), matches!(form.button(), "rename" | "merge" | "dissolve"));
    let merge = (!others.is_empty()).then(|| {
        view! {
            <form class="stack narrow" method="post">
                <Select
                    name="into"
                    label="Merge into"
                    choices=with_any("Choose a team", others)
                    hint="That team gets the members, topics, links, tokens and open requests of \
                    this one. A merge cannot be undone."
                />
                <div class="actions">
                    <Button label="Merge team" does="merge" look="danger" />
                </div>
            </form>
        }
    });
    view! {
        <Fold title="Rename, merge or remove" open>
            <form class="stack narrow" method="post">
                <Field
                    name="name"
                    label="Team name"
                    value=name
                    hint="The old name goes on working in manifests, sign-on rules and links."
                />
                <div class="actions">
                    <Button label="Rename team" does="rename" />
                </div>
            </form>
            {merge}
            <Confirm
                label="Remove this team"
                does="dissolve"
                warning="Its memberships, tokens and webhooks go. The history keeps its name."
            />
        </Fold>
    }
    .into_any()
}

/// Where to go next and what to say there. `None` if the button is none of these forms'.
pub async fn act(team: &str, visit: &Visit) -> Option<Result<(String, &'static str), Error>> {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let at_team = |news| move |team: Team| (paths::team(&team.name), news);
    Some(match form.button() {
        "rename" => workflow
            .rename_team(actor, team, form.get("name"))
            .await
            .map(at_team("The team is renamed.")),
        "merge" => workflow
            .merge_teams(actor, team, form.get("into"), form.edit().is_confirmed)
            .await
            .map(at_team("The teams are merged.")),
        "dissolve" => workflow
            .remove_team(actor, team)
            .await
            .map(|()| ("/teams".to_owned(), "The team is removed.")),
        _ => return None,
    })
}
