//! Every write but a registration is refused, and says where to ask.

use axum::body::Body;
use axum::http::header::USER_AGENT;
use axum::http::{HeaderMap, Method};
use countersign_registry::wire::Answer;
use countersign_schema::Level;
use serde_json::json;

use crate::call::{Call, json_in};
use crate::refusal::{NOT_PERMITTED, Refusal, Result};

async fn refusal(call: &Call) -> Refusal {
    let workflow = &call.gateway.workflow;
    let subject = match call.subject() {
        Ok(name) => workflow.subject(name).await.ok(),
        Err(_) => None,
    };
    let page = workflow.link_to(&subject.map_or("/topics".to_owned(), |subject| subject.path()));
    let message = format!(
        "The gateway changes no setting and deletes nothing in {}. To change a compatibility \
         level or delete a version, file a request at {page}",
        call.upstream.environment.name
    );
    Refusal::new(NOT_PERMITTED, message)
}

pub async fn other(call: Call, method: Method) -> Refusal {
    match method.is_safe() {
        true => Refusal::new(404, "The gateway has no such route."),
        false => refusal(&call).await,
    }
}

/// Serializers ask before all else, and go on to name the subject after its topic only on a 404.
pub async fn no_associations(_: Call) -> Refusal {
    Refusal::new(404, "The gateway keeps no associations.")
}

/// KafkaJS sets a level after registering under a subject that has none of its own, and throws if
/// that fails. So this one write succeeds, changes nothing, and names the level that is in force.
pub async fn set_level(call: Call, headers: HeaderMap, body: Body) -> Result<Answer> {
    let (subject, body) = (call.subject()?, json_in(body).await?);
    let is_kafkajs = (headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()))
        .is_some_and(|agent| agent.starts_with("@kafkajs/"));
    let only_level = body.as_object().filter(|all| all.len() == 1).map(|_| &body["compatibility"]);
    let Some(asked) = only_level.and_then(|level| level.as_str()?.parse::<Level>().ok()) else {
        return Err(refusal(&call).await);
    };
    let own = call.upstream.get(&call.upstream.path("/config", subject)).await?;
    let in_force = call.upstream.client()?.level(&call.upstream.full_name(subject)).await?;
    let in_force = in_force.unwrap_or_default();
    // BACKWARD is what it sends unless it is told otherwise.
    if own.status == 404 && (is_kafkajs || asked == in_force || asked == Level::Backward) {
        return Ok(Answer(json!({ "compatibility": in_force })));
    }
    Err(refusal(&call).await)
}
