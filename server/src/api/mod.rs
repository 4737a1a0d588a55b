//! The REST API under `/api/v1`. Each handler calls one use case. The types here are the wire
//! format, and so a promise: fields may be added, never changed or removed.

mod environments;
mod extract;
mod links;
mod messages;
mod problem;
mod requests;
mod shared;
mod teams;
mod topics;
mod versions;

use axum::http::StatusCode;
use axum::routing::{get, post, put};
use axum::{Json, Router, middleware};
use countersign_workflow::Workflow;

use self::problem::Problem;

type Answer<T> = Result<Json<T>, Problem>;
type Created<T> = Result<(StatusCode, Json<T>), Problem>;

fn created<T>(thing: impl Into<T>) -> Created<T> {
    Ok((StatusCode::CREATED, Json(thing.into())))
}

pub fn router() -> Router<Workflow> {
    Router::new()
        .route("/environments", get(environments::list).post(environments::add))
        .route("/environments/{name}", get(environments::read))
        .route("/teams", get(teams::list).post(teams::add))
        .route("/teams/{team}", get(teams::read))
        .route("/teams/{team}/members", get(teams::members))
        .route("/teams/{team}/members/{user}", put(teams::set_member).delete(teams::remove_member))
        .route("/topics", get(topics::list).post(topics::add))
        .route("/topics/{topic}", get(topics::read))
        .route("/topics/{topic}/links", get(links::list).post(links::add))
        .route("/links/{id}", get(links::read).delete(links::remove))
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
        .route("/requests/{id}/approve", post(requests::approve))
        .route("/requests/{id}/request-changes", post(requests::ask_for_changes))
        .route("/requests/{id}/decline", post(requests::decline))
        .route("/requests/{id}/withdraw", post(requests::withdraw))
        .route("/requests/{id}/retry", post(requests::retry))
        .route("/requests/{id}/comments", post(requests::comment))
        .route("/requests/{id}/test", post(messages::test_on_request))
        .route("/promotions", get(requests::list_promotions).post(requests::promote))
        .route("/promotions/{id}", get(requests::read))
        .fallback(problem::no_such_route)
        .method_not_allowed_fallback(problem::no_such_method)
        .layer(middleware::map_response(problem::for_unreadable_address))
}
