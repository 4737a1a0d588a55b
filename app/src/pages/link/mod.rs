//! One team's link: its contract, whether the owners have accepted it, and the next environment.

mod contract;

use axum::extract::Path;
use countersign_schema::contract::Breach;
use countersign_workflow::catalog::Link;
use countersign_workflow::{Error, LinkId};
use leptos::prelude::*;

use self::contract::ContractForm;
use crate::components::{
    Button, Callout, Card, Confirm, FieldTree, Heading, Tone, badge, environment_badge, hidden,
    link, note, rich, table,
};
use crate::web::{Reply, Visit, paths};

fn home(link: &Link) -> (String, String) {
    match &link.topic {
        Some(topic) => (topic.clone(), format!("{}/links", paths::topic(topic))),
        None => ("Topics".to_owned(), "/topics".to_owned()),
    }
}

pub async fn page(Path(id): Path<LinkId>, visit: Visit) -> Reply {
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let this = workflow.link(id).await?;
    let is_theirs = actor.must_act_for(this.team_id, &this.team).is_ok();
    let mut covered = Vec::new();
    for each in workflow.link_by_topic(id).await? {
        let topic = workflow.topic(each.topic.as_deref().unwrap_or_default()).await?;
        covered.push((
            each.is_accepted,
            actor.must_act_for(topic.team_id, &topic.team).is_ok(),
            topic,
        ));
    }
    let form = match is_theirs {
        true => Some(ContractForm::of(&visit, &this).await?),
        false => None,
    };
    let tree = FieldTree::of(
        this.contract.as_ref().and_then(|contract| contract.source()).cloned(),
        Default::default(),
    )
    .await?;
    let contract_breaches = workflow.contract_breaches(&this).await?;
    let promise = workflow.link_promise(&this).await?;
    let mut next = workflow.environments().await?;
    next.retain(|each| is_theirs && each.promotes_from.as_ref() == Some(&this.environment));
    let title = format!("{} as {} of {}", this.team, this.role, this.scope());
    let contract = this.contract.as_ref().map_or(
        "No contract, so nobody can tell what a change does to this team.".to_owned(),
        |contract| format!("Its contract is {}.", contract.in_words()),
    );
    let about = view! {
        {environment_badge(&this.environment)}
        <span>{contract}</span>
    }
    .into_any();

    visit
        .render(&title, || {
            let rows = covered.into_iter().map(|(is_accepted, may_accept, topic)| {
                let state = match (is_accepted, may_accept) {
                    (true, _) => badge(Tone::Good, "Accepted"),
                    (_, false) => badge(Tone::Neutral, "Not accepted"),
                    _ => view! {
                        <form method="post">
                            {hidden("topic", &topic.name)}
                            <Button label="Accept link" does="accept" look="primary" />
                        </form>
                    }
                    .into_any(),
                };
                view! {
                    <tr>
                        <td class="wide">{link(paths::topic(&topic.name), topic.name)}</td>
                        <td class="fixed">
                            <div class="named">{topic.team}</div>
                        </td>
                        <td class="fixed">{state}</td>
                    </tr>
                }
            });
            let topics = table(&["Topic", "Owners", "State"], rows)
                .unwrap_or_else(|| note("No topic has this prefix yet."));
            let copy = next
                .into_iter()
                .map(|each| {
                    view! {
                        <form method="post">
                            {hidden("to", &each.name)}<button class="button" name="do" value="copy">
                                {format!("Copy to {}", each.name)}
                            </button>
                        </form>
                    }
                })
                .collect_view();
            view! {
                <Heading title=title.clone() above=home(&this) about>
                    {copy}
                    {is_theirs
                        .then(|| {
                            view! {
                                <Confirm
                                    label="Unlink"
                                    does="unlink"
                                    warning="Your team is no longer told of changes, and its \
                                    contract is deleted."
                                />
                            }
                        })}
                </Heading>
                {breaches_callout(&contract_breaches)}
                <Card title="Acceptance" flush=true>
                    <p class="body muted">{promise}</p>
                    {topics}
                </Card>
                {form.map(ContractForm::view)}
                {tree.view()}
            }
        })
        .await
}

fn breaches_callout(breaches: &[Breach]) -> Option<AnyView> {
    let shown = breaches
        .iter()
        .take(10)
        .map(|breach| view! { <li>{rich(&breach.to_string())}</li> })
        .collect_view();
    (!breaches.is_empty()).then(|| {
        view! {
            <Callout
                tone=Tone::Warning
                title="The contract does not hold against the latest version"
            >
                <p>"Until it does, every request on the topic counts as breaking it."</p>
                <ul>{shown}</ul>
            </Callout>
        }
        .into_any()
    })
}

pub async fn act(id: Path<LinkId>, mut visit: Visit) -> Reply {
    if let Err(error) = visit.form.open_schema_files().await {
        return visit.settle(Err::<&str, _>(error), |visit| page(id, visit)).await;
    }
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let edit = form.edit();
    let outcome: Result<&str, Error> = match form.button() {
        "accept" => workflow
            .accept_link(actor, *id, form.filled("topic"))
            .await
            .map(|_| "The link is accepted."),
        "copy" => match workflow.copy_link(actor, *id, form.get("to"), edit.is_confirmed).await {
            Ok(copy) => {
                return Ok(visit.done(&copy.path(), "The link is copied."));
            }
            Err(error) => Err(error),
        },
        "unlink" => {
            let (_, path) = home(&workflow.link(*id).await?);
            match workflow.remove_link(actor, *id, edit.is_confirmed).await {
                Ok(()) => return Ok(visit.done(&path, "The team is unlinked.")),
                Err(error) => Err(error),
            }
        }
        _ => workflow
            .set_contract(actor, *id, contract::sent(form).as_ref(), edit)
            .await
            .map(|_| "The contract is saved."),
    };
    visit.settle(outcome, |visit| page(id, visit)).await
}
