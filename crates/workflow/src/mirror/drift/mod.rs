//! Drift: what changed in a registry without a request.

mod close;
mod raise;

pub(crate) use close::{
    acknowledge_drift, acknowledge_matching_drift, count_drift_alike, count_drift_to_answer,
    followed_by, mark_drift_fixed,
};
pub(crate) use raise::{raise_level, raise_version, settle_level, settle_version, tell_soon};

use crate::base::{Conn, Explain, input};
use crate::catalog::{Subject, environments, teams};
use crate::{
    Database, DriftId, EnvironmentId, Error, Page, Paging, Result, Timestamp, UserId, VersionId,
};

string_enum! {
    pub enum Kind {
        /// A version that no request published.
        Added,
        Deleted,
        /// Another compatibility level.
        Level,
    }
}

string_enum! {
    #[derive(Default)]
    pub enum State {
        #[default]
        Open,
        /// The owners accept it. An added version can then be promoted and referred to.
        Acknowledged,
        /// Undone, or put right by a request.
        Fixed,
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Drift {
    pub id: DriftId,
    #[sqlx(flatten)]
    pub subject: Subject,
    pub environment: String,
    pub kind: Kind,
    pub version: Option<i64>,
    pub version_id: Option<VersionId>,
    pub level_before: Option<String>,
    pub level_after: Option<String>,
    pub state: State,
    pub found_at: Timestamp,
    /// `None` if it is open, or was closed automatically.
    #[sqlx(rename = "closer")]
    pub closed_by: Option<String>,
    pub closed_at: Option<Timestamp>,
    pub note: Option<String>,
    pub(crate) environment_id: EnvironmentId,
}

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct DriftFilter {
    pub state: State,
    pub environment: String,
    pub team: String,
    pub subject: String,
    /// The start of the subject's name.
    pub prefix: String,
    /// Only what this user's teams own.
    pub owner: Option<UserId>,
}

macro_rules! select_drift {
    ($rest:literal) => {
        concat!(
            "SELECT d.id, d.kind, d.version_id, d.level_before, d.level_after, d.state, d.found_at,
                    d.closed_at, d.note, d.environment_id, e.name AS environment,
                    v.number AS version, u.name AS closer, ",
            $crate::catalog::subject_columns!(),
            " FROM drift d JOIN subjects s ON s.id = d.subject_id",
            $crate::catalog::join_owner!(),
            "JOIN environments e ON e.id = d.environment_id
             LEFT JOIN versions v ON v.id = d.version_id LEFT JOIN users u ON u.id = d.closed_by ",
            $rest
        )
    };
}
pub(crate) use select_drift;

async fn find(conn: &mut Conn, id: DriftId) -> Result<Drift> {
    sql!(select_drift!("WHERE d.id = $1"), id)
        .optional(conn)
        .await?
        .ok_or_else(|| Error::not_found("drift", id))
}

impl Drift {
    pub fn path(&self) -> String {
        format!("/drift/{}", self.id)
    }

    /// Such as "Version 3 was registered".
    pub fn what(&self) -> String {
        let number = self.version.unwrap_or_default();
        let [before, after] = [&self.level_before, &self.level_after]
            .map(|level| level.as_deref().unwrap_or_default());
        match self.kind {
            Kind::Added => format!("Version {number} was registered"),
            Kind::Deleted => format!("Version {number} was deleted"),
            Kind::Level => format!("The level went from {before} to {after}"),
        }
    }
}

pub(crate) async fn drift(db: &Database, id: DriftId) -> Result<Drift> {
    find(&mut db.read(), id).await
}

async fn matching(
    conn: &mut Conn,
    filter: &DriftFilter,
    below: i64,
    most: i64,
) -> Result<Vec<Drift>> {
    // A mistyped name must not read as "no drift".
    if !filter.environment.is_empty() {
        environments::find(conn, &filter.environment).await.named_in("environment")?;
    }
    let query =
        select_drift!("WHERE d.id < $1 AND d.state = $2 /* and */ ORDER BY d.id DESC LIMIT $3");
    sql!(query, below, filter.state, most)
        .and("LOWER(e.name) = LOWER($?)", input::given(&filter.environment))
        .and("o.name_key = $?", teams::given_key(&filter.team))
        .and("s.name = $?", input::given(&filter.subject))
        .and(
            "SUBSTR(s.name, 1, LENGTH($?)) = $?",
            input::given(filter.prefix.trim().trim_end_matches('*')),
        )
        .and("o.id IN (SELECT team_id FROM members WHERE user_id = $?)", filter.owner)
        .all(conn)
        .await
}

/// Newest first.
pub(crate) async fn drifts(
    db: &Database,
    filter: &DriftFilter,
    paging: &Paging,
) -> Result<Page<Drift>> {
    let found = matching(&mut db.read(), filter, paging.id_or(i64::MAX)?, paging.rows()).await?;
    Ok(paging.page(found, |drift: &Drift| drift.id.to_string()))
}
