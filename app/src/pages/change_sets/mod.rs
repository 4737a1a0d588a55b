//! A change set's page: the verdict on the whole, each subject's changes, one conversation, and
//! one decision.

mod act;
mod conversation;
mod decision;
mod members;
pub mod promote;
mod sections;
mod status;
pub mod upload;

pub use act::act;

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use countersign_workflow::requests::{ChangeSetReview, EarlierReview, Kind, State};
use countersign_workflow::{ChangeSetId, Error, RequestId};
use leptos::prelude::*;

use self::members::Member;
use super::{approvals, review};
use crate::components::{Card, Heading, ago, count, environment_badge, link, state_badge, summary};
use crate::web::{Reply, Visit};

pub async fn page(Path(id): Path<ChangeSetId>, visit: Visit) -> Reply {
    if let Some(path) = path_of_request(id, &visit).await? {
        return Ok(Redirect::to(&path).into_response());
    }
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let whole = workflow.change_set_review(id).await?;

    let mut members = Vec::new();
    for review in &whole.reviews {
        members.push(Member::of(workflow, review).await?);
    }
    let (mut next_environments, mut promotions) = (Vec::new(), Vec::new());
    if whole.set.state() == State::Published {
        next_environments = workflow.next_environments(&whole.set).await?;
        next_environments.retain(|_| actor.must_be_in_a_team().is_ok());
        promotions = workflow.promotions_of_change_set(id).await?;
    }
    let unread = workflow.refresh_pending(&whole.set.requests).await?;
    let title = format!("{} #{id}", whole.set.title);
    let above = ("Requests".to_owned(), "/requests".to_owned());
    let latest = whole.reviews.iter().max_by_key(|each| each.revision.created_at);
    visit
        .render(&title, || {
            let is_waiting = whole.reviews.iter().any(|each| each.waits_for(actor));
            let actions = (
                decision::author_actions(&whole, actor),
                approvals::next::buttons(&visit.form, id, is_waiting),
            );
            let sections = members.into_iter().map(|member| member.view(&whole, &visit));
            view! {
                <Heading title=title.clone() above about=who_and_where(&whole)>
                    {actions}
                </Heading>
                {status::callout(&whole, &next_environments, &promotions)}
                {unread.map(|error| review::registry_unread(&whole.set.environment, &error))}
                {verdict(&whole)}
                {source(&whole)}
                {earlier_reviews(&whole.earlier)}
                {latest.and_then(review::remarks)}
                {members::overview(&whole)}
                {sections.collect_view()}
                {conversation::card(&whole)}
                {status::needs(&whole)}
                {decision::form(&whole, actor)}
                {decision::rename_form(&whole.set, actor, &visit.form)}
            }
        })
        .await
}

/// A request is a set of one with its own number, and its own page says more.
async fn path_of_request(id: ChangeSetId, visit: &Visit) -> Result<Option<String>, Error> {
    match visit.workflow().request(RequestId(id.0)).await {
        Ok(request) => Ok(Some(request.path())),
        Err(Error::Refused(_)) => Ok(None),
        Err(fault) => Err(fault),
    }
}

fn who_and_where(ChangeSetReview { set, authors, reviews, .. }: &ChangeSetReview) -> AnyView {
    let (first, subjects) = (set.requests.first(), count(reviews.len(), "subject"));
    let what = match first.map(|first| first.kind) {
        Some(Kind::Promote) => format!(" requested the promotion of {subjects} to"),
        _ => format!(" requested changes to {subjects} in"),
    };
    view! {
        {state_badge(set.state())}
        <span>
            <strong>{authors.join(", ")}</strong>
            {what}
        </span>
        {environment_badge(&set.environment)}
        {first.map(|first| view! { <span>"· "{ago(first.created_at)}</span> })}
    }
    .into_any()
}

fn verdict(ChangeSetReview { set, verdict, .. }: &ChangeSetReview) -> AnyView {
    let about = match set.state().is_final() {
        true => "The changes to each subject are below.",
        false => "Nothing is published until every subject is approved.",
    };
    summary(verdict, about.to_owned())
}

fn source(ChangeSetReview { set, reviews, .. }: &ChangeSetReview) -> Option<AnyView> {
    let is_by_token = reviews.iter().any(|each| each.revision.service_team.is_some());
    let sender = is_by_token.then_some("Sent by a service token. ");
    let commit = set.commit_url.as_ref().map(|url| ("Commit: ", link(url, url)));
    (is_by_token || commit.is_some())
        .then(|| view! { <p class="muted prose">{sender}{commit}</p> }.into_any())
}

fn earlier_reviews(earlier: &[EarlierReview]) -> Option<AnyView> {
    let row = |EarlierReview { change_set, environment, approved_by }: &EarlierReview| {
        let text = match approved_by.is_empty() {
            true => "The policy asked for no approval in ".to_owned(),
            false => format!(
                "Approved by {} in ",
                Vec::from_iter(approved_by.iter().cloned()).join(", ")
            ),
        };
        view! {
            <li>
                {environment_badge(environment)}
                <p class="grow">{text}{link(change_set.path(), format!("#{change_set}"))}"."</p>
            </li>
        }
    };
    let rows = earlier.iter().map(row).collect_view();
    (!earlier.is_empty()).then(|| {
        view! {
            <Card title="Earlier environments" flush=true>
                <ul class="rows">{rows}</ul>
            </Card>
        }
        .into_any()
    })
}
