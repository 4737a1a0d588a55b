use std::time::Duration;

use futures_util::future::join_all;

use super::{Topic, find};
use crate::audit::Entry;
use crate::error::Explain;
use crate::subjects::{self, value_subject};
use crate::versions::{Known, claims};
use crate::{Actor, Code, Refusal, Result, Timestamp, Workflow, input, teams};

/// One slow registry must not hold up the form.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct NewTopic<'a> {
    pub name: &'a str,
    pub team: &'a str,
    pub description: &'a str,
}

fn taken(name: &str) -> Refusal {
    Code::Duplicate.because(format!("There is already a topic `{name}`.")).at("name")
}

impl Workflow {
    /// Also reads the subject from every registry, which is its baseline there.
    pub async fn add_topic(&self, actor: &Actor, new: &NewTopic<'_>) -> Result<Topic> {
        let team = teams::find(&mut *self.db.read().await?, new.team).await.named_in("team")?;
        actor.must_act_for(team.id, &team.name)?;
        let name = input::name("name", new.name, "._-", 249)?;
        let description = input::prose("description", new.description)?;
        if self.topic(name).await.is_ok() {
            return Err(taken(name).into());
        }

        let subject = value_subject(name);
        let environments = self.environments().await?;
        let readings = join_all(environments.iter().map(async |environment| {
            let reading =
                async { self.remote(environment, &subject)?.read(Known::default()).await };
            tokio::time::timeout(PATIENCE, reading).await.ok()?.ok()
        }))
        .await;

        let mut tx = self.db.write().await?;
        let (topic_id, subject_id) = (tx.next_id("topics").await?, tx.next_id("subjects").await?);
        sql!(
            "INSERT INTO topics (id, name, team_id, description, created_at)
             VALUES ($1, $2, $3, $4, $5)",
            topic_id,
            name,
            team.id,
            description,
            Timestamp::now(),
        )
        .run(&mut tx)
        .await
        .on_duplicate(|| taken(name))?;
        sql!(
            "INSERT INTO subjects (id, name, topic_id, assigned) VALUES ($1, $2, $3, $4)",
            subject_id,
            subject,
            topic_id,
            actor.is_superadmin()
        )
        .run(&mut tx)
        .await?;
        let subject = subjects::find(&mut tx, &subject).await?;

        for (environment, reading) in environments.iter().zip(readings) {
            match reading {
                Some(reading) if reading.has_versions() && !actor.is_superadmin() => {
                    return Err(claims::exists_already(&subject, environment).at("name").into());
                }
                Some(reading) => reading.record(&mut tx, &subject, environment).await?,
                None => {}
            }
        }
        let topic = find(&mut tx, name).await?;
        let entry = Entry::new(&actor.name, "topic.added", format!("Owned by {}", team.name));
        tx.commit(entry.subject(&subject)).await?;
        Ok(topic)
    }
}
