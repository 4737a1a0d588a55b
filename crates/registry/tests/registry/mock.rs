//! A registry that gives canned replies.

use countersign_registry::{DryRun, RegistryError};
use countersign_schema::Level;
use serde_json::{Value, json};
use wiremock::matchers::{method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::{client, stock};

pub fn reply(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

pub fn absent(code: u16) -> ResponseTemplate {
    reply(404, json!({ "error_code": code, "message": "Not found." }))
}

pub fn version(number: i64, id: i64) -> ResponseTemplate {
    reply(200, json!({ "version": number, "id": id, "schema": "\"int\"", "references": null }))
}

/// Where a call is listed twice, the first reply is given once.
pub async fn registry(calls: Vec<(&str, ResponseTemplate)>) -> MockServer {
    let server = MockServer::start().await;
    for (index, (call, response)) in calls.iter().enumerate() {
        let (verb, route) = call.split_once(' ').unwrap();
        let mock = Mock::given(method(verb)).and(path(route)).respond_with(response.clone());
        let again = calls[index + 1..].iter().any(|(later, _)| later == call);
        if again { mock.up_to_n_times(1) } else { mock }.mount(&server).await;
    }
    server
}

pub const DRY_RUN: &str = "POST /compatibility/subjects/s/versions/latest";

pub async fn dry_run(
    response: ResponseTemplate,
    level: Level,
    live: &[i64],
) -> Result<DryRun, RegistryError> {
    let server = registry(vec![(DRY_RUN, response)]).await;
    client(&server.uri()).dry_run("s", &stock(""), Some(level), live).await
}
