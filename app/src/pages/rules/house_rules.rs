use countersign_workflow::catalog::{Enforcement, Rule, RuleKind};
use leptos::prelude::*;

use super::header;
use crate::components::{
    Button, Card, Choices, Field, Select, Tone, badge, empty, hidden, labelled, table, with_any,
};
use crate::web::{Reply, Visit};

const ABOUT: &str = "They apply to what a request adds or changes, so an old schema never blocks \
    work. A namespace's rule takes the place of a wider one of the same kind. By default, an \
    untagged field that looks like personal data gets advice.";

pub async fn page(visit: Visit) -> Reply {
    let (rules, manages) = (visit.workflow().rules().await?, visit.actor.is_superadmin());
    let namespaces = visit.workflow().namespaces().await?.into_iter();
    let namespaces = namespaces.map(|each| (each.prefix.clone(), format!("{}*", each.prefix)));
    let namespaces = with_any("All", namespaces.collect());
    visit
        .render("House rules", || {
            let rows = rules.iter().map(|rule| row(rule, manages));
            let list = table(&["Rule", "For", "Counts as"], rows).unwrap_or_else(|| {
                let advice =
                    if manages { "Set the first below." } else { "A superadmin sets them." };
                empty("No house rules yet", advice)
            });
            view! {
                {header("House rules", ABOUT, None)}
                {list}
                {manages.then(|| form(namespaces))}
            }
        })
        .await
}

fn row(rule: &Rule, manages: bool) -> AnyView {
    let counts_as = match rule.enforcement {
        Enforcement::Required => badge(Tone::Bad, "Required"),
        Enforcement::Advice => badge(Tone::Info, "Advice"),
        Enforcement::Off => badge(Tone::Neutral, "Off"),
    };
    let remove = manages.then(|| {
        view! {
            <form method="post">
                {hidden("namespace", rule.namespace.as_deref().unwrap_or_default())}
                {hidden("kind", rule.kind)}
                <Button label="Remove" does="remove" look="quiet danger" />
            </form>
        }
    });
    let value = (!rule.value.is_empty()).then(|| view! { <code>{rule.value.clone()}</code> });
    view! {
        <tr>
            <td class="wide">
                <div class="inline">
                    <span class="strong">{rule.kind.title()}</span>
                    {value}
                </div>
            </td>
            <td class="fixed" data-label="For">{rule.scope()}</td>
            <td>
                <div class="actions spread">{counts_as}{remove}</div>
            </td>
        </tr>
    }
    .into_any()
}

fn form(namespaces: Choices) -> AnyView {
    let kinds = RuleKind::all().map(|kind| (kind.to_string(), kind.title().to_owned())).collect();
    let enforcements = labelled([
        ("required", "A requirement, which a reviewer can waive"),
        ("advice", "Advice, which never blocks"),
        ("off", "Off, to exempt a namespace"),
    ]);
    let hint = "For names, a regular expression for the whole name, such as `[a-z][a-z0-9_]*`. For \
        formats, a list such as `avro, protobuf`. For the level, one such as `BACKWARD`. The other \
        rules take none.";
    view! {
        <Card title="Set a rule">
            <form class="stack narrow" method="post">
                <Select name="kind" label="Rule" choices=kinds />
                <Field name="value" label="Value" hint />
                <Select name="namespace" label="For" choices=namespaces hint="If this rule is set there already, saving replaces it." />
                <Select name="enforcement" label="Counts as" choices=enforcements />
                <div class="actions">
                    <Button label="Save rule" look="primary" />
                </div>
            </form>
        </Card>
    }
    .into_any()
}

pub async fn act(visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let (namespace, kind, is_confirmed) =
        (form.filled("namespace"), form.choice("kind")?, form.edit().is_confirmed);
    let outcome = match form.button() {
        "remove" => workflow
            .remove_rule(actor, namespace, kind, is_confirmed)
            .await
            .map(|()| "The rule is removed."),
        _ => {
            let (namespace, value) = (namespace.map(str::to_owned), form.get("value").to_owned());
            let rule = Rule { namespace, kind, value, enforcement: form.choice("enforcement")? };
            workflow.set_rule(actor, &rule, is_confirmed).await.map(|()| "The rule is saved.")
        }
    };
    visit.settle(outcome, page).await
}
