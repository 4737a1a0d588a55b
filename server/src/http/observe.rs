//! Each request gets an id, its caller's real address, a line in the log and a place in the metrics.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use axum::extract::{ConnectInfo, MatchedPath, Request, State};
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use countersign_app::REQUEST_ID;
use countersign_workflow::Workflow;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use secrecy::ExposeSecret;
use sha2::{Digest, Sha256};
use tracing::Instrument;

use super::Setup;

const ID_HEADER: &str = "x-request-id";

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Observer {
    workflow: Workflow,
    setup: Setup,
    requests: Family<Labels<3>, Counter>,
    seconds: Family<Labels<1>, Histogram>,
}

impl Observer {
    pub fn new(workflow: Workflow, setup: Setup) -> Self {
        let seconds = Family::<_, Histogram>::new_with_constructor(|| {
            Histogram::new(exponential_buckets(0.002, 3.0, 9))
        });
        Self { workflow, setup, requests: Family::default(), seconds }
    }

    fn trusts(&self, address: IpAddr) -> bool {
        self.setup.trusted_proxies.iter().any(|range| range.contains(&address.to_canonical()))
    }

    /// Each proxy adds whom it heard from at the end. What stands before our own proxies is hearsay.
    fn caller(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let lines = headers.get_all("x-forwarded-for").iter().rev();
        let mut hops =
            lines.flat_map(|line| line.to_str().unwrap_or_default().rsplit(',')).map(str::trim);
        let address = |hop: &str| {
            hop.parse().or_else(|_| hop.parse::<SocketAddr>().map(|both| both.ip())).ok()
        };
        let mut caller = peer;
        while self.trusts(caller)
            && let Some(before) = hops.next().and_then(address)
        {
            caller = before;
        }
        caller
    }
}

pub async fn each_request(
    State(observer): State<Arc<Observer>>,
    mut request: Request,
    next: Next,
) -> Response {
    let began = Instant::now();
    let peer = request.extensions().get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip());
    if let Some(peer) = peer {
        let caller = observer.caller(peer, request.headers());
        request.extensions_mut().insert(ConnectInfo(SocketAddr::new(caller, 0)));
    }
    let given = request.headers().get(ID_HEADER).and_then(|id| id.to_str().ok());
    let given = given.filter(|id| {
        (1..=64).contains(&id.len())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    });
    let id = given
        .map_or_else(|| format!("{:016x}", getrandom::u64().unwrap_or_default()), str::to_owned);
    // The pattern and not the path, which may hold a one-time link.
    let route =
        request.extensions().get::<MatchedPath>().map_or("(none)", MatchedPath::as_str).to_owned();
    let method = [Method::GET, Method::POST, Method::PUT, Method::DELETE]
        .into_iter()
        .find(|known| known == request.method());
    // A client of the gateway repeats a refused registration for every message.
    let is_routine = request.method().is_safe() || route.starts_with(countersign_gateway::ROOT);
    let method = method.map_or("other".to_owned(), |method| method.to_string());

    let (span, header) = (tracing::error_span!("request", id), HeaderValue::from_str(&id));
    let mut response = REQUEST_ID.scope(id, next.run(request)).instrument(span.clone()).await;
    if let Ok(header) = header {
        response.headers_mut().insert(ID_HEADER, header);
    }
    let (status, elapsed) = (response.status().as_u16(), began.elapsed());
    let millis = elapsed.as_millis() as u64;
    span.in_scope(|| match is_routine && status < 500 {
        true => tracing::debug!(method, route, status, millis, "answered"),
        false => tracing::info!(method, route, status, millis, "answered"),
    });
    observer.seconds.get_or_create(&[("route", route.clone())]).observe(elapsed.as_secs_f64());
    observer
        .requests
        .get_or_create(&[("method", method), ("route", route), ("status", status.to_string())])
        .inc();
    response
}

pub async fn metrics(State(observer): State<Arc<Observer>>, headers: HeaderMap) -> Response {
    let Some(token) = &observer.setup.metrics_token else {
        let advice = "metrics are closed; start the server with --metrics-token to open them\n";
        return (StatusCode::FORBIDDEN, advice).into_response();
    };
    // Hashes are compared, so that the time taken tells nothing of the token.
    let sent = Sha256::digest(headers.get(AUTHORIZATION).map_or(&[][..], HeaderValue::as_bytes));
    if sent != Sha256::digest(format!("Bearer {}", token.expose_secret())) {
        return (StatusCode::UNAUTHORIZED, "send the metrics token as a bearer token\n")
            .into_response();
    }
    let Ok(mut registry) = observer.workflow.metrics().await else {
        return (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n").into_response();
    };
    registry.register("http_requests", "Requests answered", observer.requests.clone());
    registry.register("http_request_seconds", "How long requests take", observer.seconds.clone());
    let mut text = String::new();
    let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
        .into_response()
}
