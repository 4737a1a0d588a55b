//! Tells the linked teams that a new version concerns more than the others.

use super::{After, Impact, Status, assess};
use crate::base::Job;
use crate::catalog::{Subject, environments, subjects};
use crate::mirror::{Origin, Version, versions};
use crate::notify::{Audience, Category, Notice};
use crate::{Context, Database, Result, VersionId, notify};

/// What `version` did to each linked team, going by the contracts as they are now.
pub async fn impact_of_version(
    db: &Database,
    subject: &Subject,
    version: &Version,
) -> Result<Vec<Impact>> {
    let conn = &mut db.read();
    let environment = environments::find(conn, &version.environment).await?.id;
    let before = versions::before(conn, version.id).await?;
    assess(conn, subject, environment, before.as_ref(), After::Schema(version.source())).await
}

/// No review warned the teams that an observed version breaks.
async fn alerts(
    db: &Database,
    subject: &Subject,
    version: &Version,
) -> Result<Vec<(Audience, Notice)>> {
    if version.origin != Origin::Observed {
        return Ok(Vec::new());
    }
    let Version { number, environment, .. } = version;
    let mut broken = impact_of_version(db, subject, version).await?;
    broken.retain(|each| each.status == Status::Breaks);
    let alert = |impact: Impact| {
        let notice = Notice {
            title: format!("Contract broken: {} in {environment}", subject.name),
            body: format!(
                "Version {number} is live, and breaks {}. It had no review, since its namespace is \
                 observed. {} owns it.\n\n{}",
                impact.team,
                subject.team,
                impact.breach_list()
            ),
            link_label: "See what breaks",
            path: version.path(),
        };
        let both = Audience::of(Category::Alerts, "version.breaks_contract");
        (both.teams([impact.team_id, subject.team_id]), notice)
    };
    Ok(broken.into_iter().map(alert).collect())
}

pub async fn tell_of_version(cx: &Context, job: &Job) -> Result<()> {
    let mut notices = Vec::new();
    // Its topic may have been removed since.
    let version = versions::by_id(&mut cx.db.read(), Some(VersionId(job.target_id))).await?;
    if let Some(version) = version {
        let subject = subjects::subject(&cx.db, &version.subject).await?;
        notices.extend(alerts(&cx.db, &subject, &version).await?);
    }
    let mut tx = cx.db.write().await?;
    job.finish(&mut tx).await?;
    for (audience, notice) in &notices {
        notify::notify(&cx.settings, &mut tx, audience, notice).await?;
    }
    tx.commit_waking_workers().await
}
