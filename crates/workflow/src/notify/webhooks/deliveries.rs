//! Every message to a webhook is a row, kept with what came of it.

use std::time::Duration;

use super::send::{Tried, send_webhook};
use super::{Webhook, find, of_team, payload};
use crate::base::{Conn, Job, JobKind, Lock, Tx, outbox, unique_id};
use crate::catalog::Team;
use crate::notify::Notice;
use crate::{
    Actor, Context, Database, Error, Page, Paging, Result, Settings, TeamId, Timestamp, WebhookId,
};

string_enum! {
    pub enum DeliveryState {
        Queued,
        Delivered,
        Failed,
    }
}

#[derive(Clone, Debug, sqlx::FromRow, serde::Serialize, schemars::JsonSchema)]
pub struct Delivery {
    pub id: i64,
    #[serde(rename = "webhook")]
    pub webhook_id: WebhookId,
    /// The same on every try, so that a receiver can drop a duplicate.
    pub message_id: String,
    pub title: String,
    pub payload: String,
    pub state: DeliveryState,
    pub attempts: i64,
    /// The last status, or why there was none.
    pub answer: Option<String>,
    pub created_at: Timestamp,
}

async fn find_delivery(conn: &mut Conn, id: i64) -> Result<Option<Delivery>> {
    sql!("SELECT * FROM deliveries WHERE id = $1", id).optional(conn).await
}

pub async fn queue_webhooks(
    settings: &Settings,
    tx: &mut Tx,
    team: TeamId,
    event: &str,
    notice: &Notice,
) -> Result<()> {
    for webhook in of_team(tx, team).await? {
        queue_delivery(settings, tx, &webhook, event, notice).await?;
    }
    Ok(())
}

async fn queue_delivery(
    settings: &Settings,
    tx: &mut Tx,
    webhook: &Webhook,
    event: &str,
    notice: &Notice,
) -> Result<()> {
    let now = tx.now();
    let payload = payload::of(webhook, event, notice, &settings.link_to(&notice.path), now);
    let id = tx.next_id("deliveries").await?;
    insert!(tx, deliveries => {
        id, webhook_id: webhook.id, message_id: format!("msg_{}", unique_id()?),
        title: notice.title, payload: payload.to_string(), state: DeliveryState::Queued,
        attempts: 0, created_at: now,
    })
    .await?;
    outbox::enqueue(tx, JobKind::Webhook, id).await
}

/// The worker's job for a delivery, whose webhook may have been removed meanwhile.
pub async fn deliver_webhook(cx: &Context, job: &Job) -> Result<()> {
    let delivery = find_delivery(&mut cx.db.read(), job.target_id).await?;
    let tried = match &delivery {
        Some(delivery) => {
            let webhook = find(&mut cx.db.read(), delivery.webhook_id).await?;
            send_webhook(&cx.settings, &webhook, delivery).await
        }
        None => Tried::FailedForGood(String::new()),
    };
    let asked_wait = if let Tried::FailedForNow(_, wait) = tried { wait } else { Duration::ZERO };
    let (state, answer) = match tried {
        Tried::Taken(answer) => (DeliveryState::Delivered, answer),
        Tried::FailedForNow(why, _) if cx.settings.retries.remain_for(job) => {
            (DeliveryState::Queued, why)
        }
        Tried::FailedForNow(why, _) | Tried::FailedForGood(why) => (DeliveryState::Failed, why),
    };
    let mut tx = cx.db.write_on(Lock::Job(job.id)).await?;
    match state {
        DeliveryState::Queued => {
            job.postpone(&mut tx, cx.settings.retries.wait_for(job).max(asked_wait)).await?
        }
        _ => job.finish(&mut tx).await?,
    }
    let query =
        "UPDATE deliveries SET state = $2, answer = $3, attempts = attempts + 1 WHERE id = $1";
    sql!(query, job.target_id, state, answer).run(&mut tx).await?;
    tx.commit_bookkeeping().await
}

/// The deliveries to all the team's webhooks, newest first.
pub async fn deliveries(
    db: &Database,
    actor: &Actor,
    team: &Team,
    paging: &Paging,
) -> Result<Page<Delivery>> {
    actor.must_be_admin_or_auditor().or_else(|_| actor.must_act_for(team.id, &team.name))?;
    let query = "SELECT d.* FROM deliveries d JOIN webhooks w ON w.id = d.webhook_id
        WHERE w.team_id = $1 AND d.id < $2 ORDER BY d.id DESC LIMIT $3";
    let query = sql!(query, team.id, paging.id_or(i64::MAX)?, paging.rows());
    let found = query.all(&mut db.read()).await?;
    Ok(paging.page(found, |delivery: &Delivery| delivery.id.to_string()))
}

pub async fn test_webhook(cx: &Context, actor: &Actor, id: WebhookId) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let webhook = find(&mut tx, id).await?;
    actor.must_lead(webhook.team_id, &webhook.team)?;
    let body = format!("{} tests a webhook of {}.", actor.name, webhook.team);
    let notice = Notice {
        title: "A test from Countersign".to_owned(),
        body,
        link_label: "",
        path: "/".to_owned(),
    };
    queue_delivery(&cx.settings, &mut tx, &webhook, "webhook.test", &notice).await?;
    tx.commit(webhook.audit(actor, "team.webhook_tested")).await
}

/// Sends the message again with the same id, so that a receiver can drop a duplicate.
pub async fn redeliver(db: &Database, actor: &Actor, id: i64) -> Result<()> {
    let mut tx = db.write().await?;
    let delivery =
        find_delivery(&mut tx, id).await?.ok_or_else(|| Error::not_found("delivery", id))?;
    let webhook = find(&mut tx, delivery.webhook_id).await?;
    actor.must_lead(webhook.team_id, &webhook.team)?;
    if delivery.state == DeliveryState::Queued {
        refuse!(WrongState, "This one is still being tried.");
    }
    sql!("UPDATE deliveries SET state = $2 WHERE id = $1", id, DeliveryState::Queued)
        .run(&mut tx)
        .await?;
    outbox::enqueue(&mut tx, JobKind::Webhook, id).await?;
    tx.commit(webhook.audit(actor, "team.webhook_redelivered")).await
}
