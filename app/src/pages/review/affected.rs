//! The linked teams, each with its say.

use countersign_workflow::Actor;
use countersign_workflow::links::Status;
use countersign_workflow::requests::{Affected, Review, Word};
use leptos::prelude::*;

use crate::components::{Button, Card, hidden, impact_card, impact_row};
use crate::web::Form;

pub fn card(review: &Review, actor: &Actor, form: &Form) -> AnyView {
    let (subject, environment) = (&review.request.subject, &review.request.environment);
    let rows = review
        .standing
        .affected
        .iter()
        .map(|each| impact_row(&each.impact, Some(say(review, each, actor, form))));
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

fn say(review: &Review, affected: &Affected, actor: &Actor, form: &Form) -> AnyView {
    let team = &affected.impact.team;
    let said = affected.last_word().map(|word| {
        view! {
            <p class="prose quote">
                <strong>{word}</strong>
                " "
                {affected.reason.clone()}
            </p>
        }
    });
    let buttons = [
        (Word::SignedOff, "Sign off", "primary"),
        (Word::Objected, "Object", "danger"),
        (Word::Overridden, "Override", "danger"),
    ];
    let buttons: Vec<_> = buttons
        .into_iter()
        .filter(|(word, ..)| review.check_word(actor, affected, *word).is_ok())
        .collect();
    // The owners have the decision, and need a say only where their own contract breaks.
    let is_moot = *team == review.request.subject.team && affected.impact.status != Status::Breaks;
    let Some((first, ..)) = buttons.first().filter(|_| !is_moot) else { return said.into_any() };
    let (summary, is_open) = match first {
        Word::Overridden => (format!("Go ahead without {team}"), false),
        _ => (
            format!("Answer for {team}"),
            affected.impact.status == Status::Breaks && !affected.has_released(),
        ),
    };
    let why_not = review.check_word(actor, affected, Word::SignedOff).err();
    let why_not = why_not.filter(|_| *first == Word::Objected && affected.is_awaited());
    let typed = (form.get("team") == team)
        .then(|| html_escape::encode_text(form.get("reason")).into_owned());
    let is_open = is_open || typed.is_some();
    let buttons = buttons
        .into_iter()
        .map(|(word, label, look)| view! { <Button label does=word.into() look /> })
        .collect_view();
    view! {
        {said}
        <details class="reply" open=is_open>
            <summary>{summary}</summary>
            <form class="stack" method="post">
                {hidden("team", team)}
                {hidden("revision", review.request.revision)}
                <textarea
                    name="reason"
                    rows="2"
                    aria-label=format!("Reason, for {team}")
                    placeholder="A reason. Only a sign-off needs none."
                    inner_html=typed.unwrap_or_default()
                ></textarea>
                <div class="actions">{buttons}</div>
                {why_not
                    .map(|why| {
                        view! { <p class="muted">{format!("You cannot sign off. {why}")}</p> }
                    })}
            </form>
        </details>
    }
    .into_any()
}
