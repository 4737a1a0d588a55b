//! What the registry said of a schema, and who can read what.

use countersign_schema::{Conflict, Level};
use countersign_workflow::requests::{Comparison, Validated};
use countersign_workflow::versions::Version;
use leptos::prelude::*;

use super::{Callout, Tone, changes, rich};

/// For a schema that the registry would take.
pub fn verdict(
    environment: &str,
    level: Option<Level>,
    base: Option<&Version>,
    comparison: Option<&Comparison>,
) -> AnyView {
    let Some(base) = base else {
        let about = format!(
            "The registry accepts it, and {environment} has no earlier version that it could break."
        );
        return view! { <Callout tone=Tone::Good title="Valid, and the first version"><p>{about}</p></Callout> }.into_any();
    };
    let level = level.map_or("its level".to_owned(), |level| level.to_string());
    let about = format!("The registry accepts it after version {} under {level}.", base.number);
    let (tone, title) =
        match comparison.map(|found| (found.backward.is_empty(), found.forward.is_empty())) {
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
    let conflicts: Vec<_> = comparison
        .iter()
        .flat_map(|found| found.backward.iter().chain(&found.forward))
        .map(item)
        .collect();
    view! {
        <Callout tone title>
            <p>{about}</p>
            {(!conflicts.is_empty()).then(|| view! { <ul>{conflicts}</ul> })}
        </Callout>
    }
    .into_any()
}

/// What the reviewers will see, before it is submitted.
pub fn preview(validated: &Validated, comparison: Option<&Comparison>) -> AnyView {
    let Validated { environment, level, base, .. } = validated;
    view! {
        {verdict(&environment.name, *level, base.as_ref(), comparison)}
        {base.as_ref().map(|base| changes(Some(base), validated.schema()))}
    }
    .into_any()
}
