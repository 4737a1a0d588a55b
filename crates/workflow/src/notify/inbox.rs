//! Each user's notifications in the app.

use super::Notice;
use crate::base::{Lock, Sql, Tx};
use crate::{Actor, Database, Page, Paging, Result, Timestamp, UserId};

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema, sqlx::FromRow)]
pub struct Notification {
    pub id: i64,
    pub title: String,
    pub body: String,
    pub path: String,
    pub created_at: Timestamp,
    pub read_at: Option<Timestamp>,
}

pub(super) async fn add(tx: &mut Tx, users: &[UserId], notice: &Notice) -> Result<()> {
    let (ids, now) = (tx.next_ids("notifications", users.len()).await?, tx.now());
    let rows = users
        .iter()
        .zip(ids)
        .map(|(user, id)| row![id, user, notice.title, notice.body, notice.path, now]);
    tx.insert_all("notifications (id, user_id, title, body, path, created_at)", rows.collect())
        .await
}

/// Newest first.
pub async fn inbox(db: &Database, actor: &Actor, paging: &Paging) -> Result<Page<Notification>> {
    let query =
        "SELECT * FROM notifications WHERE user_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
    let notifications =
        sql!(query, actor.id, paging.id_or(i64::MAX)?, paging.rows()).all(&mut db.read()).await?;
    Ok(paging.page(notifications, |notification: &Notification| notification.id.to_string()))
}

/// Marks as read what points at an address or at its path, or with `None` everything. Returns
/// whether there was anything.
pub async fn mark_read(db: &Database, actor: &Actor, address: Option<&str>) -> Result<bool> {
    let path = address.and_then(|address| address.split('?').next());
    let only = |query: Sql| match path.zip(address) {
        Some((path, address)) => query.and("path IN ($?, $*)", Some(path)).among([address]),
        None => query,
    };
    // Most visits have nothing to mark, and should not wait for the write lock. This uses `COUNT`,
    // since with `LIMIT 1` PostgreSQL may scan the whole table in the hope of an early match.
    let unread =
        "SELECT COUNT(*) FROM notifications WHERE user_id = $1 AND read_at IS NULL /* and */";
    let unread = only(sql!(unread, actor.id));
    if unread.value::<i64>(&mut db.read()).await? == 0 {
        return Ok(false);
    }
    let mut tx = db.write_on(Lock::Reader(actor.id)).await?;
    let mark =
        "UPDATE notifications SET read_at = $2 WHERE user_id = $1 AND read_at IS NULL /* and */";
    only(sql!(mark, actor.id, tx.now())).run(&mut tx).await?;
    tx.commit_bookkeeping().await.map(|()| true)
}
