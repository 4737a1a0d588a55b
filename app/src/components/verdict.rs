//! An explanation of a change: one line, and then each change with its grade.

use countersign_schema::{Change, Explanation, Grade};
use countersign_workflow::impact::Verdict;
use countersign_workflow::requests::Comparison;
use leptos::prelude::*;

use super::{Callout, Card, Tone, count, rich, tag_badge};

fn tone(grade: Grade) -> Tone {
    match grade {
        Grade::Safe => Tone::Good,
        Grade::Risky => Tone::Warning,
        Grade::Breaking => Tone::Bad,
    }
}

pub fn grade_badge(grade: Grade) -> AnyView {
    let class = format!("badge capital {}", tone(grade).class());
    view! { <span class=class>{tone(grade).icon().view()}{grade.to_string()}</span> }.into_any()
}

pub fn summary(verdict: &Verdict, about: String) -> AnyView {
    // A change set's summary names a subject, and a heading has no room for code.
    view! {
        <Callout tone=tone(verdict.grade) title=verdict.summary.replace('`', "")>
            <p>{about}</p>
        </Callout>
    }
    .into_any()
}

/// For a schema that the registry would take.
pub fn verdict(
    environment: &str,
    verdict: &Verdict,
    comparison @ Comparison { base, level, undoes, is_base_deleted, is_forced, .. }: &Comparison,
) -> AnyView {
    let Some(base) = base else {
        return summary(
            verdict,
            format!("{environment} has no earlier version to compare it with."),
        );
    };
    let level = level.map_or("its compatibility level".to_owned(), |level| level.to_string());
    let deleted = if *is_base_deleted { "the deleted " } else { "" };
    let about = match (is_forced, is_base_deleted) {
        (true, _) => format!(
            "Compared with {deleted}version {base}, under {level}. The request is forced, so it \
             need not pass the registry's compatibility check."
        ),
        (_, true) => format!(
            "Compared with the deleted version {base}, whose data may still be on the topic. \
             The registry no longer checks against it."
        ),
        _ if comparison.has_pending_references => format!(
            "Compared with version {base}, under {level}. The registry checks it once the change \
             set has published what it imports."
        ),
        _ => format!("It passed the registry's check against version {base}, under {level}."),
    };
    let step_back = undoes.as_ref().map(|later| {
        let why = format!(
            "It already has version {} from {}. Publishing this older schema would undo that \
             version's changes.",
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
        {summary(verdict, about)}
    }
    .into_any()
}

/// `discussion` is what goes under a change.
pub fn change_list(
    explanation: &Explanation,
    discussion: impl Fn(&Change) -> Option<AnyView>,
) -> Option<AnyView> {
    let rows: Vec<_> =
        explanation.changes.iter().map(|change| row(change, discussion(change))).collect();
    let more = Some(explanation.unlisted()).filter(|&more| more > 0);
    let more = more.map(|more| view! { <li>{format!("And {}, none worse than these.", count(more, "more change"))}</li> });
    let card = || {
        view! {
            <Card title="Changes" flush=true>
                <ul class="rows changes">{rows}{more}</ul>
            </Card>
        }
    };
    (!explanation.changes.is_empty()).then(|| card().into_any())
}

/// For changes to metadata and rules alone.
pub fn change_card(changes: &[Change]) -> Option<AnyView> {
    let rows: Vec<_> = changes.iter().map(|change| row(change, None)).collect();
    let card = || {
        view! {
            <Card title="Changes to metadata and rules" flush=true>
                <ul class="rows changes">{rows}</ul>
            </Card>
        }
    };
    (!changes.is_empty()).then(|| card().into_any())
}

fn row(change: &Change, discussion: Option<AnyView>) -> AnyView {
    let Change { path, kind, before, after, grade, conflicts_with, registries_differ, harm, tags } =
        change;
    let place = if path.is_empty() { "The schema" } else { path };
    let conflict = conflicts_with.map(|version| format!(" It conflicts with version {version}."));
    let harm = harm.as_ref().map(|harm| {
        view! {
            <p>{rich(&harm.why)}{conflict}</p>
            <p class="muted">
                <strong>"Fix: "</strong>
                {rich(&harm.fix)}
            </p>
        }
    });
    view! {
        <li>
            {grade_badge(*grade)}
            <div class="grow">
                <div class="inline">
                    <span class="path">{place.to_owned()}</span>
                    {tags.iter().map(|tag| tag_badge(tag)).collect_view()}
                    <span class="muted">{kind.in_words()}</span>
                    {before.clone().map(|before| view! { <del>{before}</del> })}
                    {(before.is_some() && after.is_some()).then_some("→")}
                    {after.clone().map(|after| view! { <ins>{after}</ins> })}
                </div>
                {harm}
                {registries_differ
                    .then(|| view! { <p class="muted">{Change::REGISTRIES_DIFFER}</p> })}
                {discussion}
            </div>
        </li>
    }
    .into_any()
}
