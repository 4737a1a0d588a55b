//! The house rules on a request's page, where a reviewer can waive one.

use countersign_workflow::Actor;
use countersign_workflow::catalog::RuleKind;
use countersign_workflow::requests::{Action, Review};
use leptos::prelude::*;

use crate::components::{Button, ReplyBox, findings_cards, hidden};

pub fn cards(review: &Review, actor: &Actor) -> AnyView {
    let request = &review.request;
    let waiver_form = |rule: RuleKind| {
        review.check(actor, Action::Waive).ok()?;
        let about = vec![("request", request.id.to_string()), ("rule", rule.to_string())];
        let seen = (hidden("revision", request.revision), hidden("round", request.round));
        let form = view! {
            <ReplyBox
                summary="Waive this rule"
                label=format!("Reason to waive the rule: {}", rule.title())
                about
                placeholder="Why the rule does not fit here. The reason is kept."
            >
                {seen}
                <div class="actions">
                    <Button label="Waive" does="waive" look="danger" />
                </div>
            </ReplyBox>
        };
        Some(form.into_any())
    };
    findings_cards(&review.approval_status.findings, waiver_form)
}
