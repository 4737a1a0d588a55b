//! A team asks to take a topic over, and its owners decide.

use countersign_workflow::Actor;
use countersign_workflow::manage::Claim;
use leptos::prelude::*;

use crate::components::{Button, Callout, Choices, ReplyBox, Select, TextArea, Tone, hidden};

pub fn open(claim: &Claim, actor: &Actor) -> AnyView {
    let (id, reason) = (claim.id, format!("{}: {}", claim.user, claim.reason));
    let button = |label, does, look| {
        view! {
            <form class="actions" method="post">
                {hidden("claim", id)}
                <Button label does look />
            </form>
        }
    };
    let withdraw = claim.is_own(actor).then(|| button("Withdraw the claim", "withdraw", ""));
    let decide = claim.check(actor).is_ok().then(|| {
        view! {
            {button("Hand the topic over", "grant", "primary")}
            <ReplyBox
                summary="Decline"
                label="Reason to decline"
                about=vec![("claim", id.to_string())]
                placeholder="Why not. The team is sent the reason."
            >
                <div class="actions">
                    <Button label="Decline the claim" does="decline" look="danger" />
                </div>
            </ReplyBox>
        }
    });
    view! {
        <Callout tone=Tone::Info title=format!("{} claims this topic", claim.team)>
            <p class="prose">{reason}</p>
            {decide}
            {withdraw}
        </Callout>
    }
    .into_any()
}

/// `teams` are those that could claim it.
pub fn form(teams: Choices, is_open: bool) -> Option<AnyView> {
    let hint = "The owners decide. Open requests move with the topic.";
    (!teams.is_empty()).then(|| {
        view! {
            <details class="card" open=is_open>
                <summary>"Claim this topic"</summary>
                <form class="body stack narrow" method="post">
                    <Select name="claimant" label="For the team" choices=teams />
                    <TextArea name="reason" label="Why your team should own it" hint />
                    <div class="actions">
                        <Button label="Claim topic" does="claim" />
                    </div>
                </form>
            </details>
        }
        .into_any()
    })
}
