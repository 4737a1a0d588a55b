//! Which side of a topic sets its schema, and the sign-offs that switching it waits for.

use countersign_workflow::Actor;
use countersign_workflow::catalog::{LinkRole, Topic};
use countersign_workflow::manage::{CentreChange, CentreSignOff};
use countersign_workflow::requests::SignOffAnswer;
use leptos::prelude::*;

use crate::components::{Button, Callout, Select, Tone, hidden, labelled, sign_off_form};

pub fn kind(centre: LinkRole) -> &'static str {
    match centre {
        LinkRole::Producer => "Producer-centric: consumers sign off",
        LinkRole::Consumer => "Consumer-centric: producers sign off",
    }
}

pub fn form(topic: &Topic) -> AnyView {
    let choices =
        labelled([("producer", kind(LinkRole::Producer)), ("consumer", kind(LinkRole::Consumer))]);
    let hint = "Most topics are producer-centric: the producer defines a broad schema, and each \
        consumer reads what it needs. Choose consumer-centric when many producers write the shape \
        that one consumer dictates, as for commands or an audit feed. The teams whose accepted \
        contracts would stop counting sign off first.";
    view! {
        <form class="stack narrow" method="post">
            <Select
                name="centre"
                label="Kind of topic"
                choices
                value=topic.centre.to_string()
                hint
            />
            <div class="actions">
                <Button label="Save kind" does="centre" />
            </div>
        </form>
    }
    .into_any()
}

pub fn waiting(change: &CentreChange, topic: &Topic, actor: &Actor) -> AnyView {
    let CentreChange { centre, requester, teams, .. } = change;
    let team = |on: &CentreSignOff| {
        let said = on.answer.zip(on.user.as_deref()).map(|(answer, user)| answer.by(user));
        let said = said.unwrap_or_else(|| "No answer yet.".to_owned());
        let may_answer = |answer| change.check(actor, topic, on, answer).is_ok();
        let answers =
            [SignOffAnswer::SignedOff, SignOffAnswer::Objected, SignOffAnswer::Overridden]
                .into_iter();
        let answers: Vec<SignOffAnswer> = answers.filter(|answer| may_answer(*answer)).collect();
        view! {
            <p class="prose">
                <strong>{on.team.clone()}</strong>
                {format!(": {said} {}", on.reason.as_deref().unwrap_or_default())}
            </p>
            {sign_off_form(&on.team, &answers, on.is_awaited(), Vec::new(), ())}
        }
    };
    let (teams, unchanged) = (teams.iter().map(team).collect_view(), topic.centre);
    let withdraw = actor.must_lead(topic.team_id, &topic.team).is_ok().then(|| {
        view! {
            <form class="actions" method="post">
                {hidden("centre", unchanged)}
                <Button label="Withdraw the switch" does="centre" />
            </form>
        }
    });
    let about = format!(
        "Changes would no longer wait for the contracts of its {centre}s, so these teams sign off \
         first."
    );
    view! {
        <Callout
            tone=Tone::Warning
            title=format!("{requester} asks to make this topic {centre}-centric")
        >
            <p>{about}</p>
            {teams}
            {withdraw}
        </Callout>
    }
    .into_any()
}
