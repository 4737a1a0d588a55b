use countersign_schema::Grade;
use countersign_workflow::catalog::Policy;
use countersign_workflow::impact::Status;
use countersign_workflow::requests::{SignOffAnswer, SignOffDecision};

use super::*;
use crate::support::{file, schema};

fn without_value() -> String {
    proto(&[], "message Tag { string key = 1; reserved 2; }")
}

async fn with_readers() -> Repository {
    let (repository, _) = Repository::onboarded().await;
    repository.shop.member("biller", "Billing", Role::Member).await;
    repository.add_reader("Analytics", "traces", "resource.tags[].value").await;
    repository.add_reader("Billing", "metrics", "tag.key").await;
    repository.shop.set_policy("DEV", Policy { sign_off: true, ..Policy::default() }).await;
    repository
}

#[tokio::test]
async fn removing_a_field_from_an_import_names_its_topics_and_the_teams_that_it_breaks() {
    let repository = with_readers().await;
    let shop = &repository.shop;
    let without_value = without_value();
    let checked = shop.app.check_schema(COMMON, "DEV", file(&without_value)).await.unwrap();

    let used_by = Vec::from_iter(checked.used_by.iter().map(|each| each.name.as_str()));
    assert_eq!(used_by, ["logs-value", "metrics-value", RESOURCE, "traces-value"]);
    let impact =
        Vec::from_iter(checked.impact.iter().map(|each| (each.team.as_str(), each.status)));
    assert_eq!(impact, [("Analytics", Status::Breaks), ("Billing", Status::Safe)]);
    assert!(checked.impact[0].breaches[0].why.ends_with("This is on the topic `traces`."));
    assert_eq!(checked.verdict().grade, Grade::Breaking);

    let request = shop.submit_to(&shop.author, COMMON, "DEV", &without_value).await.unwrap();
    shop.approve(&shop.owner, &request).await.unwrap();
    assert_eq!(shop.missing(&request).await, ["Sign-off from Analytics"]);
}

#[tokio::test]
async fn in_a_set_a_broken_team_signs_off_once_on_its_own_topic() {
    let mut repository = with_readers().await;
    repository.edit(COMMON, "string value = 2;", "reserved 2;");
    assert_eq!(repository.check().await.verdict().grade, Grade::Breaking);
    let set = repository.submit().await;
    repository.approve_all(&set).await;
    assert_eq!(repository.work(&set).await.state(), State::Pending);

    let (answer, reason) = (SignOffAnswer::SignedOff, "");
    let decision = SignOffDecision { team: "Analytics", answer, revision: 1, reason };
    let traces = member(&set, "traces-value").id;
    repository.shop.app.decide_sign_off(&repository.analyst, traces, decision).await.unwrap();
    assert_eq!(repository.work(&set).await.state(), State::Published);
}

#[tokio::test]
async fn taking_the_broken_topic_out_of_the_set_does_not_get_past_its_consumer() {
    let mut repository = with_readers().await;
    repository.edit(COMMON, "string value = 2;", "reserved 2;");
    let (set, shop) = (repository.submit().await, &repository.shop);
    repository.approve_all(&set).await;
    shop.app.remove_from_change_set(&shop.author, member(&set, "traces-value").id).await.unwrap();

    assert_eq!(repository.work(&set).await.state(), State::Pending);
    assert_eq!(shop.missing(member(&set, COMMON)).await, ["Sign-off from Analytics"]);
}

#[tokio::test]
async fn nor_does_joining_a_request_on_the_topic_that_keeps_the_old_import() {
    let mut repository = with_readers().await;
    repository.edit("traces.proto", "tag = 2;", "tag = 2; string name = 3;");
    let (set, shop) = (repository.submit().await, &repository.shop);
    let common = shop.submit_to(&shop.author, COMMON, "DEV", &without_value()).await.unwrap();
    let common = shop.app.add_to_change_set(&shop.author, common.id, set.id).await.unwrap();
    let set = repository.work(&set).await;
    repository.approve_all(&set).await;

    assert_eq!(repository.work(&set).await.state(), State::Pending);
    assert_eq!(shop.missing(&common).await, ["Sign-off from Analytics"]);
}

