//! A subject across all environments, as the Schemas tab shows it.

use std::time::Duration;

use countersign_schema::Level;
use futures_util::future::try_join_all;

use super::{Known, Version};
use crate::environments::Environment;
use crate::requests::{self, Request};
use crate::subjects::Subject;
use crate::{Error, Result, Workflow};

/// After this the page shows what was last read, and the read goes on for the next visit.
const PATIENCE: Duration = Duration::from_secs(2);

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
        let refresh = tokio::spawn({
            let (workflow, subject, environment) =
                (self.clone(), subject.clone(), environment.clone());
            async move { workflow.refresh(&subject, &environment).await }
        });
        let trouble = match tokio::time::timeout(PATIENCE, refresh).await {
            Ok(finished) => finished.map_err(Error::fault)??.err().map(|error| error.to_string()),
            Err(_) => Some("The registry is slow to answer.".to_owned()),
        };
        let mut conn = self.db.read().await?;
        let Known { versions, level, .. } = Known::load(&mut conn, subject, &environment).await?;
        let open_request = requests::open_on(&mut conn, subject.id, environment.id).await?;
        Ok(Shelf { environment, versions, level, open_request, trouble })
    }
}
