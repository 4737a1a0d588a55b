//! A subject across all environments, as the Schemas tab shows it.

use countersign_schema::Level;
use futures_util::future::try_join_all;

use super::{Version, claims, known_level, live};
use crate::environments::Environment;
use crate::requests::{self, Request};
use crate::subjects::Subject;
use crate::{Result, Workflow, standards};

/// One subject in one environment.
#[derive(Clone, Debug)]
pub struct Shelf {
    pub environment: Environment,
    /// Oldest first.
    pub versions: Vec<Version>,
    pub level: Option<Level>,
    pub open_request: Option<Request>,
    /// Why the versions may be out of date.
    pub trouble: Option<String>,
    /// Why nothing can be requested here until a superadmin assigns the topic.
    pub dispute: Option<String>,
    /// Why the latest version of the standard that it follows has not been requested here.
    pub behind: Option<String>,
}

impl Shelf {
    pub fn holding(&self, content: &Version) -> Option<&Version> {
        self.versions.iter().rfind(|version| version.has_same_content(content))
    }
}

impl Workflow {
    /// Asks every registry, and returns them in the order of promotion.
    pub async fn shelves(&self, subject: &Subject) -> Result<Vec<Shelf>> {
        let environments = self.environments().await?;
        try_join_all(environments.into_iter().map(|environment| self.shelf(subject, environment)))
            .await
    }

    pub async fn shelf(&self, subject: &Subject, environment: Environment) -> Result<Shelf> {
        let trouble = self.refresh_briefly(subject, &environment).await;
        let mut conn = self.db.read();
        let versions = live(&mut conn, subject.id, environment.id).await?;
        let level = known_level(&mut conn, subject.id, &environment).await?;
        let open_request = requests::open_on(&mut conn, subject.id, environment.id).await?;
        let dispute =
            claims::dispute(&mut conn, subject, &environment).await?.map(|refusal| refusal.message);
        let behind = standards::trouble(&mut conn, subject, environment.id).await?;
        Ok(Shelf { environment, versions, level, open_request, trouble, dispute, behind })
    }
}
