//! The client against replies that other registries, gateways and bad days produce.

use std::time::Duration;

use countersign_registry::{Connector, Credentials, DryRun, RegistryError};
use countersign_schema::Level;
use serde_json::{Value, json};
use wiremock::matchers::{basic_auth, bearer_token, method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::{client, stock};

fn reply(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

fn absent(code: u16) -> ResponseTemplate {
    reply(404, json!({ "error_code": code, "message": "Not found." }))
}

fn version(number: i64, id: i64) -> ResponseTemplate {
    reply(200, json!({ "version": number, "id": id, "schema": "\"int\"", "references": null }))
}

/// Where a call is listed twice, the first reply is given once.
async fn registry(calls: Vec<(&str, ResponseTemplate)>) -> MockServer {
    let server = MockServer::start().await;
    for (index, (call, response)) in calls.iter().enumerate() {
        let (verb, route) = call.split_once(' ').unwrap();
        let mock = Mock::given(method(verb)).and(path(route)).respond_with(response.clone());
        let again = calls[index + 1..].iter().any(|(later, _)| later == call);
        if again { mock.up_to_n_times(1) } else { mock }.mount(&server).await;
    }
    server
}

const DRY_RUN: &str = "POST /compatibility/subjects/s/versions/latest";

async fn dry_run(
    response: ResponseTemplate,
    level: Level,
    live: &[i64],
) -> Result<DryRun, RegistryError> {
    let server = registry(vec![(DRY_RUN, response)]).await;
    client(&server.uri()).dry_run("s", &stock(""), Some(level), live).await
}

#[tokio::test]
async fn every_version_is_asked_where_latest_means_only_the_latest() {
    let server = registry(vec![
        (DRY_RUN, reply(200, json!({ "is_compatible": true }))),
        ("POST /compatibility/subjects/s/versions/4", reply(200, json!({ "is_compatible": true }))),
        (
            "POST /compatibility/subjects/s/versions/1",
            reply(200, json!({ "is_compatible": false, "messages": ["qty"] })),
        ),
    ])
    .await;
    let answer =
        client(&server.uri()).dry_run("s", &stock(""), Some(Level::FullTransitive), &[1, 4]).await;
    assert_eq!(answer, Ok(DryRun::Fails(vec!["qty".to_owned()])));
}

#[tokio::test]
async fn only_a_coded_404_means_a_new_subject() {
    for code in [40401, 40402] {
        assert_eq!(dry_run(absent(code), Level::Backward, &[]).await, Ok(DryRun::Passes));
    }
    let wrong_address = dry_run(reply(404, json!("Not Found")), Level::Backward, &[]).await;
    assert!(matches!(wrong_address, Err(RegistryError::NotARegistry(_))));
}

#[tokio::test]
async fn a_denial_that_looks_like_absence_is_called_a_denial() {
    assert!(matches!(
        dry_run(absent(40401), Level::Backward, &[1]).await,
        Err(RegistryError::Denied(_))
    ));
    let server = registry(vec![("POST /subjects/s/versions", absent(40401))]).await;
    assert!(matches!(
        client(&server.uri()).register("s", &stock("")).await,
        Err(RegistryError::Denied(_))
    ));
}

#[tokio::test]
async fn a_no_where_nothing_can_conflict_is_invalid_or_spurious() {
    let confluent = reply(200, json!({ "is_compatible": false, "messages": ["Invalid schema"] }));
    assert!(matches!(
        dry_run(confluent, Level::Backward, &[]).await,
        Err(RegistryError::Invalid(_))
    ));
    let apicurio = reply(200, json!({ "is_compatible": false }));
    assert_eq!(dry_run(apicurio, Level::None, &[1]).await, Ok(DryRun::Passes));
}

#[tokio::test]
async fn the_level_falls_back_to_the_global_one_or_is_unknown() {
    let global = reply(200, json!({ "compatibilityLevel": "FULL" }));
    let server = registry(vec![("GET /config/s", absent(40408)), ("GET /config", global)]).await;
    assert_eq!(client(&server.uri()).level("s").await, Ok(Some(Level::Full)));
    let server =
        registry(vec![("GET /config/s", absent(40401)), ("GET /config", reply(403, json!({})))])
            .await;
    assert_eq!(client(&server.uri()).level("s").await, Ok(None));
}

#[tokio::test]
async fn the_version_is_read_back_past_a_lagging_follower_and_a_look_alike() {
    let server = registry(vec![
        ("POST /subjects/s/versions", reply(200, json!({ "id": 8 }))),
        ("POST /subjects/s", absent(40403)),
        ("POST /subjects/s", version(1, 3)),
        ("GET /subjects/s/versions", reply(200, json!([1, 5]))),
        ("GET /subjects/s/versions/1", version(1, 3)),
        ("GET /subjects/s/versions/5", version(5, 8)),
    ])
    .await;
    assert_eq!(client(&server.uri()).register("s", &stock("")).await.unwrap().version, 5);
}

#[tokio::test]
async fn a_push_that_cannot_be_read_back_is_not_a_success() {
    let server = registry(vec![
        ("POST /subjects/s/versions", reply(200, json!({ "id": 8 }))),
        ("POST /subjects/s", absent(40403)),
    ])
    .await;
    let push = client(&server.uri()).register("s", &stock("")).await;
    assert!(matches!(push, Err(RegistryError::Unavailable { .. })));
}

#[tokio::test]
async fn a_short_retry_after_is_waited_out_and_a_long_one_passed_on() {
    let busy = |seconds| reply(429, json!({})).insert_header("Retry-After", seconds);
    let server =
        registry(vec![("GET /subjects", busy("0")), ("GET /subjects", reply(200, json!(["a"])))])
            .await;
    assert_eq!(client(&server.uri()).subjects().await.unwrap(), ["a"]);

    let server = registry(vec![("GET /subjects", busy("30"))]).await;
    let Err(RegistryError::Unavailable { retry_after, .. }) =
        client(&server.uri()).subjects().await
    else {
        panic!("a 429 is temporary");
    };
    assert_eq!(retry_after, Some(Duration::from_secs(30)));
    assert_eq!(server.received_requests().await.unwrap().len(), 1);
}

#[tokio::test]
async fn a_lasting_500_is_tried_three_times_and_silence_times_out() {
    let server =
        registry(vec![("GET /subjects", ResponseTemplate::new(500).set_body_string("Oops"))]).await;
    let error = client(&server.uri()).subjects().await.unwrap_err();
    assert_eq!(
        error.to_string(),
        "The registry is unreachable: it answered 500 Internal Server Error."
    );
    assert_eq!(server.received_requests().await.unwrap().len(), 3);

    let server =
        registry(vec![("GET /subjects", reply(200, json!([])).set_delay(Duration::from_secs(60)))])
            .await;
    let impatient = Connector::with_timeout(Duration::from_millis(50));
    let error = impatient
        .client(&server.uri().parse().unwrap(), Credentials::None)
        .unwrap()
        .subjects()
        .await;
    assert_eq!(error, Err(RegistryError::unavailable("it did not answer in time")));
}

#[tokio::test]
async fn credentials_are_sent_under_a_base_path_and_never_quoted() {
    let server = MockServer::start().await;
    let subjects = || Mock::given(path("/apis/ccompat/v7/subjects"));
    subjects()
        .and(basic_auth("ci", "s3cret"))
        .respond_with(reply(200, json!([])))
        .mount(&server)
        .await;
    subjects().and(bearer_token("t0ken")).respond_with(reply(200, json!([]))).mount(&server).await;
    subjects()
        .respond_with(reply(401, json!({ "message": "Bad expired-t0ken or Y2k6b2xk" })))
        .mount(&server)
        .await;

    let url = format!("{}/apis/ccompat/v7/", server.uri()).parse().unwrap();
    let connect = async |credentials| {
        Connector::default().client(&url, credentials).unwrap().subjects().await
    };
    assert!(
        connect(Credentials::Basic { username: "ci".into(), password: "s3cret".into() })
            .await
            .is_ok()
    );
    assert!(connect(Credentials::Bearer { token: "t0ken".into() }).await.is_ok());
    let denied = connect(Credentials::Bearer { token: "expired-t0ken".into() }).await;
    assert!(denied.unwrap_err().to_string().contains("401 Unauthorized: Bad *** or"));
    let denied =
        connect(Credentials::Basic { username: "ci".into(), password: "old".into() }).await;
    assert!(denied.unwrap_err().to_string().contains("or ***"), "as sent, in base 64");
}

#[tokio::test]
async fn a_redirect_or_a_web_page_is_not_a_registry() {
    let redirect = ResponseTemplate::new(302).insert_header("Location", "/login");
    for response in [redirect, ResponseTemplate::new(200).set_body_string("<html>")] {
        let server = registry(vec![("GET /subjects", response)]).await;
        assert!(matches!(
            client(&server.uri()).subjects().await,
            Err(RegistryError::NotARegistry(_))
        ));
        assert_eq!(server.received_requests().await.unwrap().len(), 1);
    }
}
