//! A request's page: the verdict, the changes, who is affected, the conversation, the decision.

mod act;
pub mod affected;
mod change_set;
pub mod conversation;
pub mod decision;
mod deprecations;
pub mod policy;
pub mod revision;
pub mod status;
pub mod waiver;

pub use act::{act, act_on};

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use countersign_schema::Change;

use countersign_workflow::requests::{Action, Comparison, Request, Review, State};
use countersign_workflow::{Actor, ChangeSetId, Code, Error, Refusal, RequestId};
use leptos::prelude::*;

use super::approvals;
use crate::components::{
    Button, Callout, Card, FieldTree, Heading, Tone, ago, change_list, data_contract_card,
    diff_against_version, environment_badge, hidden, link, reference_list, refusal_callout,
    request_badge, rich, used_by_card, verdict,
};
use crate::pages::topics::clients;
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(id): Path<RequestId>, visit: Visit) -> Reply {
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let review = match workflow.review(id).await {
        Ok(review) => review,
        // Change sets take their numbers from the same sequence.
        Err(Error::Refused(_)) if workflow.change_set(ChangeSetId(id.0)).await.is_ok() => {
            return Ok(Redirect::to(&ChangeSetId(id.0).path()).into_response());
        }
        Err(error) => return Err(error.into()),
    };
    let Review { request, revision, base, .. } = &review;
    let comparison = workflow.comparison_in(&review).await?;
    let diff = match &review.version_to_delete {
        _ if request.adds_a_schema() => {
            Some(diff_against_version(base.as_ref(), &revision.schema).await?)
        }
        Some(version_to_delete) => {
            Some(diff_against_version(None, &version_to_delete.schema).await?)
        }
        None => None,
    };
    let first = base.is_none().then(|| revision.source()).flatten();
    let tree = FieldTree::of(first, review.data_contract.masked()).await?;
    let readers = deprecations::readers(workflow, &review).await?;
    let last_read =
        workflow.note_visit(actor, request).await?.filter(|_| revision.author != actor.name);

    let set = match request.is_lone() {
        true => None,
        false => Some(workflow.change_set(request.change_set_id).await?),
    };
    let sets_to_join = workflow.change_sets_to_join(actor, request).await?;

    let by_environment = match request.version {
        Some(_) => workflow.stored_versions_by_environment(&request.subject).await?,
        None => Vec::new(),
    };
    let unread = workflow.refresh_pending(std::slice::from_ref(request)).await?;
    let title = format!("{} #{id}", request.subject.name);
    let above = (
        request.subject.topic.as_ref().unwrap_or(&request.subject.name).clone(),
        request.subject.path(),
    );
    visit
        .render(&title, || {
            let discussion = |change: &Change| {
                Some(
                    (
                        deprecations::on_change(&readers, change),
                        conversation::on_change(&review, change, actor),
                    )
                        .into_any(),
                )
            };
            let test = request.adds_a_schema().then(|| format!("{}/test", request.path()));
            let next = approvals::next::buttons(
                &visit.form,
                request.change_set_id,
                review.waits_for(actor),
            );
            let actions = (decision::author_actions(&review, actor), next);
            view! {
                <Heading title=title.clone() above about=summary(request)>
                    {test
                        .map(|test| {
                            view! {
                                <a class="button" href=test>
                                    "Test a message"
                                </a>
                            }
                        })}
                    {actions}
                </Heading>
                {set.as_ref().map(|set| change_set::banner(request, set))}
                {status::callout(&review, &by_environment, actor)}
                {unread.map(|error| registry_unread(&request.environment, &error))}
                {policy::exceptions(&review)}
                {validation(&review, &comparison, actor)}
                {last_read.map(|read| since_last_read(request, read))}
                {source(&review)}
                {remarks(&review)}
                {waiver::cards(&review, actor)}
                {review.explanation.as_ref().and_then(|found| change_list(found, discussion))}
                {request.imported_as.is_none().then(|| affected::card(&review, actor))}
                {clients::in_review(&review, actor)}
                {used_by_card(&review.used_by)}
                {reference_list(
                    &request.environment,
                    &revision.references,
                    base.as_ref().filter(|_| request.adds_a_schema()).map(|base| &base.references),
                )}
                {tree.view()}
                {diff}
                {data_contract_card(&review.data_contract.masked())}
                {conversation::card(&review)}
                {request.imported_as.is_none().then(|| policy::needs(&review))}
                {decision::form(&review, actor)}
                {change_set::join_form(&sets_to_join, &visit.form)}
            }
        })
        .await
}

