//! The house rules that a change breaks, and the tagged fields that it touches.

use countersign_schema::declarations::{TagChange, TagEvent};
use countersign_workflow::catalog::{Enforcement, RuleKind};
use countersign_workflow::impact::{Findings, Violation};
use leptos::prelude::*;

use super::{Card, Tone, link, rich, tag_badge};

/// For a text that the reader has before them as it was written.
pub fn findings_with_lines(findings: &Findings) -> AnyView {
    (rules_card(&findings.violations, true, |_| None), tags_card(&findings.tag_changes)).into_any()
}

/// `waiver_form` is what goes under a rule that holds the request.
pub fn findings_cards(
    findings: &Findings,
    waiver_form: impl Fn(RuleKind) -> Option<AnyView>,
) -> AnyView {
    (rules_card(&findings.violations, false, waiver_form), tags_card(&findings.tag_changes))
        .into_any()
}

fn rules_card(
    violations: &[Violation],
    with_lines: bool,
    waiver_form: impl Fn(RuleKind) -> Option<AnyView>,
) -> Option<AnyView> {
    let line = |Violation { message, line, .. }: &Violation| {
        let line = line.filter(|_| with_lines).map(|line| format!("Line {line}: "));
        view! {
            <p>
                <span class="muted">{line}</span>
                {rich(message)}
            </p>
        }
    };
    let row = |same: &[Violation]| {
        let first @ Violation { rule, enforcement, waiver, .. } = same.first()?;
        let (tone, label) = match (enforcement, waiver) {
            (Enforcement::Required, None) => (Tone::Bad, "Required"),
            (Enforcement::Required, Some(_)) => (Tone::Warning, "Waived"),
            _ => (Tone::Neutral, "Advice"),
        };
        let waiver = waiver.as_ref().map(|waiver| {
            view! {
                <p class="prose quote">
                    <strong>{format!("Waived by {}. ", waiver.user)}</strong>
                    {waiver.reason.clone()}
                </p>
            }
        });
        let form = first.is_blocking().then(|| waiver_form(*rule));
        Some(view! {
            <li>
                <span class=format!("badge {}", tone.class())>{tone.icon().view()}{label}</span>
                <div class="grow">
                    <span class="strong">{rule.title()}</span>
                    {same.iter().map(line).collect_view()}
                    {waiver}
                    {form}
                </div>
            </li>
        })
    };
    let rows = Vec::from_iter(violations.chunk_by(|a, b| a.rule == b.rule).filter_map(row));
    (!rows.is_empty()).then(|| {
        view! {
            <Card title="House rules" aside=link("/rules", "All rules") flush=true>
                <ul class="rows changes">{rows}</ul>
            </Card>
        }
        .into_any()
    })
}

fn tags_card(changes: &[TagChange]) -> Option<AnyView> {
    let row = |TagChange { tag, path, event }: &TagChange| {
        let what = match event {
            TagEvent::Added => "is new with this tag",
            TagEvent::Changed => "is changed",
            TagEvent::Removed => "is removed",
            TagEvent::Untagged => "loses this tag",
        };
        view! {
            <li>
                {tag_badge(tag)} <div class="grow">
                    <div class="inline">
                        <span class="path">{path.clone()}</span>
                        <span class="muted">{what}</span>
                    </div>
                </div>
            </li>
        }
    };
    let rows = Vec::from_iter(changes.iter().map(row));
    (!rows.is_empty()).then(|| {
        view! {
            <Card title="Tagged fields" flush=true>
                <ul class="rows changes">{rows}</ul>
            </Card>
        }
        .into_any()
    })
}
