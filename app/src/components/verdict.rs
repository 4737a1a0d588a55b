//! What the registry said of a schema, and who can read what.

use countersign_schema::Conflict;
use countersign_workflow::requests::Verdict;
use leptos::prelude::*;

use super::{Callout, Tone, rich};

pub fn verdict(environment: &str, Verdict { base, level, reach, undoes }: &Verdict) -> AnyView {
    let Some(base) = base else {
        let about = format!("{environment} has no earlier version that it could break.");
        return view! {
            <Callout tone=Tone::Good title="Valid, and the first version">
                <p>{about}</p>
            </Callout>
        }
        .into_any();
    };
    let level = level.map_or("its level".to_owned(), |level| level.to_string());
    let about = format!("It passed the registry's check against version {base}, under {level}.");
    let (tone, title) =
        match reach.as_ref().map(|reach| (reach.backward.is_empty(), reach.forward.is_empty())) {
            Some((true, true)) => {
                (Tone::Good, "Compatible: producers and consumers can upgrade in any order")
            }
            Some((true, false)) => (Tone::Warning, "Compatible, but consumers must upgrade first"),
            Some((false, true)) => (Tone::Warning, "Compatible, but producers must upgrade first"),
            Some((false, false)) => {
                (Tone::Warning, "Accepted, but old and new cannot read each other's data")
            }
            None => (Tone::Warning, "Accepted, but the current version could not be analysed"),
        };
    let item = |conflict: &Conflict| view! { <li>{rich(&conflict.to_string())}</li> };
    let conflicts: Vec<_> = reach
        .iter()
        .flat_map(|reach| reach.backward.iter().chain(&reach.forward))
        .map(item)
        .collect();
    let step_back = undoes.as_ref().map(|later| {
        let why = format!(
            "It holds version {} of {} already. This would follow it, and undo it.",
            later.number, later.environment
        );
        view! {
            <Callout
                tone=Tone::Warning
                title=format!("This is older than what {environment} holds")
            >
                <p>{why}</p>
            </Callout>
        }
    });
    view! {
        {step_back}
        <Callout tone title>
            <p>{about}</p>
            {(!conflicts.is_empty()).then(|| view! { <ul>{conflicts}</ul> })}
        </Callout>
    }
    .into_any()
}
