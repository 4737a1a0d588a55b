//! A group of topics, one of each kind, lives through ten requests each by way of the API. Its rows
//! are then copied, for one team after another.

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

use crate::kinds::{KINDS, Kind};
use crate::support::{Process, Shop, postgres, serve, sign_in};

pub const TEAMS: usize = 20;
/// Between an id and that of its copy in the next group.
const STRIDE: usize = 1000;
const REQUESTS_EACH: usize = 10;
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

/// Tells the names and remarks of one group from those of the others.
pub fn label(topic: usize) -> String {
    format!("t{}", 100_000 + topic / KINDS.len())
}

pub fn name(topic: usize) -> String {
    format!("sales.{}.{}", label(topic), KINDS[topic % KINDS.len()].name)
}

pub fn pending_request(topic: usize) -> usize {
    topic / KINDS.len() * STRIDE + (topic % KINDS.len() + 1) * REQUESTS_EACH
}

#[derive(Default)]
pub struct Registries {
    /// How long they have been at work.
    pub micros: Arc<AtomicU64>,
}

impl Registries {
    /// A sandbox in which every copy's subject is the first group's.
    async fn add(&self) -> String {
        let sandbox =
            TowerToHyperService::new(countersign_registry::sandbox::router(None).unwrap());
        let micros = Arc::clone(&self.micros);
        let answer = async move |mut request: Request| {
            let (began, mut address) = (Instant::now(), request.uri().to_string());
            if let Some(start) = address.find(".t1").map(|dot| dot + 1) {
                address.replace_range(start..start + label(0).len(), &label(0));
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
    /// The header that signs in a superadmin, who also reviews for one of the teams.
    pub cookie: String,
    /// The flag that names it.
    pub database: String,
}

impl Estate {
    pub fn start(&self) -> Process {
        Process::start(self.shop.folder.path(), &format!("serve {}", self.database))
    }

    pub async fn await_index(&self) {
        let mut polls = tokio::time::interval(Duration::from_millis(200));
        while self.shop.admin.get("/search").await["complete"] != true {
            polls.tick().await;
        }
    }

    pub fn restart(&mut self) {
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
        set_up(&shop, registries).await;
        for (topic, kind) in KINDS.iter().enumerate() {
            live_through_ten_requests(&shop, &name(topic), kind).await;
        }
        let cookie = sign_in(shop.folder.path(), &shop.server, "owner", &database).await;
        let mut estate = Self { shop, cookie: format!("Cookie: {cookie}"), database };

        let file =
            Database::url_of(&estate.shop.folder.path().join("data/countersign.db")).unwrap();
        // The copy does not take the server's write lock.
        estate.shop.server.child.kill().unwrap();
        copy(
            estate.database.strip_prefix("--database-url ").unwrap_or(&file),
            topics / KINDS.len(),
        )
        .await;
        estate.restart();
        estate.await_index().await;
        estate
    }
}

async fn set_up(Shop { admin, .. }: &Shop, registries: &Registries) {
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
}

/// Three versions go through three environments, and a fourth waits for review.
async fn live_through_ten_requests(
    shop @ Shop { admin, author, .. }: &Shop,
    topic: &str,
    kind: &Kind,
) {
    let subject = format!("{topic}-value");
    author
        .ok(
            "POST /topics",
            json!({ "name": topic, "team": "team0", "description": kind.description }),
        )
        .await;
    let submit = async |version| {
        let remarks = format!(
            "The monthly report needs another field, as agreed in ticket {}-{version}.",
            label(0)
        );
        let body = json!({
            "subject": subject, "environment": "DEV", "format": kind.format,
            "schema": kind.schema(version), "remarks": remarks,
        });
        author.ok("POST /requests", body).await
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
        for team in 1..=kind.consumers {
            let link = json!({
                "team": format!("team{team}"), "environment": environment, "role": "consumer",
                "contract": kind.contract(team),
            });
            let link = admin.ok(&format!("POST /topics/{topic}/links"), link).await;
            admin.ok(&format!("POST /links/{}/accept", link["id"]), Value::Null).await;
        }
    }
    submit(4).await;
}

/// What a column holds in the copy for group `n`.
fn copied(table: &str, column: &str) -> String {
    let (first, offset) = (label(0), format!("n * {STRIDE}"));
    let first_team = "(SELECT id FROM teams WHERE name_key = 'team0')";
    match (table, column) {
        (
            _,
            "environment_id" | "user_id" | "author_id" | "requester_id" | "registry_id"
            | "revision_id" | "message_id",
        ) => column.to_owned(),
        _ if column.ends_with("team_id") || column == "owners_id" => {
            format!("{first_team} + ({column} - {first_team} + n) % {TEAMS}")
        }
        ("audit", "team") => format!("REPLACE(team, 'team0', 'team' || (n % {TEAMS}))"),
        ("notifications" | "mails", "path") => "path || '0' || n".to_owned(),
        (_, "unindexed") => "1".to_owned(),
        // Even the small database has requests on every day of the year.
        ("requests", "created_at") => {
            format!("created_at - (n * {} + id / {REQUESTS_EACH}) % 365 * 86400000", KINDS.len())
        }
        (_, "name" | "topic" | "subject" | "title" | "body" | "detail" | "remarks") => {
            format!("REPLACE({column}, '{first}', 't' || (100000 + n))")
        }
        _ if column == "id" || column.ends_with("_id") => format!("{column} + {offset}"),
        _ => column.to_owned(),
    }
}

async fn copy(url: &str, groups: usize) {
    sqlx::any::install_default_drivers();
    let mut conn = AnyConnection::connect(url).await.unwrap();
    let is_postgres = url.starts_with("postgres");
    let mut script =
        if is_postgres { "" } else { "PRAGMA cache_size = -500000; PRAGMA synchronous = OFF;" }
            .to_owned();
    script += "DELETE FROM topics WHERE name = 'orders';";
    for table in COPIED {
        let row = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}")))
            .fetch_one(&mut conn)
            .await
            .unwrap();
        let values =
            Vec::from_iter(row.columns().iter().map(|column| copied(table, column.name())));
        script += &format!(
            "WITH RECURSIVE copies (n) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT n + 1 FROM copies WHERE n + 1 < {groups})
             INSERT INTO {table} SELECT {} FROM copies CROSS JOIN {table};",
            values.join(", ")
        );
    }
    script += &format!("UPDATE counters SET value = value + {};", groups * STRIDE);
    sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut conn).await.unwrap();
    if is_postgres {
        // As autovacuum would within a minute.
        sqlx::raw_sql("VACUUM ANALYZE").execute(&mut conn).await.unwrap();
    }
    conn.close().await.unwrap();
}
