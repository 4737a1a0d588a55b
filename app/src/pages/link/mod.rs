//! One team's link: its contract, whether the owners have accepted it, and the next environment.

mod acceptance;
mod contract;
pub mod list;

use axum::extract::Path;
use countersign_schema::contract::Breach;
use countersign_workflow::catalog::{Contract, Link};
use countersign_workflow::{Error, LinkId};
use leptos::prelude::*;

use self::contract::ContractForm;
use crate::components::{
    Button, Callout, Card, Confirm, FieldTree, Heading, REPLY, Tone, environment_badge, hidden,
    rich,
};
use crate::web::{Reply, Visit, paths};

fn home(link: &Link) -> (String, String) {
    match &link.topic {
        Some(topic) => (topic.clone(), format!("{}/links", paths::topic(topic))),
        None => ("Links".to_owned(), format!("/links?team={}", paths::encode(&link.team))),
    }
}

pub async fn page(Path(id): Path<LinkId>, visit: Visit) -> Reply {
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let this = workflow.link(id).await?;
    let is_theirs = actor.must_act_for(this.team_id, &this.team).is_ok();
    let mut covered = Vec::new();
    for each in workflow.link_by_topic(id).await? {
        let topic = workflow.topic(each.topic.as_deref().unwrap_or_default()).await?;
        covered.push((each, topic));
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
    let effect = workflow.link_effect(&this).await?;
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
            let copy = next
                .into_iter()
                .map(|each| {
                    view! {
                        <form method="post">
                            {hidden("to", &each.name)}
                            <Button label=format!("Copy to {}", each.name) does="copy" />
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
                {acceptance::card(effect, &covered, actor)}
                {ticked_fields(&this).filter(|_| form.is_none())}
                {form.map(ContractForm::view)}
                {tree.view()}
            }
        })
        .await
}

/// For those who have no form that shows them.
fn ticked_fields(link: &Link) -> Option<AnyView> {
    let Some(Contract::Fields { paths }) = &link.contract else { return None };
    let row = |path: &String| {
        view! {
            <li>
                <span class="path grow">{path.clone()}</span>
            </li>
        }
    };
    let rows = paths.iter().map(row).collect_view();
    let card = view! {
        <Card title=format!("The fields that {} reads", link.team) flush=true>
            <ul class="rows changes">{rows}</ul>
        </Card>
    };
    Some(card.into_any())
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
                <p>
                    "Until it does, every request on the topic counts as breaking it, apart from \
                    what the team has signed off on before."
                </p>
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
        "decline" => workflow
            .decline_link(actor, *id, form.filled("topic"), form.get(REPLY))
            .await
            .map(|_| "The link is declined, and the team is told."),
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
