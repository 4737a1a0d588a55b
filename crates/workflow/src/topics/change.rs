use super::{Topic, find};
use crate::audit::Entry;
use crate::links::{self, LinkRole};
use crate::notifications::{Audience, Category, Notice};
use crate::requests::is_open;
use crate::{Actor, Code, Result, Workflow, input};

fn audit(actor: &Actor, action: &str, topic: &Topic, detail: String) -> Entry {
    Entry::new(&actor.name, action, detail).topic(&topic.name).team(&topic.team)
}

impl Workflow {
    pub async fn describe_topic(
        &self,
        actor: &Actor,
        topic: &str,
        description: &str,
    ) -> Result<()> {
        let mut tx = self.db.write().await?;
        let topic = find(&mut tx, topic).await?;
        actor.must_act_for(topic.team_id, &topic.team)?;
        let description = input::prose("description", description)?;
        sql!("UPDATE topics SET description = $2 WHERE id = $1", topic.id, description)
            .run(&mut tx)
            .await?;
        tx.commit(audit(actor, "topic.described", &topic, description)).await
    }

    pub async fn set_centre(&self, actor: &Actor, topic: &str, centre: LinkRole) -> Result<()> {
        let mut tx = self.db.write().await?;
        let topic = find(&mut tx, topic).await?;
        actor.must_lead(topic.team_id, &topic.team)?;
        // Or it would be a way round a sign-off that needs no reason and tells nobody.
        let awaited = sql!(
            concat!(
                "SELECT r.id FROM impacts i JOIN requests r ON r.id = i.request_id
             JOIN subjects s ON s.id = r.subject_id
             WHERE s.topic_id = $1 AND i.awaits = 1 AND ",
                is_open!()
            ),
            topic.id
        );
        if let Some(request) =
            awaited.values::<i64>(&mut tx).await?.pop().filter(|_| centre != topic.centre)
        {
            return Err(Code::InUse
                .because(format!("Request #{request} waits for a sign-off. Settle that first."))
                .at("centre")
                .into());
        }
        sql!("UPDATE topics SET centre = $2 WHERE id = $1", topic.id, centre).run(&mut tx).await?;
        self.reassess_open(&mut tx, None, &topic.name).await?;
        let mut silenced = links::of_topic(&mut tx, Some(topic.id), None).await?;
        silenced.retain(|link| {
            centre != topic.centre && link.role == centre && link.contract.is_some()
        });
        let notice = Notice {
            title: format!("Your contract no longer counts: {}", topic.name),
            body: format!(
                "{} made the topic {centre}-centric, so changes no longer wait for its {centre}s.",
                actor.name
            ),
            link_label: "See the topic",
            path: format!("/topics/{}", topic.name),
        };
        let teams = silenced.iter().map(|link| link.team_id).collect();
        self.notify(
            &mut tx,
            &Audience { teams, ..Audience::of(Category::Alerts, "topic.centre_set") },
            &notice,
        )
        .await?;
        tx.commit(audit(
            actor,
            "topic.centre_set",
            &topic,
            format!("The {centre} dictates the schema"),
        ))
        .await
    }

    /// Undoes adding a topic by mistake.
    pub async fn remove_topic(&self, actor: &Actor, topic: &str) -> Result<()> {
        let mut tx = self.db.write().await?;
        let topic = find(&mut tx, topic).await?;
        actor.must_act_for(topic.team_id, &topic.team)?;
        let used = sql!(
            "SELECT s.id FROM subjects s WHERE s.topic_id = $1
               AND (EXISTS (SELECT 1 FROM requests r WHERE r.subject_id = s.id)
                    OR EXISTS (SELECT 1 FROM versions v WHERE v.subject_id = s.id))
             UNION ALL SELECT id FROM links WHERE topic_id = $1 AND team_id <> $2",
            topic.id,
            topic.team_id
        );
        if used.exists(&mut tx).await? {
            return Err(Code::InUse
                .because(
                    "A topic cannot be removed once it has requests, versions or another \
                    team's link.",
                )
                .into());
        }
        sql!("DELETE FROM topics WHERE id = $1", topic.id).run(&mut tx).await?;
        tx.commit(audit(actor, "topic.removed", &topic, String::new())).await
    }
}
