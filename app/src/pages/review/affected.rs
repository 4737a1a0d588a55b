//! The linked teams, each with its sign-off decision.

use countersign_workflow::Actor;
use countersign_workflow::impact::Status;
use countersign_workflow::requests::{Affected, Review, SignOffAnswer};
use leptos::prelude::*;

use crate::components::{Card, hidden, impact_card, impact_row, sign_off_form};

pub fn card(review: &Review, actor: &Actor) -> AnyView {
    let (subject, environment) = (&review.request.subject, &review.request.environment);
    let rows = review
        .approval_status
        .affected
        .iter()
        .map(|each| impact_row(&each.impact, Some(decision(review, each, actor))));
    impact_card(rows).unwrap_or_else(|| {
        let text = match subject.topic {
            Some(_) => format!("No producer or consumer is linked in {environment}.").into_any(),
            None => view! {
                "Once it is published, each topic that follows it gets a request, and the \
                 owners of schemas that refer to it are told. "
                <a href=subject.path()>"See who uses it"</a>
            }
            .into_any(),
        };
        view! {
            <Card title="Who is affected">
                <p>{text}</p>
            </Card>
        }
        .into_any()
    })
}

fn decision(review: &Review, affected: &Affected, actor: &Actor) -> AnyView {
    let team = &affected.impact.team;
    let said = affected.last_answer().map(|answer| {
        view! {
            <p class="prose quote">
                <strong>{answer}</strong>
                " "
                {affected.reason.clone()}
            </p>
        }
    });
    let mut answers =
        vec![SignOffAnswer::SignedOff, SignOffAnswer::Objected, SignOffAnswer::Overridden];
    let breaks = affected.impact.status == Status::Breaks;
    // The owners have the decision, and need to sign off only where their own contract breaks.
    let is_moot = *team == review.request.subject.team && !breaks;
    answers.retain(|answer| !is_moot && review.check_answer(actor, affected, *answer).is_ok());
    let why_not = review.check_answer(actor, affected, SignOffAnswer::SignedOff).err();
    let why_not = why_not
        .filter(|_| answers.first() == Some(&SignOffAnswer::Objected) && affected.is_awaited())
        .map(|why| view! { <p class="muted">{format!("You cannot sign off. {why}")}</p> });
    let request = &review.request;
    let (about, more) = (
        vec![("request", request.id.to_string())],
        (hidden("revision", request.revision), why_not),
    );
    (said, sign_off_form(team, &answers, breaks && !affected.has_released(), about, more))
        .into_any()
}
