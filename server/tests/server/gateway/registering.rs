use futures_util::future::join_all;
use serde_json::{Value, json};

use super::{Client, avro, record};
use crate::support::{BREAKING, Process, Shop, V1, V2, proposal, registry};

const ORDER_PROTO: &str = "syntax = \"proto3\";\n// One order.\nmessage Order {\n  \
    map<string, int32> counts = 1; // By article.\n}\n";

fn protobuf(schema: &str) -> Value {
    json!({ "schemaType": "PROTOBUF", "schema": schema })
}

fn using(name: &str) -> Value {
    let fields = json!([{ "name": "total", "type": name }]);
    let schema = json!({ "type": "record", "name": "Order", "fields": fields }).to_string();
    json!({ "schema": schema, "references": [{ "name": name, "subject": name, "version": 1 }] })
}

#[tokio::test]
async fn two_hundred_pods_make_one_request_and_succeed_once_it_is_approved() {
    let registry = registry();
    let (shop, direct) = (Shop::open(&registry.url).await, Client::direct(&registry.url));
    let replica = Process::start(shop.folder.path(), "gateway");
    let client = shop.client().await;
    let (pods, schema) = ([client.clone(), client.at(&replica.url, "DEV")], avro(V1));

    let refusals = join_all((0..200).map(|pod| pods[pod % 2].refused("new-value", &schema))).await;
    let (id, message) = &refusals[0];
    assert!(refusals.iter().all(|(other, _)| other == id));
    assert!(message.contains("waiting for review by Order Team"), "{message}");
    assert_eq!(shop.request_count().await, 1);
    assert_eq!(shop.owner.told("Review requested").await.len(), 1);
    assert_eq!(direct.get("/subjects").await.1, json!([]));
    let by_the_tokens_maker = format!("POST /requests/{id}/approve");
    assert_eq!(
        shop.author.problem(&by_the_tokens_maker, json!({ "revision": 1 })).await,
        "403 forbidden"
    );

    shop.publish(id).await;
    let log = shop.admin.get("/audit?limit=1").await;
    assert_eq!(client.id_of("new-value", &schema).await, 1);
    super::eventually(async || pods[1].register("new-value", &schema).await.0 == 200).await;
    assert_eq!(shop.admin.get("/audit?limit=1").await, log);
    assert_eq!(shop.admin.get("/topics/new").await["team"], "Order Team");
}

#[tokio::test]
async fn it_neither_revises_an_open_request_nor_files_again_what_was_closed() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let client = shop.client().await;
    let by_hand = shop.author.ok("POST /requests", proposal(V1)).await["id"].clone();

    assert_eq!(client.refused("orders-value", &avro(V1)).await.0, by_hand);
    let (id, message) = client.refused("orders-value", &avro(V2)).await;
    assert!(id == by_hand && message.contains("asks for something else"), "{message}");
    assert_eq!(shop.author.get(&format!("/requests/{id}")).await["revision"], 1);

    let no = json!({ "revision": 1, "reason": "No." });
    shop.owner.ok(&format!("POST /requests/{id}/decline"), no).await;
    let respelled = avro(&V1.replace("\"string\"", "{ \"type\": \"string\" }"));
    let (id, message) = client.refused("orders-value", &respelled).await;
    assert!(id == by_hand && message.contains("declined"), "{message}");

    let (own, _) = client.refused("orders-value", &avro(V2)).await;
    shop.author.ok(&format!("POST /requests/{own}/withdraw"), json!({})).await;
    let (id, message) = client.refused("orders-value", &avro(V2)).await;
    assert!(id == own && message.contains("withdrawn"), "{message}");
    assert_eq!(shop.request_count().await, 2);
}

#[tokio::test]
async fn where_the_policy_needs_no_approval_the_call_waits_and_succeeds() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    shop.admin.ok("PUT /environments/DEV/policy", json!({ "approvals": 0 })).await;
    let (own, other) = (shop.client().await, shop.client_of("Billing").await);
    shop.owner.ok("POST /topics", json!({ "name": "returns", "team": "Order Team" })).await;

    assert_eq!(own.id_of("orders-value", &avro(V1)).await, 1);
    let (status, reply) = own.register("orders-value", &avro(BREAKING)).await;
    assert!(status == 409 && reply["message"].as_str().unwrap().contains("qty"), "{reply}");
    assert_eq!(own.id_of("orders-value", &avro(V2)).await, 2);
    assert_eq!(shop.admin.list("/requests?state=published").await.len(), 2);
    other.refused("returns-value", &avro(V1)).await;

    // Nor does it help that the maker of Billing's token is one of the owners.
    shop.admin.ok("PUT /teams/Order%20Team/members/admin", json!({ "role": "member" })).await;
    other.refused("returns-key", &avro(V1)).await;
}

