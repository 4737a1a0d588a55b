//! Which teams produce to a topic, and which consume from it, in each environment.

mod accept;
mod add;
mod contract;
mod field_use;
mod guard;
mod impact;

pub use add::{NewLink, Scope};
pub use contract::{Contract, NewContract};
pub use field_use::FieldUse;
pub use impact::{Impact, Status};

pub(crate) use impact::assess;

use crate::audit::Entry;
use crate::db::{Conn, Flag, Json};
use crate::environments::EnvironmentId;
use crate::subjects::Subject;
use crate::teams::TeamId;
use crate::topics::{Topic, TopicId};
use crate::{Actor, Error, Result, Timestamp, Workflow};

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
    /// The topic that it was looked up for, or else its own. `None` for a prefix on its own.
    pub topic: Option<String>,
    /// With this, it covers every topic whose name starts so.
    pub prefix: Option<String>,
    pub environment_id: EnvironmentId,
    pub environment: String,
    pub team_id: TeamId,
    pub team: String,
    pub role: LinkRole,
    #[sqlx(rename = "contract_json", try_from = "Json<Option<Contract>>")]
    pub contract: Option<Contract>,
    /// By the owners of `topic`.
    #[sqlx(try_from = "Flag")]
    pub is_accepted: bool,
    pub created_at: Timestamp,
}

/// Whether the link `l` covers the topic `t`.
macro_rules! covers {
    () => {
        "(l.topic_id = t.id OR SUBSTR(t.name, 1, LENGTH(l.prefix)) = l.prefix)"
    };
}

macro_rules! select_links {
    ($topics:expr, $rest:literal) => {
        concat!(
            "SELECT l.id, t.name AS topic, l.prefix, l.environment_id, e.name AS environment,
                    l.team_id, m.name AS team, l.role, l.contract_json, l.created_at,
                    (SELECT COUNT(*) FROM acceptances a
                     WHERE a.link_id = l.id AND a.topic_id = t.id) AS is_accepted
             FROM links l LEFT JOIN topics t ON ",
            $topics,
            " JOIN teams m ON m.id = l.team_id JOIN environments e ON e.id = l.environment_id ",
            $rest
        )
    };
}
pub(crate) use {covers, select_links};

pub(crate) async fn of_topic(
    conn: &mut Conn,
    topic: Option<TopicId>,
    environment: Option<EnvironmentId>,
) -> Result<Vec<Link>> {
    let query = select_links!(
        concat!("t.id = $1 AND ", covers!()),
        "WHERE (l.topic_id = $1 OR l.topic_id IS NULL) AND t.id = $1 /* and */
         ORDER BY l.role DESC, m.name, e.id, l.id"
    );
    sql!(query, topic).and("l.environment_id = $?", environment).all(conn).await
}

/// Who is affected by a change to `subject` in one environment.
pub(crate) async fn of_subject(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
) -> Result<Vec<Link>> {
    of_topic(conn, subject.topic_id, Some(environment)).await
}

async fn find(conn: &mut Conn, id: LinkId) -> Result<Link> {
    let link =
        sql!(select_links!("t.id = l.topic_id", "WHERE l.id = $1"), id).optional(conn).await?;
    link.ok_or_else(|| Error::not_found("link", id))
}

impl Link {
    /// Its page.
    pub fn path(&self) -> String {
        format!("/links/{}", self.id)
    }

    /// Such as `orders` or `orders.*`.
    pub fn scope(&self) -> String {
        self.prefix
            .as_ref()
            .map_or_else(|| self.topic.clone().unwrap_or_default(), |prefix| format!("{prefix}*"))
    }

    fn audit(&self, actor: &Actor, action: &str) -> Entry {
        let mut detail = format!("{} as {} of {}", self.team, self.role, self.scope());
        detail.extend(
            self.contract.as_ref().map(|contract| format!(", with {}", contract.in_words())),
        );
        let entry =
            Entry::new(&actor.name, action, detail).team(&self.team).environment(&self.environment);
        Entry { topic: self.topic.clone(), ..entry }
    }
}

impl Workflow {
    /// Producers first, with those that cover it by a prefix.
    pub async fn links(&self, topic: &Topic) -> Result<Vec<Link>> {
        of_topic(&mut self.db.read(), Some(topic.id), None).await
    }

    pub async fn link(&self, id: LinkId) -> Result<Link> {
        find(&mut self.db.read(), id).await
    }

    /// Only the linked team can stop being told: the topic's owners cannot silence it.
    pub async fn remove_link(&self, actor: &Actor, id: LinkId) -> Result<()> {
        let mut tx = self.db.write().await?;
        let link = find(&mut tx, id).await?;
        actor.must_act_for(link.team_id, &link.team)?;
        sql!("DELETE FROM links WHERE id = $1", id).run(&mut tx).await?;
        self.follow_edit(&mut tx, actor, &link, "removed").await?;
        tx.commit(link.audit(actor, "link.removed")).await
    }
}
