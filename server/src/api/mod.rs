//! The REST API under `/api/v1`. Each handler calls one use case. The types here are the wire
//! format, and so a promise: fields may be added, never changed or removed.

mod assignments;
mod audit;
mod claims;
mod decisions;
mod drift;
mod environments;
mod extract;
mod links;
mod messages;
mod notifications;
mod problem;
mod promotions;
mod requests;
mod shared;
mod sign_off;
mod sync;
mod teams;
mod topics;
mod upkeep;
mod versions;

use axum::http::StatusCode;
use axum::routing::{delete, get, post, put};
use axum::{Json, Router, middleware};
use countersign_workflow::requests::Word;
use countersign_workflow::teams::TeamId;
use countersign_workflow::{Error, Workflow};

use self::problem::Problem;

type Answer<T> = Result<Json<T>, Problem>;
type Created<T> = Result<(StatusCode, Json<T>), Problem>;

type Done = Result<StatusCode, Problem>;

/// The owners' name, or null for what has none yet.
fn owner(id: TeamId, name: String) -> Option<String> {
    (!id.is_nobody()).then_some(name)
}

fn done(outcome: Result<(), Error>) -> Done {
    Ok(outcome.map(|()| StatusCode::NO_CONTENT)?)
}

fn created<T>(thing: impl Into<T>) -> Created<T> {
    Ok((StatusCode::CREATED, Json(thing.into())))
}

pub fn router() -> Router<Workflow> {
    let say = |word: Word| post(move |call, id, body| sign_off::say(word, call, id, body));
    Router::new()
        .route("/environments", get(environments::list).post(environments::add))
        .route("/environments/{name}", get(environments::read))
        .route("/environments/{name}/policy", put(environments::set_policy))
        .route("/teams", get(teams::list).post(teams::add))
        .route("/teams/{team}", get(teams::read))
        .route("/teams/{team}/members", get(teams::members))
        .route("/teams/{team}/members/{user}", put(teams::set_member).delete(teams::remove_member))
        .route("/teams/{team}/fallback", put(teams::set_fallback))
        .route(
            "/teams/{team}/webhooks",
            get(notifications::webhooks).post(notifications::add_webhook),
        )
        .route("/teams/{team}/deliveries", get(notifications::deliveries))
        .route("/webhooks/{id}", delete(notifications::remove_webhook))
        .route("/webhooks/{id}/test", post(notifications::test_webhook))
        .route("/deliveries/{id}/redeliver", post(notifications::redeliver))
        .route("/preferences", get(notifications::preferences).put(notifications::set_preferences))
        .route("/topics", get(topics::list).post(topics::add))
        .route("/topics/{topic}", get(topics::read))
        .route("/topics/{topic}/links", get(links::list).post(links::add))
        .route("/links/{id}", get(links::read).delete(links::remove))
        .route("/prefixes/{prefix}/links", post(links::add_for_prefix))
        .route("/links/{id}/contract", put(links::set_contract).delete(links::remove_contract))
        .route("/links/{id}/accept", post(links::accept))
        .route("/links/{id}/copy", post(links::copy))
        .route("/topics/{topic}/centre", put(topics::set_centre))
        .route("/topics/{topic}/field-use/{environment}", get(topics::field_use))
        .route("/topics/{topic}/watch", put(notifications::watch).delete(notifications::unwatch))
        .route("/topics/{topic}/claims", get(claims::list).post(claims::add))
        .route("/claims/{id}/grant", post(claims::grant))
        .route("/claims/{id}/decline", post(claims::decline))
        .route("/subjects/{subject}/versions", get(versions::list))
        .route("/subjects/{subject}/versions/{environment}/{number}", get(versions::read))
        .route(
            "/subjects/{subject}/versions/{environment}/{number}/test",
            post(messages::test_on_version),
        )
        .route("/subjects/{subject}/standard", get(shared::standard).put(shared::follow))
        .route("/shared-subjects", get(shared::list).post(shared::add))
        .route("/shared-subjects/{subject}", get(shared::read))
        .route("/drafts", post(messages::draft))
        .route("/subjects/{subject}/comparison", get(versions::compare))
        .route("/requests", get(requests::list).post(requests::submit))
        .route("/requests/{id}", get(requests::read))
        .route("/requests/{id}/revisions", post(requests::revise))
        .route("/requests/{id}/approve", post(decisions::approve))
        .route("/requests/{id}/request-changes", post(decisions::ask_for_changes))
        .route("/requests/{id}/decline", post(decisions::decline))
        .route("/requests/{id}/withdraw", post(decisions::withdraw))
        .route("/requests/{id}/retry", post(decisions::retry))
        .route("/requests/{id}/comments", post(decisions::comment))
        .route("/requests/{id}/test", post(messages::test_on_request))
        .route("/requests/{id}/sign-off", say(Word::SignedOff))
        .route("/requests/{id}/object", say(Word::Objected))
        .route("/requests/{id}/override", say(Word::Overridden))
        .route("/level-changes", post(upkeep::change_level))
        .route("/deletions", post(upkeep::delete))
        .route("/restorations", post(upkeep::restore))
        .route("/promotions", get(requests::list_promotions).post(requests::promote))
        .route("/promotions/{id}", get(requests::read))
        .route("/environments/{name}/sync", get(sync::read).post(sync::start))
        .route("/environments/{name}/sync/problems", get(sync::problems))
        .route("/drift", get(drift::list))
        .route("/drift/{id}", get(drift::read))
        .route("/drift/{id}/acknowledge", post(drift::acknowledge))
        .route("/drift/{id}/fixed", post(drift::mark_fixed))
        .route("/unowned", get(assignments::unowned))
        .route("/assignments", post(assignments::assign))
        .route("/matrix", get(promotions::matrix))
        .route("/promotion-batches", post(promotions::promote_several))
        .route("/versions/{id}", get(versions::chain))
        .route("/audit", get(audit::list))
        .route("/audit/export", get(audit::export))
        .fallback(problem::no_such_route)
        .method_not_allowed_fallback(problem::no_such_method)
        .layer(middleware::map_response(problem::for_unreadable_address))
}
