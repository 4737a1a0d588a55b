//! Which teams produce to a topic, and which consume from it, in each environment.

mod contract;

pub use contract::Contract;

use crate::base::{Conn, Flag, Json, Tx};
use crate::catalog::{Policy, Subject, Topic, environments, teams};
use crate::{
    Actor, Database, Entry, EnvironmentId, Error, LinkId, Page, Paging, Result, TeamId, Timestamp,
    TopicId, UserId,
};

string_enum! {
    pub enum LinkRole {
        Producer,
        Consumer,
    }
}

impl LinkRole {
    pub fn other(self) -> Self {
        match self {
            Self::Producer => Self::Consumer,
            Self::Consumer => Self::Producer,
        }
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Link {
    pub id: LinkId,
    /// The topic that it was looked up for, or else its own. `None` for a prefix link found by id.
    pub topic: Option<String>,
    /// If set, the link covers every topic whose name starts with it.
    pub prefix: Option<String>,
    pub environment_id: EnvironmentId,
    pub environment: String,
    pub team_id: TeamId,
    pub team: String,
    pub role: LinkRole,
    #[sqlx(rename = "contract_json", try_from = "Json<Option<Contract>>")]
    pub contract: Option<Contract>,
    /// Whether the owners of `topic` have accepted the link.
    #[sqlx(try_from = "Flag")]
    pub is_accepted: bool,
    /// Why they have declined it, if they have.
    pub decline_reason: Option<String>,
    /// Counts up each time the contract is saved.
    pub revision: i64,
    pub(crate) revised_by: Option<UserId>,
    pub created_at: Timestamp,
}

/// Whether the link `l` covers the topic `t`.
macro_rules! covers {
    () => {
        "(l.topic_id = t.id OR SUBSTR(t.name, 1, LENGTH(l.prefix)) = l.prefix)"
    };
}
pub(crate) use covers;

macro_rules! select_links {
    ($topics:expr, $rest:literal) => {
        concat!(
            "SELECT l.id, t.name AS topic, l.prefix, l.environment_id, e.name AS environment,
                    l.team_id, m.name AS team, l.role, l.contract_json, l.created_at,
                    l.revision, l.revised_by,
                    (SELECT COUNT(*) FROM acceptances a
                     WHERE a.link_id = l.id AND a.topic_id = t.id) AS is_accepted,
                (SELECT reason FROM declined_links d WHERE d.link_id = l.id AND d.topic_id = t.id)
                    AS decline_reason
            FROM links l LEFT JOIN topics t ON ",
            $topics,
            " JOIN teams m ON m.id = l.team_id JOIN environments e ON e.id = l.environment_id ",
            $rest
        )
    };
}
pub(crate) use select_links;

pub async fn of_topic(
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

/// The links by prefix that would cover a topic of this name.
pub async fn of_new_topic(
    conn: &mut Conn,
    name: &str,
    environment: EnvironmentId,
) -> Result<Vec<Link>> {
    let query = select_links!(
        "t.id = l.topic_id",
        "WHERE l.topic_id IS NULL AND SUBSTR($1, 1, LENGTH(l.prefix)) = l.prefix
           AND l.environment_id = $2 ORDER BY l.role DESC, m.name, l.id"
    );
    sql!(query, name, environment).all(conn).await
}

/// Who is affected by a change to `subject` in one environment.
pub async fn of_subject(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
) -> Result<Vec<Link>> {
    of_topic(conn, subject.topic_id, Some(environment)).await
}

pub async fn find(conn: &mut Conn, id: LinkId) -> Result<Link> {
    let link =
        sql!(select_links!("t.id = l.topic_id", "WHERE l.id = $1"), id).optional(conn).await?;
    link.ok_or_else(|| Error::not_found("link", id))
}

/// Returns whether it had not been accepted for `topic` before.
pub async fn accept(tx: &mut Tx, id: LinkId, topic: TopicId) -> Result<bool> {
    sql!("UPDATE links SET is_settled = 1 WHERE id = $1 AND topic_id = $2", id, topic)
        .run(tx)
        .await?;
    let query =
        "INSERT INTO acceptances (link_id, topic_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    Ok(sql!(query, id, topic).run(tx).await? > 0)
}

impl Link {
    pub fn path(&self) -> String {
        format!("/links/{}", self.id)
    }

    /// Such as `orders` or `orders.*`.
    pub fn scope(&self) -> String {
        self.prefix
            .as_ref()
            .map_or_else(|| self.topic.clone().unwrap_or_default(), |prefix| format!("{prefix}*"))
    }

    /// Says what the contract guarantees. `centres` has the defining side of each topic it covers.
    pub(crate) fn effect(
        &self,
        policy: &Policy,
        centres: impl IntoIterator<Item = LinkRole>,
    ) -> String {
        let Self { team, role, environment, .. } = self;
        let (sets_schema, is_exposed): (Vec<_>, Vec<_>) =
            centres.into_iter().partition(|centre| centre == role);
        let once = if self.is_accepted { "A" } else { "Once the link is accepted, a" };
        let waits =
            format!("{once} change that breaks the contract waits for the sign-off of {team}");
        match (policy.sign_off, sets_schema.is_empty(), is_exposed.is_empty()) {
            (_, false, true) => format!(
                "The {role}s set the schema here, so no change waits for this contract. {team} \
                 is told of each new version."
            ),
            (false, ..) => format!(
                "The policy of {environment} asks for no sign-off. {team} is told of a change \
                 that breaks the contract, and it does not wait for them."
            ),
            (true, true, _) => format!("{waits}."),
            (true, false, false) => {
                format!("{waits}, except on {role}-centric topics.")
            }
        }
    }

    pub(crate) fn audit(&self, actor: &Actor, action: &str) -> Entry {
        let mut detail = format!("{} as {} of {}", self.team, self.role, self.scope());
        detail.extend(
            self.contract.as_ref().map(|contract| format!(", with {}", contract.in_words())),
        );
        let entry =
            Entry::new(&actor.name, action, detail).team(&self.team).environment(&self.environment);
        Entry { topic: self.topic.clone(), ..entry }
    }
}

/// The topic's links, including prefix links that cover it, with producers first.
pub async fn links(db: &Database, topic: &Topic) -> Result<Vec<Link>> {
    of_topic(&mut db.read(), Some(topic.id), None).await
}

/// The links of one team or of all, the newest first. One by prefix is listed once.
pub async fn all_links(db: &Database, team: &str, paging: &Paging) -> Result<Page<Link>> {
    let query =
        select_links!("t.id = l.topic_id", "WHERE l.id < $1 /* and */ ORDER BY l.id DESC LIMIT $2");
    let found = sql!(query, paging.id_or(i64::MAX)?, paging.rows())
        .and("m.name_key = $?", teams::given_key(team));
    Ok(paging.page(found.all(&mut db.read()).await?, |last: &Link| last.id.to_string()))
}

pub async fn link(db: &Database, id: LinkId) -> Result<Link> {
    find(&mut db.read(), id).await
}

/// What `link`'s contract does for its team, in a sentence.
pub async fn link_effect(db: &Database, link: &Link) -> Result<String> {
    let query = concat!(
        "SELECT DISTINCT t.centre FROM links l JOIN topics t ON ",
        covers!(),
        " WHERE l.id = $1"
    );
    let centres = sql!(query, link.id).values(&mut db.read()).await?;
    Ok(link.effect(&environments::environment(db, &link.environment).await?.policy, centres))
}
