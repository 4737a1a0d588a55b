//! Teams and their members.

use crate::base::{Conn, Flag, input};
use crate::{Actor, Database, Error, Result, TeamId};

/// The columns `team_id` and `team`, for a query that may have joined no team `o`.
macro_rules! owner_columns {
    () => {
        "COALESCE(o.id, 0) AS team_id, COALESCE(o.name, 'nobody') AS team"
    };
}
pub(crate) use owner_columns;

string_enum! {
    pub enum Role {
        Member,
        /// Also manages the team.
        Lead,
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Team {
    pub id: TeamId,
    pub name: String,
    /// A shared mailbox, which is told what the members are told.
    pub email: Option<String>,
    /// The team whose members can review in this one's place.
    pub fallback: Option<String>,
    pub member_count: i64,
    pub topic_count: i64,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Member {
    pub name: String,
    pub role: Role,
    #[sqlx(try_from = "Flag")]
    pub active: bool,
}

macro_rules! select_teams {
    ($rest:literal) => {
        concat!(
            "SELECT t.id, t.name, t.email,
                    (SELECT f.name FROM teams f WHERE f.id = t.fallback_team_id) AS fallback,
                    (SELECT COUNT(*) FROM members m WHERE m.team_id = t.id) AS member_count,
                    (SELECT COUNT(*) FROM topics o WHERE o.team_id = t.id AND o.archived_at IS NULL) AS topic_count
             FROM teams t ",
            $rest
        )
    };
}

pub fn name_key(name: &str) -> String {
    name.trim().to_lowercase()
}

/// The key for a filter by team, or `None` if the filter is empty.
pub fn given_key(name: &str) -> Option<String> {
    input::given(name).map(name_key)
}

/// A name that a team once had still finds it, so that manifests, sign-on rules and links in old
/// mails outlast a rename or a merge.
pub async fn optional(conn: &mut Conn, name: &str) -> Result<Option<Team>> {
    let query = select_teams!(
        "WHERE t.removed_at IS NULL AND t.id = COALESCE((SELECT id FROM teams WHERE name_key = $1),
             (SELECT team_id FROM former_team_names WHERE name_key = $1))"
    );
    sql!(query, name_key(name)).optional(conn).await
}

pub async fn find(conn: &mut Conn, name: &str) -> Result<Team> {
    optional(conn, name).await?.ok_or_else(|| Error::not_found("team", name))
}

pub async fn all(conn: &mut Conn) -> Result<Vec<Team>> {
    sql!(select_teams!("WHERE t.removed_at IS NULL ORDER BY t.name_key")).all(conn).await
}

pub async fn members_of(conn: &mut Conn, team: &Team) -> Result<Vec<Member>> {
    let query = "SELECT u.name, m.role, u.active FROM members m JOIN users u ON u.id = m.user_id
        WHERE m.team_id = $1 ORDER BY m.role, u.name";
    sql!(query, team.id).all(conn).await
}

pub fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    let fits = name.chars().count() <= 64
        && name.contains(char::is_alphanumeric)
        && !name.contains(|c: char| c.is_control() || c == '/');
    let advice = "Use up to 64 characters, with at least one letter or digit, and no `/`.";
    if fits { Ok(name) } else { Err(Error::invalid("name", advice)) }
}

pub async fn teams(db: &Database) -> Result<Vec<Team>> {
    all(&mut db.read()).await
}

/// `None` without any team.
pub async fn largest_team_size(db: &Database) -> Result<Option<i64>> {
    let query = "SELECT MAX((SELECT COUNT(*) FROM members m WHERE m.team_id = t.id))
        FROM teams t WHERE t.removed_at IS NULL";
    sql!(query).value(&mut db.read()).await
}

pub async fn team_names(db: &Database) -> Result<Vec<String>> {
    sql!("SELECT name FROM teams WHERE removed_at IS NULL ORDER BY name_key")
        .values(&mut db.read())
        .await
}

pub async fn team(db: &Database, name: &str) -> Result<Team> {
    find(&mut db.read(), name).await
}

/// The names of the teams for which `actor` may add topics and links.
pub async fn teams_acted_for(db: &Database, actor: &Actor) -> Result<Vec<String>> {
    let mut teams = self::teams(db).await?;
    teams.retain(|team| actor.must_act_for(team.id, &team.name).is_ok());
    Ok(teams.into_iter().map(|team| team.name).collect())
}

pub async fn members(db: &Database, team: &Team) -> Result<Vec<Member>> {
    members_of(&mut db.read(), team).await
}

/// The names of the active users whom `actor` could add to `team`.
pub async fn candidates(db: &Database, actor: &Actor, team: &Team) -> Result<Vec<String>> {
    actor.must_lead(team.id, &team.name)?;
    let query = "SELECT name FROM users
        WHERE active = 1 AND id NOT IN (SELECT user_id FROM members WHERE team_id = $1)
        ORDER BY name";
    sql!(query, team.id).values(&mut db.read()).await
}
