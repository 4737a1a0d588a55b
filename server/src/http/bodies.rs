//! Keeps many large bodies at once from filling the memory.

use std::sync::{Arc, OnceLock};

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::header::CONTENT_LENGTH;
use axum::middleware::Next;
use axum::response::Response;
use countersign_app::MAX_BODY_BYTES;
use futures_util::StreamExt;
use http_body_util::Limited;
use tokio::sync::Semaphore;

const LARGE_BYTES: usize = 128 * 1024;

static TURNS: Semaphore = Semaphore::const_new(2);

/// A body waits for a turn once it proves large, and keeps it until it is answered. A stranger never
/// gets one, since so much is read only from those who have signed in.
pub async fn take_turns(request: Request, next: Next) -> Response {
    let length = request.headers().get(CONTENT_LENGTH);
    let declared: Option<usize> = length.and_then(|length| length.to_str().ok()?.parse().ok());
    if request.method().is_safe() || declared.is_some_and(|bytes| bytes <= LARGE_BYTES) {
        return next.run(request).await;
    }
    // One that is just over is read, so that its sender gets to see the refusal. This one fails at once.
    if declared.is_some_and(|bytes| bytes > 2 * MAX_BODY_BYTES) {
        return next.run(request.map(|_| Body::new(Limited::new(Body::from("-"), 0)))).await;
    }
    let turn = Arc::new(OnceLock::new());
    let (shared, mut read) = (Arc::clone(&turn), 0);
    let in_turn = move |piece: Result<Bytes, axum::Error>| {
        let (turn, is_large) = (Arc::clone(&shared), read > LARGE_BYTES);
        read += piece.as_ref().map_or(0, |bytes| bytes.len());
        async move {
            if is_large && turn.get().is_none() {
                let _ = turn.set(TURNS.acquire().await);
            }
            piece
        }
    };
    let response = next
        .run(request.map(|body| Body::from_stream(body.into_data_stream().then(in_turn))))
        .await;
    drop(turn);
    response
}
