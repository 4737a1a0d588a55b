use serde_json::{Value, json};

use super::{Client, avro, eventually, record};
use crate::support::{BREAKING, Shop, V1, V2, http, registry, serve};

#[tokio::test]
async fn reads_have_the_registrys_own_statuses_and_bodies() {
    let registry = registry();
    let (shop, direct) = (Shop::open(&registry.url).await, Client::direct(&registry.url));
    let client = shop.client().await;
    direct.id_of("a%2Fb%20c", &avro(V1)).await;
    direct.id_of("a%2Fb%20c", &avro(V2)).await;

    for path in [
        "/subjects",
        "/subjects/a%2Fb%20c/versions",
        "/subjects/a%2Fb%20c/versions/1",
        "/subjects/a%2Fb%20c/versions/latest",
        "/subjects/a%2Fb%20c/versions/1/referencedby",
        "/subjects/a%2Fb%20c/versions/9",
        "/subjects/a%2Fb%20c/versions/first",
        "/subjects/missing/versions",
        "/schemas/ids/2",
        "/schemas/ids/2/versions",
        "/schemas/ids/9",
        "/schemas/types",
        "/config",
        "/config/a%2Fb%20c",
        "/config/a%2Fb%20c?defaultToGlobal=true",
        "/mode",
    ] {
        assert_eq!(client.get(path).await, direct.get(path).await, "{path}");
    }
    for (call, schema) in [
        ("POST /subjects/a%2Fb%20c", V1),
        ("POST /subjects/a%2Fb%20c", BREAKING),
        ("POST /subjects/missing", V1),
        ("POST /compatibility/subjects/a%2Fb%20c/versions/1?verbose=true", BREAKING),
        ("POST /compatibility/subjects/a%2Fb%20c/versions", V2),
    ] {
        assert_eq!(client.send(call, avro(schema)).await, direct.send(call, avro(schema)).await);
    }
    assert_eq!(client.get("/schemas/ids/1/schema").await.1["name"], "Order");
    assert_eq!(client.get("/subjects/a%2Fb%20c/versions/1?deleted=True").await.0, 200);
    assert_eq!(shop.request_count().await, 0);
}

#[tokio::test]
async fn a_client_sees_nothing_outside_its_prefix_and_context() {
    let registry = registry();
    let (shop, direct) = (Shop::open(&registry.url).await, Client::direct(&registry.url));
    shop.add_environment("TST", &registry.url, json!({ "subject_prefix": "tst." })).await;
    shop.add_environment("EU", &registry.url, json!({ "registry": { "context": "eu" } })).await;
    let dev = shop.client().await;
    let [tst, eu] = ["TST", "eu"].map(|name| dev.at(&shop.server.url, name));
    let places = [(&dev, "", "Dev"), (&tst, "tst.", "Tst"), (&eu, ":.eu:", "Eu")];
    let mut ids = Vec::new();
    for (_, prefix, name) in places {
        direct.id_of(&format!("{prefix}type"), &record(name)).await;
        let references =
            json!([{ "name": name, "subject": format!("{prefix}type"), "version": 1 }]);
        let user = json!({ "schema": format!("[\"null\",\"{name}\"]"), "references": references });
        ids.push(direct.id_of(&format!("{prefix}user"), &user).await);
    }

    for (own, (client, ..)) in places.iter().enumerate() {
        assert_eq!(client.get("/subjects").await.1, json!(["type", "user"]));
        assert_eq!(client.get("/subjects?offset=1&limit=5").await.1, json!(["user"]));
        let (_, latest) = client.get("/subjects/user/versions/latest").await;
        assert_eq!((&latest["subject"], &latest["id"]), (&json!("user"), &ids[own]));
        assert_eq!(latest["references"][0]["subject"], "type");
        let same = json!({ "schema": latest["schema"], "references": latest["references"] });
        assert_eq!(client.id_of("user", &same).await, ids[own]);
        for (other, id) in ids.iter().enumerate() {
            for ending in ["", "/schema", "/subjects", "/versions", "?subject=:.eu:user"] {
                let (status, reply) = client.get(&format!("/schemas/ids/{id}{ending}")).await;
                assert_eq!(status, if other == own { 200 } else { 404 }, "{ending} {reply}");
            }
        }
    }
    for outside in ["tst.user", ":.eu:user", ":.:tst.user", "%20user", "user%00", ":*:"] {
        assert_eq!(dev.get(&format!("/subjects/{outside}/versions")).await.0, 404, "{outside}");
        assert_eq!(dev.register(outside, &avro(V1)).await.1["error_code"], 42208, "{outside}");
    }
    let reaching = json!([{ "name": "Tst", "subject": "tst.type", "version": 1 }]);
    let reaching = json!({ "schema": "\"Tst\"", "references": reaching });
    let check = dev.send("POST /compatibility/subjects/user/versions/1", reaching).await;
    assert_eq!(check.1["error_code"], 42201);
    // As a producer does whose topics start with the prefix.
    assert_eq!(tst.get("/subjects/tst.user/versions/1").await.1["id"], ids[1]);
}

