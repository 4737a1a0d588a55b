//! What the owners of each topic that a link covers have answered, and their buttons.

use countersign_workflow::Actor;
use countersign_workflow::catalog::{Link, Topic};
use leptos::prelude::*;

use crate::components::{Button, Card, ReplyBox, hidden, link, link_badge, note};
use crate::web::paths;

/// `covered` has the link once for each topic.
pub fn card(effect: String, covered: &[(Link, Topic)], actor: &Actor) -> AnyView {
    let rows = covered.iter().map(|(each, topic)| row(each, topic, actor)).collect_view();
    let none = covered.is_empty().then(|| note("No topic has this prefix yet."));
    view! {
        <Card title="Acceptance" flush=true>
            <p class="body muted">{effect}</p>
            <ul class="rows changes">{rows}</ul>
            {none}
        </Card>
    }
    .into_any()
}

fn row(this: &Link, topic: &Topic, actor: &Actor) -> AnyView {
    let may_answer = !this.is_accepted && actor.must_act_for(topic.team_id, &topic.team).is_ok();
    let accept = may_answer.then(|| {
        view! {
            <form class="actions" method="post">
                {hidden("topic", &topic.name)}
                <Button label="Accept link" does="accept" look="primary" />
            </form>
        }
    });
    let decline = (may_answer && this.decline_reason.is_none()).then(|| {
        let (label, about) = (format!("Reason to decline, for {}", topic.name), vec![("topic", topic.name.clone())]);
        view! {
            <ReplyBox summary="Decline" label about placeholder="Why not. The team is sent the reason.">
                <div class="actions">
                    <Button label="Decline link" does="decline" look="danger" />
                </div>
            </ReplyBox>
        }
    });
    view! {
        <li>
            {link_badge(this)}
            <div class="grow">
                <div class="inline">
                    {link(paths::topic(&topic.name), &topic.name)}
                    <span class="muted">{format!("owned by {}", topic.team)}</span>
                </div>
                {this.decline_reason.clone().map(|reason| view! { <p class="prose quote">{reason}</p> })}
                {accept}
                {decline}
            </div>
        </li>
    }
    .into_any()
}
