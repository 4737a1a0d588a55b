//! Contracts, policy and their kin, through the API.

use serde_json::{Value, json};

use crate::support::*;

async fn publish(shop: &Shop, call: &str, body: Value) -> Value {
    let request = shop.author.ok(call, body).await;
    shop.approve(&request).await;
    shop.author.await_state(&request["id"], "published").await
}

async fn consumer(shop: &Shop) -> User {
    let user = User::create(shop.folder.path(), &shop.server, "consumer", "");
    shop.admin.ok("POST /teams", json!({ "name": "Analytics" })).await;
    shop.admin.ok("PUT /teams/Analytics/members/consumer", json!({ "role": "lead" })).await;
    user
}

#[tokio::test]
async fn a_consumer_links_with_a_contract_and_signs_off() {
    let dev = registry();
    let shop = Shop::open(&dev.url).await;
    let consumer = consumer(&shop).await;
    publish(&shop, "POST /requests", proposal(BREAKING)).await;
    let link = json!({ "team": "Analytics", "environment": "DEV", "role": "consumer", "contract": BREAKING });
    let link = &consumer.ok("POST /topics/orders/links", link).await["id"];
    assert_eq!(
        shop.owner.ok(&format!("POST /links/{link}/accept"), Value::Null).await["accepted"],
        true
    );
    let ticked =
        consumer.ok(&format!("PUT /links/{link}/contract"), json!({ "fields": ["qty"] })).await;
    assert_eq!(ticked["contract"]["fields"], json!(["qty"]));
    assert_eq!(
        consumer.get("/topics/orders/field-use/DEV").await["fields"][1],
        json!({ "path": "qty", "deprecated": false, "teams": ["Analytics"] })
    );

    let request = shop.author.ok("POST /requests", proposal(V1)).await;
    let (id, impact) = (&request["id"], &request["impact"][0]);
    assert_eq!(
        [&impact["team"], &impact["status"], &impact["breaches"][0]["path"]],
        ["Analytics", "breaks", "qty"]
    );
    shop.approve(&request).await;
    let say = json!({ "revision": 1, "team": "Analytics", "reason": "We read it." });
    assert_eq!(
        consumer.ok(&format!("POST /requests/{id}/object"), say.clone()).await["state"],
        "pending"
    );
    assert_eq!(
        shop.owner.problem(&format!("POST /requests/{id}/override"), say).await,
        "403 forbidden"
    );
    consumer
        .ok(&format!("POST /requests/{id}/sign-off"), json!({ "revision": 1, "team": "Analytics" }))
        .await;
    assert_eq!(consumer.await_state(id, "published").await["impact"][0]["answer"], "signed_off");
}

/// With the link's id. Analytics reads `qty`, and the link is accepted.
async fn shop_with_consumer(registry: &str) -> (Shop, User, Value) {
    let shop = Shop::open(registry).await;
    let consumer = consumer(&shop).await;
    publish(&shop, "POST /requests", proposal(BREAKING)).await;
    let link = json!({ "team": "Analytics", "environment": "DEV", "role": "consumer", "contract": BREAKING });
    let link = consumer.ok("POST /topics/orders/links", link).await["id"].clone();
    shop.owner.ok(&format!("POST /links/{link}/accept"), Value::Null).await;
    (shop, consumer, link)
}

#[tokio::test]
async fn a_contract_that_would_release_a_request_is_pushed_only_when_confirmed() {
    let dev = registry();
    let (shop, consumer, link) = shop_with_consumer(&dev.url).await;
    let request = shop.author.ok("POST /requests", proposal(V1)).await;
    assert_eq!(
        request["verdict"],
        json!({ "grade": "breaking", "summary": "It breaks Analytics." })
    );
    shop.approve(&request).await;
    for call in [format!("DELETE /links/{link}/contract"), format!("DELETE /links/{link}")] {
        assert_eq!(consumer.problem(&call, Value::Null).await, "409 confirmation_required");
    }
    let stale = json!({ "schema": V1, "revision": 0, "confirm": true });
    assert_eq!(
        consumer.problem(&format!("PUT /links/{link}/contract"), stale).await,
        "409 stale_revision"
    );

    std::fs::write(shop.folder.path().join("v1"), V1).unwrap();
    let push = |flag| {
        let line = format!("contract push v1 --topic orders -e DEV {flag}");
        run_as(&consumer, shop.folder.path(), &line)
    };
    let refused = push("");
    assert!(text(&refused.stderr).contains("would be published at once"), "{refused:?}");
    assert_eq!(consumer.get("/requests/2").await["state"], "pending");
    assert!(push("--confirm").status.success());
    consumer.await_state(&request["id"], "published").await;
}

