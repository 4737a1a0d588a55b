//! Where a change set stands, who still has to decide, and what comes next.

use std::collections::{BTreeMap, BTreeSet};

use countersign_workflow::catalog::Environment;
use countersign_workflow::requests::{ChangeSet, ChangeSetReview, Request, Requirement, State};
use leptos::prelude::*;

use crate::components::{Callout, Card, Tone, button_link, change_set_progress_mark, listed, rich};
use crate::islands::LiveStatus;
use crate::pages::review::policy::requirement_row;
use crate::pages::review::status::{awaited_sign_offs, publishing};
use crate::web::paths;

fn ours(text: &str) -> AnyView {
    view! { <p>{rich(text)}</p> }.into_any()
}

pub fn callout(
    whole @ ChangeSetReview { set, .. }: &ChangeSetReview,
    next_environments: &[Environment],
    promotions: &[Request],
) -> Option<AnyView> {
    let (state, environment) = (set.state(), &set.environment);
    let in_state = || set.members().filter(move |each| each.state == state);
    let causes = || in_state().filter_map(cause).map(|text| ours(&text)).collect_view();
    let reviewers_words = || {
        let reasons = BTreeSet::from_iter(in_state().filter_map(|each| each.state_reason.clone()));
        reasons.into_iter().map(|text| view! { <p class="prose quote">{text}</p> }).collect_view()
    };
    let (progress, has_landed) =
        (ours(&set.progress()), set.members().any(|each| each.state == State::Published));
    let (tone, title, body) = match state {
        State::Pending => {
            let (title, text) = hold_up(whole, has_landed)?;
            (Tone::Warning, title, (text.as_deref().map(ours), causes(), progress).into_any())
        }
        State::ChangesRequested => {
            let body = (progress, reviewers_words()).into_any();
            (Tone::Warning, "Changes were requested".to_owned(), body)
        }
        State::Declined => {
            (Tone::Neutral, "Declined".to_owned(), (progress, reviewers_words()).into_any())
        }
        State::Withdrawn if has_landed => (Tone::Warning, "Withdrawn".to_owned(), progress),
        State::Withdrawn => return None,
        State::Failed => {
            (Tone::Bad, "Publishing failed".to_owned(), (causes(), progress).into_any())
        }
        State::Publishing => {
            let (tone, title) =
                publishing(environment, in_state().any(|each| each.state_reason.is_some()));
            let live = view! {
                <div class="actions">
                    <LiveStatus id=set.id.0 progress=change_set_progress_mark(set) />
                </div>
            };
            (tone, title, (causes(), progress, live).into_any())
        }
        State::Published => {
            let body = (ours(&approvers(whole)), onwards(set, next_environments, promotions));
            (Tone::Good, format!("Published to {environment}"), body.into_any())
        }
    };
    Some(view! { <Callout tone title>{body}</Callout> }.into_any())
}

/// Why the worker did not publish a member.
fn cause(member: &Request) -> Option<String> {
    Some(format!("`{}`: {}", member.subject.name, member.state_reason.as_ref()?))
}

/// A title and a sentence, if a pending set waits for more than its ordinary approvals.
fn hold_up(whole: &ChangeSetReview, has_landed: bool) -> Option<(String, Option<String>)> {
    let pending = || whole.reviews.iter().filter(|each| each.request.state == State::Pending);
    let shortage = pending().find_map(|each| {
        let why = each.approval_status.shortage.as_ref()?;
        Some(format!("`{}`: {why}", each.request.subject.name))
    });
    let affected = pending().flat_map(|each| &each.approval_status.affected);

    let title = match shortage {
        Some(_) if pending().any(|each| each.approval_status.lacks_approvers) => {
            "Nobody can approve all of this change set".to_owned()
        }
        Some(_) => "Nobody can give a sign-off that it needs".to_owned(),
        None if has_landed => "Published in part: the rest needs a new review".to_owned(),
        None if pending().any(|each| each.why_sent_back().is_some()) => {
            "Not published: it needs a new review".to_owned()
        }
        None => awaited_sign_offs(affected)?,
    };
    Some((title, shortage))
}

fn approvers(ChangeSetReview { set, reviews, .. }: &ChangeSetReview) -> String {
    let all = reviews.iter().filter_map(|each| each.approval_status.approved_by.as_deref());
    match Vec::from_iter(BTreeSet::from_iter(all)).join(", and by ").as_str() {
        "" => format!("The policy of {} asked for no approval.", set.environment),
        approvers => format!("Approved by {approvers}."),
    }
}

fn onwards(set: &ChangeSet, next_environments: &[Environment], promotions: &[Request]) -> AnyView {
    let button = |next: &Environment| {
        let name = &next.name;
        let Some(filed) =
            promotions.iter().rfind(|it| it.environment_id == next.id && !it.is_lone())
        else {
            let href = paths::promote_change_set(set.id, name);
            let label = format!("Promote to {name}");
            return view! { <a class="button primary" href=href>{label}</a> }.into_any();
        };
        let state = if filed.state.is_final() { "published" } else { "open" };
        let id = filed.change_set_id;
        button_link(id.path(), format!("#{id} is {state} in {name}"))
    };
    let buttons: Vec<AnyView> = next_environments.iter().map(button).collect();
    (!buttons.is_empty()).then(|| view! { <div class="actions">{buttons}</div> }).into_any()
}

/// What the policy asks, with one row for all the subjects that wait for the same.
pub fn needs(ChangeSetReview { set, reviews, .. }: &ChangeSetReview) -> Option<AnyView> {
    let mut alike: BTreeMap<_, (&Requirement, Vec<&str>)> = BTreeMap::new();
    for review in
        reviews.iter().filter(|each| matches!(each.request.state, State::Pending | State::Failed))
    {
        for each @ Requirement { what, is_met, detail } in &review.approval_status.requirements {
            let (_, subjects) = alike.entry((is_met, what, detail)).or_insert((each, Vec::new()));
            subjects.push(&review.request.subject.name);
        }
    }
    let row = |(each, subjects)| requirement_row(each, Some(format!("For {}.", listed(subjects))));
    let rows: Vec<AnyView> = alike.into_values().map(row).collect();
    let title = format!("Before it goes to {}", set.environment);
    (!rows.is_empty()).then(|| {
        view! {
            <Card title flush=true>
                <ul class="rows changes needs">{rows}</ul>
            </Card>
        }
        .into_any()
    })
}
