//! The REST API under `/api/v1`. Each handler calls one use case. The types here are the wire
//! format, and so a promise: fields may be added, never changed or removed.

mod account;
mod assignments;
mod audit;
mod centre;
mod change_sets;
mod claims;
mod clients;
mod data_contract;
mod decisions;
mod describe;
mod drift;
mod environments;
mod extract;
mod links;
mod messages;
mod notifications;
mod overview;
mod pause;
mod pipeline;
mod problem;
mod promotions;
mod repository;
mod requests;
mod routes;
mod rules;
mod set_level_or_delete;
mod shared;
mod sign_off;
mod sync;
mod table;
mod teams;
mod topics;
mod users;
mod versions;

use axum::body::Body;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use countersign_workflow::{Error, TeamId, Workflow};
use futures_util::Stream;

use self::problem::Problem;
use self::table::Table;

type Answer<T> = Result<Json<T>, Problem>;
type Created<T> = Result<(StatusCode, Json<T>), Problem>;

type Done = Result<StatusCode, Problem>;

/// The owners' name, or null for what has none yet.
fn owner(id: TeamId, name: String) -> Option<String> {
    (!id.is_nobody()).then_some(name)
}

fn file(
    media_type: &'static str,
    bytes: impl Stream<Item = Result<Vec<u8>, Error>> + Send + 'static,
) -> Response {
    ([(CONTENT_TYPE, media_type)], Body::from_stream(bytes)).into_response()
}

fn done(outcome: Result<(), Error>) -> Done {
    Ok(outcome.map(|()| StatusCode::NO_CONTENT)?)
}

fn created<T>(thing: impl Into<T>) -> Created<T> {
    Ok((StatusCode::CREATED, Json(thing.into())))
}

/// Made when it is asked for, since it is large and rarely wanted.
pub fn openapi() -> serde_json::Value {
    describe::document(&Table::filled().routes)
}

pub fn router() -> Router<Workflow> {
    (Table::filled().into_router())
        .route("/openapi.json", get(async || Json(openapi())))
        .fallback(problem::no_such_route)
        .method_not_allowed_fallback(problem::no_such_method)
        .layer(middleware::map_response(problem::for_unreadable_address))
}
