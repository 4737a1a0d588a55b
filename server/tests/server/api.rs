use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_pipeline_takes_a_schema_from_request_to_promotion() {
    let (dev, tst) = (registry(), registry());
    let shop = Shop::open(&dev.url).await;
    let Shop { admin, author, owner, .. } = &shop;
    let environment = json!({ "name": "TST", "registry": { "kind": "confluent", "url": tst.url }, "promotes_from": "DEV" });
    assert_eq!(admin.ok("POST /environments", environment).await["direct_requests"], false);
    let link = author
        .ok(
            "POST /topics/orders/links",
            json!({ "team": "Order Team", "environment": "DEV", "role": "producer" }),
        )
        .await;
    assert_eq!(author.get("/topics/orders/links").await, json!({ "items": [link], "next": null }));

    let (status, request) = author.send("POST /requests", proposal(V1)).await;
    assert_eq!(
        (status, &request["state"], &request["revision"]),
        (201, &json!("pending"), &json!(1))
    );
    let id = &request["id"];
    owner.ok(&format!("POST /requests/{id}/request-changes"), json!({ "reason": "Add qty" })).await;
    let revised =
        author.ok(&format!("POST /requests/{id}/revisions"), json!({ "schema": V2 })).await;
    assert_eq!(
        owner.problem(&format!("POST /requests/{id}/approve"), json!({ "revision": 1 })).await,
        "409 stale_revision"
    );
    shop.approve(&revised).await;
    assert_eq!(author.await_state(id, "published").await["version"], 1);

    let promotion = author
        .ok("POST /promotions", json!({ "subject": "orders-value", "from": "DEV", "to": "TST" }))
        .await;
    assert_eq!(promotion["promoted_from"], json!({ "environment": "DEV", "version": 1 }));
    shop.approve(&promotion).await;
    author.await_state(&promotion["id"], "published").await;
    let held: Value = http()
        .get(format!("{}/subjects/orders-value/versions/1", tst.url))
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    assert_eq!(held["schema"], V2);

    assert_eq!(
        author.get("/subjects/orders-value/versions?environment=TST").await["items"][0]["request"],
        promotion["id"]
    );
    assert_eq!(author.get("/promotions").await["items"][0]["id"], promotion["id"]);
    for (list, key, second) in [("requests", "id", id), ("environments", "name", &json!("TST"))] {
        let first = author.get(&format!("/{list}?limit=1")).await;
        let rest = author
            .get(&format!("/{list}?limit=1&cursor={}", first["next"].as_str().unwrap()))
            .await;
        assert_eq!((&rest["items"][0][key], &rest["next"]), (second, &Value::Null));
    }
}

#[tokio::test]
async fn every_refusal_is_a_problem_with_a_stable_code() {
    let dev = registry();
    let shop = Shop::open(&dev.url).await;
    let Shop { admin, author, owner, .. } = &shop;
    let request = author.ok("POST /requests", proposal(V1)).await;
    let (id, first) = (&request["id"], json!({ "revision": 1 }));
    assert_eq!(author.problem("POST /requests", proposal(V2)).await, "409 request_already_open");
    assert_eq!(
        admin.problem(&format!("POST /requests/{id}/approve"), first.clone()).await,
        "403 forbidden"
    );
    assert_eq!(
        owner.problem(&format!("POST /requests/{id}/decline"), Value::Null).await,
        "422 invalid"
    );
    shop.approve(&request).await;
    author.await_state(id, "published").await;

    let with = |key: &str, value: Value| {
        let mut body = proposal(V2);
        body[key] = value;
        body
    };
    let cases = [
        ("409 wrong_state", format!("POST /requests/{id}/withdraw"), Value::Null),
        ("409 already_registered", "POST /requests".into(), proposal(V1)),
        ("409 duplicate", "POST /topics".into(), json!({ "name": "orders", "team": "Order Team" })),
        ("422 schema_incompatible", "POST /requests".into(), proposal(BREAKING)),
        ("422 schema_invalid", "POST /requests".into(), proposal(&" ".repeat(1024 * 1024 + 1))),
        (
            "422 promotion_order",
            "POST /promotions".into(),
            json!({ "subject": "orders-value", "from": "DEV", "to": "DEV" }),
        ),
        ("422 invalid", "POST /requests".into(), with("force", json!({ "reason": " " }))),
        ("422 invalid", "POST /requests".into(), with("format", json!("xml"))),
        ("422 invalid", "POST /requests".into(), with("environment", json!("NOWHERE"))),
        (
            "422 invalid",
            "POST /topics/orders/links".into(),
            json!({ "team": "Order Team", "environment": "DEV", "role": "consumer", "contract": {} }),
        ),
        ("422 invalid", "GET /requests?cursor=x".into(), Value::Null),
        ("404 not_found", "GET /requests/999".into(), Value::Null),
        ("404 not_found", "GET /requests/abc".into(), Value::Null),
        ("404 not_found", "GET /nothing".into(), Value::Null),
        ("405 method_not_allowed", "DELETE /requests".into(), Value::Null),
    ];
    for (expected, call, body) in cases {
        assert_eq!(author.problem(&call, body).await, expected, "{call}");
    }
    let (_, invalid) = author.send("POST /requests", proposal("{\n\"type\": 5}")).await;
    assert_eq!((&invalid["line"], &invalid["column"]), (&json!(2), &json!(9)));

    let stranger = User { server: shop.server.url.clone(), token: "cs_wrong".into() };
    assert_eq!(stranger.problem("GET /topics", Value::Null).await, "401 unauthenticated");
    drop(dev);
    assert_eq!(author.problem("POST /requests", proposal(V2)).await, "503 registry_unreachable");
}

#[tokio::test]
async fn a_request_and_any_two_versions_are_explained_alike() {
    let dev = registry();
    let shop = Shop::open(&dev.url).await;
    let mut explained = Value::Null;
    for schema in [V1, V2] {
        let request = shop.author.ok("POST /requests", proposal(schema)).await;
        shop.approve(&request).await;
        explained = shop.author.await_state(&request["id"], "published").await;
    }
    let compared = shop.owner.get("/subjects/orders-value/comparison?old=DEV/1&new=DEV/2").await;
    assert_eq!(compared, explained["explanation"]);
    assert_eq!(compared["changes"][0]["after"], "int, default 0");

    let comments = format!("POST /requests/{}/comments", explained["id"]);
    shop.owner.ok(&comments, json!({ "path": "qty", "body": "Why zero?" })).await;
    assert_eq!(
        shop.owner.problem(&comments, json!({ "path": "id", "body": "And?" })).await,
        "422 invalid"
    );
}
