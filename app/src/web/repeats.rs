//! A click counts once: the same form from the same page, sent again while it is being handled or
//! just after, gets the first one's answer.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::Method;
use axum::http::response::Parts;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use countersign_workflow::Error;
use tokio::sync::OnceCell;
use tracing::Instrument;

use super::{Failure, Form, Guest, REQUEST_ID, Reply, Site};

const REMEMBERED: Duration = Duration::from_secs(5);
/// A longer answer is a preview, which has changed nothing.
const MOST_BYTES_REMEMBERED: usize = 256 * 1024;

/// Tells one view of a page from the next. Each button sends it along.
#[derive(Clone, Copy)]
pub struct PageId(pub u64);

impl PageId {
    pub const FIELD: &str = "page-id";

    pub(super) fn new() -> Self {
        Self(RandomState::new().hash_one(()))
    }
}

/// The form of a `POST`, which is read before its handler runs.
#[derive(Clone)]
pub(super) struct Posted(pub Result<Form, Failure>);

#[derive(Clone)]
struct Answer {
    parts: Parts,
    body: Bytes,
    given_at: Instant,
}

impl Answer {
    async fn of(response: Response) -> Self {
        let (parts, body) = response.into_parts();
        let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
        Self { parts, body, given_at: Instant::now() }
    }

    /// A refusal is not, since its cause may be gone by the next try.
    fn is_remembered(&self) -> bool {
        self.parts.status.as_u16() < 400
            && self.body.len() <= MOST_BYTES_REMEMBERED
            && self.given_at.elapsed() < REMEMBERED
    }
}

type Slot = Arc<OnceCell<Answer>>;

#[derive(Default)]
pub struct Repeats {
    hasher: RandomState,
    /// By session, and by a hash of the address and the form.
    answers: Mutex<HashMap<(String, u64), Slot>>,
}

impl Repeats {
    fn slot(&self, guest: &Guest, form: &Form) -> Slot {
        let key = (guest.session().to_owned(), self.hasher.hash_one((guest.address(), form)));
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        answers.retain(|_, slot| {
            slot.get().map_or(Arc::strong_count(slot) > 1, Answer::is_remembered)
        });
        Arc::clone(answers.entry(key).or_default())
    }
}

pub async fn answer_once(
    State((site, repeats)): State<(Site, Arc<Repeats>)>,
    request: Request,
    next: Next,
) -> Reply {
    if request.method() != Method::POST {
        return Ok(next.run(request).await);
    }
    let guest = Guest::arriving(&site, &request);
    let (mut parts, body) = request.into_parts();
    let form = guest.read_form(Request::from_parts(parts.clone(), body)).await;
    let from_a_page = form.as_ref().ok().filter(|form| form.sent(PageId::FIELD).is_some());
    let slot = from_a_page.map(|form| repeats.slot(&guest, form)).unwrap_or_default();
    parts.extensions.insert(Posted(form.map_err(Failure::from)));

    let handle =
        async move || Answer::of(next.run(Request::from_parts(parts, Body::empty())).await).await;
    let answer = async move { slot.get_or_init(handle).await.clone() };
    // In a task of its own, since a browser drops the first request when it sends the second.
    let answer = REQUEST_ID.scope(REQUEST_ID.try_get().unwrap_or_default(), answer);
    let answer = tokio::spawn(answer.in_current_span()).await;
    let Answer { parts, body, .. } = answer.map_err(|panic| Error::Fault(panic.into()))?;
    Ok((parts, Body::from(body)).into_response())
}