#[tokio::test]
async fn a_switch_to_consumer_centric_waits_for_the_consumer() {
    let dev = registry();
    let (shop, consumer, _) = shop_with_consumer(&dev.url).await;
    shop.admin.ok("PUT /teams/Order%20Team/members/owner", json!({ "role": "lead" })).await;
    let topic = shop.owner.ok("PUT /topics/orders/centre", json!({ "centre": "consumer" })).await;
    assert_eq!(
        [&topic["centre"], &topic["centre_change"]["teams"][0]["team"]],
        ["producer", "Analytics"]
    );
    let (call, body) = ("POST /topics/orders/centre/sign-off", json!({ "team": "Analytics" }));
    assert_eq!(shop.owner.problem(call, body.clone()).await, "403 forbidden");
    assert_eq!(consumer.ok(call, body).await["centre"], "consumer");
}

#[tokio::test]
async fn force_restoring_deletion_and_levels_are_requests_under_the_policy() {
    let dev = registry();
    let shop = Shop::open(&dev.url).await;
    let with = |more: Value| {
        let mut body = json!({ "subject": "orders-value", "environment": "DEV" });
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        body
    };
    publish(&shop, "POST /requests", proposal(V1)).await;
    let forced = publish(
        &shop,
        "POST /requests",
        with(json!({ "schema": BREAKING, "force": { "reason": "Now" } })),
    )
    .await;
    assert_eq!((&forced["version"], &forced["force"]["reason"]), (&json!(2), &json!("Now")));
    assert_eq!(
        publish(&shop, "POST /restorations", with(json!({ "version": 1 }))).await["version"],
        3
    );
    assert_eq!(
        publish(&shop, "POST /deletions", with(json!({ "version": 2, "reason": "Unused" }))).await
            ["deletes_version"],
        2
    );
    assert_eq!(
        publish(&shop, "POST /level-changes", with(json!({ "level": "FULL" }))).await["level"],
        "FULL"
    );
    let environment =
        shop.admin.ok("PUT /environments/DEV/policy", json!({ "allows_force": false })).await;
    assert_eq!(environment["policy"]["approvals"], 1);
    assert_eq!(
        shop.author
            .problem("POST /level-changes", with(json!({ "level": "inherited", "reason": "Why" })))
            .await,
        "422 against_policy"
    );
}

#[tokio::test]
async fn a_team_claims_a_topic_and_sets_itself_up() {
    let dev = registry();
    let shop = Shop::open(&dev.url).await;
    let lead = consumer(&shop).await;
    let claim = lead
        .ok("POST /topics/orders/claims", json!({ "team": "Analytics", "reason": "Ours" }))
        .await;
    shop.owner.ok(&format!("POST /claims/{}/grant", claim["id"]), Value::Null).await;
    let topic = lead.ok("PUT /topics/orders/centre", json!({ "centre": "consumer" })).await;
    assert_eq!([&topic["team"], &topic["centre"]], ["Analytics", "consumer"]);
    assert_eq!(
        lead.ok("PUT /teams/Analytics/fallback", json!({ "team": "Order Team" })).await["fallback"],
        "Order Team"
    );
    assert_eq!(
        lead.ok("PUT /preferences", json!({ "reminders": "off" })).await["reminders"],
        "off"
    );
    assert_eq!(lead.send("PUT /topics/orders/watch", Value::Null).await.0, 204);
    let link = json!({ "team": "Analytics", "environment": "DEV", "role": "producer" });
    lead.ok("POST /prefixes/ord/links", link).await;
    assert_eq!(lead.get("/topics/orders/links").await["items"][0]["prefix"], "ord");
    let webhook = json!({ "kind": "generic", "url": dev.url });
    assert_eq!(
        lead.problem("POST /teams/Analytics/webhooks", webhook).await,
        "422 invalid",
        "loopback"
    );
}
