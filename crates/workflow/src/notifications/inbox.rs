use super::Notice;
use crate::accounts::UserId;
use crate::db::Tx;
use crate::{Actor, Page, Paging, Result, Timestamp, Workflow};

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema, sqlx::FromRow)]
pub struct Notification {
    pub id: i64,
    pub title: String,
    pub body: String,
    pub path: String,
    pub created_at: Timestamp,
    pub read_at: Option<Timestamp>,
}

pub(super) async fn add(tx: &mut Tx, user: UserId, notice: &Notice) -> Result<()> {
    let id = tx.next_id("notifications").await?;
    sql!(
        "INSERT INTO notifications (id, user_id, title, body, path, created_at)
         VALUES ($1, $2, $3, $4, $5, $6)",
        id,
        user,
        notice.title,
        notice.body,
        notice.path,
        Timestamp::now(),
    )
    .run(tx)
    .await
    .map(drop)
}

impl Workflow {
    /// Newest first.
    pub async fn inbox(&self, actor: &Actor, paging: &Paging) -> Result<Page<Notification>> {
        let mut conn = self.db.read();
        let notifications = sql!(
            "SELECT * FROM notifications WHERE user_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
            actor.id,
            paging.id_or(i64::MAX)?,
            paging.rows(),
        )
        .all(&mut conn)
        .await?;
        Ok(paging.page(notifications, |notification: &Notification| notification.id.to_string()))
    }

    /// Marks as read what points at one page, or with `None` everything.
    pub async fn mark_read(&self, actor: &Actor, path: Option<&str>) -> Result<()> {
        let unread = sql!(
            "SELECT id FROM notifications WHERE user_id = $1 AND read_at IS NULL /* and */ LIMIT 1",
            actor.id
        )
        .and("path = $?", path);
        // Most visits have nothing to mark, and should not queue for the write lock.
        if !unread.exists(&mut self.db.read()).await? {
            return Ok(());
        }
        let mut tx = self.db.write().await?;
        sql!(
            "UPDATE notifications SET read_at = $2 WHERE user_id = $1 AND read_at IS NULL /* and */", actor.id, Timestamp::now()).and("path = $?", path)
        .run(&mut tx)
        .await?;
        tx.commit_bookkeeping().await
    }
}
