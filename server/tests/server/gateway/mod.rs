//! Kafka clients at the registry gateway. The real ones are in the browser tests.

mod outages;
mod reading;
mod registering;
mod watching;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{Shop, User, http};

/// Someone who speaks Confluent's API, to the gateway or to a registry.
#[derive(Clone)]
pub struct Client {
    url: String,
    token: String,
    http: reqwest::Client,
}

impl Client {
    fn direct(registry: &str) -> Self {
        Self { url: registry.to_owned(), token: String::new(), http: http() }
    }

    fn at(&self, server: &str, environment: &str) -> Self {
        Self { url: format!("{server}/registry/{environment}"), ..self.clone() }
    }

    /// `call` is a method and a path.
    async fn send(&self, call: &str, body: Value) -> (u16, Value) {
        let (method, path) = call.split_once(' ').unwrap();
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let request = if body.is_null() { request } else { request.json(&body) };
        let reply = request.basic_auth("any", Some(&self.token)).send().await.unwrap();
        (reply.status().as_u16(), reply.json().await.unwrap())
    }

    async fn get(&self, path: &str) -> (u16, Value) {
        self.send(&format!("GET {path}"), Value::Null).await
    }

    async fn register(&self, subject: &str, body: &Value) -> (u16, Value) {
        self.send(&format!("POST /subjects/{subject}/versions"), body.clone()).await
    }

    async fn id_of(&self, subject: &str, body: &Value) -> Value {
        let (status, reply) = self.register(subject, body).await;
        assert_eq!(status, 200, "{reply}");
        reply["id"].clone()
    }

    /// The number of the request that the refusal links to, and its message.
    async fn refused(&self, subject: &str, body: &Value) -> (Value, String) {
        let (status, reply) = self.register(subject, body).await;
        assert_eq!((status, &reply["error_code"]), (422, &json!(42290)), "{reply}");
        let message = reply["message"].as_str().unwrap();
        let id: i64 = message.rsplit_once("/requests/").unwrap().1.parse().unwrap();
        (id.into(), message.to_owned())
    }
}

fn avro(schema: &str) -> Value {
    json!({ "schema": schema })
}

fn record(name: &str) -> Value {
    avro(&json!({ "type": "record", "name": name, "fields": [] }).to_string())
}

impl Shop {
    /// A client of DEV, with a service token that the team's lead makes.
    async fn client_of(&self, team: &str) -> Client {
        let (name, lead) = match team {
            "Order Team" => ("author", &self.author),
            _ => ("admin", &self.admin),
        };
        let _ = self.admin.send("POST /teams", json!({ "name": team })).await;
        self.admin
            .ok(&format!("PUT /teams/{team}/members/{name}"), json!({ "role": "lead" }))
            .await;
        let new = json!({ "name": "checkout", "days": 1, "team": team });
        let token = lead.ok("POST /tokens", new).await["token"].as_str().unwrap().to_owned();
        Client { token, ..Client::direct("") }.at(&self.server.url, "DEV")
    }

    async fn client(&self) -> Client {
        self.client_of("Order Team").await
    }

    async fn publish(&self, id: &Value) {
        self.approve(&self.owner.get(&format!("/requests/{id}")).await).await;
        self.owner.await_state(id, "published").await;
    }

    async fn add_environment(&self, name: &str, registry: &str, mut settings: Value) {
        settings["name"] = name.into();
        settings["registry"]["kind"] = "confluent".into();
        settings["registry"]["url"] = registry.into();
        self.admin.ok("POST /environments", settings).await;
    }

    async fn request_count(&self) -> usize {
        self.admin.list("/requests?state=").await.len()
    }
}

impl User {
    /// The notifications whose title starts with `start`.
    async fn told(&self, start: &str) -> Vec<Value> {
        let mut inbox = self.list("/inbox?").await;
        inbox.retain(|each| each["title"].as_str().unwrap().starts_with(start));
        inbox
    }
}

/// Within the minute in which a revoked token must stop.
async fn eventually(holds: impl AsyncFn() -> bool) {
    let mut polls = tokio::time::interval(Duration::from_millis(50));
    let reached = async {
        while !holds().await {
            polls.tick().await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), reached).await.expect("it did not happen");
}
