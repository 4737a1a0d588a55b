//! A reviewer's list of what waits, and the way through it.

use countersign_schema::Grade;
use countersign_workflow::queries::{ApprovalsFilter, Waiting};
use countersign_workflow::requests::{NewRequest, Request};
use countersign_workflow::{Code, Paging};

use crate::support::{Refused, Shop, breaking_order, file, order};

fn filter(query: &str) -> countersign_workflow::Result<ApprovalsFilter> {
    let pairs = Vec::from_iter(url::form_urlencoded::parse(query.as_bytes()).into_owned());
    let get =
        |name: &str| pairs.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
    ApprovalsFilter::named(|name| get(name).unwrap_or_default())
}

fn topic(waiting: &Waiting) -> String {
    waiting.first.subject.topic.clone().unwrap()
}

/// Oldest first: `carts` by author, `orders` by author, which breaks Analytics, and `refunds` by
/// colleague, from a commit.
async fn three_waiting() -> (Shop, [Request; 3]) {
    let shop = Shop::open().await;
    shop.published(&breaking_order()).await;
    shop.reader_of("Analytics", "total").await;
    for name in ["carts", "refunds"] {
        shop.add_topic(name, "Orders").await.unwrap();
    }
    let text = order(0);
    let carts = shop
        .hours_ago(100, shop.submit_to(&shop.author, "carts-value", "DEV", &text))
        .await
        .unwrap();
    let orders = shop.pending(&text).await;
    let new = NewRequest {
        subject: "refunds-value",
        environment: "DEV",
        schema: file(&text),
        remarks: "For the Überweisung flow.",
        commit_url: Some("https://git.example/commit/abc1234"),
        ..NewRequest::default()
    };
    let refunds = shop.app.submit(&shop.colleague, &new).await.unwrap();
    (shop, [carts, orders, refunds])
}

#[tokio::test]
async fn the_list_has_each_verdict_and_is_filtered_and_sorted_by_what_it_shows() {
    let (shop, [_, orders, _]) = three_waiting().await;
    let list = async |actor, query| {
        shop.app.approvals(actor, &filter(query).unwrap(), &Paging::default()).await.unwrap().items
    };

    let all = list(&shop.owner, "").await;
    assert_eq!(
        all[1].verdict,
        Some(shop.app.review(orders.id).await.unwrap().approval_status.verdict)
    );
    assert_eq!(Vec::from_iter(&all[1].broken_teams), ["Analytics"]);
    assert_eq!(
        (&*all[2].remarks, all[2].verdict.as_ref().unwrap().grade),
        ("For the Überweisung flow.", Grade::Safe)
    );
    assert_eq!([all[0].first.what(), all[1].first.what()], ["new schema", "schema change"]);
    for (query, expected) in [
        ("", "carts orders refunds"),
        ("sort=newest", "refunds orders carts"),
        ("sort=worst", "orders carts refunds"),
        ("sort=safest", "carts refunds orders"),
        ("sort=teams_broken", "orders carts refunds"),
        ("sort=commit", "refunds carts orders"),
        ("verdict=safe", "carts refunds"),
        ("breaks=analytics", "orders"),
        ("author=Coll", "refunds"),
        ("q=ABC123", "refunds"),
        ("q=überweisung", "refunds"),
        ("days=3", "carts"),
        ("environment=TST", ""),
    ] {
        assert_eq!(
            Vec::from_iter(list(&shop.owner, query).await.iter().map(topic)).join(" "),
            expected,
            "{query}"
        );
    }
    assert_eq!(filter("sort=sideways").code(), Code::Invalid);

    let theirs = list(&shop.outsider, "").await;
    assert_eq!((theirs.len(), theirs[0].needs_sign_off, all[1].needs_sign_off), (1, true, false));

    let first =
        shop.app.approvals(&shop.owner, &filter("").unwrap(), &Paging::first(2)).await.unwrap();
    let rest = Paging { cursor: first.next, limit: Some(2) };
    let rest = shop.app.approvals(&shop.owner, &filter("").unwrap(), &rest).await.unwrap();
    assert_eq!(
        (first.items.len(), topic(&rest.items[0]), rest.next),
        (2, "refunds".to_owned(), None)
    );
}

#[tokio::test]
async fn the_next_request_follows_the_one_just_decided_and_those_skipped_come_last() {
    let (shop, [carts, orders, refunds]) = three_waiting().await;
    let next = async |query, after: &Request| {
        let next =
            shop.app.next_approval(&shop.owner, &filter(query).unwrap(), after.change_set_id).await;
        next.unwrap().map(|next| next.first.id)
    };
    assert_eq!(next("", &carts).await, Some(orders.id));
    assert_eq!(next("verdict=safe", &carts).await, Some(refunds.id));
    shop.approve(&shop.owner, &orders).await.unwrap();
    assert_eq!(next("", &orders).await, Some(refunds.id));
    shop.approve(&shop.owner, &refunds).await.unwrap();
    assert_eq!(next("", &refunds).await, Some(carts.id));
    assert_eq!(next("", &carts).await, None);
}

#[tokio::test]
async fn the_verdict_in_the_list_follows_a_changed_contract() {
    let (shop, _) = three_waiting().await;
    let link = shop.app.all_links("Analytics", &Paging::default()).await.unwrap().items.remove(0);
    shop.app.remove_link(&shop.outsider, link.id, true).await.unwrap();
    let breaking = shop
        .app
        .approvals(&shop.owner, &filter("verdict=breaking").unwrap(), &Paging::default())
        .await;
    assert!(breaking.unwrap().items.is_empty());
}
