//! What goes wrong, and the registries that it goes wrong in.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::support::{http, serve};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// It never answers.
    Hang,
    /// It acts, and then drops the connection.
    LostReply,
    TooManyRequests,
    ServerError,
    /// It drops this connection and the next few.
    Away,
}

pub struct Chaos {
    random: Mutex<fastrand::Rng>,
    is_raging: AtomicBool,
    calls_away: AtomicUsize,
    /// Counts calls, by users and by the server.
    activity: watch::Sender<usize>,
    pub faults: Mutex<BTreeMap<Fault, usize>>,
}

impl Chaos {
    pub fn new(seed: u64) -> Self {
        Self {
            random: Mutex::new(fastrand::Rng::with_seed(seed)),
            is_raging: AtomicBool::new(false),
            calls_away: AtomicUsize::new(0),
            activity: watch::Sender::new(0),
            faults: Mutex::default(),
        }
    }

    pub fn rage(&self, on: bool) {
        self.is_raging.store(on, Ordering::Relaxed);
    }

    pub fn note_activity(&self) {
        self.activity.send_modify(|calls| *calls += 1);
    }

    /// So a kill falls in the middle of things, on a fast machine as on a slow one.
    pub async fn await_activity(&self, calls: usize) {
        let until = *self.activity.borrow() + calls;
        self.activity.subscribe().wait_for(|now| *now >= until).await.unwrap();
    }

    /// Calls that change something fail far more often, since that is where harm can be done.
    pub fn strike(&self, is_a_change: bool) -> Option<Fault> {
        self.note_activity();
        if !self.is_raging.load(Ordering::Relaxed) {
            return None;
        }
        let stay = |left: usize| left.checked_sub(1);
        let is_away =
            self.calls_away.fetch_update(Ordering::Relaxed, Ordering::Relaxed, stay).is_ok();
        let fault = match self.random.lock().unwrap().u32(0..if is_a_change { 60 } else { 600 }) {
            _ if is_away => Fault::Away,
            0 => Fault::Hang,
            1..=6 => Fault::LostReply,
            7..=9 => Fault::TooManyRequests,
            10..=12 => Fault::ServerError,
            13 if !is_a_change => {
                self.calls_away.store(20, Ordering::Relaxed);
                Fault::Away
            }
            _ => return None,
        };
        *self.faults.lock().unwrap().entry(fault).or_default() += 1;
        Some(fault)
    }
}

async fn misbehave(State(chaos): State<Arc<Chaos>>, request: Request, next: Next) -> Response {
    let path = request.uri().path();
    let is_a_change =
        !request.method().is_safe() && (path.ends_with("/versions") || path.starts_with("/config"));
    let broken = futures_util::stream::iter([Err::<Bytes, _>("the connection breaks")]);
    match chaos.strike(is_a_change) {
        None => next.run(request).await,
        Some(Fault::Hang) => std::future::pending().await,
        Some(Fault::LostReply) => next.run(request).await.map(|_| Body::from_stream(broken)),
        Some(Fault::TooManyRequests) => StatusCode::TOO_MANY_REQUESTS.into_response(),
        Some(Fault::ServerError) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        Some(Fault::Away) => Body::from_stream(broken).into_response(),
    }
}

pub struct Registry {
    pub url: String,
}

impl Registry {
    pub async fn start(chaos: &Arc<Chaos>) -> Self {
        let sandbox = countersign_registry::sandbox::router(None).unwrap();
        Self { url: serve(sandbox.layer(from_fn_with_state(Arc::clone(chaos), misbehave))).await }
    }

    pub async fn get(&self, path: &str) -> Value {
        http().get(format!("{}{path}", self.url)).send().await.unwrap().json().await.unwrap()
    }

    pub async fn set_level(&self, subject: &str, level: Option<&str>) {
        let Some(level) = level else { return };
        let call = http().put(format!("{}/config/{subject}", self.url));
        call.json(&json!({ "compatibility": level }))
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap();
    }
}
