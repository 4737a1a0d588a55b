//! The catalogue of topics. To own a topic is to own its schemas. We never talk to brokers.

use crate::base::{Conn, input};
use crate::catalog::subjects::value_subject;
use crate::catalog::{LinkRole, owner_columns, teams};
use crate::{Database, Error, Page, Paging, Result, TeamId, Timestamp, TopicId};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Topic {
    pub id: TopicId,
    pub name: String,
    pub team_id: TeamId,
    pub team: String,
    pub description: String,
    /// The side that defines the schema. The other is the one that a change can break.
    pub centre: LinkRole,
    pub created_at: Timestamp,
    /// If it is deprecated, the day from which it may be archived.
    pub sunset_at: Option<Timestamp>,
    /// The topic to use in place of a deprecated one.
    pub successor: Option<String>,
    pub archived_at: Option<Timestamp>,
    /// The latest known version of its value subject, in each environment that has one.
    #[sqlx(skip)]
    pub latest: Vec<(String, i64)>,
}

impl Topic {
    pub fn must_take_requests(&self) -> Result<()> {
        self.team_id.must_take_requests(&self.name, self.archived_at.is_some())
    }
}

string_enum! {
    #[derive(Default)]
    pub enum Lifecycle {
        /// Not archived, though it may be deprecated.
        #[default]
        Active,
        Deprecated,
        Archived,
    }
}

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct TopicFilter {
    /// Looked for in the name and the description.
    pub search: String,
    pub team: String,
    /// Only topics that have a version there.
    pub environment: String,
    pub lifecycle: Lifecycle,
}

macro_rules! select_topics {
    ($rest:literal) => {
        concat!(
            "SELECT t.id, t.name, t.description, t.centre, t.created_at, t.sunset_at, t.archived_at,
                    (SELECT name FROM topics WHERE id = t.successor_id) AS successor, ",
            owner_columns!(),
            " FROM topics t LEFT JOIN teams o ON o.id = t.team_id ",
            $rest
        )
    };
}

/// Accepts the topic names that Kafka accepts.
pub fn checked_name(name: &str) -> Result<&str> {
    input::name("name", name, "._-", 249)
}

pub async fn find(conn: &mut Conn, name: &str) -> Result<Topic> {
    let topic = sql!(select_topics!("WHERE t.name = $1"), name).optional(conn).await?;
    let mut topics = [topic.ok_or_else(|| Error::not_found("topic", name))?];
    add_latest_versions(conn, &mut topics).await?;
    let [topic] = topics;
    Ok(topic)
}

async fn add_latest_versions(conn: &mut Conn, topics: &mut [Topic]) -> Result<()> {
    let latest = sql!(
        "SELECT s.topic_id, e.name, MAX(v.number)
         FROM subjects s JOIN versions v ON v.subject_id = s.id AND v.gone_at IS NULL
         JOIN environments e ON e.id = v.environment_id
         WHERE s.name IN ($*) AND s.topic_id IS NOT NULL GROUP BY s.topic_id, e.name"
    );
    let subjects = topics.iter().map(|topic| value_subject(&topic.name));
    let latest: Vec<(TopicId, String, i64)> = latest.among(subjects).all(conn).await?;
    for (id, environment, number) in latest {
        if let Some(topic) = topics.iter_mut().find(|topic| topic.id == id) {
            topic.latest.push((environment, number));
        }
    }
    Ok(())
}

pub async fn topic(db: &Database, name: &str) -> Result<Topic> {
    find(&mut db.read(), name).await
}

pub async fn topics(db: &Database, filter: &TopicFilter, paging: &Paging) -> Result<Page<Topic>> {
    let mut conn = db.read();
    let topics = sql!(
        select_topics!("WHERE t.name > $1 /* and */ ORDER BY t.name LIMIT $2"),
        paging.after_name(),
        paging.rows()
    )
    .and(
        "LOWER(t.name || ' ' || t.description) LIKE LOWER($?) ESCAPE '!'",
        input::containing(&filter.search),
    )
    .and("(t.archived_at IS NOT NULL) = ($? = 1)", Some(filter.lifecycle == Lifecycle::Archived))
    .and(
        "t.sunset_at IS NOT NULL AND $? = 1",
        (filter.lifecycle == Lifecycle::Deprecated).then_some(true),
    )
    .and("t.team_id = (SELECT id FROM teams WHERE name_key = $?)", teams::given_key(&filter.team))
    .and(
        "EXISTS (SELECT 1 FROM subjects s
                 JOIN versions v ON v.subject_id = s.id AND v.gone_at IS NULL
                 JOIN environments e ON e.id = v.environment_id
                 WHERE s.topic_id = t.id AND LOWER(e.name) = LOWER($?))",
        input::given(&filter.environment),
    )
    .all(&mut conn)
    .await?;
    let mut page = paging.page(topics, |topic: &Topic| topic.name.clone());
    add_latest_versions(&mut conn, &mut page.items).await?;
    Ok(page)
}
