use countersign_workflow::Code;
use countersign_workflow::requests::NewSubjectOperation;

use super::*;
use crate::support::{Refused, order};

#[tokio::test]
async fn two_requests_that_are_joined_wait_for_each_other() {
    let repository = Repository::new().await;
    let shop @ Shop { app, author, .. } = &repository.shop;
    let orders = shop.pending(&order(0)).await;
    let logs = shop.submit_to(author, "logs-value", "DEV", &order(0)).await.unwrap();
    let offered = app.change_sets_to_join(author, &logs).await.unwrap();
    assert_eq!(Vec::from_iter(offered.iter().map(|each| each.id)), [orders.change_set_id]);
    let by_another = app.add_to_change_set(&shop.colleague, logs.id, orders.change_set_id).await;
    assert_eq!(by_another.code(), Code::Forbidden);

    let logs = app.add_to_change_set(author, logs.id, orders.change_set_id).await.unwrap();
    app.rename_change_set(author, logs.change_set_id, "Orders in the logs").await.unwrap();
    app.comment_on_change_set(&shop.owner, logs.change_set_id, "Why both?", None).await.unwrap();
    let set = app.change_set(logs.change_set_id).await.unwrap();
    let review = app.change_set_review(set.id).await.unwrap();
    let last = review.events.last().unwrap();
    assert_eq!(
        (&*set.title, &*last.event.body, last.subjects.len()),
        ("Orders in the logs", "Why both?", 2)
    );

    shop.approve(&shop.owner, &orders).await.unwrap();
    assert_eq!(repository.work(&set).await.state(), State::Pending);
    app.remove_from_change_set(author, logs.id).await.unwrap();
    let set = repository.work(&set).await;
    assert_eq!((set.state(), subjects(&set)), (State::Published, vec!["orders-value"]));
}

#[tokio::test]
async fn a_member_that_others_import_is_neither_revised_nor_removed_alone() {
    let repository = Repository::new().await;
    let (set, shop) = (repository.submit().await, &repository.shop);
    let (common, other) = (member(&set, COMMON), proto(&[], "message Tag {}"));
    assert_eq!(shop.revise(&shop.author, common, &other).await.code(), Code::WrongState);
    assert_eq!(shop.app.remove_from_change_set(&shop.author, common.id).await.code(), Code::InUse);
    repository.see_through(&set).await;
}

#[tokio::test]
async fn a_submission_of_some_files_cannot_change_an_import_under_the_others() {
    let mut repository = Repository::new().await;
    repository.submit().await;
    let manifest = repository.files.get_mut("countersign.toml").unwrap();
    *manifest = manifest.replace("\"logs-value\"", "# ");
    repository.edit(COMMON, "value = 2;", "value = 2; string unit = 3;");
    let refusal = repository.submit_to("DEV").await.refusal();
    assert!(refusal.message.starts_with("`logs-value` in change set"), "{}", refusal.message);
}

#[tokio::test]
async fn nor_one_that_they_import_through_another() {
    let mut repository = Repository::new().await;
    let log = proto(&[RESOURCE], "message Log { Resource resource = 1; }");
    repository.files.insert("proto/logs.proto".to_owned(), log);
    repository.submit().await;
    let manifest = repository.files.get_mut("countersign.toml").unwrap();
    *manifest = manifest.replace("\"logs-value\"", "# ");
    repository.edit(COMMON, "value = 2;", "value = 2; string unit = 3;");
    assert_eq!(repository.submit_to("DEV").await.code(), Code::InUse);
}

#[tokio::test]
async fn files_cannot_be_added_to_a_deletion() {
    let repository = Repository::new().await;
    let shop = &repository.shop;
    shop.published(&order(0)).await;
    let new = NewSubjectOperation { subject: "orders-value", environment: "DEV", reason: "Junk." };
    let deletion = shop.app.request_deletion(&shop.author, &new, 1).await.unwrap();
    let revises = Some(deletion.change_set_id);
    let new = NewChangeSet { environment: "DEV", revises, ..Default::default() };
    let refusal = repository.submit_as(&shop.author, new).await.refusal();
    assert_eq!(refusal.message, "A change set holds either new schemas or promotions.");
}

#[tokio::test]
async fn a_title_that_lists_the_subjects_follows_them() {
    let shop = Shop::open().await;
    let set = shop.pending(&order(0)).await;
    let title = async || shop.app.request(set.id).await.unwrap().change_set_title.unwrap();
    let mut added = Vec::new();
    for topic in ["a", "b"] {
        shop.add_topic(topic, "Orders").await.unwrap();
        let subject = format!("{topic}-value");
        let request = shop.submit_to(&shop.author, &subject, "DEV", &order(0)).await.unwrap();
        let set = shop.app.request(set.id).await.unwrap().change_set_id;
        added.push(shop.app.add_to_change_set(&shop.author, request.id, set).await.unwrap());
    }
    assert_eq!(title().await, "Changes to orders-value, a-value and b-value");
    shop.app.remove_from_change_set(&shop.author, added[0].id).await.unwrap();
    assert_eq!(title().await, "Changes to orders-value and b-value");

    shop.app.rename_change_set(&shop.author, added[1].change_set_id, "Tenants").await.unwrap();
    shop.app.remove_from_change_set(&shop.author, added[1].id).await.unwrap();
    assert_eq!(title().await, "Tenants");
}
