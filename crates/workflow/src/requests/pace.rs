//! How many requests come in, and how long they wait for a decision.

use std::time::Duration;

use crate::{Result, Timestamp, Workflow};

const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);
const WEEKS: u32 = 10;

#[derive(Clone, Copy, Debug)]
pub struct Week {
    pub start: Timestamp,
    pub requests: usize,
    /// The median time from filing to a reviewer's first decision, of those that have one.
    pub time_to_decision: Option<Duration>,
}

impl Workflow {
    /// The last ten weeks, oldest first.
    pub async fn pace(&self) -> Result<Vec<Week>> {
        let filed: Vec<(Timestamp, Option<Timestamp>)> = sql!(
            "SELECT r.created_at,
                    (SELECT MIN(l.created_at) FROM timeline l WHERE l.request_id = r.id
                       AND l.kind IN ('approved', 'declined', 'changes_requested'))
             FROM requests r WHERE r.created_at > $1",
            Timestamp::before(WEEK * WEEKS),
        )
        .all(&mut *self.db.read().await?)
        .await?;
        let week = |ago: u32| {
            let its_own = filed
                .iter()
                .filter(|(at, _)| at.age().as_secs() / WEEK.as_secs() == u64::from(ago));
            let mut waits: Vec<Duration> =
                its_own.clone().filter_map(|(at, decided)| Some(at.until((*decided)?))).collect();
            waits.sort_unstable();
            Week {
                start: Timestamp::before(WEEK * (ago + 1)),
                requests: its_own.count(),
                time_to_decision: waits.get(waits.len() / 2).copied(),
            }
        };
        Ok((0..WEEKS).rev().map(week).collect())
    }
}
