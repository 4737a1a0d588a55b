use super::rollout;
use crate::audit::Entry;
use crate::db::Conn;
use crate::error::Explain;
use crate::subjects::{self, Subject, find_shared};
use crate::{Actor, Error, Result, Workflow, environments, versions};

async fn standard_of(conn: &mut Conn, subject: &Subject) -> Result<Option<String>> {
    let query = sql!(
        "SELECT d.name FROM subjects s JOIN subjects d ON d.id = s.standard_id WHERE s.id = $1",
        subject.id
    );
    Ok(query.values(conn).await?.pop())
}

impl Workflow {
    /// The name of the shared subject that `subject` follows.
    pub async fn standard_of(&self, subject: &Subject) -> Result<Option<String>> {
        standard_of(&mut self.db.read(), subject).await
    }

    /// Also asks, in `actor`'s name, for the standard's latest version wherever the subject lacks
    /// it. With `None` it follows nothing, and keeps its versions.
    pub async fn follow_standard(
        &self,
        actor: &Actor,
        subject: &str,
        standard: Option<&str>,
    ) -> Result<()> {
        let mut tx = self.db.write().await?;
        let subject = subjects::find(&mut tx, subject).await?;
        actor.must_act_for(subject.team_id, &subject.team)?;
        if subject.topic.is_none() {
            return Err(Error::invalid(
                "standard",
                "Only a topic can follow a standard. Use a reference instead.",
            ));
        }
        let standard = match standard {
            Some(name) => Some(find_shared(&mut tx, name).await.named_in("standard")?.subject),
            None => None,
        };
        sql!(
            "UPDATE subjects SET standard_id = $2 WHERE id = $1",
            subject.id,
            standard.as_ref().map(|standard| standard.id)
        )
        .run(&mut tx)
        .await?;
        sql!("DELETE FROM rollouts WHERE subject_id = $1", subject.id).run(&mut tx).await?;
        let Some(standard) = standard else {
            return tx
                .commit(
                    Entry::new(&actor.name, "subject.unfollowed", "Follows no standard")
                        .subject(&subject),
                )
                .await;
        };
        for environment in environments::all(&mut tx).await? {
            if let Some(latest) = versions::latest(&mut tx, standard.id, environment.id).await? {
                rollout::plan(&mut tx, (subject.id, environment.id), latest.id, actor.id).await?;
            }
        }
        let detail = format!("Follows {}", standard.name);
        tx.commit(Entry::new(&actor.name, "subject.followed", detail).subject(&subject)).await
    }
}
