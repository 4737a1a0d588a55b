//! One topic lives through ten requests by way of the API, and its rows are then copied.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::Request;
use countersign_workflow::Database;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Column, Connection, Row};

use crate::support::{Process, Shop, postgres, serve, sign_in};

pub const TEAMS: usize = 20;
/// Between an id and that of its copy for the next topic.
pub const STRIDE: usize = 100;
const ENVIRONMENTS: [&str; 3] = ["DEV", "TST", "PRD"];
/// Each after those that it refers to.
const COPIED: [&str; 15] = [
    "topics",
    "subjects",
    "links",
    "acceptances",
    "baselines",
    "versions",
    "requests",
    "revisions",
    "authors",
    "approvals",
    "timeline",
    "impacts",
    "audit",
    "notifications",
    "mails",
];

pub fn name(topic: usize) -> String {
    format!("sales.t{}.events", 100_000 + topic)
}

/// Of 12 to 15 fields.
pub fn schema(version: usize) -> String {
    let field = |n| json!({ "name": format!("field_{n}"), "type": ["null", "string"], "default": null, "doc": "A field." });
    json!({ "type": "record", "name": "Event", "fields": Vec::from_iter((0..11 + version).map(field)) }).to_string()
}

#[derive(Default)]
pub struct Registries {
    /// How long they have been at work.
    pub micros: Arc<AtomicU64>,
}

impl Registries {
    /// A sandbox in which every copy's subject is the first topic's.
    async fn add(&self) -> String {
        let sandbox =
            TowerToHyperService::new(countersign_registry::sandbox::router(None).unwrap());
        let micros = Arc::clone(&self.micros);
        let answer = async move |mut request: Request| {
            let (began, mut address) = (Instant::now(), request.uri().to_string());
            if let Some(start) = address.find("sales.t") {
                address.replace_range(start..start + name(0).len(), &name(0));
            }
            *request.uri_mut() = address.parse().unwrap();
            let response = sandbox.call(request).await;
            micros.fetch_add(began.elapsed().as_micros() as u64, Ordering::Relaxed);
            response
        };
        serve(Router::new().fallback(answer)).await
    }
}

pub struct Estate {
    pub shop: Shop,
    /// Of a superadmin who also reviews for one of the teams.
    /// The header that signs a reviewer in.
    pub cookie: String,
    database: String,
}

impl Estate {
    pub fn start(&self) -> Process {
        Process::start(self.shop.folder.path(), &format!("serve {}", self.database))
    }

    fn restart(&mut self) {
        self.shop.server = self.start();
        for user in [&mut self.shop.admin, &mut self.shop.author, &mut self.shop.owner] {
            user.server.clone_from(&self.shop.server.url);
        }
    }

    pub async fn seed(registries: &Registries, topics: usize) -> Self {
        let database = match std::env::var_os("COUNTERSIGN_TEST_DATABASE_URL") {
            Some(_) => postgres(&format!("pages_{topics}")).await,
            None => String::new(),
        };
        let shop = Shop::on_database(&registries.add().await, &database).await;
        live_through_ten_requests(&shop, registries).await;
        let cookie = sign_in(shop.folder.path(), &shop.server, "owner", &database).await;
        let mut estate = Self { shop, cookie: format!("Cookie: {cookie}"), database };

        let file =
            Database::url_of(&estate.shop.folder.path().join("data/countersign.db")).unwrap();
        // The copy does not take the server's write lock.
        estate.shop.server.child.kill().unwrap();
        copy(estate.database.strip_prefix("--database-url ").unwrap_or(&file), topics).await;
        estate.restart();
        let mut polls = tokio::time::interval(Duration::from_millis(500));
        while estate.shop.admin.get("/search").await["complete"] != true {
            polls.tick().await;
        }
        // So that its memory is that of the load.
        estate.restart();
        estate
    }
}

