//! The buttons. Whether each is on is the workflow's answer, never this page's.

use countersign_workflow::Actor;
use countersign_workflow::requests::{Action, Request, Review, State};
use leptos::prelude::*;

use crate::components::{Button, Card, Confirm, TextArea, checkbox, hidden};

pub const WITHDRAWS_THE_SET: &str =
    "This withdraws every open subject of the change set, which cannot be reopened.";

pub fn author_actions(review: &Review, actor: &Actor) -> AnyView {
    let may = |action| review.check(actor, action).is_ok();
    let is_lone = review.request.is_lone();
    let (withdraw, warning) = match is_lone {
        true => ("Withdraw", "A withdrawn request cannot be reopened."),
        false => ("Withdraw the set", WITHDRAWS_THE_SET),
    };
    view! {
        {may(Action::Retry).then(retry_button)}
        {may(Action::Reopen).then(|| reopen_button(&review.request))}
        {(may(Action::Revise) && !review.is_tied)
            .then(|| {
                view! {
                    <a class="button" href=format!("{}/revise", review.request.path())>
                        "Revise"
                    </a>
                }
            })}
        {(may(Action::Withdraw) && !is_lone).then(|| remove_button(&review.request))}
        {may(Action::Withdraw).then(|| view! { <Confirm label=withdraw does="withdraw" warning /> })}
    }
    .into_any()
}

pub fn retry_button() -> AnyView {
    view! {
        <form method="post">
            <Button label="Retry" does="retry" look="primary" />
        </form>
    }
    .into_any()
}

pub fn reopen_button(request: &Request) -> AnyView {
    view! {
        <form method="post">
            {hidden("request", request.id)}
            <Button label="Review it as it is" does="reopen" />
        </form>
    }
    .into_any()
}

pub fn remove_button(request: &Request) -> AnyView {
    let id = request.id;
    let warning = "This withdraws only this subject. The rest of the change set goes on, and is \
        published at once if it waits for nothing else.";
    view! {
        <Confirm label="Remove from the set" does="remove" warning>
            {hidden("request", id)}
        </Confirm>
    }
    .into_any()
}

pub fn form(review: &Review, actor: &Actor) -> Option<AnyView> {
    actor.must_not_be_auditor().ok()?;
    let request = &review.request;
    let may = |action| review.check(actor, action).is_ok();
    let is_pending = request.state == State::Pending;
    let why_not = review.check(actor, Action::Approve).err().filter(|_| is_pending);
    let may_approve = is_pending && why_not.is_none();
    let closes_the_set = (may(Action::Decline) && !request.is_lone())
        .then(|| format!("Declining closes the whole of change set #{}.", request.change_set_id));
    let form = DecisionForm {
        seen: (hidden("revision", request.revision), hidden("round", request.round)).into_any(),
        approve_label: is_pending.then(|| "Approve".to_owned()),
        may_approve,
        may_ask: may(Action::AskForChanges),
        may_decline: may(Action::Decline),
        to_acknowledge: review.approval_status.to_acknowledge.clone(),
        hint: "Needed to decline or to ask for changes. It is kept with the request.",
        notes: why_not.map(|why| why.to_string()).into_iter().chain(closes_the_set).collect(),
    };
    Some(form.view())
}

/// The comment box and the buttons, for a request or for a whole change set.
pub struct DecisionForm {
    /// Hidden fields that name what the reviewer read.
    pub seen: AnyView,
    /// `None` if nothing is pending.
    pub approve_label: Option<String>,
    pub may_approve: bool,
    pub may_ask: bool,
    pub may_decline: bool,
    /// The teams that an approval would break without their sign-off.
    pub to_acknowledge: Vec<String>,
    /// About the comment, for someone who may decline.
    pub hint: &'static str,
    pub notes: Vec<String>,
}

impl DecisionForm {
    pub fn view(self) -> AnyView {
        let Self { seen, may_approve, may_ask, may_decline, to_acknowledge, .. } = self;
        let approve = self.approve_label.map(|label| {
            view! { <Button label does="approve" look="primary" disabled=!may_approve /> }
        });
        let acknowledge = (may_approve && !to_acknowledge.is_empty()).then(|| {
            let label = format!("I acknowledge that this breaks {}", to_acknowledge.join(", "));
            checkbox("acknowledge", label, false)
        });
        let (title, hint) =
            if may_decline { ("Your decision", self.hint) } else { ("Add a comment", "") };

        let notes = self.notes.into_iter().map(|note| view! { <p class="muted">{note}</p> });
        view! {
            <Card title>
                <form class="stack" method="post">
                    {seen}
                    <TextArea name="comment" label="Comment" hint also_blamed_as=&["reason", "body"] />
                    {acknowledge}
                    <div class="actions">
                        {approve}
                        {may_ask.then(|| view! { <Button label="Ask for changes" does="changes" /> })}
                        {may_decline
                            .then(|| view! { <Button label="Decline" does="decline" look="danger" /> })}
                        <Button label="Add comment" does="comment" />
                    </div>
                    {notes.collect_view()}
                </form>
            </Card>
        }
        .into_any()
    }
}
