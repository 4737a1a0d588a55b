//! Clients repeat a refused call for every message, and the pods of a deployment all start with the
//! same one. Each different call is decided once, and its repeats get the same answer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use countersign_workflow::Workflow;
use countersign_workflow::gateway::Progress;
use quick_cache::sync::Cache;
use serde_json::Value;
use tokio::sync::{Mutex, Semaphore, watch};
use tokio::time::timeout;
use tracing::Instrument;

use crate::DATABASE_TIMEOUT;
use crate::call::Call;
use crate::refusal::{Refusal, Result, UNAVAILABLE};

const MOST_ANSWERS: usize = 10_000;
/// Each holds its schema in memory.
const DECISIONS_AT_ONCE: usize = 32;

/// How soon an approval in another process is noticed, and a failure tried again.
const BRIEFLY: Duration = Duration::from_secs(1);
/// How long an answer lasts that only the registry can change.
const A_WHILE: Duration = Duration::from_secs(10);
/// How long an answer lasts while its request stays as it is.
const WHILE_IT_WAITS: Duration = Duration::from_secs(60);

/// The version of a subject that holds a schema.
#[derive(Clone)]
pub struct Held {
    /// The reply to a registration: the id, and the GUID if the registry has those.
    pub ids: Value,
    pub number: Option<i64>,
}

#[derive(Clone)]
pub struct Decision {
    pub answer: Result<Held>,
    /// The request that the answer depends on.
    pub request: Option<Progress>,
}

struct Remembered {
    decision: Decision,
    decided_at: Instant,
    checked_at: Instant,
    /// Any commit may have changed the answer.
    commits: watch::Receiver<()>,
}

impl Remembered {
    async fn still_holds(&mut self, workflow: &Workflow) -> bool {
        let (age, is_quiet) =
            (self.decided_at.elapsed(), !self.commits.has_changed().unwrap_or(true));
        let Some(before) = self.decision.request else {
            return match &self.decision.answer {
                Err(refusal) if refusal.is_outage() => age < BRIEFLY,
                Err(_) => is_quiet && age < BRIEFLY,
                Ok(_) => is_quiet && age < A_WHILE,
            };
        };
        if age >= WHILE_IT_WAITS || (is_quiet && self.checked_at.elapsed() < BRIEFLY) {
            return age < WHILE_IT_WAITS;
        }
        self.commits.mark_unchanged();
        let now = timeout(DATABASE_TIMEOUT, workflow.request_progress(before.id)).await;
        self.checked_at = Instant::now();
        // It may have been published just before the database went down, which the registry knows.
        matches!(now, Ok(Ok(now)) if now == before)
    }
}

pub struct Answers {
    by_call: Cache<[u8; 32], Arc<Mutex<Option<Remembered>>>>,
    turns: Arc<Semaphore>,
}

impl Default for Answers {
    fn default() -> Self {
        Self { by_call: Cache::new(MOST_ANSWERS), turns: Semaphore::new(DECISIONS_AT_ONCE).into() }
    }
}

impl Call {
    /// The remembered answer to the call that `key` stands for, or else the one from `decide`.
    pub async fn decided_once(
        &self,
        key: [u8; 32],
        decide: impl Future<Output = Decision> + Send + 'static,
    ) -> Result<Held> {
        let (answers, workflow) = (&self.gateway.answers, &self.gateway.workflow);
        let slot = answers.by_call.get_or_insert_with(&key, || Ok::<_, Refusal>(Arc::default()))?;
        let mut slot = slot.lock_owned().await;
        if let Some(known) = slot.as_mut()
            && known.still_holds(workflow).await
        {
            return known.decision.answer.clone();
        }
        let earlier = slot.as_ref().map(|known| known.decision.clone());
        let earlier = earlier.filter(|it| it.answer.is_ok() || it.request.is_some());
        if let Err(too_many) = self.caller.activity.count_decision(Instant::now()) {
            return earlier.and_then(|it| it.answer.ok()).ok_or(too_many);
        }
        let turn = Arc::clone(&answers.turns).acquire_owned().await;
        let commits = workflow.commits();
        let deciding = async move {
            let (mut decision, _turn) = (decide.await, turn);
            // A new pod can start during an outage, with a schema that has its id or its request.
            if let Some(earlier) =
                earlier.filter(|_| decision.answer.as_ref().is_err_and(Refusal::is_outage))
            {
                decision = earlier;
            }
            let (answer, now) = (decision.answer.clone(), Instant::now());
            *slot = Some(Remembered { decision, decided_at: now, checked_at: now, commits });
            answer
        };
        // In a task of its own, so that a client that hangs up leaves nothing half done.
        let decided = tokio::spawn(deciding.in_current_span()).await;
        decided.unwrap_or_else(|_| Err(Refusal::new(UNAVAILABLE, "The call failed. Try again.")))
    }
}