#[tokio::test]
async fn a_client_signs_in_with_a_token_until_it_is_revoked() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let client = shop.client().await;
    let subjects = format!("{}/subjects", client.url);
    assert_eq!(
        http().get(&subjects).bearer_auth(&client.token).send().await.unwrap().status(),
        200
    );
    let stranger = http().get(&subjects).send().await.unwrap();
    assert!(stranger.status() == 401 && stranger.headers().contains_key("www-authenticate"));
    let wrong = Client { token: "cs_wrong".to_owned(), ..client.clone() };
    assert_eq!(wrong.get("/subjects").await.1["error_code"], 40101);
    assert_eq!(wrong.at(&shop.server.url, "none").get("/subjects").await.0, 401);
    assert_eq!(client.at(&shop.server.url, "none").get("/subjects").await.0, 404);

    let tokens = shop.author.list("/tokens?team=Order%20Team").await;
    shop.author.ok(&format!("DELETE /tokens/{}", tokens[0]["id"]), Value::Null).await;
    assert_eq!(client.register("orders-value", &avro(V1)).await.0, 401);
    eventually(async || client.get("/subjects").await.0 == 401).await;
}

#[tokio::test]
async fn every_other_write_is_refused_and_says_where_to_ask() {
    let registry = registry();
    let (shop, direct) = (Shop::open(&registry.url).await, Client::direct(&registry.url));
    let client = shop.client().await;
    direct.id_of("orders-value", &avro(V1)).await;
    direct.send("PUT /config", json!({ "compatibility": "FULL" })).await;

    for (call, page) in [
        ("DELETE /subjects/orders-value", "/topics/orders/schemas"),
        ("DELETE /subjects/orders-value/versions/1", "/topics/orders/schemas"),
        ("PUT /config/orders-value", "/topics/orders/schemas"),
        ("DELETE /config/orders-value", "/topics/orders/schemas"),
        ("PUT /mode/orders-value", "/topics/orders/schemas"),
        ("PUT /config", "/topics"),
        ("POST /exporters", "/topics"),
    ] {
        let (status, reply) = client.send(call, json!({ "compatibility": "NONE" })).await;
        let link = format!("{}{page}", shop.server.url);
        assert!(status == 422 && reply["message"].as_str().unwrap().ends_with(&link), "{reply}");
    }
    assert_eq!(client.get("/associations/resources/-/orders").await.0, 404);
    let as_kafkajs =
        client.send("PUT /config/orders-value", json!({ "compatibility": "BACKWARD" }));
    assert_eq!(as_kafkajs.await, (200, json!({ "compatibility": "FULL" })));
    assert_eq!(direct.get("/config/orders-value").await.0, 404);
    assert_eq!(direct.get("/subjects/orders-value/versions").await.1, json!([1]));
}

#[tokio::test]
async fn the_registrys_credentials_never_reach_a_client() {
    let quoting = async |uri: axum::http::Uri| {
        let status = if uri.path() == "/config" { 403 } else { 401 };
        let body =
            json!({ "error_code": status, "message": "hunter2 is wrong", "sent": "hunter2" });
        (axum::http::StatusCode::from_u16(status).unwrap(), axum::Json(body))
    };
    let (registry, locked) = (registry(), serve(axum::Router::new().fallback(quoting)).await);
    let shop = Shop::open(&registry.url).await;
    let auth = json!({ "registry": { "auth": { "kind": "bearer", "token": "hunter2" } } });
    shop.add_environment("PRD", &locked, auth).await;
    let client = shop.client().await.at(&shop.server.url, "PRD");

    for (path, expected) in [("/config", 403), ("/subjects", 503)] {
        let (status, reply) = client.get(path).await;
        assert!(status == expected && !reply.to_string().contains("hunter2"), "{status} {reply}");
    }
}
