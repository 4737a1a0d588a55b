//! Searching the audit log.

mod export;

pub use export::ExportFormat;

pub(crate) use export::export_audit_log;

use crate::base::{Searchable, input};
use crate::catalog::{Subject, teams};
use crate::{Actor, Database, Logged, Page, Paging, Result, Timestamp};

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub actor: String,
    /// The part of an action before its dot, such as `request`.
    pub area: String,
    pub team: String,
    /// A subject's name, or a topic's.
    pub subject: String,
    pub environment: String,
    /// The first and the last day, such as `2026-12-31`, in UTC.
    pub from: String,
    pub to: String,
    /// Looked for in the action, team, topic, subject and detail.
    pub search: String,
}

impl AuditFilter {
    /// `get` gives a filter by the name that it has in a page's or the API's address.
    pub fn named(get: impl Fn(&str) -> String) -> Self {
        let [actor, area, team, subject, environment, from, to, search] =
            ["actor", "area", "team", "subject", "environment", "from", "to", "q"].map(get);
        Self { actor, area, team, subject, environment, from, to, search }
    }
}

pub const AREAS: [&str; 15] = [
    "request",
    "version",
    "drift",
    "topic",
    "subject",
    "link",
    "namespace",
    "rule",
    "team",
    "user",
    "session",
    "environment",
    "import",
    "mail",
    "database",
];

/// Newest first.
pub async fn audit_log(
    db: &Database,
    actor: &Actor,
    filter: &AuditFilter,
    paging: &Paging,
) -> Result<Page<Logged>> {
    actor.must_be_admin_or_auditor()?;
    let from = Timestamp::day_named("from", &filter.from)?.map(|day| day.start);
    let to = Timestamp::day_named("to", &filter.to)?.map(|day| day.end);
    let query = "SELECT * FROM audit a WHERE id < $1 /* and */ ORDER BY id DESC LIMIT $2";
    let query = sql!(query, paging.id_or(i64::MAX)?, paging.rows())
        .and("LOWER(actor) = LOWER($?)", input::given(&filter.actor))
        .and(
            "action LIKE $? || '.%' OR ($? = 'drift'
             AND action IN ('version.drifted', 'version.gone', 'version.level_changed'))",
            input::given(&filter.area),
        )
        .and("LOWER(environment) = LOWER($?)", input::given(&filter.environment))
        .and(
            "team IN (SELECT name FROM teams WHERE name_key = $?
                UNION SELECT name FROM former_team_names WHERE name_key = $?
                    OR team_id = (SELECT id FROM teams WHERE name_key = $?))",
            teams::given_key(&filter.team),
        )
        .and("subject = $? OR topic = $?", input::given(&filter.subject))
        .and("created_at >= $?", from)
        .and("created_at < $?", to);
    let mut conn = db.read();
    let query = match input::given(&filter.subject) {
        Some(_) => query.scanning_for(&filter.search, &Searchable::AUDIT),
        None => query.searching_for(&filter.search, &Searchable::AUDIT, &mut conn).await?,
    };
    let entries = query.all(&mut conn).await?;
    Ok(paging.page(entries, |entry: &Logged| entry.id.to_string()))
}

/// One subject's part of the log, which every user may read.
pub async fn subject_history(
    db: &Database,
    subject: &Subject,
    paging: &Paging,
) -> Result<Page<Logged>> {
    let query = "SELECT * FROM audit WHERE subject = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
    let query = sql!(query, subject.name, paging.id_or(i64::MAX)?, paging.rows());
    let entries = query.all(&mut db.read()).await?;
    Ok(paging.page(entries, |entry: &Logged| entry.id.to_string()))
}

/// One topic's part of the log, which every user may read.
pub async fn topic_history(db: &Database, topic: &str, paging: &Paging) -> Result<Page<Logged>> {
    let query = "SELECT * FROM audit WHERE topic = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
    let entries =
        sql!(query, topic, paging.id_or(i64::MAX)?, paging.rows()).all(&mut db.read()).await?;
    Ok(paging.page(entries, |entry: &Logged| entry.id.to_string()))
}
