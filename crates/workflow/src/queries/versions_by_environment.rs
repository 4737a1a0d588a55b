//! A subject across all environments, as the Schemas tab shows it.

use countersign_schema::Level;
use futures_util::future::try_join_all;

use crate::catalog::{Environment, Subject, environments};
use crate::mirror::versions::{claims, known_level, live};
use crate::mirror::{Version, versions};
use crate::queries::usage;
use crate::requests::{Request, why_not_promotable};
use crate::{Context, Database, Result, requests};

/// One subject in one environment.
#[derive(Clone, Debug)]
pub struct EnvironmentVersions {
    pub environment: Environment,
    /// Oldest first.
    pub versions: Vec<Version>,
    pub level: Option<Level>,
    pub open_request: Option<Request>,
    /// Why the versions may be out of date.
    pub error: Option<String>,
    /// Why nothing can be requested here until a superadmin assigns the topic.
    pub dispute: Option<String>,
    /// Why the latest version of the standard that it follows has not been requested here.
    pub behind: Option<String>,
}

impl EnvironmentVersions {
    pub fn holding(&self, content: &Version) -> Option<&Version> {
        self.versions.iter().rfind(|version| version.has_same_content(content))
    }

    /// Where `version`, which is one of `before`'s, stands in this environment.
    pub fn promotion_of(&self, version: &Version, before: &Self) -> Promotion<'_> {
        let mut later = before.versions.iter().filter(|other| other.number > version.number);
        match (self.holding(version), why_not_promotable(version), &self.open_request) {
            (Some(there), ..) => Promotion::Held(there),
            _ if later.any(|later| self.holding(later).is_some()) => Promotion::Skipped,
            (_, Some(why), _) => Promotion::Barred(why),
            (.., Some(open)) if open.source_version == Some(version.number) => {
                Promotion::Requested(open)
            }
            (.., Some(open)) => Promotion::Behind(open),
            _ => Promotion::Possible,
        }
    }
}

pub enum Promotion<'a> {
    Held(&'a Version),
    /// The environment has a later version.
    Skipped,
    Barred(String),
    Requested(&'a Request),
    /// Another request must be closed first.
    Behind(&'a Request),
    Possible,
}

/// As last read, in the order of promotion.
pub async fn stored_versions_by_environment(
    db: &Database,
    subject: &Subject,
) -> Result<Vec<EnvironmentVersions>> {
    let mut all = Vec::new();
    for environment in environments::environments(db).await? {
        all.push(stored(db, subject, environment, None).await?);
    }
    Ok(all)
}

/// As last read, while a refresh runs in the background. It waits briefly only for a registry from
/// which the subject has never been read.
pub async fn recent_versions_by_environment(
    cx: &Context,
    subject: &Subject,
) -> Result<Vec<EnvironmentVersions>> {
    let mut refreshes = Vec::new();
    for environment in environments::environments(&cx.db).await? {
        let is_known = versions::has_been_read(&mut cx.db.read(), subject.id, &environment).await?;
        refreshes.push((
            versions::refresh_in_background(cx, subject, environment.id),
            is_known,
            environment,
        ));
    }
    let mut all = Vec::new();
    for (refresh, is_known, environment) in refreshes {
        let error = if is_known { refresh.error() } else { refresh.error_after_waiting().await };
        all.push(stored(&cx.db, subject, environment, error).await?);
    }
    Ok(all)
}

/// Asks every registry, and returns them in the order of promotion.
pub async fn versions_by_environment(
    cx: &Context,
    subject: &Subject,
) -> Result<Vec<EnvironmentVersions>> {
    let environments = environments::environments(&cx.db).await?;
    try_join_all(environments.into_iter().map(|environment| versions_in(cx, subject, environment)))
        .await
}

pub async fn versions_in(
    cx: &Context,
    subject: &Subject,
    environment: Environment,
) -> Result<EnvironmentVersions> {
    let error = versions::refresh_briefly(cx, subject, &environment).await;
    stored(&cx.db, subject, environment, error).await
}

async fn stored(
    db: &Database,
    subject: &Subject,
    environment: Environment,
    error: Option<String>,
) -> Result<EnvironmentVersions> {
    let mut conn = db.read();
    let versions = live(&mut conn, subject.id, environment.id).await?;
    let level = known_level(&mut conn, subject.id, &environment).await?;
    let open_request = requests::open_on(&mut conn, subject.id, environment.id).await?;
    let dispute =
        claims::dispute(&mut conn, subject, &environment).await?.map(|refusal| refusal.message);
    let behind = usage::rollout_error(&mut conn, subject, environment.id).await?;
    Ok(EnvironmentVersions { environment, versions, level, open_request, error, dispute, behind })
}
