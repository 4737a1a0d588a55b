//! Who uses a topic, a subject or a version, going by what their clients fetched.

use super::REMEMBERED;
use crate::base::{Conn, Flag, Sql, input};
use crate::catalog::{LinkRole, Subject, Topic, covers};
use crate::{Database, EnvironmentId, Result, TeamId, Timestamp, VersionId};

/// What one team's producers, or its consumers, fetched of one subject in one environment.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema, sqlx::FromRow)]
pub struct ClientUsage {
    #[serde(skip)]
    pub team_id: TeamId,
    pub team: String,
    /// A producer registers, looks up or asks for the latest version. A consumer fetches by id.
    pub role: LinkRole,
    pub subject: String,
    /// A shared subject has none, and so no links.
    pub topic: Option<String>,
    pub environment: String,
    /// Rising.
    #[sqlx(skip)]
    pub versions: Vec<i64>,
    #[sqlx(rename = "fetched_at")]
    pub last_fetched_at: Timestamp,
    /// Whether the team has a link in this role to the subject's topic.
    #[serde(rename = "linked")]
    #[sqlx(try_from = "Flag")]
    pub is_linked: bool,
}

impl ClientUsage {
    /// Such as "version 2" or "versions 1 and 2".
    pub fn versions_in_words(&self) -> String {
        let numbers: Vec<String> = self.versions.iter().map(i64::to_string).collect();
        let plural = if numbers.len() == 1 { "" } else { "s" };
        format!("version{plural} {}", input::listed(&numbers))
    }

    pub fn lacks_link(&self) -> bool {
        self.topic.is_some() && !self.is_linked
    }
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    usage: ClientUsage,
    number: i64,
}

macro_rules! select_usage {
    ($condition:literal) => {
        concat!(
            "SELECT f.team_id, m.name AS team, f.role, s.name AS subject, e.name AS environment,
                    v.number, f.fetched_at, t.name AS topic,
                    (SELECT COUNT(*) FROM links l
                     WHERE l.team_id = f.team_id AND l.role = f.role
                       AND l.environment_id = e.id AND ",
            covers!(),
            ") AS is_linked
             FROM schema_fetches f JOIN versions v ON v.id = f.version_id
             JOIN subjects s ON s.id = v.subject_id JOIN teams m ON m.id = f.team_id
             JOIN environments e ON e.id = v.environment_id LEFT JOIN topics t ON t.id = s.topic_id
             WHERE f.fetched_at > $1 AND m.removed_at IS NULL AND ",
            $condition,
            " ORDER BY m.name_key, e.id, s.name, f.role, v.number"
        )
    };
}

async fn gathered(conn: &mut Conn, query: Sql) -> Result<Vec<ClientUsage>> {
    let mut all: Vec<ClientUsage> = Vec::new();
    for Row { usage, number } in query.all(conn).await? {
        let is_same = |last: &&mut ClientUsage| {
            (last.team_id, last.role, &last.subject, &last.environment)
                == (usage.team_id, usage.role, &usage.subject, &usage.environment)
        };
        match all.last_mut().filter(is_same) {
            Some(last) => {
                last.versions.push(number);
                last.last_fetched_at = last.last_fetched_at.max(usage.last_fetched_at);
            }
            None => all.push(ClientUsage { versions: vec![number], ..usage }),
        }
    }
    Ok(all)
}

pub async fn of_topic(conn: &mut Conn, topic: &Topic) -> Result<Vec<ClientUsage>> {
    let query = sql!(select_usage!("s.topic_id = $2"), conn.now().minus(REMEMBERED), topic.id);
    gathered(conn, query).await
}

pub async fn usage_of_topic(db: &Database, topic: &Topic) -> Result<Vec<ClientUsage>> {
    of_topic(&mut db.read(), topic).await
}

pub async fn of_subject(
    conn: &mut Conn,
    subject: &Subject,
    environment: Option<EnvironmentId>,
) -> Result<Vec<ClientUsage>> {
    let query =
        sql!(select_usage!("s.id = $2 /* and */"), conn.now().minus(REMEMBERED), subject.id);
    gathered(conn, query.and("e.id = $?", environment)).await
}

pub async fn usage_of_subject(
    db: &Database,
    subject: &Subject,
    environment: Option<EnvironmentId>,
) -> Result<Vec<ClientUsage>> {
    of_subject(&mut db.read(), subject, environment).await
}

pub async fn of_version(conn: &mut Conn, version: VersionId) -> Result<Vec<ClientUsage>> {
    let query = sql!(select_usage!("v.id = $2"), conn.now().minus(REMEMBERED), version);
    gathered(conn, query).await
}

pub async fn usage_of_version(db: &Database, version: VersionId) -> Result<Vec<ClientUsage>> {
    of_version(&mut db.read(), version).await
}
