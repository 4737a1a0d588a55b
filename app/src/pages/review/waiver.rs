//! The house rules on a request's page, where a reviewer can waive one.

use countersign_workflow::Actor;
use countersign_workflow::catalog::RuleKind;
use countersign_workflow::requests::{Action, Review};
use leptos::prelude::*;

use crate::components::{Button, findings_cards, hidden};
use crate::web::Form;

pub fn cards(review: &Review, actor: &Actor, form: &Form) -> AnyView {
    let request = &review.request;
    let waiver_form = |rule: RuleKind| {
        review.check(actor, Action::Waive).ok()?;
        let is_sent =
            form.number("request") == Some(request.id.0) && form.choice("rule").ok() == Some(rule);
        let typed =
            html_escape::encode_text(if is_sent { form.get("reason") } else { "" }).into_owned();
        let form = view! {
            <details class="reply" open=is_sent>
                <summary>"Waive this rule"</summary>
                <form class="stack" method="post">
                    {hidden("request", request.id)}
                    {hidden("revision", request.revision)}
                    {hidden("round", request.round)}
                    {hidden("rule", rule)}
                    <textarea
                        name="reason"
                        rows="2"
                        aria-label=format!("Reason to waive the rule: {}", rule.title())
                        placeholder="Why the rule does not fit here. The reason is kept."
                        inner_html=typed
                    ></textarea>
                    <div class="actions">
                        <Button label="Waive" does="waive" look="danger" />
                    </div>
                </form>
            </details>
        };
        Some(form.into_any())
    };
    findings_cards(&review.approval_status.findings, waiver_form)
}
