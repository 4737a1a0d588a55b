//! Drift in an environment that is reached only through the gateway means that someone else can
//! write to its registry. That is for the superadmins to mend, whoever owns the subject.

use crate::base::{Job, input};
use crate::mirror::{Drift, select_drift};
use crate::notify::{Audience, Category, Notice, superadmins};
use crate::{Context, Result, notify};

const LISTED: usize = 10;

pub async fn alert_to_bypass(cx: &Context, job: &Job) -> Result<()> {
    let mut tx = cx.db.write().await?;
    job.finish(&mut tx).await?;
    let query =
        select_drift!("WHERE d.environment_id = $1 AND d.awaits_alert = 1 ORDER BY d.id LIMIT $2");
    let found: Vec<Drift> = sql!(query, job.target_id, LISTED as i64).all(&mut tx).await?;
    let query = "UPDATE drift SET awaits_alert = 0 WHERE environment_id = $1 AND awaits_alert = 1";
    let count = sql!(query, job.target_id).run(&mut tx).await? as usize;
    if let Some(Drift { environment, .. }) = found.first() {
        let mut body = format!(
            "{environment} should be reached only through the gateway, but its registry changed \
             without a request.\n"
        );
        body.extend(found.iter().map(|it| format!("\n- {}: {}.", it.subject.name, it.what())));
        body.extend((count > LISTED).then(|| format!("\n- And {} more.", count - LISTED)));
        body += "\n\nFind out who else can write to the registry, and take that right away.";
        let notice = Notice {
            title: format!("Gateway bypassed in {environment}"),
            body,
            link_label: "See the drift",
            path: format!("/drift?environment={}", input::in_url(environment)),
        };
        let audience =
            Audience::of(Category::Alerts, "gateway.bypassed").users(superadmins(&mut tx).await?);
        notify::notify(&cx.settings, &mut tx, &audience, &notice).await?;
    }
    tx.commit_waking_workers().await
}
