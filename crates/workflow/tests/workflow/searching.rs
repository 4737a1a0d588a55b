//! Quick search.

use std::collections::BTreeSet;

use countersign_workflow::Paging;
use countersign_workflow::manage::NewTopic;
use countersign_workflow::queries::search::{Match, SearchKind};

use crate::support::{Shop, order, record};

fn names(matches: &[Match]) -> Vec<&str> {
    matches.iter().map(|each| each.name.as_str()).collect()
}

#[tokio::test]
async fn a_topic_is_found_by_any_of_its_words_and_a_request_by_its_number_or_topic() {
    let shop = Shop::open().await;
    let topic = NewTopic { name: "shop.high-value_Orders", team: "Orders", description: "" };
    shop.app.add_topic(&shop.author, &topic).await.unwrap();
    let request = shop.pending(&order(0)).await;
    let search = async |text| shop.app.search(text, 5).await.unwrap();

    let found = search("ORD").await;
    assert_eq!(names(&found.names), ["orders", topic.name]);
    assert_eq!((found.requests[0].id, found.is_complete), (request.id, true));
    assert_eq!(names(&search(" high value").await.names), [topic.name]);
    assert_eq!(names(&search("orders-value").await.names)[0], "orders");
    assert_eq!(search("#1").await.requests[0].id, request.id);
    for nothing in ["", "%", "rders", "\0", "99999999999999999999"] {
        let found = search(nothing).await;
        assert!(found.names.is_empty() && found.fields.is_empty() && found.requests.is_empty());
    }
}

#[tokio::test]
async fn a_field_is_found_while_the_latest_version_of_any_environment_has_it() {
    let shop = Shop::open().await;
    let search = async || shop.app.search("card_id", 5).await.unwrap().fields;
    shop.published(&record(r#",{"name":"giftCardId","type":"int","default":0}"#)).await;
    let found = search().await;
    assert_eq!((names(&found), found[0].place.as_str()), (vec!["giftCardId"], "orders-value"));

    shop.see_through(shop.promote("DEV", "TST", None).await.unwrap()).await;
    shop.published(&order(0)).await;
    assert_eq!(search().await.len(), 1);
    shop.see_through(shop.promote("DEV", "TST", None).await.unwrap()).await;
    assert_eq!(search().await, []);
}

#[tokio::test]
async fn a_field_is_found_by_its_path_as_pages_print_it() {
    let shop = Shop::open().await;
    let nested = |name: &str, field: &str| {
        format!(
            r#"{{"type":"record","name":"{name}","fields":[{{"name":"{field}","type":"string"}}]}}"#
        )
    };
    let (customer, line) = (nested("Customer", "email"), nested("Line", "sku"));
    shop.published(&record(&format!(
        r#",{{"name":"customer","type":{customer}}},{{"name":"lines","type":{{"type":"array","items":{line}}}}}"#
    )))
    .await;
    for (text, expected) in [
        ("customer.email", &["customer.email"][..]),
        ("Customer.em", &["customer.email"]),
        ("lines[].sku", &["lines[].sku"]),
        ("lines.sku", &["lines[].sku"]),
        ("customer", &["customer"]),
        ("customer.", &["customer"]),
        ("lines.email", &[]),
    ] {
        let found = shop.app.search(text, 5).await.unwrap().fields;
        assert_eq!(names(&found), expected, "{text}");
        assert!(found.iter().all(|each| each.owners.as_deref() == Some("Orders")));
    }
}

#[tokio::test]
async fn every_match_is_on_some_page() {
    let shop = Shop::open().await;
    shop.published(&order(30)).await;
    let (mut paging, mut found) = (Paging::first(7), Vec::new());
    loop {
        let page = shop.app.search_in(SearchKind::Fields, "f", &paging).await.unwrap();
        found.extend(page.items);
        let Some(next) = page.next else { break };
        paging.cursor = Some(next);
    }
    assert_eq!((found.len(), BTreeSet::from_iter(names(&found)).len()), (30, 30));
}

#[tokio::test]
async fn remarks_teams_and_people_are_found() {
    let shop = Shop::open().await;
    let request = shop.pending(&order(0)).await;
    shop.app
        .comment(&shop.owner, request.id, None, "Fine.\nSee ticket SHOP-412.", None)
        .await
        .unwrap();
    let search = async |text| shop.app.search(text, 5).await.unwrap();

    let remarks = search("shop-412").await.remarks;
    assert_eq!(
        (names(&remarks), &remarks[0].path),
        (vec!["See ticket SHOP-412."], &request.path())
    );
    assert_eq!(names(&search("analy").await.teams), ["Analytics"]);
    let people = search("OUTSI").await.people;
    assert_eq!((names(&people), &*people[0].place), (vec!["outsider"], "Analytics"));
    assert_eq!(search("shop.example").await.people, []);
}
