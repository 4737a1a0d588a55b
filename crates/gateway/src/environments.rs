//! The environments as they were last read, so that a call need not wait for the database.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use countersign_workflow::Workflow;
use countersign_workflow::gateway::Upstream;
use tokio::time::timeout;

use crate::DATABASE_TIMEOUT;
use crate::refusal::{NOT_PERMITTED, Refusal, Result};

/// For changes that other processes make. One in this process is seen at once.
const LOAD_EVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Environments(RwLock<Vec<Arc<Upstream>>>);

impl Environments {
    fn known(&self, name: &str) -> Option<Arc<Upstream>> {
        let all = self.0.read().unwrap_or_else(PoisonError::into_inner);
        all.iter().find(|each| each.environment.name.eq_ignore_ascii_case(name)).cloned()
    }

    async fn load(&self, workflow: &Workflow) -> Result<()> {
        let all = timeout(DATABASE_TIMEOUT, workflow.upstreams()).await;
        let all = all.map_err(|_| Refusal::database_down())??.into_iter().map(Arc::new).collect();
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = all;
        Ok(())
    }

    pub async fn find(&self, workflow: &Workflow, name: &str) -> Result<Arc<Upstream>> {
        let found = match self.known(name) {
            None => self.load(workflow).await.map(|()| self.known(name))?,
            known => known,
        };
        match found {
            Some(found) if found.environment.gateway_path().is_some() => Ok(found),
            Some(_) => Err(Refusal::new(
                NOT_PERMITTED,
                format!("{name} is on Pub/Sub, which has no gateway. Use Pub/Sub's own clients."),
            )),
            None => Err(Refusal::new(
                404,
                "There is no such environment. Check the last part of the registry's URL.",
            )),
        }
    }

    pub async fn keep_loading(&self, workflow: &Workflow) {
        let mut commits = workflow.commits();
        loop {
            let _ = timeout(LOAD_EVERY, commits.changed()).await;
            // An installation without clients is spared the query.
            let is_in_use = !self.0.read().unwrap_or_else(PoisonError::into_inner).is_empty();
            if is_in_use {
                let _ = self.load(workflow).await;
            }
        }
    }
}
