//! Which teams produce to a topic, and which consume from it, in each environment.

use crate::audit::Entry;
use crate::db::Conn;
use crate::environments::{self, EnvironmentId};
use crate::error::Explain;
use crate::subjects::Subject;
use crate::teams::{self, TeamId};
use crate::topics::{self, Topic};
use crate::{Actor, Code, Error, Result, Timestamp, Workflow};

id!(LinkId);

word_enum! {
    pub enum LinkRole {
        Producer,
        Consumer,
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Link {
    pub id: LinkId,
    pub topic: String,
    pub environment: String,
    pub team_id: TeamId,
    pub team: String,
    pub role: LinkRole,
    pub created_at: Timestamp,
}

pub struct NewLink<'a> {
    pub topic: &'a str,
    pub environment: &'a str,
    pub team: &'a str,
    pub role: LinkRole,
}

macro_rules! select_links {
    ($filter:literal) => {
        concat!(
            "SELECT l.id, t.name AS topic, e.name AS environment, l.team_id, m.name AS team,
             l.role, l.created_at
             FROM links l JOIN topics t ON t.id = l.topic_id JOIN teams m ON m.id = l.team_id
             JOIN environments e ON e.id = l.environment_id WHERE ",
            $filter,
            " ORDER BY l.role DESC, m.name, e.id"
        )
    };
}

/// Who is affected by a change to `subject` in one environment.
pub(crate) async fn of_subject(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
) -> Result<Vec<Link>> {
    sql!(select_links!("l.topic_id = $1 AND l.environment_id = $2"), subject.topic_id, environment)
        .all(conn)
        .await
}

async fn find(conn: &mut Conn, id: LinkId) -> Result<Link> {
    sql!(select_links!("l.id = $1"), id)
        .optional(conn)
        .await?
        .ok_or_else(|| Error::not_found("link", id))
}

impl Link {
    fn audit(&self, actor: &Actor, action: &str) -> Entry {
        Entry::new(&actor.name, action, format!("{} as {}", self.team, self.role))
            .team(&self.team)
            .topic(&self.topic)
            .environment(&self.environment)
    }
}

impl Workflow {
    /// Producers first.
    pub async fn links(&self, topic: &Topic) -> Result<Vec<Link>> {
        sql!(select_links!("l.topic_id = $1"), topic.id).all(&mut *self.db.read().await?).await
    }

    pub async fn link(&self, id: LinkId) -> Result<Link> {
        find(&mut *self.db.read().await?, id).await
    }

    pub async fn add_link(&self, actor: &Actor, new: &NewLink<'_>) -> Result<Link> {
        let mut tx = self.db.write().await?;
        let topic = topics::find(&mut tx, new.topic).await?;
        let team = teams::find(&mut tx, new.team).await.named_in("team")?;
        actor.must_act_for(team.id, &team.name)?;
        let environment =
            environments::find(&mut tx, new.environment).await.named_in("environment")?;
        let id = LinkId(tx.next_id("links").await?);
        sql!(
            "INSERT INTO links (id, topic_id, environment_id, team_id, role, created_at)
             VALUES ($1, $2, $3, $4, $5, $6)",
            id,
            topic.id,
            environment.id,
            team.id,
            new.role,
            Timestamp::now(),
        )
        .run(&mut tx)
        .await
        .on_duplicate(|| {
            let message =
                format!("{} is already a {} in {}.", team.name, new.role, environment.name);
            Code::Duplicate.because(message).at("team")
        })?;
        let link = find(&mut tx, id).await?;
        tx.commit(link.audit(actor, "link.added")).await?;
        Ok(link)
    }

    /// Only the linked team can stop being told: the topic's owners cannot silence it.
    pub async fn remove_link(&self, actor: &Actor, id: LinkId) -> Result<()> {
        let mut tx = self.db.write().await?;
        let link = find(&mut tx, id).await?;
        actor.must_act_for(link.team_id, &link.team)?;
        sql!("DELETE FROM links WHERE id = $1", id).run(&mut tx).await?;
        tx.commit(link.audit(actor, "link.removed")).await
    }
}
