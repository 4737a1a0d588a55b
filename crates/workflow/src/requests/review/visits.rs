//! Which revision each person last read, so that a second review need only cover what is new.

use crate::base::Lock;
use crate::requests::model::Request;
use crate::{Actor, Database, Result};

/// Notes that `actor` is reading `request`, and returns the earlier revision that they read.
pub async fn note_visit(db: &Database, actor: &Actor, request: &Request) -> Result<Option<i64>> {
    let read: Vec<i64> = sql!(
        "SELECT revision FROM visits WHERE request_id = $1 AND user_id = $2 ORDER BY revision",
        request.id,
        actor.id,
    )
    .values(&mut db.read())
    .await?;
    if !read.contains(&request.revision) {
        let mut tx = db.write_on(Lock::Reader(actor.id)).await?;
        let query = "INSERT INTO visits (request_id, user_id, revision) VALUES ($1, $2, $3)
            ON CONFLICT DO NOTHING";
        sql!(query, request.id, actor.id, request.revision).run(&mut tx).await?;
        tx.commit_bookkeeping().await?;
    }
    Ok(read.into_iter().rfind(|&revision| revision < request.revision))
}
