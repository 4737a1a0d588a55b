use std::net::SocketAddr;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use url::Url;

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

    pub async fn serve_until_stopped(self, router: Router) -> Result<()> {
        let socket = self.socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server =
            axum::serve(socket, router.into_make_service_with_connect_info::<SocketAddr>());
        let out_of_time = async {
            told_to_stop().await;
            tokio::time::sleep(GRACE).await;
        };
        tokio::select! {
            stopped = server.with_graceful_shutdown(told_to_stop()) => Ok(stopped?),
            () = out_of_time => Ok(()),
        }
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
