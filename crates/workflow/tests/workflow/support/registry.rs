//! A sandbox registry that can be made to misbehave.

use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use countersign_registry::{Client, Connector, Credentials, Proposal};
use countersign_schema::Format;
use serde_json::json;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Mood {
    #[default]
    Fine,
    Down,
    /// Tells every caller to come back in ten minutes.
    Busy,
    /// Registers, and then fails to say so.
    LosesTheReply,
    /// Says that it registered, and did not.
    Forgetful,
    ReadOnly,
    /// As Karapace does without rights on a subject.
    HidesSubjects,
    Wants(&'static str),
}

pub struct Registry {
    pub url: String,
    mood: Arc<Mutex<Mood>>,
    client: Client,
}

impl Registry {
    pub async fn start() -> Self {
        let mood = Arc::default();
        let router = countersign_registry::sandbox::router(None).unwrap();
        let router = router.layer(middleware::from_fn_with_state(Arc::clone(&mood), misbehave));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, router).into_future());
        let client = Connector::default().client(&url.parse().unwrap(), Credentials::None).unwrap();
        Self { url, mood, client }
    }

    pub fn set(&self, mood: Mood) {
        *self.mood.lock().unwrap() = mood;
    }

    /// As a producer that bypasses the review would.
    pub async fn register(&self, subject: &str, schema: &str) {
        self.client.register(subject, &Proposal::new(Format::Avro, schema)).await.unwrap();
    }

    pub async fn texts(&self, subject: &str) -> Vec<String> {
        let numbers = self.client.version_numbers(subject).await.unwrap();
        let versions = self.client.versions(subject, &numbers).await.unwrap();
        versions.into_iter().map(|version| version.schema).collect()
    }

    pub async fn set_level(&self, level: &str) {
        let call = self.call(Method::PUT, "/config").json(&json!({ "compatibility": level }));
        call.send().await.unwrap().error_for_status().unwrap();
    }

    pub async fn wipe(&self, subject: &str) {
        for query in ["", "?permanent=true"] {
            let call = self.call(Method::DELETE, &format!("/subjects/{subject}{query}"));
            call.send().await.unwrap().error_for_status().unwrap();
        }
    }

    fn call(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        let http = reqwest::Client::builder().tls_certs_only([]).no_proxy().build().unwrap();
        http.request(method, format!("{}{path}", self.url))
    }
}

async fn misbehave(State(mood): State<Arc<Mutex<Mood>>>, request: Request, next: Next) -> Response {
    let mood = *mood.lock().unwrap();
    let registers = request.method() == Method::POST && request.uri().path().ends_with("/versions");
    let error = |status, code: u32| {
        (status, axum::Json(json!({ "error_code": code, "message": "No." }))).into_response()
    };
    let down = || (StatusCode::SERVICE_UNAVAILABLE, [("Retry-After", "0")]).into_response();
    match mood {
        Mood::Down => down(),
        Mood::Busy => (StatusCode::TOO_MANY_REQUESTS, [("Retry-After", "600")]).into_response(),
        Mood::LosesTheReply if registers => {
            next.run(request).await;
            down()
        }
        Mood::Forgetful if registers => axum::Json(json!({ "id": 99 })).into_response(),
        Mood::ReadOnly if registers => error(StatusCode::UNPROCESSABLE_ENTITY, 42205),
        Mood::HidesSubjects => error(StatusCode::NOT_FOUND, 40401),
        Mood::Wants(header)
            if request.headers().get("authorization").is_none_or(|sent| sent != header) =>
        {
            error(StatusCode::UNAUTHORIZED, 401)
        }
        _ => next.run(request).await,
    }
}