/// Three versions go through three environments, and a fourth waits for review.
async fn live_through_ten_requests(
    shop @ Shop { admin, author, .. }: &Shop,
    registries: &Registries,
) {
    for [parent, name] in ENVIRONMENTS.array_windows() {
        let registry = json!({ "kind": "confluent", "url": registries.add().await });
        admin
            .ok(
                "POST /environments",
                json!({ "name": name, "registry": registry, "promotes_from": parent }),
            )
            .await;
    }
    for team in 0..TEAMS {
        admin.ok("POST /teams", json!({ "name": format!("team{team}") })).await;
    }
    for name in ["author", "owner"] {
        admin.ok(&format!("PUT /teams/team0/members/{name}"), json!({ "role": "lead" })).await;
    }
    admin.ok("PUT /users/owner", json!({ "access": "superadmin" })).await;
    let (topic, subject) = (name(0), format!("{}-value", name(0)));
    author
        .ok(
            "POST /topics",
            json!({ "name": topic, "team": "team0", "description": "One event for each sale." }),
        )
        .await;
    let submit = async |version| {
        author
            .ok(
                "POST /requests",
                json!({ "subject": subject, "environment": "DEV", "schema": schema(version) }),
            )
            .await
    };
    let publish = async |request: Value| {
        shop.approve(&request).await;
        author.await_state(&request["id"], "published").await;
    };
    for version in 1..=3 {
        publish(submit(version).await).await;
        for [from, to] in ENVIRONMENTS.array_windows() {
            publish(
                author
                    .ok("POST /promotions", json!({ "subject": subject, "from": from, "to": to }))
                    .await,
            )
            .await;
        }
    }
    for environment in ENVIRONMENTS {
        let link = json!({ "team": "team1", "environment": environment, "role": "consumer", "contract": schema(1) });
        let link = admin.ok(&format!("POST /topics/{topic}/links"), link).await;
        admin.ok(&format!("POST /links/{}/accept", link["id"]), Value::Null).await;
    }
    submit(4).await;
}

/// What a column holds in the copy for topic `n`.
fn copied(table: &str, column: &str) -> String {
    let (first, offset) = (name(0), format!("n * {STRIDE}"));
    match (table, column) {
        ("topics", "team_id") | (_, "owners_id") => format!("{column} + n % {TEAMS}"),
        (
            _,
            "environment_id" | "user_id" | "author_id" | "requester_id" | "registry_id"
            | "revision_id" | "message_id",
        ) => column.to_owned(),
        _ if column.ends_with("team_id") => column.to_owned(),
        ("notifications" | "mails", "path") => "path || '0' || n".to_owned(),
        (_, "unindexed") => "1".to_owned(),
        ("requests", "created_at") => "created_at - n % 365 * 86400000".to_owned(),
        (_, "name" | "topic" | "subject" | "title") => {
            format!("REPLACE({column}, '{first}', 'sales.t' || (100000 + n) || '.events')")
        }
        _ if column == "id" || column.ends_with("_id") => format!("{column} + {offset}"),
        _ => column.to_owned(),
    }
}

async fn copy(url: &str, topics: usize) {
    sqlx::any::install_default_drivers();
    let mut conn = AnyConnection::connect(url).await.unwrap();
    let mut script = "DELETE FROM topics WHERE name = 'orders';".to_owned();
    for table in COPIED {
        let row = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}")))
            .fetch_one(&mut conn)
            .await
            .unwrap();
        let values =
            Vec::from_iter(row.columns().iter().map(|column| copied(table, column.name())));
        script += &format!(
            "WITH RECURSIVE copies (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < {topics})
             INSERT INTO {table} SELECT {} FROM copies CROSS JOIN {table};",
            values.join(", ")
        );
    }
    script += &format!("UPDATE counters SET value = value + {};", topics * STRIDE);
    if url.starts_with("postgres") {
        // As autovacuum would within a minute.
        script += "ANALYZE;";
    }
    sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut conn).await.unwrap();
}
