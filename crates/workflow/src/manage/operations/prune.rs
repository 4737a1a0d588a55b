//! Deletes expired and delivered rows. The audit log, requests and versions are never pruned.

use std::time::Duration;

use crate::{Database, Result, usage};

const KEPT: Duration = Duration::from_secs(90 * 24 * 3600);

/// Returns how many rows it deleted. Jobs need no pruning, since each is deleted as it finishes.
pub async fn prune(db: &Database) -> Result<u64> {
    let (now, long_ago) = (db.now(), db.now().minus(KEPT));
    let (mut tx, mut count) = (db.write().await?, 0);
    for query in [
        sql!("DELETE FROM sessions WHERE expires_at <= $1", now),
        sql!("DELETE FROM one_time_links WHERE expires_at <= $1", now),
        sql!("DELETE FROM attempts WHERE expires_at <= $1", now),
        sql!("DELETE FROM api_tokens WHERE expires_at <= $1", long_ago),
        sql!("DELETE FROM mails WHERE state = 'sent' AND sent_at <= $1", long_ago),
        sql!("DELETE FROM deliveries WHERE state = 'delivered' AND created_at <= $1", long_ago),
        sql!("DELETE FROM schema_fetches WHERE fetched_at <= $1", now.minus(usage::REMEMBERED)),
    ] {
        count += query.run(&mut tx).await?;
    }
    tx.commit_bookkeeping().await.map(|()| count)
}