#[tokio::test]
async fn rule_12_a_topic_that_cannot_be_read_is_not_safe_from_its_import() {
    let repository = with_readers().await;
    let shop = &repository.shop;
    let damage = "UPDATE versions SET format = 'thrift' WHERE schema_text LIKE '%Metric%'";
    shop.installation.execute(damage).await;
    let request = shop.submit_to(&shop.author, COMMON, "DEV", &without_value()).await.unwrap();
    assert!(shop.missing(&request).await.contains(&"Sign-off from Billing".to_owned()));
}

/// Publishes a first version of `orders`, whose imported tag Analytics reads.
async fn import_into_orders(repository: &mut Repository) {
    let order = proto(&[], "message Order { Tag tag = 1; } message Tag { string value = 2; }");
    let shop = &repository.shop;
    let link = shop.link("Analytics", "DEV", LinkRole::Consumer, schema(&order)).await;
    shop.app.accept_link(&shop.owner, link.id, None).await.unwrap();
    let order = proto(&[COMMON], "message Order { Tag tag = 1; }");
    repository.files.insert("proto/orders.proto".to_owned(), order);
    let manifest = repository.files.get_mut("countersign.toml").unwrap();
    manifest.push_str("orders-value = 'proto/orders.proto'");
    repository.see_through(&repository.submit().await).await;
}

async fn imported_during_its_review() -> (Repository, Request) {
    let (mut repository, _) = Repository::onboarded().await;
    let shop = &repository.shop;
    let common = shop.submit_to(&shop.author, COMMON, "DEV", &without_value()).await.unwrap();
    import_into_orders(&mut repository).await;
    (repository, common)
}

#[tokio::test]
async fn a_topic_that_imports_the_type_during_its_review_shows_in_its_verdict() {
    let (repository, common) = imported_during_its_review().await;
    let review = repository.shop.app.review(common.id).await.unwrap();
    assert!(review.approval_status.verdict.summary.starts_with("It breaks Analytics."));
}

#[tokio::test]
async fn the_push_finds_such_a_topic_too_if_the_job_is_behind() {
    let (repository, common) = imported_during_its_review().await;
    let shop = &repository.shop;
    shop.installation.execute("DELETE FROM impacts").await;
    shop.approve(&shop.owner, &common).await.unwrap();
    let sent_back = shop.work(&common).await;
    assert_eq!((sent_back.state, sent_back.round), (State::Pending, 2));
    let review = shop.app.review(common.id).await.unwrap();
    assert_eq!(review.approval_status.verdict.grade, Grade::Breaking);
}

#[tokio::test]
async fn a_team_that_has_signed_off_for_one_topic_is_asked_again_for_a_new_one() {
    let mut repository = with_readers().await;
    let shop = &repository.shop;
    let common = shop.submit_to(&shop.author, COMMON, "DEV", &without_value()).await.unwrap();
    shop.say(&repository.analyst, &common, SignOffAnswer::SignedOff, "").await.unwrap();
    assert_eq!(shop.missing(&common).await, ["1 approval from Orders"]);
    import_into_orders(&mut repository).await;

    let missing = repository.shop.missing(&common).await;
    assert_eq!(missing, ["1 approval from Orders", "Sign-off from Analytics"]);
}

#[tokio::test]
async fn a_type_moves_between_two_imports_of_a_topic_that_stays_outside_the_set() {
    let mut repository = Repository::new().await;
    let unit = "message Unit { string name = 1; }";
    repository.edit(COMMON, "message Tag", &format!("{unit} message Tag"));
    repository.see_through(&repository.submit().await).await;
    repository.add_reader("Analytics", "traces", "tag.key").await;
    repository.shop.set_policy("DEV", Policy { sign_off: true, ..Policy::default() }).await;
    repository.shop.dev.set_level("NONE").await;

    repository.edit(COMMON, unit, "");
    repository.edit(RESOURCE, "message Resource", &format!("{unit} message Resource"));
    let manifest = format!("roots = ['proto']\n[subjects]\n'{RESOURCE}' = 'proto/{RESOURCE}'");
    repository.files.insert("countersign.toml".to_owned(), manifest);
    let set = repository.see_through(&repository.submit().await).await;
    assert_eq!(subjects(&set), [COMMON, RESOURCE]);
}
