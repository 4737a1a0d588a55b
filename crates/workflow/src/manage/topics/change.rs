//! Describing and removing a topic.

use crate::base::input;
use crate::catalog::Topic;
use crate::catalog::topics::find;
use crate::{Actor, Database, Entry, Result};

pub(super) fn audit(actor: &Actor, action: &str, topic: &Topic, detail: String) -> Entry {
    Entry::new(&actor.name, action, detail).topic(&topic.name).team(&topic.team)
}

pub async fn describe_topic(
    db: &Database,
    actor: &Actor,
    topic: &str,
    description: &str,
) -> Result<()> {
    let mut tx = db.write().await?;
    let topic = find(&mut tx, topic).await?;
    actor.must_act_for(topic.team_id, &topic.team)?;
    let description = input::prose("description", description)?;
    sql!("UPDATE topics SET description = $2 WHERE id = $1", topic.id, description)
        .run(&mut tx)
        .await?;
    tx.commit(audit(actor, "topic.described", &topic, description)).await
}

pub async fn remove_topic(db: &Database, actor: &Actor, topic: &str) -> Result<()> {
    let mut tx = db.write().await?;
    let topic = find(&mut tx, topic).await?;
    actor.must_act_for(topic.team_id, &topic.team)?;
    let query = "SELECT s.id FROM subjects s WHERE s.topic_id = $1
          AND (EXISTS (SELECT 1 FROM requests r WHERE r.subject_id = s.id)
               OR EXISTS (SELECT 1 FROM versions v WHERE v.subject_id = s.id AND v.gone_at IS NULL))
        UNION ALL SELECT id FROM links WHERE team_id <> $2
            AND (topic_id = $1 OR id IN (SELECT link_id FROM acceptances WHERE topic_id = $1))";
    let used = sql!(query, topic.id, topic.team_id);
    if used.exists(&mut tx).await? {
        refuse!(
            InUse,
            "A topic with requests, versions or another team's link cannot be removed, since \
             that would lose its history. Archive it instead."
        );
    }
    sql!("DELETE FROM topics WHERE id = $1", topic.id).run(&mut tx).await?;
    tx.commit(audit(actor, "topic.removed", &topic, String::new())).await
}
