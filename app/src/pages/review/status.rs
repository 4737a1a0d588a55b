//! Where a request stands, and what comes next.

use std::collections::BTreeSet;

use countersign_workflow::queries::EnvironmentVersions;
use countersign_workflow::requests::{Affected, Review, SignOffAnswer, State};
use countersign_workflow::{Actor, Pause};
use leptos::prelude::*;

use crate::components::{Callout, Tone, listed, progress_mark, rich};
use crate::islands::LiveStatus;
use crate::pages::versions_by_environment::Board;
use crate::web::paths;

pub fn callout(
    review: &Review,
    by_environment: &[EnvironmentVersions],
    actor: &Actor,
) -> Option<AnyView> {
    let request = &review.request;
    let (subject, environment) = (&request.subject, &request.environment);
    let reason = request.state_reason.as_deref();
    let ours = |text: &str| view! { <p>{rich(text)}</p> }.into_any();
    let theirs = || view! { <p class="prose">{reason.map(str::to_owned)}</p> }.into_any();

    let approved = match &review.approval_status.approved_by {
        None => format!("The policy of {environment} asked for no approval."),
        Some(approvers) => format!("Approved by {approvers}."),
    };
    let (tone, title, body) = match request.state {
        State::Pending => {
            let status = &review.approval_status;
            match (&status.shortage, review.why_sent_back()) {
                (Some(why), _) if status.lacks_approvers => {
                    (Tone::Warning, "Nobody can approve this request".to_owned(), ours(why))
                }
                (Some(why), _) => {
                    (Tone::Warning, "Nobody can give the sign-off".to_owned(), ours(why))
                }
                (_, Some(why)) => {
                    (Tone::Warning, "Not published: it needs a new review".to_owned(), ours(why))
                }
                _ if request.is_ready && !request.is_lone() => {
                    (Tone::Info, "Waits for the rest of its change set".to_owned(), ours(&approved))
                }
                _ => {
                    let about = match status.lacks_approvals() {
                        true => {
                            "It breaks a team whose link the owners have accepted, so approval alone does not publish it."
                        }
                        false => &approved,
                    };
                    (Tone::Warning, awaited_sign_offs(&status.affected)?, ours(about))
                }
            }
        }
        State::Published if !request.adds_a_schema() => {
            (Tone::Good, format!("Applied in {environment}"), ours(&approved))
        }
        State::ChangesRequested => (Tone::Warning, "Changes were requested".to_owned(), theirs()),
        State::Declined => (Tone::Neutral, "Declined".to_owned(), theirs()),
        State::Withdrawn => return None,
        State::Failed => (Tone::Bad, "Publishing failed".to_owned(), ours(reason?)),
        State::Publishing => {
            let (tone, title) = publishing(environment, reason.is_some());
            let text = reason.map(|reason| ours(&format!("{reason} Countersign keeps trying.")));
            let live = view! {
                <div class="actions">
                    <LiveStatus id=request.id.0 progress=progress_mark(request) />
                </div>
            };
            (tone, title, (text, live).into_any())
        }
        State::Published => {
            let version = request.version?;
            let here =
                by_environment.iter().find(|each| each.environment.id == request.environment_id)?;
            let is_pubsub = here.environment.pubsub_project().is_some();
            let live = here.versions.iter().find(|each| each.request_id == Some(request.id));
            let board = Board::new(subject, by_environment, actor);
            let promote = live.map(|live| board.promotions(here, live, "button primary"));
            let body = view! {
                <p>{approved}</p>
                {is_pubsub
                    .then_some(
                        view! {
                            <p>
                                "Attaching it to a Pub/Sub topic is an operator's step. The \
                                 version's page has the command."
                            </p>
                        },
                    )}
                <div class="actions">
                    {promote}
                    <a class="button" href=paths::version(&subject.name, environment, version)>
                        "See the version"
                    </a>
                </div>
            };
            (
                Tone::Good,
                format!("Published to {environment} as version {version}"),
                body.into_any(),
            )
        }
    };
    Some(
        view! {
            <Callout tone title>
                {body}
            </Callout>
        }
        .into_any(),
    )
}

/// The title for a request or a change set that waits for these teams. `None` if it waits for none.
pub fn awaited_sign_offs<'a>(affected: impl IntoIterator<Item = &'a Affected>) -> Option<String> {
    let awaited = Vec::from_iter(affected.into_iter().filter(|each| each.is_awaited()));
    let has_objected = |each: &Affected| each.answer == Some(SignOffAnswer::Objected);
    let teams = |test: &dyn Fn(&Affected) -> bool| {
        listed(BTreeSet::from_iter(
            awaited.iter().filter(|each| test(each)).map(|each| &each.impact.team),
        ))
    };
    let title = format!("Waits for sign-off from {}", teams(&|_| true));
    (!awaited.is_empty()).then(|| match teams(&has_objected).as_str() {
        "" => title,
        objectors => format!("{title}, after an objection from {objectors}"),
    })
}

/// The look and the title for a request or a change set that is approved and not yet published.
pub fn publishing(environment: &str, is_delayed: bool) -> (Tone, String) {
    match (use_context::<Option<Pause>>().flatten(), is_delayed) {
        (Some(_), _) => {
            (Tone::Warning, "Approved, and waits until publishing is resumed".to_owned())
        }
        (_, true) => (Tone::Warning, "Approved, and publishing is delayed".to_owned()),
        (_, false) => (Tone::Info, format!("Approved, and being published to {environment}")),
    }
}
