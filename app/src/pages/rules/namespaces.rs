use countersign_workflow::Code;
use countersign_workflow::catalog::{Namespace, NamespaceMode};
use countersign_workflow::manage::NewNamespace;
use leptos::prelude::*;

use super::header;
use crate::components::{
    Button, Card, Choices, Confirm, Field, Select, Tone, badge, button_link, empty, hidden,
    labelled, link, table,
};
use crate::pages::teams::add_one_first;
use crate::web::{Reply, Visit, paths};

const ABOUT: &str = "A namespace gives every topic and shared subject whose name starts with a \
    prefix to one team, also those that come later. The longest prefix counts.";

pub async fn page(visit: Visit) -> Reply {
    let (all, manages) = (visit.workflow().namespaces().await?, visit.actor.is_superadmin());
    let teams = visit.team_choices().await?;
    let edited = all.iter().find(|each| each.prefix == visit.form.get("prefix"));
    visit
        .render("Namespaces", || {
            let rows = all.iter().map(|each| row(each, manages));
            let list = table(&["Namespace", "Owners", "Mode"], rows).unwrap_or_else(|| {
                let advice =
                    if manages { "Add the first below." } else { "A superadmin adds them." };
                empty("No namespaces yet", advice)
            });
            view! {
                {header("Namespaces", ABOUT, None)}
                {list}
                {manages.then(|| form(teams, edited))}
            }
        })
        .await
}

fn row(Namespace { prefix, team, mode, .. }: &Namespace, manages: bool) -> AnyView {
    let mode = match mode {
        NamespaceMode::Reviewed => badge(Tone::Good, "Reviewed"),
        NamespaceMode::Observed => badge(Tone::Info, "Observed"),
    };
    let query = paths::encode(prefix);
    let change = manages.then(|| link(format!("/namespaces?prefix={query}#change"), "Change"));
    view! {
        <tr>
            <td class="wide strong">{link(format!("/topics?q={query}"), format!("{prefix}*"))}</td>
            <td class="fixed">
                <a class="named" href=paths::team(team)>
                    {team.clone()}
                </a>
            </td>
            <td>
                <div class="actions spread">{mode}{change}</div>
            </td>
        </tr>
    }
    .into_any()
}

fn form(teams: Choices, edited: Option<&Namespace>) -> AnyView {
    if teams.is_empty() {
        return add_one_first();
    }
    let title = edited.map_or("Add a namespace".to_owned(), |it| format!("Change {}*", it.prefix));
    let (team, mode) = edited.map(|it| (it.team.clone(), it.mode.to_string())).unwrap_or_default();
    let prefix = match edited {
        Some(edited) => hidden("prefix", &edited.prefix),
        None => {
            view! { <Field name="prefix" label="Names that start with" placeholder="payments." /> }
                .into_any()
        }
    };
    let does = if edited.is_some() { "change" } else { "add" };
    let cancel = edited.map(|_| button_link("/namespaces", "Cancel"));
    let remove = edited.map(|edited| {
        let prefix = edited.prefix.clone();
        view! {
            <Confirm
                label="Remove this namespace"
                does="remove"
                warning="Its topics keep their owners. Its rules are removed with it."
            >
                {hidden("prefix", prefix)}
            </Confirm>
        }
    });
    view! {
        <Card title>
            <div class="stack" id="change">
                <form class="stack narrow" method="post">
                    {prefix}
                    <Select
                        name="team"
                        label="Owning team"
                        choices=teams
                        value=team
                        hint="It gets what has no owners there. When the namespace moves, so does \
                        all that its former owners had in it, with the open requests."
                    />
                    <Select
                        name="mode"
                        label="Mode"
                        choices=labelled([("reviewed", "Reviewed"), ("observed", "Observed")])
                        value=mode
                        hint="Choose Observed for what tools such as Debezium register by \
                        themselves. A new version there is no drift, and alerts the teams that it \
                        breaks."
                    />
                    <div class="actions">
                        <Button label="Save namespace" does look="primary" />
                        {cancel}
                    </div>
                </form>
                {remove}
            </div>
        </Card>
    }
    .into_any()
}

/// Saving would move a namespace that exists, which whoever meant to add one does not expect.
async fn offer_to_change(mut visit: Visit, Namespace { prefix, team, .. }: Namespace) -> Reply {
    let message = format!(
        "`{prefix}*` is already a namespace of {team}, and nothing was saved. You can change it below."
    );
    visit.form.set("prefix", prefix);
    visit.refuse(Code::Duplicate.because(message).into())?;
    page(visit).await
}

pub async fn act(visit: Visit) -> Reply {
    if visit.form.button() == "add" {
        let typed = visit.form.get("prefix").trim().trim_end_matches('*');
        let all = visit.workflow().namespaces().await?;
        if let Some(existing) = all.into_iter().find(|each| each.prefix == typed) {
            return offer_to_change(visit, existing).await;
        }
    }
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let prefix = form.get("prefix");
    let outcome = match form.button() {
        "remove" => workflow
            .remove_namespace(actor, prefix, form.edit().is_confirmed)
            .await
            .map(|()| "The namespace is removed."),
        _ => {
            let new = NewNamespace { prefix, team: form.get("team"), mode: form.choice("mode")? };
            workflow.set_namespace(actor, &new).await.map(|_| "The namespace is saved.")
        }
    };
    match outcome {
        // The address names the namespace that was being changed, which is over.
        Ok(news) => Ok(visit.done(visit.path(), news)),
        refused => visit.settle(refused, page).await,
    }
}
