//! Notes of what clients fetch, which go to the database in batches.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use countersign_workflow::Workflow;
use countersign_workflow::usage::Fetch;
use quick_cache::sync::Cache;

const STORE_EVERY: Duration = Duration::from_secs(1);
/// The same fetch is noted once in this time.
const NOTE_EVERY: Duration = Duration::from_secs(60);
const MOST_NOTES: usize = 20_000;

pub struct Fetches {
    unstored: Mutex<HashSet<Fetch>>,
    noted_at: Cache<Fetch, Instant>,
}

impl Default for Fetches {
    fn default() -> Self {
        Self { unstored: Mutex::default(), noted_at: Cache::new(MOST_NOTES) }
    }
}

impl Fetches {
    pub fn note(&self, fetch: Fetch) {
        if self.noted_at.get(&fetch).is_none_or(|at| at.elapsed() >= NOTE_EVERY) {
            self.noted_at.insert(fetch.clone(), Instant::now());
            self.add([fetch]);
        }
    }

    fn add(&self, fetches: impl IntoIterator<Item = Fetch>) {
        let mut unstored = self.unstored.lock().unwrap_or_else(PoisonError::into_inner);
        let room = MOST_NOTES.saturating_sub(unstored.len());
        unstored.extend(fetches.into_iter().take(room));
    }

    pub async fn store(&self, workflow: &Workflow) {
        let batch =
            Vec::from_iter(self.unstored.lock().unwrap_or_else(PoisonError::into_inner).drain());
        if let Err(fault) = workflow.note_fetches(&batch).await {
            tracing::warn!(%fault, "could not store what clients fetched, and will try again");
            self.add(batch);
        }
    }

    pub async fn keep_storing(&self, workflow: &Workflow) {
        loop {
            tokio::time::sleep(STORE_EVERY).await;
            self.store(workflow).await;
        }
    }
}
