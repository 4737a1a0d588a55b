//! How many requests come in, and how long they wait for a decision.

use std::time::Duration;

use crate::base::DAY_MILLIS;
use crate::{Database, Result, Timestamp};

const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);
const WEEKS: u32 = 10;

#[derive(Clone, Copy, Debug)]
pub struct Week {
    pub start: Timestamp,
    pub requests: usize,
    /// The median time from filing to a reviewer's first decision, among the week's latest 100 requests.
    pub time_to_decision: Option<Duration>,
}

/// The ten weeks that end with today, oldest first.
pub async fn weekly_requests(db: &Database) -> Result<Vec<Week>> {
    let (mut conn, mut weeks, tonight) = (db.read(), Vec::new(), db.now().end_of_day());
    // Only with the upper bound does PostgreSQL expect few requests that are not counted yet.
    let query = "SELECT ends_at, requests FROM request_days WHERE ends_at > $1
        UNION ALL SELECT (created_at / $2 + 1) * $2, COUNT(*) FROM requests
        WHERE id > (SELECT COALESCE(MAX(last_request_id), 0) FROM request_days)
          AND id <= (SELECT MAX(id) FROM requests) GROUP BY 1";
    let days: Vec<(Timestamp, i64)> =
        sql!(query, tonight.minus(WEEK * WEEKS), DAY_MILLIS).all(&mut conn).await?;
    for ago in (0..WEEKS).rev() {
        let [start, end] = [ago + 1, ago].map(|weeks| tonight.minus(WEEK * weeks));
        let in_week = days.iter().filter(|(ends_at, _)| *ends_at > start && *ends_at <= end);
        let requests = in_week.map(|(_, count)| count).sum::<i64>().try_into().unwrap_or(0);
        // The kinds are spelled as in the index `timeline_decisions`.
        let query = "SELECT STRING_AGG(CAST((SELECT MIN(l.created_at) FROM timeline l WHERE l.request_id = r.id
                AND l.kind IN ('approved', 'declined', 'changes_requested')) - r.created_at AS TEXT), ' ')
            FROM (SELECT id, created_at FROM requests WHERE created_at >= $1 AND created_at < $2
                  ORDER BY created_at DESC LIMIT 100) AS r";
        let waits: Option<String> = match requests {
            0 => None,
            _ => sql!(query, start, end).value(&mut conn).await?,
        };
        let waits = waits.iter().flat_map(|all| all.split(' '));
        let mut waits = Vec::from_iter(waits.map(|wait| wait.parse().unwrap_or(0)));
        waits.sort_unstable();
        let time_to_decision = waits.get(waits.len() / 2).copied().map(Duration::from_millis);
        weeks.push(Week { start, requests, time_to_decision });
    }
    Ok(weeks)
}

/// Adds one batch of new requests to the count of their days, and returns whether none is left.
/// Filing does not do that, since all who file would then wait for one row.
pub async fn count_new_requests(db: &Database) -> Result<bool> {
    let new = || {
        let query = "SELECT (created_at / $1 + 1) * $1, COUNT(*), MAX(id) FROM (SELECT id, created_at FROM requests
                WHERE id > (SELECT COALESCE(MAX(last_request_id), 0) FROM request_days) ORDER BY id LIMIT 500) AS uncounted
            GROUP BY 1";
        sql!(query, DAY_MILLIS)
    };
    if !new().exists(&mut db.read()).await? {
        return Ok(true);
    }
    // Under this lock no request with a lower id can still be on its way.
    let mut tx = db.write().await?;
    for (ends_at, requests, last_id) in new().all::<(Timestamp, i64, i64)>(&mut tx).await? {
        let query = "INSERT INTO request_days (ends_at, requests, last_request_id) VALUES ($1, $2, $3)
            ON CONFLICT (ends_at) DO UPDATE SET requests = request_days.requests + $2, last_request_id = $3";
        sql!(query, ends_at, requests, last_id).run(&mut tx).await?;
    }
    tx.commit_bookkeeping().await.map(|()| false)
}
