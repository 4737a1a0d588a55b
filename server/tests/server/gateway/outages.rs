use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::{Client, avro, eventually};
use crate::support::{Process, Shop, V1, V2, http, postgres, registry};

#[tokio::test]
async fn clients_go_on_while_the_registry_is_down() {
    let registry = registry();
    let shop = Shop::open(&registry.url).await;
    let client = shop.client().await;
    for schema in [V1, V2] {
        shop.publish(&client.refused("orders-value", &avro(schema)).await.0).await;
    }
    let paths = ["/schemas/ids/1", "/subjects/orders-value/versions/1"];
    let before = [client.get(paths[0]).await, client.get(paths[1]).await];
    let never_fetched = Client::direct(&registry.url).get("/schemas/ids/2").await.1;
    client.id_of("orders-value", &avro(V2)).await;

    drop(registry);
    shop.admin.ok("POST /teams", json!({ "name": "A change, so that it asks again" })).await;
    assert_eq!([client.get(paths[0]).await, client.get(paths[1]).await], before);
    assert_eq!(client.id_of("orders-value", &avro(V2)).await, 2);
    let parsed = |reply: &serde_json::Value| -> serde_json::Value {
        serde_json::from_str(reply["schema"].as_str().unwrap()).unwrap()
    };
    assert_eq!(parsed(&client.get("/schemas/ids/2").await.1), parsed(&never_fetched));
    assert_eq!(client.get("/schemas/ids/3").await.0, 503);
    assert_eq!(client.register("orders-key", &avro(V1)).await.0, 503);
}

#[tokio::test]
async fn the_gateway_runs_alone_and_serves_nothing_else() {
    let registry = registry();
    let mut shop = Shop::open(&registry.url).await;
    shop.admin.ok("PUT /environments/DEV/policy", json!({ "approvals": 0 })).await;
    let client = shop.client().await;
    shop.server = Process::start(shop.folder.path(), "gateway");

    assert_eq!(client.at(&shop.server.url, "DEV").id_of("orders-value", &avro(V1)).await, 1);
    for (path, status) in [("/readyz", 200), ("/sign-in", 404), ("/api/v1/topics", 404)] {
        let reply = http().get(format!("{}{path}", shop.server.url)).send().await.unwrap();
        assert_eq!(reply.status(), status, "{path}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn clients_go_on_while_the_database_is_down() {
    let (registry, database) = (registry(), postgres("gateway").await);
    let shop = Shop::on_database(&registry.url, &database).await;
    let client = shop.client().await;
    shop.publish(&client.refused("orders-value", &avro(V1)).await.0).await;
    let (waiting, _) = client.refused("orders-key", &avro(V2)).await;
    let url = std::env::var("COUNTERSIGN_TEST_DATABASE_URL").unwrap();
    let mut server = PgConnection::connect(&url).await.unwrap();
    let name = format!("gateway_{}", std::process::id());
    let mut run = async |statement: String| {
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut server).await.unwrap();
    };

    run(format!("ALTER DATABASE {name} ALLOW_CONNECTIONS false")).await;
    run(format!(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    ))
    .await;
    assert_eq!(client.get("/schemas/ids/1").await.0, 200);
    assert_eq!(client.id_of("orders-value", &avro(V1)).await, 1);
    assert_eq!(client.refused("orders-key", &avro(V2)).await.0, waiting);
    assert_eq!(client.register("orders-value", &avro(V2)).await.0, 503);
    drop(registry);
    assert_eq!(client.get("/schemas/ids/1").await.0, 200);

    run(format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true")).await;
    // What was fetched meanwhile is stored once the database is back.
    eventually(async || shop.owner.list("/topics/orders/clients?").await.len() == 2).await;
}
