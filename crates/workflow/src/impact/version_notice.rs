//! Tells the linked teams that a new version concerns more than the others.

use std::collections::{BTreeMap, HashSet};

use super::{After, Impact, Status, assess, use_of};
use crate::base::{Job, input};
use crate::catalog::{Subject, subjects, teams};
use crate::mirror::{Origin, Version, fields_of, versions};
use crate::notify::{Audience, Category, Notice};
use crate::{Context, Database, Result, VersionId, notify};

/// What `version` did to each linked team, going by the contracts as they are now.
pub async fn impact_of_version(
    db: &Database,
    subject: &Subject,
    version: &Version,
) -> Result<Vec<Impact>> {
    let conn = &mut db.read();
    let environment = version.environment_id;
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

/// One message for each team whose contract has a field that `version` deprecates.
async fn deprecations(
    db: &Database,
    subject: &Subject,
    version: &Version,
) -> Result<Vec<(Audience, Notice)>> {
    let before = versions::before(&mut db.read(), version.id).await?;
    let old = fields_of(before.and_then(|before| before.source())).await?;
    let known: HashSet<&String> =
        old.iter().filter(|it| it.is_deprecated).map(|it| &it.path).collect();
    let used = use_of(db, subject, version.environment_id, Some(version.clone())).await?;
    let mut by_team: BTreeMap<&String, Vec<String>> = BTreeMap::new();
    for (field, teams) in
        used.fields.iter().filter(|(it, _)| it.is_deprecated && !known.contains(&it.path))
    {
        teams
            .iter()
            .for_each(|team| by_team.entry(team).or_default().push(format!("`{}`", field.path)));
    }
    let (Version { number, environment, .. }, mut notices) = (version, Vec::new());
    for (team, paths) in by_team {
        let notice = Notice {
            title: format!(
                "A field that you read is deprecated: {} in {environment}",
                subject.name
            ),
            body: format!(
                "Version {number} deprecates {}, which the contract of {team} reads. {} may remove \
                 it later. Stop reading it, and then update your contract.",
                input::listed(&paths),
                subject.team
            ),
            link_label: "See what changed",
            path: version.path(),
        };
        let readers = Audience::of(Category::SignOffs, "version.deprecates_field");
        notices.push((readers.teams([teams::team(db, team).await?.id]), notice));
    }
    Ok(notices)
}

pub async fn tell_of_version(cx: &Context, job: &Job) -> Result<()> {
    let mut notices = Vec::new();
    // Its topic may have been removed since.
    let version = versions::by_id(&mut cx.db.read(), Some(VersionId(job.target_id))).await?;
    if let Some(version) = version {
        let subject = subjects::subject(&cx.db, &version.subject).await?;
        notices.extend(alerts(&cx.db, &subject, &version).await?);
        notices.extend(deprecations(&cx.db, &subject, &version).await?);
    }
    let mut tx = cx.db.write().await?;
    job.finish(&mut tx).await?;
    for (audience, notice) in &notices {
        notify::notify(&cx.settings, &mut tx, audience, notice).await?;
    }
    tx.commit_waking_workers().await
}