fn summary(request: &Request) -> AnyView {
    let what = match (&request.source_environment, request.source_version) {
        (Some(from), Some(number)) => view! {
            " requested the promotion of "
            <a href=paths::version(
                &request.subject.name,
                from,
                number,
            )>{format!("version {number} of {from}")}</a>
            " to"
        }
        .into_any(),
        _ => format!(" requested a {} in", request.what()).into_any(),
    };
    view! {
        {request_badge(request)}
        <span>
            <strong>{request.requester.clone()}</strong>
            {what}
        </span>
        {environment_badge(&request.environment)}
        <span>"· "{ago(request.created_at)}</span>
        {(request.revision > 1)
            .then(|| {
                view! {
                    <span>
                        "· "
                        <a href=format!(
                            "{}/revisions/{}",
                            request.path(),
                            request.revision,
                        )>{format!("what revision {} changed", request.revision)}</a>
                    </span>
                }
            })}
    }
    .into_any()
}

pub fn validation(review: &Review, comparison: &Comparison, actor: &Actor) -> AnyView {
    let Request { environment, state, imported_as, .. } = &review.request;
    if let Some(name) = imported_as {
        return view! {
            <Callout tone=Tone::Neutral title=name.clone()>
                <p>"It was decided there, and Countersign has not checked it."</p>
            </Callout>
        }
        .into_any();
    }
    if let Some(number) = review.overtaken_by {
        let (id, may_rebase) = (review.request.id, review.check(actor, Action::Rebase).is_ok());
        return view! {
            <Callout
                tone=Tone::Warning
                title=format!("{environment} has moved on to version {number}")
            >
                <p>
                    "The changes below are against what came before, so an approval would not \
                     publish this."
                </p>
                {may_rebase
                    .then(|| {
                        view! {
                            <form class="actions" method="post">
                                {hidden("request", id)}
                                <Button
                                    label="Compare with the new version"
                                    does="rebase"
                                    look="primary"
                                />
                            </form>
                        }
                    })}
            </Callout>
        }
        .into_any();
    }
    match review.request.objections() {
        // The cause of the failure stands above, and is newer than any verdict.
        _ if *state == State::Failed => ().into_any(),
        reasons if reasons.is_empty() => {
            let shown = || verdict(environment, &review.approval_status.verdict, comparison);
            review.request.adds_a_schema().then(shown).into_any()
        }
        _ if matches!(state, State::Declined | State::Withdrawn) => ().into_any(),
        reasons => {
            let message = format!(
                "{environment} would refuse it now, so an approval would end in a failure. It \
                 needs a new revision."
            );
            refusal_callout(&Refusal { reasons, ..Code::SchemaIncompatible.because(message) })
        }
    }
}

pub fn registry_unread(environment: &str, error: &str) -> AnyView {
    let text = rich(&format!(
        "{error} It may have a newer version than this page shows. That is checked again before anything is published."
    ));
    view! {
        <Callout tone=Tone::Warning title=format!("The registry of {environment} could not be read")>
            <p>{text}</p>
        </Callout>
    }
    .into_any()
}

fn since_last_read(request: &Request, read: i64) -> AnyView {
    let href = format!("{}/revisions/{}?against={read}", request.path(), request.revision);
    view! {
        <Callout tone=Tone::Info title=format!("Revised since you read revision {read}")>
            <p>
                <a href=href>"See what differs"</a>
            </p>
        </Callout>
    }
    .into_any()
}

/// Where a pipeline's revision comes from.
fn source(Review { revision, .. }: &Review) -> Option<AnyView> {
    let sender = revision
        .service_team
        .as_ref()
        .map(|team| format!("Sent for {} by a service token of {team}. ", revision.author));
    let commit = revision.commit_url.as_ref().map(|url| ("Commit: ", link(url, url)));
    (sender.is_some() || commit.is_some())
        .then(|| view! { <p class="muted prose">{sender}{commit}</p> }.into_any())
}

pub fn remarks(review: &Review) -> Option<AnyView> {
    let event = review
        .latest_remarks()
        .filter(|event| review.request.force_reason.as_ref() != Some(&event.body))?;
    let (title, body) =
        (format!("Remarks from {}", event.user.as_deref().unwrap_or_default()), event.body.clone());
    Some(
        view! {
            <Card title>
                <p class="prose">{body}</p>
            </Card>
        }
        .into_any(),
    )
}