#[tokio::test]
async fn an_environment_that_takes_only_promotions_gets_a_promotion() {
    let (dev, prd) = (registry(), registry());
    let shop = Shop::open(&dev.url).await;
    shop.add_environment("PRD", &prd.url, json!({ "promotes_from": "DEV" })).await;
    let client = shop.client().await;
    let in_prd = client.at(&shop.server.url, "PRD");

    for subject in ["orders-value", "unknown-value"] {
        let (status, reply) = in_prd.register(subject, &avro(V1)).await;
        let advice = reply["message"].as_str().unwrap();
        assert!(status == 422 && advice.ends_with("Register it in DEV first."), "{reply}");
    }
    assert_eq!(shop.admin.list("/topics?").await.len(), 1);
    for schema in [V1, V2] {
        shop.publish(&client.refused("orders-value", &avro(schema)).await.0).await;
    }
    let (id, _) = in_prd.refused("orders-value", &avro(V1)).await;
    let promotion = shop.owner.get(&format!("/requests/{id}")).await;
    assert_eq!(promotion["promoted_from"], json!({ "environment": "DEV", "version": 1 }));
    shop.publish(&id).await;
    assert_eq!(in_prd.id_of("orders-value", &avro(V1)).await, 1);
}

#[tokio::test]
async fn one_clients_refusals_are_gathered_until_the_review_begins() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let (client, other) = (shop.client().await, shop.client().await);
    let set_of =
        async |id: &Value| shop.owner.get(&format!("/requests/{id}")).await["change_set"].clone();

    let (money, _) = client.refused("Money", &record("Money")).await;
    let (id, message) = other.refused("refunds-value", &using("Money")).await;
    assert!(id == money && message.contains("It refers to `Money`"), "{message}");
    let (order, _) = client.refused("orders-value", &using("Money")).await;
    let (key, _) = client.refused("orders-key", &avro("\"string\"")).await;
    let set = set_of(&money).await;
    assert_eq!([&set_of(&order).await, &set_of(&key).await], [&set, &set]);
    assert_eq!(client.refused("orders-value", &using("Money")).await.0, order);

    shop.approve(&json!({ "id": money, "revision": 1 })).await;
    let (late, _) = client.refused("late-value", &avro(V1)).await;
    assert_ne!(set_of(&late).await, set);
    shop.approve(&json!({ "id": key, "revision": 1 })).await;
    shop.publish(&order).await;
    let id = client.id_of("orders-value", &using("Money")).await;
    assert_eq!(client.get(&format!("/schemas/ids/{id}")).await.1["references"][0]["version"], 1);
}

#[tokio::test]
async fn a_descriptor_is_matched_to_the_approved_text_and_reviewed_as_text() {
    let registry = registry();
    let (shop, direct) = (Shop::open(&registry.url).await, Client::direct(&registry.url));
    let client = shop.client().await;
    shop.publish(&shop.author.ok("POST /requests", proposal(ORDER_PROTO)).await["id"]).await;
    direct.id_of("not-imported", &protobuf(ORDER_PROTO)).await;

    let (_, serialized) = client.get("/schemas/ids/1?format=serialized").await;
    let descriptor = protobuf(serialized["schema"].as_str().unwrap());
    assert_eq!(direct.send("POST /subjects/orders-value", descriptor.clone()).await.0, 404);
    for subject in ["orders-value", "not-imported"] {
        assert_eq!(client.register(subject, &descriptor).await, (200, json!({ "id": 1 })));
        let (_, found) =
            client.send(&format!("POST /subjects/{subject}"), descriptor.clone()).await;
        assert_eq!((&found["version"], &found["id"]), (&json!(1), &json!(1)));
    }
    assert_eq!(shop.request_count().await, 1);

    let (id, _) = client.refused("copies-value", &descriptor).await;
    let request = shop.owner.get(&format!("/requests/{id}")).await;
    assert!(request["schema"].as_str().unwrap().contains("map<string, int32> counts = 1;"));
}

