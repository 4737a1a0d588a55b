//! What the check of the uploaded files found.

use countersign_workflow::repository::{Cause, CheckedFile, CheckedFiles};
use countersign_workflow::{Code, Refusal};
use leptos::prelude::*;

use crate::components::{
    Callout, Tone, change_list, count, findings_cards, impact_card, impact_row, refusal_callout,
    rich, summary, used_by_card,
};
use crate::pages::change_sets::sections::{Section, nobody_breaks};

pub fn view(
    found @ CheckedFiles { environment, changed, unchanged, .. }: &CheckedFiles,
) -> AnyView {
    let about = match (changed.len(), *unchanged) {
        (0, _) => format!("{environment} has all of these schemas already."),
        (changed, 0) => format!("{} would change in {environment}.", count(changed, "subject")),
        (changed, unchanged) => format!(
            "{} would change in {environment}, and {unchanged} would not.",
            count(changed, "subject")
        ),
    };
    let sections = changed.iter().map(|each| section(each, environment, changed.len()));
    view! {
        {summary(&found.verdict(), about)}
        {notes(&found.notes)}
        {sections.collect_view()}
    }
    .into_any()
}

pub fn notes(notes: &[String]) -> Option<AnyView> {
    let lines = notes.iter().map(|note| view! { <p>{rich(note)}</p> }).collect_view();
    (!notes.is_empty()).then(|| {
        view! {
            <Callout tone=Tone::Warning title="About these files">
                {lines}
            </Callout>
        }
        .into_any()
    })
}

fn section(file: &CheckedFile, environment: &str, among: usize) -> AnyView {
    let CheckedFile { subject, path, is_new, team, cause, checked } = file;
    let (verdict, team) = (checked.verdict(), team.as_deref().unwrap_or("No owners yet"));
    let about = match (checked.base, cause) {
        _ if *is_new => format!("It is not in the catalogue. Submitting adds it, for {team}."),
        (None, _) => format!("{environment} has no earlier version to compare it with."),
        (Some(base), Cause::Edited) => format!("Compared with version {base}."),
        (Some(base), Cause::ImportChanged) => {
            format!(
                "Compared with version {base}. Its own text is the same, and an import changed."
            )
        }
    };
    let outcome = match checked.objections.clone() {
        reasons if reasons.is_empty() => summary(&verdict, about),
        reasons => {
            let refusal =
                Code::SchemaIncompatible.because(format!("{environment} would refuse it."));
            refusal_callout(&Refusal { reasons, ..refusal })
        }
    };
    let affected = nobody_breaks(checked.impact.iter())
        .or_else(|| impact_card(checked.impact.iter().map(|each| impact_row(each, None))));
    let section = Section {
        subject,
        grade: verdict.grade,
        has_warning: false,
        about: format!("{path} · {team}"),
        among,
    };
    section.around(view! {
        {outcome}
        {findings_cards(&checked.findings, |_| None)}
        {checked.explanation.as_ref().and_then(|found| change_list(found, |_| None))}
        {affected}
        {used_by_card(&checked.used_by)}
    })
}
