//! The catalogue of topics. To own a topic is to own its schemas. We never talk to brokers.

use crate::base::{Conn, Searchable, input};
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
    // One row for each topic, since a row costs more to fetch than to find.
    let latest = sql!(
 "SELECT s.topic_id, (SELECT STRING_AGG((SELECT MAX(v.number) FROM versions v
                WHERE v.subject_id = s.id AND v.environment_id = e.id AND v.gone_at IS NULL) || ' ' || e.name, '\n')
             FROM environments e)
         FROM subjects s WHERE s.name IN ($*) AND s.topic_id IS NOT NULL"
);
    let subjects = topics.iter().map(|topic| value_subject(&topic.name));
    let latest: Vec<(TopicId, Option<String>)> = latest.among(subjects).all(conn).await?;
    for (id, lines) in latest {
        if let Some((topic, lines)) = topics.iter_mut().find(|topic| topic.id == id).zip(lines) {
            let pairs = lines.lines().filter_map(|line| line.split_once(' '));
            topic.latest.extend(
                pairs.filter_map(|(number, name)| Some((name.to_owned(), number.parse().ok()?))),
            );
            topic.latest.sort();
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
    .searching_for(&filter.search, &Searchable::TOPICS, &mut conn)
    .await?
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