#[tokio::test]
async fn subjects_that_are_named_after_records_get_their_owners() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let billing = shop.client_of("Billing").await;
    for (subject, team) in [
        ("shop.Order", "Billing"),
        ("orders-shop.Order", "Order Team"),
        ("invoices-shop.Order", "Billing"),
    ] {
        let (id, _) = billing.refused(subject, &avro(V1)).await;
        assert_eq!(shop.owner.get(&format!("/requests/{id}")).await["team"], team, "{subject}");
    }
    assert_eq!(shop.owner.get("/topics/invoices").await["team"], "Billing");
}

#[tokio::test]
async fn an_observed_namespace_passes_its_own_teams_schemas_through_and_audits_them() {
    let registry = registry();
    let (shop, direct) = (Shop::open(&registry.url).await, Client::direct(&registry.url));
    let (own, other) = (shop.client().await, shop.client_of("Billing").await);
    for (prefix, mode) in [("pg.", "observed"), ("shop.", "reviewed")] {
        let namespace = json!({ "team": "Order Team", "mode": mode });
        shop.admin.ok(&format!("PUT /namespaces/{prefix}"), namespace).await;
    }

    assert_eq!(own.id_of("pg.carts-value", &avro(V1)).await, 1);
    assert_eq!(own.register("pg.carts-value", &avro(BREAKING)).await.0, 409);
    assert_eq!(shop.request_count().await, 0);
    assert_eq!(shop.owner.get("/topics/pg.carts").await["team"], "Order Team");
    let mut log = shop.admin.list("/audit?").await;
    log.retain(|entry| entry["action"] == "version.registered_by_client");
    assert!(log.len() == 1 && log[0]["detail"].as_str().unwrap().contains("checkout"), "{log:?}");

    // It is in the catalogue by now, but has never been read from this registry.
    let lab = crate::support::registry();
    shop.add_environment("LAB", &lab.url, json!({})).await;
    own.at(&shop.server.url, "LAB").id_of("pg.carts-value", &avro(V1)).await;
    assert_eq!(shop.admin.list("/audit?q=version.observed&environment=LAB").await.len(), 1);

    for subject in ["pg.carts-value", "shop.Order"] {
        let (id, _) = other.refused(subject, &avro(V2)).await;
        assert_eq!(shop.owner.get(&format!("/requests/{id}")).await["team"], "Order Team");
    }
    assert_eq!(other.register("pg.theirs-value", &avro(V1)).await.0, 422);
    assert_eq!(direct.get("/subjects").await.1, json!(["pg.carts-value"]));
    assert_eq!(direct.get("/subjects/pg.carts-value/versions").await.1, json!([1]));
    assert_eq!(shop.admin.list("/drift?").await, Vec::<Value>::new());
}

#[tokio::test]
async fn what_cannot_be_reviewed_files_nothing() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let client = shop.client().await;
    for (body, code) in [
        (avro("{\"type\": \"recrod\"}"), 42201),
        (protobuf("AAAA"), 42201),
        (json!({ "schema": V1, "schemaType": "THRIFT" }), 42201),
        (json!({ "schema": 7 }), 422),
        (using("Missing"), 42205),
        (avro(&" ".repeat(2 * 1024 * 1024)), 413),
    ] {
        let (_, reply) = client.register("new-value", &body).await;
        assert_eq!(reply["error_code"], code, "{reply}");
    }
    let new = json!({ "name": "reader", "days": 1, "team": "Order Team", "read_only": true });
    let token = shop.author.ok("POST /tokens", new).await["token"].as_str().unwrap().to_owned();
    let reader = Client { token, ..client };
    assert_eq!(
        reader.register("new-value", &avro(V1)).await.1["message"],
        "This token is read-only."
    );
    assert_eq!((shop.request_count().await, shop.admin.list("/topics?").await.len()), (0, 1));

    Client::direct(&registry.url).id_of("orders-value", &avro(V1)).await;
    assert_eq!(reader.id_of("orders-value", &avro(V1)).await, 1);
}

#[tokio::test]
async fn a_token_that_makes_up_schemas_is_stopped_after_two_hundred_requests() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let (client, schema) = (shop.client().await, record("MadeUp"));
    for number in 0..200 {
        let (id, _) = client.refused(&format!("made-up-{number}-value"), &schema).await;
        shop.author.ok(&format!("POST /requests/{id}/withdraw"), json!({})).await;
    }
    let (status, reply) = client.register("one-more-value", &schema).await;
    assert_eq!(status, 429, "{reply}");
    assert!(reply["message"].as_str().unwrap().contains("200 requests within an hour"), "{reply}");

    client.refused("made-up-0-value", &schema).await;
    shop.client_of("Other Team").await.refused("one-more-value", &schema).await;
}
