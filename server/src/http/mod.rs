//! The site as a whole: pages, API, gateway, assets and probes behind the same guards.

mod assets;
mod bodies;
mod listener;
mod observe;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::routing::get;
use axum::{Router, middleware};
use countersign_app::{DemoAccount, MAX_BODY_BYTES, Site};
use countersign_gateway::Gateway;
use countersign_workflow::Workflow;
use countersign_workflow::notify::IpNet;
use secrecy::SecretString;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::compression::CompressionLayer;
use tower_http::csrf::CsrfLayer;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::{RequestBodyTimeoutLayer, TimeoutLayer};

pub use self::listener::Listener;
use self::listener::{GRACE, PATIENCE, told_to_stop};
use self::observe::Observer;
use crate::api;

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

const POLICY: &str = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors \
    'none'";

#[derive(Default)]
pub struct Setup {
    pub demo_accounts: &'static [DemoAccount],
    /// Their `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<IpNet>,
    /// The bearer token that opens `/metrics`. Without one, nothing does.
    pub metrics_token: Option<SecretString>,
}

/// Serves, and works through the outbox, until the process is told to stop.
pub async fn run_site(listener: Listener, workflow: Workflow, setup: Setup) -> Result<()> {
    let site = site(&workflow, setup.demo_accounts)?;
    let worker = workflow.clone();
    let work = async move { worker.run_worker(told_to_stop()).await };
    run(listener, workflow, setup, site, work).await;
    Ok(())
}

/// It stays ready without its database, since it then serves what it remembers.
pub async fn run_gateway(listener: Listener, workflow: Workflow, setup: Setup) -> Result<()> {
    let probe = Router::new().route("/readyz", get(async || "ready\n"));
    let worker = workflow.clone();
    let work = async move { worker.run_publisher(told_to_stop()).await };
    run(listener, workflow, setup, probe, work).await;
    Ok(())
}

/// Serves the gateway beside `site`. Requests and jobs that are under way when the process is told
/// to stop get a few seconds to finish.
async fn run(
    listener: Listener,
    workflow: Workflow,
    setup: Setup,
    site: Router,
    work: impl Future<Output = ()> + Send + 'static,
) {
    let gateway = Gateway::new(workflow.clone());
    let observer = Arc::new(Observer::new(workflow, setup));
    let site = site
        .route("/healthz", get(async || "ok\n"))
        .route("/metrics", get(observe::metrics).with_state(Arc::clone(&observer)))
        .layer(CompressionLayer::new());
    // The gateway's answers are small, and compressing one would take longer than making it.
    let router = guarded(site.merge(gateway.router()), observer);
    let upkeep = tokio::spawn(async move { gateway.keep_up(told_to_stop()).await });
    let worker = tokio::spawn(work);
    listener.serve_until_stopped(router).await;
    if tokio::time::timeout(GRACE, async { tokio::join!(worker, upkeep) }).await.is_err() {
        tracing::warn!("stopped in the middle of a job, which will be taken up again");
    }
}

fn site(workflow: &Workflow, demo_accounts: &'static [DemoAccount]) -> Result<Router> {
    let site = Site {
        workflow: workflow.clone(),
        asset_folder: assets::FOLDER,
        openapi: api::openapi,
        demo_accounts,
    };
    // A proxy may rewrite `Host`, so the public address is trusted by name.
    let cross_site = CsrfLayer::new().add_trusted_origin(workflow.link_to(""))?;
    Ok(Router::new()
        .route("/readyz", get(ready))
        .nest("/api/v1", api::router())
        .with_state(workflow.clone())
        .merge(assets::router())
        .merge(countersign_app::router(site).layer(cross_site)))
}

fn guarded(router: Router, observer: Arc<Observer>) -> Router {
    let header = |name: HeaderName, value| {
        SetResponseHeaderLayer::overriding(name, HeaderValue::from_static(value))
    };
    router
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn(bodies::take_turns))
        .layer(RequestBodyTimeoutLayer::new(PATIENCE))
        .layer(TimeoutLayer::with_status_code(
            StatusCode::SERVICE_UNAVAILABLE,
            Duration::from_secs(120),
        ))
        .layer(CatchPanicLayer::new())
        .layer(middleware::from_fn_with_state(observer, observe::each_request))
        .layer(header(CONTENT_SECURITY_POLICY, POLICY))
        .layer(header(X_CONTENT_TYPE_OPTIONS, "nosniff"))
        // One-time links are in the address.
        .layer(header(REFERRER_POLICY, "same-origin"))
}

async fn ready(State(workflow): State<Workflow>) -> (StatusCode, &'static str) {
    match workflow.check_ready().await {
        Ok(()) => (StatusCode::OK, "ready\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}
