//! What a change does to each linked team, and that team's answer.

use countersign_workflow::catalog::Subject;
use countersign_workflow::impact::{Impact, Status};
use countersign_workflow::requests::SignOffAnswer;
use leptos::prelude::*;

use super::{Button, Card, ReplyBox, Tone, count, link, rich};
use crate::web::paths;

const BREACHES_SHOWN: usize = 5;
/// Beyond the teams that break, which are all shown.
const OTHERS_SHOWN: usize = 8;

/// `more` goes under the team's line.
pub fn impact_row(impact: &Impact, more: Option<AnyView>) -> (Status, AnyView) {
    let (tone, label, about) = match impact.status {
        Status::Breaks if impact.binds => (Tone::Bad, "Breaks", "with an accepted link"),
        Status::Breaks => {
            (Tone::Bad, "Breaks", "with a contract that the owners have not accepted")
        }
        Status::Safe => (Tone::Good, "Safe", "whose contract this change does not break"),
        Status::Unknown if impact.is_exposed => {
            (Tone::Neutral, "Unknown", "with no contract for this schema")
        }
        Status::Unknown => (Tone::Neutral, "Unknown", "on the side that defines the schema"),
    };
    let breaches = impact
        .breaches
        .iter()
        .take(BREACHES_SHOWN)
        .map(|breach| view! { <p>{rich(&breach.to_string())}</p> })
        .collect_view();
    let unlisted = impact.breaches.len().saturating_sub(BREACHES_SHOWN);
    let row = view! {
        <li>
            <span class=format!("badge {}", tone.class())>{tone.icon().view()}{label}</span>
            <div class="grow">
                <div class="inline">
                    <a class="strong" href=paths::team(&impact.team)>
                        {impact.team.clone()}
                    </a>
                    <span class="muted">{format!("{}, {about}", impact.role)}</span>
                </div>
                {breaches}
                {(unlisted > 0)
                    .then(|| view! { <p class="muted">{format!("And {unlisted} more.")}</p> })}
                {more}
            </div>
        </li>
    };
    (impact.status, row.into_any())
}

/// `rows` come with the worst first. Nothing when no team is linked.
pub fn impact_card(rows: impl IntoIterator<Item = (Status, AnyView)>) -> Option<AnyView> {
    let (statuses, mut rows): (Vec<Status>, Vec<AnyView>) = rows.into_iter().unzip();
    let broken = statuses.iter().filter(|status| **status == Status::Breaks).count();
    let folded = rows.split_off(rows.len().min(broken + OTHERS_SHOWN));
    let caveat = if statuses.contains(&Status::Unknown) { ", as far as is known" } else { "" };
    let tally = format!("It breaks {broken} of {}{caveat}", count(statuses.len(), "linked team"));
    let aside = view! { <span class="muted">{tally}</span> }.into_any();
    let folded = more_rows("rows changes", folded);
    (!rows.is_empty()).then(|| {
        view! {
            <Card title="Who is affected" aside flush=true>
                <ul class="rows changes impact">{rows}</ul>
                {folded}
            </Card>
        }
        .into_any()
    })
}

fn more_rows(class: &'static str, rows: Vec<impl IntoView + 'static>) -> Option<AnyView> {
    (!rows.is_empty()).then(|| {
        view! {
            <details>
                <summary>{format!("{} more", rows.len())}</summary>
                <ul class=class>{rows}</ul>
            </details>
        }
        .into_any()
    })
}

/// The subjects that import a shared one. Nothing if none does.
pub fn used_by_card(subjects: &[Subject]) -> Option<AnyView> {
    let row = |subject: &Subject| {
        let what = match &subject.topic {
            Some(topic) => format!("The topic {topic}"),
            None => "A shared subject".to_owned(),
        };
        view! {
            <li>
                <div class="grow inline">
                    {link(subject.path(), &subject.name)}
                    <span class="muted">{format!("{what}, owned by {}", subject.team)}</span>
                </div>
            </li>
        }
    };
    let mut rows: Vec<_> = subjects.iter().map(row).collect();
    let folded = rows.split_off(rows.len().min(OTHERS_SHOWN));
    let folded = more_rows("rows", folded);
    let aside = view! { <span class="muted">{count(subjects.len(), "subject")}</span> }.into_any();
    (!subjects.is_empty()).then(|| {
        view! {
            <Card title="Used by" aside flush=true>
                <ul class="rows">{rows}</ul>
                {folded}
            </Card>
        }
        .into_any()
    })
}

/// With a button for each of `answers`, and nothing without any. `about` names what is
/// answered, and `more` goes inside the form.
pub fn sign_off_form(
    team: &str,
    answers: &[SignOffAnswer],
    is_awaited: bool,
    mut about: Vec<(&'static str, String)>,
    more: impl IntoView + 'static,
) -> Option<AnyView> {
    let (summary, is_open) = match answers.first()? {
        SignOffAnswer::Overridden => (format!("Override the sign-off of {team}"), false),
        _ => (format!("Sign-off decision for {team}"), is_awaited),
    };
    about.push(("team", team.to_owned()));
    let button = |&answer: &SignOffAnswer| {
        let (label, look) = match answer {
            SignOffAnswer::SignedOff => ("Sign off", "primary"),
            SignOffAnswer::Objected => ("Object", "danger"),
            SignOffAnswer::Overridden => ("Override", "danger"),
        };
        view! { <Button label does=answer.into() look /> }
    };
    let (label, buttons) =
        (format!("Reason, for {team}"), answers.iter().map(button).collect_view());
    let placeholder = "A reason, which you need in order to object or override.";
    let form = view! {
        <ReplyBox summary label about placeholder open=is_open>
            <div class="actions">{buttons}</div>
            {more}
        </ReplyBox>
    };
    Some(form.into_any())
}
