//! A schema's text, and the difference between two.

use countersign_schema::diff::{self, Line, Mark};
use countersign_schema::text;
use countersign_workflow::versions::Version;
use leptos::prelude::*;

use super::Card;

/// Laid out as the diff is, so that their line numbers agree.
pub fn listing(schema: &str) -> AnyView {
    let text = text::layout(schema);
    let numbers: String = (1..=text.lines().count()).map(|number| format!("{number}\n")).collect();
    view! { <div class="listing" tabindex="0"><pre aria-hidden="true">{numbers}</pre><pre>{text}</pre></div> }.into_any()
}

/// `schema` against the version that it follows, or whole if it is the first.
pub fn changes(base: Option<&Version>, schema: &str) -> AnyView {
    let whole = listing(schema);
    let Some(base) = base else {
        return view! { <Card title="Schema" flush=true>{whole}</Card> }.into_any();
    };
    let hunks = diff::hunks(&base.schema, schema);
    let marked = |mark| hunks.iter().flatten().filter(|line| line.mark == mark).count();
    let aside = view! {
        <span class="tally">
            <ins>{format!("+{}", marked(Mark::Added))}</ins>" "<del>{format!("−{}", marked(Mark::Removed))}</del>
        </span>
    };
    let hunks = hunks
        .into_iter()
        .map(|hunk| view! { <tbody>{hunk.into_iter().map(row).collect_view()}</tbody> })
        .collect_view();
    view! {
        <Card title=format!("Changes against version {} in {}", base.number, base.environment) aside=aside.into_any() flush=true>
            <table class="diff">{hunks}</table>
            <details><summary>"Whole schema"</summary>{whole}</details>
        </Card>
    }
    .into_any()
}

fn row(line: Line) -> impl IntoView {
    let (class, sign) = match line.mark {
        Mark::Same => (None, " "),
        Mark::Removed => (Some("removed"), "−"),
        Mark::Added => (Some("added"), "+"),
    };
    view! {
        <tr class=class>
            <td class="number">{line.old_number}</td>
            <td class="number">{line.new_number}</td>
            <td class="sign">{sign}</td>
            <td>{line.text}</td>
        </tr>
    }
}
