use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::{ConnectInfo, Request};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use url::Url;

/// For a request's head, for each piece of its body, and for the next request on a connection.
pub const PATIENCE: Duration = Duration::from_secs(10);
/// More wait to be accepted.
const MOST_CONNECTIONS: usize = 900;
const MOST_HEAD_BYTES: usize = 64 * 1024;

/// How long requests in flight get to finish.
pub const GRACE: Duration = Duration::from_secs(5);

pub struct Listener {
    socket: TcpListener,
    /// Where a browser on this machine finds it.
    pub url: Url,
}

impl Listener {
    pub async fn bind(address: &str) -> Result<Self> {
        let socket = TcpListener::bind(address).await.with_context(|| {
            format!(
                "cannot listen on {address}; give --listen a free address, such as 127.0.0.1:8090"
            )
        })?;
        let url = match socket.local_addr()? {
            bound if bound.ip().is_unspecified() => format!("http://localhost:{}", bound.port()),
            bound => format!("http://{bound}"),
        };
        Ok(Self { socket, url: url.parse()? })
    }

    /// `axum::serve` would wait for ever for a request's head.
    pub async fn serve_until_stopped(mut self, router: Router) {
        let (places, open) = (Arc::new(Semaphore::new(MOST_CONNECTIONS)), GracefulShutdown::new());
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(MOST_HEAD_BYTES);
        let accept = async {
            while let Ok(place) = Arc::clone(&places).acquire_owned().await {
                let (stream, peer) = axum::serve::Listener::accept(&mut self.socket).await;
                let _ = stream.set_nodelay(true);
                let router = TowerToHyperService::new(router.clone());
                let service = service_fn(move |mut request: Request<Incoming>| {
                    request.extensions_mut().insert(ConnectInfo(peer));
                    router.call(request)
                });
                let connection = open.watch(http.serve_connection(TokioIo::new(stream), service));
                tokio::spawn(async move {
                    let _ = connection.await;
                    drop(place);
                });
            }
        };
        tokio::select! {
        () = accept => {}
        () = told_to_stop() => {}
        }
        drop(self);
        let _ = tokio::time::timeout(GRACE, open.shutdown()).await;
    }
}

pub async fn told_to_stop() {
    #[cfg(unix)]
    let terminate = async {
        use tokio::signal::unix::{SignalKind, signal};
        signal(SignalKind::terminate()).ok()?.recv().await
    };
    #[cfg(not(unix))]
    let terminate = std::future::pending::<Option<()>>();
    tokio::select! {
        Ok(()) = tokio::signal::ctrl_c() => {}
        Some(()) = terminate => {}
        else => std::future::pending().await,
    }
}
