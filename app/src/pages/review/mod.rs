//! A request's page: the verdict, the changes, who is affected, the conversation, the decision.

mod conversation;
mod decision;
mod status;

use axum::extract::Path;
use countersign_workflow::Code;
use countersign_workflow::links::LinkRole;
use countersign_workflow::requests::{Request, RequestId, Review, Seen};
use leptos::prelude::*;

use crate::components::{
    Callout, Card, Heading, Tone, ago, changes, environment_badge, listing, refusal_callout,
    state_badge, verdict,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(id): Path<RequestId>, visit: Visit) -> Reply {
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let review = workflow.review(id).await?;
    let Review { request, revision, base, .. } = &review;
    workflow.mark_read(actor, Some(&request.path())).await?;
    let mut next_environments = workflow.environments().await?;
    next_environments.retain(|each| {
        each.promotes_from.as_ref() == Some(&request.environment)
            && actor.must_be_in_a_team().is_ok()
    });

    let title = format!("{} #{id}", request.subject.name);
    let above =
        (request.subject.topic.clone().unwrap_or_default(), paths::schemas(&request.subject));
    visit
        .render(&title, || {
            let actions = decision::author_actions(&review, actor);
            view! {
                <Heading title=title.clone() above about=summary(request)>{actions}</Heading>
                {status::callout(&review, &next_environments)}
                {validation(&review)}
                {remarks(&review)}
                {changes(base.as_ref(), &revision.schema)}
                {affected(&review)}
                {conversation::card(&review)}
                {decision::form(&review, actor)}
            }
        })
        .await
}

fn summary(request: &Request) -> AnyView {
    let what = match (&request.source_environment, request.source_version) {
        (Some(from), Some(number)) => view! {
            " asks to promote "
            <a href=paths::version(&request.subject.name, from, number)>{format!("version {number} of {from}")}</a>
            " to"
        }
        .into_any(),
        _ => " asks for a new schema in".into_any(),
    };
    view! {
        {state_badge(request.state)}
        <span><strong>{request.requester.clone()}</strong>{what}</span>
        {environment_badge(&request.environment)}
        <span>{format!("· revision {} · opened ", request.revision)}{ago(request.created_at)}</span>
    }
    .into_any()
}

fn validation(review: &Review) -> AnyView {
    let Review { request, base, comparison, overtaken_by, .. } = review;
    let reasons = request.objections();
    let verdict = match reasons.is_empty() {
        true => verdict(&request.environment, request.level(), base.as_ref(), comparison.as_ref()),
        false => {
            let refusal = Code::SchemaIncompatible.because(format!(
                "{} would refuse it now. It needs a new revision.",
                request.environment
            ));
            refusal_callout(&countersign_workflow::Refusal { reasons, ..refusal })
        }
    };
    let overtaken = overtaken_by.map(|number| {
        view! {
            <Callout tone=Tone::Warning title=format!("{} has moved on to version {number}", request.environment)>
                <p>"This page still compares with what came before. Revise the request to compare with the new version. An approval now would only send it back for that."</p>
            </Callout>
        }
    });
    view! { {overtaken}{verdict} }.into_any()
}

fn remarks(review: &Review) -> Option<AnyView> {
    let event = review.latest_remarks()?;
    let (title, body) =
        (format!("Remarks from {}", event.user.as_deref().unwrap_or_default()), event.body.clone());
    Some(view! { <Card title><p class="prose">{body}</p></Card> }.into_any())
}

fn affected(review: &Review) -> AnyView {
    let teams = |role: LinkRole| {
        let linked = review.links.iter().filter(|link| link.role == role);
        let teams: Vec<_> = linked.map(|link| view! { <a class="chip" href=paths::team(&link.team)>{link.team.clone()}</a> }).collect();
        match teams.is_empty() {
            true => view! { <span class="muted">"None linked"</span> }.into_any(),
            false => view! { <div class="inline">{teams}</div> }.into_any(),
        }
    };
    let (producers, consumers) = (teams(LinkRole::Producer), teams(LinkRole::Consumer));
    let aside = view! { <span class="muted">"Told when it is published"</span> }.into_any();
    view! {
        <Card title=format!("Linked teams in {}", review.request.environment) aside>
            <dl class="facts"><dt>"Producers"</dt><dd>{producers}</dd><dt>"Consumers"</dt><dd>{consumers}</dd></dl>
        </Card>
    }
    .into_any()
}

pub async fn act(id: Path<RequestId>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let comment = form.get("comment");
    let seen =
        Seen { revision: form.number("revision").unwrap_or_default(), round: form.number("round") };
    let outcome = match form.button() {
        "approve" => {
            workflow.approve(actor, *id, seen, comment).await.map(|_| "You approved the request.")
        }
        "changes" => {
            workflow.ask_for_changes(actor, *id, comment).await.map(|_| "You asked for changes.")
        }
        "decline" => {
            workflow.decline(actor, *id, comment).await.map(|_| "You declined the request.")
        }
        "withdraw" => workflow.withdraw(actor, *id).await.map(|_| "You withdrew the request."),
        "retry" => workflow.retry(actor, *id).await.map(|_| "Publishing is tried again."),
        _ => workflow.comment(actor, *id, comment).await.map(|_| "Your comment is added."),
    };
    visit.settle(outcome, |visit| page(id, visit)).await
}

/// Any revision's text, so that an approval or a comment can always be read beside it.
pub async fn revision_page(Path((id, number)): Path<(RequestId, i64)>, visit: Visit) -> Reply {
    let revision = visit.workflow().revision(id, number).await?;
    let title = format!("Revision {number} of request #{id}");
    let about =
        view! { <span>{format!("By {}, ", revision.author)}{ago(revision.created_at)}</span> };
    visit
        .render(&title, || {
            view! {
                <Heading title=title.clone() above=(format!("Request #{id}"), format!("/requests/{id}")) about=about.into_any() />
                <div class="card">{listing(&revision.schema)}</div>
            }
        })
        .await
}
