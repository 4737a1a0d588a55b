//! Who really reads, and who goes round the gateway.

use serde_json::{Value, json};

use super::{Client, avro, eventually};
use crate::support::{Shop, V1, V2, registry};

fn in_words(clients: &Value) -> Vec<String> {
    let line = |it: &Value| {
        let words = ["team", "role", "versions", "linked"].map(|key| it[key].to_string());
        words.join(" ").replace('"', "")
    };
    clients.as_array().unwrap().iter().map(line).collect()
}

impl Shop {
    async fn await_clients(&self, expected: &[&str]) {
        let are_seen = |page: &Value| in_words(&page["items"]) == expected;
        self.owner.await_that("/topics/orders/clients", are_seen).await;
    }
}

#[tokio::test]
async fn a_team_that_reads_without_a_link_is_shown_and_told_of_changes() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let (producer, consumer) = (shop.client().await, shop.client_of("Billing").await);
    shop.publish(&producer.refused("orders-value", &avro(V1)).await.0).await;
    assert_eq!(shop.admin.told("Published").await.len(), 0);
    producer.id_of("orders-value", &avro(V1)).await;
    assert_eq!(consumer.get("/schemas/ids/1").await.0, 200);
    let seen = ["Billing consumer [1] false", "Order Team producer [1] false"];
    shop.await_clients(&seen).await;

    let (id, _) = producer.refused("orders-value", &avro(V2)).await;
    assert_eq!(in_words(&shop.owner.get(&format!("/requests/{id}")).await["clients"]), seen);
    shop.publish(&id).await;
    assert_eq!(shop.admin.told("Published: orders-value version 2").await.len(), 1);
    shop.owner.ok("PUT /topics/orders/deprecation", json!({ "sunset": "2999-01-01" })).await;
    assert_eq!(shop.admin.told("Deprecated: orders").await.len(), 1);

    let link = json!({ "team": "Billing", "environment": "DEV", "role": "consumer" });
    shop.admin.ok("POST /topics/orders/links", link).await;
    consumer.get("/schemas/ids/2").await;
    shop.await_clients(&["Billing consumer [1,2] true", seen[1]]).await;
    assert_eq!(shop.owner.list("/subjects/orders-value/clients?environment=DEV").await.len(), 2);
    assert_eq!(shop.owner.list("/subjects/orders-key/clients?").await.len(), 0);
}

#[tokio::test]
async fn deleting_a_version_in_use_says_who_uses_it() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let (own, other) = (shop.client().await, shop.client_of("Billing").await);
    for schema in [V1, V2] {
        shop.publish(&own.refused("orders-value", &avro(schema)).await.0).await;
    }
    other.get("/schemas/ids/1").await;
    own.get("/schemas/ids/2").await;
    shop.await_clients(&["Billing consumer [1] false", "Order Team consumer [2] false"]).await;

    let deletion =
        json!({ "subject": "orders-value", "environment": "DEV", "version": 1, "reason": "Old." });
    let request = shop.author.ok("POST /deletions", deletion).await;
    assert_eq!(in_words(&request["clients"]), ["Billing consumer [1] false"]);
    let asked = &shop.owner.told("Review requested").await[0]["body"];
    assert!(asked.as_str().unwrap().contains("Clients of Billing have fetched version 1."));
}

#[tokio::test]
async fn going_round_the_gateway_alerts_the_superadmins_where_it_is_the_only_way() {
    let registry = registry();
    let (shop, direct) = (Shop::open(&registry.url).await, Client::direct(&registry.url));
    let client = shop.client().await;
    shop.publish(&client.refused("orders-value", &avro(V1)).await.0).await;
    let go_round = async |subject: &str, schema: &str| {
        let id = direct.id_of(subject, &avro(schema)).await;
        assert_eq!(client.get(&format!("/schemas/ids/{id}")).await.0, 200);
    };
    go_round("orders-value", V2).await;
    eventually(async || shop.owner.told("Drift").await.len() == 1).await;

    let dev = json!({ "kind": "confluent", "url": registry.url });
    let marked = json!({ "registry": dev, "gateway_only": true });
    assert_eq!(shop.admin.ok("PUT /environments/DEV", marked).await["gateway_only"], true);
    go_round("orders-key", "\"string\"").await;
    eventually(async || !shop.admin.told("Gateway bypassed in DEV").await.is_empty()).await;
    let alerts = shop.admin.told("Gateway bypassed").await;
    let body = alerts[0]["body"].as_str().unwrap();
    assert!(alerts.len() == 1 && body.contains("orders-key") && !body.contains("orders-value"));
}
