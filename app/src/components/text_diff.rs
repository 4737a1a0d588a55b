//! A schema's text, and the difference between two.

use countersign_schema::diff::{self, Line, Row};
use countersign_schema::text;
use countersign_workflow::mirror::{DataContract, Version};
use countersign_workflow::{Error, compute};
use leptos::prelude::*;

use super::{Card, count};

/// A schema against the version that it follows, or whole if it follows none.
pub async fn diff_against_version(base: Option<&Version>, schema: &str) -> Result<AnyView, Error> {
    let base = base.map(|base| {
        (format!("version {} in {}", base.number, base.environment), base.schema.clone())
    });
    diff_against(base, schema).await
}

/// `base` is a name and a text.
pub async fn diff_against(base: Option<(String, String)>, schema: &str) -> Result<AnyView, Error> {
    let schema = schema.to_owned();
    compute(move || card(base.as_ref(), &schema)).await
}

fn card(base: Option<&(String, String)>, schema: &str) -> AnyView {
    // Laid out as the diff is, so that their line numbers agree.
    let whole = listing(text::layout(schema));
    let Some((name, old)) = base else {
        return view! {
            <Card title="Schema" flush=true>
                {whole}
            </Card>
        }
        .into_any();
    };
    let diff = diff::between(old, schema);
    let aside = view! {
        <span class="tally">
            <ins>{format!("+{}", diff.added)}</ins>
            " "
            <del>{format!("−{}", diff.removed)}</del>
        </span>
    };
    let note = match (diff.rows.is_empty(), diff.is_cut) {
        (true, _) => Some("The text is the same, apart from any formatting and comments."),
        (_, true) => {
            Some("The diff is too long to show, and stops here. Read the whole schema below.")
        }
        _ => None,
    };
    let rows = diff.rows.into_iter().map(row).collect_view();
    view! {
        <Card title=format!("Text against {name}") aside=aside.into_any() flush=true>
            <table class="diff">
                <tbody>{rows}</tbody>
            </table>
            {note.map(|note| view! { <p class="body strong">{note}</p> })}
            <details>
                <summary>"Whole schema"</summary>
                {whole}
            </details>
        </Card>
    }
    .into_any()
}

/// Nothing, for a version that has neither.
pub fn data_contract_card(contract: &DataContract) -> Option<AnyView> {
    let text = Some(contract.to_text()).filter(|text| !text.is_empty())?;
    Some(view! { <Card title="Metadata and rules" flush=true>{listing(text)}</Card> }.into_any())
}

fn listing(text: String) -> AnyView {
    let numbers: String = (1..=text.lines().count()).map(|number| format!("{number}\n")).collect();
    view! {
        <div class="listing" tabindex="0">
            <pre aria-hidden="true">{numbers}</pre>
            <pre>{text}</pre>
        </div>
    }
    .into_any()
}

fn row(row: Row) -> AnyView {
    match row {
        Row::Folded(lines) => view! {
            <tr class="folded">
                <td colspan="2">{count(lines, "unchanged line")}</td>
            </tr>
        }
        .into_any(),
        Row::Same { old, new } => {
            view! { <tr>{cell(Some(old), "repeat", "")}{cell(Some(new), "", "")}</tr> }.into_any()
        }
        Row::Changed { old, new } => {
            view! { <tr>{cell(old, "removed", "−")}{cell(new, "added", "+")}</tr> }.into_any()
        }
    }
}

fn cell(line: Option<Line>, class: &'static str, sign: &'static str) -> AnyView {
    let Some(Line { number, text }) = line else {
        return view! { <td class="blank"></td> }.into_any();
    };
    view! {
        <td class=class>
            <span class="number">{format!("{number} {sign:1}")}</span>
            {text}
        </td>
    }
    .into_any()
}
