//! Refreshes a subject in the background. A caller waits briefly or not at all, and a slow refresh
//! finishes without it.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::future::join_all;

use super::reading;
use crate::base::Refresh;
use crate::catalog::{Environment, Subject, environments};
use crate::{Context, EnvironmentId, Result};

const TIMEOUT: Duration = Duration::from_secs(2);
/// Callers that wait within this time of one another share a refresh that is still running.
const TOGETHER: Duration = Duration::from_millis(100);
/// Pages start a refresh no more often than this.
const PAUSE: Duration = Duration::from_secs(3);
/// An older error says little about the registry now.
const ERROR_LIFE: Duration = Duration::from_mins(10);
const SLOW: &str = "The registry is slow to answer.";

impl Refresh {
    /// `None` while it runs.
    fn ended(&self) -> Option<Option<String>> {
        self.outcome.clone().now_or_never()
    }

    /// Why the rows may be out of date, as far as is known now.
    pub fn error(&self) -> Option<String> {
        self.ended().unwrap_or_else(|| match self.began.elapsed() < TIMEOUT {
            true => self.earlier_error.clone(),
            false => Some(SLOW.to_owned()),
        })
    }

    /// The same, once it has ended or has run for too long.
    pub async fn error_after_waiting(self) -> Option<String> {
        let outcome = tokio::time::timeout_at((self.began + TIMEOUT).into(), self.outcome).await;
        outcome.unwrap_or_else(|_| Some(SLOW.to_owned()))
    }

    fn is_recent(&self) -> bool {
        self.began.elapsed() < PAUSE || self.ended().is_none()
    }
}

/// Reads the subject afresh, and returns why the rows may be out of date.
pub async fn refresh_briefly(
    cx: &Context,
    subject: &Subject,
    environment: &Environment,
) -> Option<String> {
    let is_shared = |last: &Refresh| last.began.elapsed() < TOGETHER && last.ended().is_none();
    start_unless(cx, subject, environment.id, is_shared).error_after_waiting().await
}

/// For a page that shows what is stored. What the refresh finds is there for the next view.
pub fn refresh_in_background(
    cx: &Context,
    subject: &Subject,
    environment: EnvironmentId,
) -> Refresh {
    start_unless(cx, subject, environment, Refresh::is_recent)
}

fn start_unless(
    cx: &Context,
    subject: &Subject,
    environment: EnvironmentId,
    will_do: impl Fn(&Refresh) -> bool,
) -> Refresh {
    let mut all = cx.refreshes.0.lock().unwrap_or_else(PoisonError::into_inner);
    let last = all.get(&(subject.id, environment));
    if let Some(last) = last.filter(|last| will_do(last)) {
        return last.clone();
    }
    let earlier_error =
        last.filter(|last| last.began.elapsed() < ERROR_LIFE).and_then(Refresh::error);
    // Only when the map would grow, so that a call seldom goes through all of it.
    if all.len() == all.capacity() {
        all.retain(|_, each| {
            each.is_recent() || (each.began.elapsed() < ERROR_LIFE && each.error().is_some())
        });
    }
    let task = tokio::spawn(run(cx.clone(), subject.clone(), environment));
    let outcome = task.map(|joined| joined.unwrap_or_else(|error| Some(error.to_string())));
    let outcome = tokio::task::unconstrained(outcome).boxed().shared();
    let refresh = Refresh { began: Instant::now(), outcome, earlier_error };
    all.insert((subject.id, environment), refresh.clone());
    refresh
}

async fn run(cx: Context, subject: Subject, environment: EnvironmentId) -> Option<String> {
    let read = async {
        let environment = environments::by_id(&mut cx.db.read(), environment).await?;
        let Some(environment) = environment else { return Result::Ok(None) };
        Ok(reading::refresh(&cx, &subject, &environment)
            .await?
            .err()
            .map(|error| error.to_string()))
    };
    // What is stored can still be shown, as when the disk is full.
    read.await.unwrap_or_else(|fault: crate::Error| {
        tracing::error!(%fault, "could not record what a registry holds");
        Some("What the registry holds could not be recorded.".to_owned())
    })
}

pub async fn refresh_everywhere(cx: &Context, subject: &Subject) -> Result<()> {
    let environments = environments::environments(&cx.db).await?;
    join_all(environments.iter().map(|each| refresh_briefly(cx, subject, each))).await;
    Ok(())
}
