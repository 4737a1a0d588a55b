//! A schema's text, and the difference between two.

use countersign_schema::diff::{self, Diff, Line, Mark};
use countersign_schema::text;
use countersign_workflow::Error;
use countersign_workflow::versions::Version;
use leptos::prelude::*;

use super::Card;

/// A schema against what it follows, or whole if it follows nothing.
pub struct Changes {
    /// What it is compared with, and how it differs.
    against: Option<(String, Diff)>,
    /// Laid out as the diff is, so that their line numbers agree.
    whole: String,
}

impl Changes {
    pub async fn against_version(base: Option<&Version>, schema: &str) -> Result<Self, Error> {
        let base = base.map(|base| {
            (format!("version {} in {}", base.number, base.environment), base.schema.clone())
        });
        Self::against(base, schema).await
    }

    /// `base` is a name and a text.
    pub async fn against(base: Option<(String, String)>, schema: &str) -> Result<Self, Error> {
        let schema = schema.to_owned();
        countersign_workflow::compute(move || Self {
            against: base.map(|(name, old)| (name, diff::between(&old, &schema))),
            whole: text::layout(&schema),
        })
        .await
    }

    pub fn view(self) -> AnyView {
        let whole = listing(self.whole);
        let Some((name, diff)) = self.against else {
            return view! {
                <Card title="Schema" flush=true>
                    {whole}
                </Card>
            }
            .into_any();
        };
        let aside = view! {
            <span class="tally">
                <ins>{format!("+{}", diff.added)}</ins>
                " "
                <del>{format!("−{}", diff.removed)}</del>
            </span>
        };
        let note = match (diff.hunks.is_empty(), diff.is_cut) {
            (true, _) => Some("Nothing differs but formatting and comments."),
            (_, true) => {
                Some("The diff is too long to show, and stops here. Read the whole schema below.")
            }
            _ => None,
        };
        let hunks = diff
            .hunks
            .into_iter()
            .map(|hunk| view! { <tbody>{hunk.into_iter().map(row).collect_view()}</tbody> })
            .collect_view();
        view! {
            <Card title=format!("Changes against {name}") aside=aside.into_any() flush=true>
                <table class="diff">{hunks}</table>
                {note.map(|note| view! { <p class="body strong">{note}</p> })}
                <details>
                    <summary>"Whole schema"</summary>
                    {whole}
                </details>
            </Card>
        }
        .into_any()
    }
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
