//! Taking a subject into the catalogue. Its first reading from each registry is its baseline.

use std::time::Duration;

use futures_util::future::join_all;

use super::Subject;
use crate::db::Tx;
use crate::environments::Environment;
use crate::versions::{Known, Reading, claims};
use crate::{Actor, Result, Workflow};

/// One slow registry must not hold up the form.
const PATIENCE: Duration = Duration::from_secs(5);

/// What the registries that answered hold under a subject's name.
pub(crate) struct FirstReadings(Vec<(Environment, Reading)>);

impl Workflow {
    pub(crate) async fn first_readings(&self, subject: &str) -> Result<FirstReadings> {
        let readings = join_all(self.environments().await?.into_iter().map(async |environment| {
            let reading =
                async { self.remote(&environment, subject).await?.read(Known::default()).await };
            let reading = tokio::time::timeout(PATIENCE, reading).await.ok()?.ok()?;
            Some((environment, reading))
        }));
        Ok(FirstReadings(readings.await.into_iter().flatten().collect()))
    }
}

impl FirstReadings {
    /// Only a superadmin may take a subject that a registry holds already.
    pub async fn record(&self, tx: &mut Tx, actor: &Actor, subject: &Subject) -> Result<()> {
        for (environment, reading) in &self.0 {
            if reading.has_versions() && !actor.is_superadmin() {
                return Err(claims::exists_already(subject, environment).at("name").into());
            }
            reading.record(tx, subject, environment).await?;
        }
        Ok(())
    }
}
