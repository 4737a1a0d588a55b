//! A namespace gives every topic and shared subject whose name starts with a prefix to one team.

use crate::base::{Conn, input};
use crate::catalog::{Subject, Team, topic_of};
use crate::{Code, Database, Error, Result, TeamId};

string_enum! {
    #[derive(Default)]
    pub enum NamespaceMode {
        /// A version that no request published is drift.
        #[default]
        Reviewed,
        /// Tools such as Debezium register versions by themselves.
        Observed,
    }
}

#[derive(Clone, Debug, sqlx::FromRow, serde::Serialize, schemars::JsonSchema)]
pub struct Namespace {
    #[serde(skip)]
    pub(crate) id: i64,
    pub prefix: String,
    #[serde(skip)]
    pub team_id: TeamId,
    pub team: String,
    pub mode: NamespaceMode,
}

impl Namespace {
    /// Whether what `owners` have in it goes without review. Another team's topic never does.
    pub fn observes(&self, owners: TeamId) -> bool {
        self.mode == NamespaceMode::Observed && (owners == self.team_id || owners.is_nobody())
    }
}

macro_rules! select_namespaces {
    ($rest:literal) => {
        concat!(
            "SELECT n.*, t.name AS team FROM namespaces n JOIN teams t ON t.id = n.team_id ",
            $rest
        )
    };
}

/// People also write `orders.*`.
pub fn checked_prefix(prefix: &str) -> Result<&str> {
    match prefix.trim().trim_end_matches('*') {
        "" => Err(Error::invalid("prefix", "Enter a prefix, such as `orders.`.")),
        prefix => input::name("prefix", prefix, "._-/", 249),
    }
}

/// The namespace with the longest prefix of a topic's or a subject's name.
pub async fn of(conn: &mut Conn, name: &str) -> Result<Option<Namespace>> {
    let query = select_namespaces!(
        "WHERE SUBSTR($1, 1, LENGTH(n.prefix)) = n.prefix ORDER BY LENGTH(n.prefix) DESC LIMIT 1"
    );
    sql!(query, topic_of(name).unwrap_or(name)).optional(conn).await
}

/// The same, among namespaces that are loaded already.
pub fn among<'a>(all: &'a [Namespace], name: &str) -> Option<&'a Namespace> {
    all.iter().filter(|each| name.starts_with(&each.prefix)).max_by_key(|each| each.prefix.len())
}

pub async fn is_observed(conn: &mut Conn, subject: &Subject) -> Result<bool> {
    let namespace = of(conn, subject.topic_or_name()).await?;
    Ok(namespace.is_some_and(|namespace| namespace.observes(subject.team_id)))
}

/// Refuses to give `team` a new topic or shared subject in another team's namespace.
pub async fn must_be_open_to(conn: &mut Conn, name: &str, team: &Team) -> Result<()> {
    match of(conn, name).await?.filter(|namespace| namespace.team_id != team.id) {
        Some(Namespace { prefix, team: owners, .. }) => {
            let message = format!(
                "Names that start with `{prefix}` belong to {owners}. Choose another name, or \
                 ask them to add it."
            );
            Err(Code::Forbidden.because(message).at("name").into())
        }
        None => Ok(()),
    }
}

pub async fn optional(conn: &mut Conn, prefix: &str) -> Result<Option<Namespace>> {
    sql!(select_namespaces!("WHERE n.prefix = $1"), checked_prefix(prefix)?).optional(conn).await
}

pub async fn find(conn: &mut Conn, prefix: &str) -> Result<Namespace> {
    optional(conn, prefix).await?.ok_or_else(|| Error::not_found("namespace", prefix))
}

pub async fn all(conn: &mut Conn) -> Result<Vec<Namespace>> {
    sql!(select_namespaces!("ORDER BY n.prefix")).all(conn).await
}

pub async fn namespaces(db: &Database) -> Result<Vec<Namespace>> {
    all(&mut db.read()).await
}

pub async fn namespace_of(db: &Database, name: &str) -> Result<Option<Namespace>> {
    of(&mut db.read(), name).await
}
