//! How long a small write waits behind large ones, and how many approvals go through at once.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::kinds::{avro, protobuf};
use crate::millis;
use crate::seed::Estate;
use crate::support::User;

const REVIEWERS: usize = 8;
const APPROVALS_EACH: usize = 30;
const CONTRACTS: usize = 10;
/// With this many, a schema is just under 1 MiB.
const MOST_FIELDS: usize = 11_000;
/// A policy reaches the open requests in the background, which is watched for this long.
const AFTER_POLICY: Duration = Duration::from_secs(5);

/// Prints how long `work` took, and the longest of the small writes that were made meanwhile.
async fn beside(estate: &Estate, name: &str, work: impl Future<Output = Value>, linger: Duration) {
    let header = format!("Authorization: Bearer {}", estate.shop.owner.token);
    let mut connection = crate::load::Connection::open(&estate.shop.server.url, &header).await;
    let (is_done, began) = (std::cell::Cell::new(false), Instant::now());
    let large = async {
        work.await;
        let took = millis(began);
        tokio::time::sleep(linger).await;
        is_done.set(true);
        took
    };
    let small = async {
        let (mut longest, mut failures) = (0_f64, 0);
        while !is_done.get() {
            let began = Instant::now();
            let status = connection
                .call("PUT", "/api/v1/teams/team0/mailbox", r#"{"email":"team@shop.example"}"#)
                .await;
            longest = longest.max(millis(began));
            failures += usize::from(status >= 300);
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        (longest, failures)
    };
    let (took, (longest, failures)) = tokio::join!(large, small);
    println!("{name:32} {took:8.0}  {longest:10.0}  {failures:6}");
}

async fn large_schema(estate: &Estate) {
    let shop = &estate.shop;
    let proposal =
        |fields| json!({ "subject": "large-value", "environment": "DEV", "schema": avro(fields) });
    assert!((1_000_000..1 << 20).contains(&avro(MOST_FIELDS).len()), "{}", avro(MOST_FIELDS).len());
    shop.author.ok("POST /topics", json!({ "name": "large", "team": "team0" })).await;
    let first = shop.author.ok("POST /requests", proposal(MOST_FIELDS - 1)).await;
    shop.approve(&first).await;
    shop.author.await_state(&first["id"], "published").await;
    for team in 1..=CONTRACTS {
        let link = json!({
            "team": format!("team{team}"), "environment": "DEV", "role": "consumer",
            "contract": avro(MOST_FIELDS - team),
        });
        let link = shop.admin.ok("POST /topics/large/links", link).await;
        shop.admin.ok(&format!("POST /links/{}/accept", link["id"]), Value::Null).await;
    }
    estate.await_index().await;
    let submit = shop.author.ok("POST /requests", proposal(MOST_FIELDS));
    beside(estate, "1 MiB against ten contracts", submit, Duration::ZERO).await;
}

async fn change_set(estate: &Estate) {
    let (mut files, mut manifest) = (Vec::new(), "team = \"team0\"\n[subjects]\n".to_owned());
    for n in 0..100 {
        files.push(
            json!({ "path": format!("{n}.proto"), "text": protobuf(&format!("Event{n}"), 20) }),
        );
        manifest += &format!("set{n}-value = \"{n}.proto\"\n");
    }
    files.push(json!({ "path": "countersign.toml", "text": manifest }));
    let submit =
        estate.shop.author.ok("POST /change-sets", json!({ "environment": "DEV", "files": files }));
    beside(estate, "A change set of 100 files", submit, Duration::ZERO).await;
}

/// Each approval is the last that its request needs, so the pushes run beside them.
async fn approvals(estate @ Estate { shop, database, .. }: &Estate) {
    let mut queues = Vec::new();
    for reviewer in (0..REVIEWERS).map(|n| format!("reviewer{n}")) {
        let user = User::create(shop.folder.path(), &shop.server, &reviewer, database);
        shop.admin
            .ok(&format!("PUT /teams/team0/members/{reviewer}"), json!({ "role": "member" }))
            .await;
        let mut requests = Vec::new();
        for topic in (0..APPROVALS_EACH).map(|n| format!("{reviewer}.{n}")) {
            shop.author.ok("POST /topics", json!({ "name": topic, "team": "team0" })).await;
            let body = json!({ "subject": format!("{topic}-value"), "environment": "DEV", "schema": avro(12) });
            requests.push(shop.author.ok("POST /requests", body).await["id"].take());
        }
        queues.push((format!("Authorization: Bearer {}", user.token), requests));
    }
    estate.await_index().await;
    let began = Instant::now();
    join_all(queues.iter().map(async |(header, requests)| {
        let mut connection = crate::load::Connection::open(&shop.server.url, header).await;
        for id in requests {
            connection
                .send("POST", &format!("/api/v1/requests/{id}/approve"), r#"{"revision":1}"#, 200)
                .await;
        }
    }))
    .await;
    let rate = (REVIEWERS * APPROVALS_EACH) as f64 / began.elapsed().as_secs_f64();
    println!("Approvals a second, from {REVIEWERS} reviewers at once: {rate:.0}");
    for id in queues.iter().flat_map(|(_, requests)| requests) {
        shop.author.await_state(id, "published").await;
    }
}

pub async fn measure(estate: &Estate) {
    approvals(estate).await;
    println!("while                            it takes  longest ms  failed");
    change_set(estate).await;
    large_schema(estate).await;
    let policy = estate.shop.admin.send("PUT /environments/DEV/policy", json!({ "approvals": 2 }));
    let policy = async {
        let (status, answer) = policy.await;
        if status != 200 {
            println!("The change of policy failed with {status}");
        }
        answer
    };
    beside(estate, "A change of policy", policy, AFTER_POLICY).await;
}
