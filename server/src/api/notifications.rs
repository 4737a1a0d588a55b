//! The caller's inbox, preferences and watches, a team's webhooks, and the mail.

use std::collections::HashMap;

use axum::Json;
use axum::extract::Path;
use countersign_workflow::notify::{
    Category, Channel, Delivery, Mail, Notification, Webhook, WebhookKind,
};
use countersign_workflow::{Page, WebhookId};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::extract::{Body, Call};
use super::{Answer, Created, Done, created, done};

type Preferences = HashMap<Category, Channel>;

pub async fn preferences(call: Call) -> Answer<Preferences> {
    Ok(Json(call.workflow.preferences(&call.actor).await?.into_iter().collect()))
}

pub async fn set_preferences(call: Call, Body(chosen): Body<Preferences>) -> Answer<Preferences> {
    call.workflow.set_preferences(&call.actor, &Vec::from_iter(chosen)).await?;
    preferences(call).await
}

pub async fn watch(call: Call, Path(topic): Path<String>) -> Done {
    done(call.workflow.watch(&call.actor, &topic, true).await)
}

pub async fn unwatch(call: Call, Path(topic): Path<String>) -> Done {
    done(call.workflow.watch(&call.actor, &topic, false).await)
}

#[derive(Serialize, JsonSchema)]
pub struct WebhookOut {
    id: WebhookId,
    kind: WebhookKind,
    host: String,
    /// Only in the answer that adds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    secret: Option<String>,
}

impl From<Webhook> for WebhookOut {
    fn from(Webhook { id, kind, host, .. }: Webhook) -> Self {
        Self { id, kind, host, secret: None }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookIn {
    kind: WebhookKind,
    #[schemars(with = "String")]
    url: SecretString,
}

pub async fn webhooks(call: Call, Path(team): Path<String>) -> Answer<Page<WebhookOut>> {
    let webhooks = call.workflow.webhooks(&call.actor, &call.workflow.team(&team).await?).await?;
    Ok(Json(call.paging()?.slice(webhooks)?.map(Into::into)))
}

pub async fn add_webhook(
    call: Call,
    Path(team): Path<String>,
    Body(body): Body<WebhookIn>,
) -> Created<WebhookOut> {
    let (webhook, secret) =
        call.workflow.add_webhook(&call.actor, &team, body.kind, &body.url).await?;
    created(WebhookOut { secret: Some(secret.expose_secret().to_owned()), ..webhook.into() })
}

pub async fn remove_webhook(call: Call, Path(id): Path<WebhookId>) -> Done {
    done(call.workflow.remove_webhook(&call.actor, id).await)
}

pub async fn test_webhook(call: Call, Path(id): Path<WebhookId>) -> Done {
    done(call.workflow.test_webhook(&call.actor, id).await)
}

pub async fn deliveries(call: Call, Path(team): Path<String>) -> Answer<Page<Delivery>> {
    let team = call.workflow.team(&team).await?;
    Ok(Json(call.workflow.deliveries(&call.actor, &team, &call.paging()?).await?))
}

pub async fn redeliver(call: Call, Path(id): Path<i64>) -> Done {
    done(call.workflow.redeliver(&call.actor, id).await)
}

pub async fn inbox(call: Call) -> Answer<Page<Notification>> {
    Ok(Json(call.workflow.inbox(&call.actor, &call.paging()?).await?))
}

pub async fn mark_read(call: Call) -> Done {
    done(call.workflow.mark_read(&call.actor, None).await.map(drop))
}

pub async fn mails(call: Call) -> Answer<Page<Mail>> {
    Ok(Json(call.workflow.mails(&call.actor, call.choice("state")?, &call.paging()?).await?))
}

pub async fn mail(call: Call, Path(id): Path<i64>) -> Answer<Mail> {
    Ok(Json(call.workflow.mail(&call.actor, id).await?))
}

pub async fn send_mail_again(call: Call, Path(id): Path<i64>) -> Done {
    done(call.workflow.send_mail_again(&call.actor, id).await)
}
