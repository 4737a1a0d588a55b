//! The subjects of a change set: a table of all, and then each with its changes.

use countersign_schema::Change;
use countersign_workflow::requests::{Action, ChangeSetReview, Comparison, Review, State};
use countersign_workflow::{Error, Workflow};
use leptos::prelude::*;

use super::sections::{Section, anchor, nobody_breaks};
use crate::components::{
    Card, Tone, badge, change_list, data_contract_card, diff_against_version, grade_badge, link,
    reference_list, state_badge, table, used_by_card,
};
use crate::pages::review::{affected, conversation, decision, policy, validation, waiver};
use crate::pages::topics::clients;
use crate::web::{Visit, paths};

pub fn overview(whole: &ChangeSetReview) -> AnyView {
    let row = |Review { request, approval_status, .. }: &Review| {
        let name = &request.subject.name;
        let state = match request.state {
            State::Pending if request.is_ready => badge(Tone::Good, "Ready"),
            state => state_badge(state),
        };
        let version = request.version.map(|number| {
            link(paths::version(name, &request.environment, number), format!("Version {number}"))
        });
        view! {
            <tr>
                <td class="wide">
                    <a class="strong" href=format!("#{}", anchor(name))>
                        {name.clone()}
                    </a>
                    <div class="muted">{approval_status.verdict.summary.clone()}</div>
                </td>
                <td>{grade_badge(approval_status.verdict.grade)}</td>
                <td class="fixed">
                    <div class="named">{request.subject.team.clone()}</div>
                </td>
                <td class="fixed">
                    <div class="actions">{state}{version}</div>
                </td>
            </tr>
        }
    };
    let rows = table(&["Subject", "Verdict", "Owners", "State"], whole.reviews.iter().map(row));
    view! {
        <Card title="Subjects" flush=true>
            {rows}
        </Card>
    }
    .into_any()
}

pub struct Member<'a> {
    review: &'a Review,
    comparison: Comparison,
    diff: AnyView,
}

impl<'a> Member<'a> {
    pub async fn of(workflow: &Workflow, review: &'a Review) -> Result<Self, Error> {
        let comparison = workflow.comparison_in(review).await?;
        let diff = diff_against_version(review.base.as_ref(), &review.revision.schema).await?;
        Ok(Self { review, comparison, diff })
    }

    pub fn view(self, whole: &ChangeSetReview, visit: &Visit) -> AnyView {
        let Self { review, comparison, diff } = self;
        let Review { request, revision, base, approval_status, .. } = review;
        let actor = &visit.actor;
        let discussion = |change: &Change| Some(conversation::on_change(review, change, actor));

        let affected = (!approval_status.affected.is_empty()).then(|| {
            let all = &approval_status.affected;
            nobody_breaks(all.iter().map(|each| &each.impact))
                .filter(|_| all.iter().all(|each| each.last_answer().is_none()))
                .unwrap_or_else(|| affected::card(review, actor))
        });
        let file = revision.file.as_ref().map_or(String::new(), |file| format!("{file} · "));
        let section = Section {
            subject: &request.subject.name,
            grade: approval_status.verdict.grade,
            has_warning: review.overtaken_by.is_some()
                || comparison.undoes.is_some()
                || request.force_reason.is_some()
                || request.emergency_reason.is_some()
                || !request.objections().is_empty(),
            about: format!("{file}{}", request.subject.team),
            among: whole.reviews.len(),
        };
        section.around(view! {
            {policy::exceptions(review)}
            {validation(review, &comparison, actor)}
            {waiver::cards(review, actor)}
            {review.explanation.as_ref().and_then(|found| change_list(found, discussion))}
            {affected}
            {clients::in_review(review, actor)}
            {used_by_card(&review.used_by)}
            {reference_list(
                &request.environment,
                &revision.references,
                base.as_ref().map(|base| &base.references),
            )}
            {diff}
            {data_contract_card(&review.data_contract.masked())}
            {footer(review, visit)}
        })
    }
}

fn footer(review: &Review, visit: &Visit) -> AnyView {
    let request = &review.request;
    let may = |action| review.check(&visit.actor, action).is_ok();
    let (path, revision) = (request.path(), request.revision);
    let since_before = (revision > 1).then(|| {
        link(format!("{path}/revisions/{revision}"), format!("What revision {revision} changed"))
    });
    let revise = (may(Action::Revise) && !review.is_tied)
        .then(|| link(format!("{path}/revise"), "Revise this subject"));
    view! {
        <footer>
            {link(&path, format!("Request #{}", request.id))}
            {since_before}
            {revise}
            {may(Action::Reopen).then(|| decision::reopen_button(request))}
            {may(Action::Withdraw).then(|| decision::remove_button(request))}
        </footer>
    }
    .into_any()
}
