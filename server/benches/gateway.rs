//! The real binary's gateway on SQLite, beside the registry that it stands in front of. That is the
//! sandbox, or the empty registry at `COUNTERSIGN_BENCH_REGISTRY`, which it fills.

#![allow(clippy::unwrap_used)]

#[path = "pages/load.rs"]
mod load;
#[allow(dead_code)]
#[path = "../tests/server/support.rs"]
mod support;

use std::time::Instant;

use countersign_registry::{Connector, Credentials, Proposal};
use countersign_schema::Format;
use load::Connection;
use serde_json::{Value, json};
use support::Shop;

const SUBJECTS: usize = 1000;
const GATEWAY: &str = "/registry/DEV";

/// Of about 1 kB.
fn schema(subject: usize) -> String {
    let field = |n| json!({ "name": format!("field_{n}"), "type": ["null", "string"], "default": null, "doc": "A field." });
    let fields: Vec<Value> = (0..12).map(field).collect();
    json!({ "type": "record", "name": format!("Event{subject}"), "fields": fields }).to_string()
}

fn subject(number: usize) -> String {
    format!("topic.{number}-value")
}

/// The median and the 99th percentile.
fn spread(mut millis: Vec<f64>) -> (f64, f64) {
    millis.sort_by(f64::total_cmp);
    (millis[millis.len() / 2], millis[millis.len() * 99 / 100])
}

struct Sides {
    registry: Connection,
    gateway: Connection,
}

impl Sides {
    /// Each call is a path and a body. The sides take turns, so that a busy moment slows both.
    async fn compare(&mut self, name: &str, calls: &[(String, String)]) {
        let mut millis = [Vec::new(), Vec::new()];
        for (path, body) in calls {
            let method = if body.is_empty() { "GET" } else { "POST" };
            let sides = [(&mut self.registry, ""), (&mut self.gateway, GATEWAY)];
            for ((side, start), millis) in sides.into_iter().zip(&mut millis) {
                let began = Instant::now();
                side.send(method, &format!("{start}{path}"), body, 200).await;
                millis.push(began.elapsed().as_secs_f64() * 1e3);
            }
        }
        let [(direct, direct_99), (through, through_99)] = millis.map(spread);
        let added = through - direct;
        println!(
            "{name:26} {direct:8.3} {direct_99:6.2} {through:8.3} {through_99:6.2} {added:+7.3}"
        );
    }
}

#[tokio::main]
async fn main() {
    let sandbox = support::registry();
    let url = std::env::var("COUNTERSIGN_BENCH_REGISTRY").unwrap_or_else(|_| sandbox.url.clone());
    let client = Connector::default().client(&url.parse().unwrap(), Credentials::None).unwrap();
    assert!(client.subjects().await.unwrap().is_empty(), "{url} is not empty");
    let mut by_id = Vec::new();
    for number in 0..SUBJECTS {
        let proposal = Proposal::new(Format::Avro, &schema(number));
        client.register(&subject(number), &proposal).await.unwrap();
        let stored = client.versions(&subject(number), &[1]).await.unwrap();
        by_id.push((format!("/schemas/ids/{}", stored[0].id), String::new()));
    }
    let shop = Shop::open(&url).await;
    shop.admin.ok("POST /environments/DEV/sync", Value::Null).await;
    let mut polls = tokio::time::interval(std::time::Duration::from_millis(200));
    while shop.admin.get("/environments/DEV/sync").await["state"] == "running" {
        polls.tick().await;
    }

    let (token, none) = (format!("Authorization: Bearer {}", shop.author.token), "Accept: */*");
    let mut sides = Sides {
        registry: Connection::open(&url, none).await,
        gateway: Connection::open(&shop.server.url, &token).await,
    };
    let latest = |n| (format!("/subjects/{}/versions/latest", subject(n)), String::new());
    let held = json!({ "schema": schema(0) }).to_string();
    let held = vec![(format!("/subjects/{}/versions", subject(0)), held); SUBJECTS];
    println!("milliseconds               registry    p99  gateway    p99   added");
    sides.compare("by id, uncached", &by_id).await;
    sides.compare("by id, cached", &by_id).await;
    sides.compare("latest, never cached", &Vec::from_iter((0..SUBJECTS).map(latest))).await;
    sides.compare("registering what is held", &held).await;

    let (path, new) = (format!("{GATEWAY}/subjects/orders-value/versions"), &held[0].1);
    let mut millis = Vec::new();
    for _ in 0..SUBJECTS {
        let began = Instant::now();
        sides.gateway.send("POST", &path, new, 422).await;
        millis.push(began.elapsed().as_secs_f64() * 1e3);
    }
    let (median, slow) = spread(millis);
    println!("{:42} {median:8.3} {slow:6.2}", "a repeated refusal");

    let paths = |start| Vec::from_iter(by_id.iter().map(|(path, _)| format!("{start}{path}")));
    let direct = load::run(&url, none, &paths("")).await;
    let through = load::run(&shop.server.url, &token, &paths(GATEWAY)).await;
    println!("reads by id a second: registry {direct:.0}, gateway {through:.0}");
    println!("peak memory: {:.0} MB", shop.server.peak_memory());
}
