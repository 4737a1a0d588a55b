//! A request as it is stored, with its revisions, authors and timeline.

pub(crate) mod authors;
pub(crate) mod change_set;
mod content;
mod open;
mod operation;
pub(crate) mod pending_references;
pub(crate) mod revision;
pub(crate) mod timeline;
mod transition;
pub(crate) mod verdict;

pub use change_set::{ChangeSet, LONGEST_TITLE};
pub use revision::Revision;
pub use timeline::{Event, EventKind};

pub(crate) use authors::{Author, Authors};
pub(crate) use content::Content;
pub(crate) use open::{is_open_for, open_on, proposed_on};
pub(crate) use operation::{Operation, SubjectOperation, is_weaker};
pub(crate) use revision::revision;
pub(crate) use transition::{NewState, Publication};
pub(crate) use verdict::stored_explanation;

use countersign_schema::Level;

use crate::base::{Conn, Flag, Json, Lock, Tx};
use crate::catalog::Subject;
use crate::{
    ChangeSetId, Database, Entry, EnvironmentId, Error, RequestId, Result, TeamId, Timestamp,
    UserId, VersionId,
};

string_enum! {
    pub enum Kind {
        Register,
        Promote,
        ChangeLevel,
        Delete,
    }
}

string_enum! {
    pub enum State {
        Pending,
        ChangesRequested,
        Publishing,
        Failed,
        Published,
        Declined,
        Withdrawn,
    }
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Published | Self::Declined | Self::Withdrawn)
    }

    /// Completes the sentence "The request is ...".
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Pending => "waiting for review",
            Self::ChangesRequested => "waiting for changes",
            Self::Publishing => "approved and being published",
            Self::Failed => "approved, but publishing failed",
            Self::Published => "published",
            Self::Declined => "declined",
            Self::Withdrawn => "withdrawn",
        }
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Request {
    pub id: RequestId,
    #[sqlx(flatten)]
    pub subject: Subject,
    pub environment_id: EnvironmentId,
    pub environment: String,
    pub kind: Kind,
    pub state: State,
    /// A reviewer's reason, or what holds up the push.
    pub state_reason: Option<String>,
    pub requester_id: UserId,
    pub requester: String,
    pub revision: i64,
    /// Counts up with each revision, and each time the request is sent back because the subject
    /// moved under it. An approval belongs to one round.
    pub round: i64,
    /// The version number that the registry gave it.
    pub version: Option<i64>,
    /// For a promotion, where its current revision came from.
    pub source_environment: Option<String>,
    pub source_version: Option<i64>,
    /// The reason for forcing a schema, deleting a version or weakening the compatibility level.
    pub force_reason: Option<String>,
    pub emergency_reason: Option<String>,
    /// For a deletion, the version's number.
    pub target_version: Option<i64>,
    /// For a change of level, whether the subject goes back to the registry's global level.
    #[sqlx(try_from = "Flag")]
    pub target_is_inherited: bool,
    /// For a request that was imported from Klaw, its name there.
    pub imported_as: Option<String>,
    /// For a lone request, its own number.
    pub change_set_id: ChangeSetId,
    /// `None` for a lone request.
    pub change_set_title: Option<String>,
    /// Whether its change set goes on without it.
    #[sqlx(try_from = "Flag")]
    pub is_removed: bool,
    /// Whether it met its policy when it was last assessed.
    #[sqlx(try_from = "Flag")]
    pub is_ready: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub(crate) base_version_id: Option<VersionId>,
    pub(crate) compared_version_id: Option<VersionId>,
    pub(crate) target_version_id: Option<VersionId>,
    target_level: Option<String>,
    fallback_team_id: Option<TeamId>,
    #[sqlx(rename = "further_team_id")]
    additional_reviewers_id: Option<TeamId>,
    /// The teams that must approve it because of its tagged fields.
    #[sqlx(rename = "tag_team_ids_json", try_from = "Json<Vec<TeamId>>")]
    pub(crate) tag_team_ids: Vec<TeamId>,
    pub(crate) registry_address: String,
    level: Option<String>,
    objections_json: String,
    #[sqlx(try_from = "Flag")]
    pub(crate) maybe_landed: bool,
}

/// Columns that no filter uses come from subqueries, because with more than eight joined tables
/// PostgreSQL joins every request before it applies an `IN`. `CASE` saves SQLite opening their tables.
macro_rules! select_requests {
    (also $columns:expr; $($rest:expr),+) => {
        concat!(
            "SELECT ", $columns, " r.id, r.environment_id, e.name AS environment, r.kind, r.state, r.state_reason,
                    r.requester_id, r.revision, r.round, r.created_at, r.updated_at,
                    r.base_version_id, r.registry_address, r.level, r.objections_json,
                    r.maybe_landed, c.force_reason, r.emergency_reason, r.target_version_id,
                    r.target_level, r.target_is_inherited, r.compared_version_id,
                    o.fallback_team_id, e.further_team_id, r.imported_as, r.is_removed, r.is_ready,
                    COALESCE(r.change_set_id, r.id) AS change_set_id,
                    CASE WHEN r.change_set_id IS NOT NULL THEN
                        (SELECT title FROM change_sets WHERE id = r.change_set_id) END AS change_set_title,
                    (SELECT '[' || COALESCE(STRING_AGG(CAST(team_id AS TEXT), ','), '') || ']'
                     FROM tag_reviews WHERE request_id = r.id) AS tag_team_ids_json,
                    (SELECT name FROM users WHERE id = r.requester_id) AS requester,
                    CASE WHEN r.published_version_id IS NOT NULL THEN
                        (SELECT number FROM versions WHERE id = r.published_version_id) END AS version,
                    CASE WHEN r.target_version_id IS NOT NULL THEN
                        (SELECT number FROM versions WHERE id = r.target_version_id) END AS target_version,
                    CASE WHEN c.source_version_id IS NOT NULL THEN
                        (SELECT number FROM versions WHERE id = c.source_version_id) END AS source_version,
                    CASE WHEN c.source_version_id IS NOT NULL THEN
                        (SELECT fe.name FROM versions f JOIN environments fe ON fe.id = f.environment_id
                     WHERE f.id = c.source_version_id) END AS source_environment, ",
            $crate::catalog::subject_columns!(),
            " FROM requests r JOIN subjects s ON s.id = r.subject_id",
            $crate::catalog::join_owner!(),
            "JOIN environments e ON e.id = r.environment_id
             JOIN revisions c ON c.request_id = r.id AND c.number = r.revision ",
            $($rest),+
        )
    };
    ($($rest:expr),+) => {
        $crate::requests::model::select_requests!(also ""; $($rest),+)
    };
}
pub(crate) use select_requests;

/// Spelled as in the index `requests_one_open`, so that the engines use it.
macro_rules! is_open {
    () => {
        "r.state NOT IN ('published', 'declined', 'withdrawn')"
    };
}
pub(crate) use is_open;

pub async fn find(conn: &mut Conn, id: RequestId) -> Result<Request> {
    sql!(select_requests!("WHERE r.id = $1"), id)
        .optional(conn)
        .await?
        .ok_or_else(|| Error::not_found("request", id))
}

impl Request {
    pub fn path(&self) -> String {
        format!("/requests/{}", self.id)
    }

    pub fn is_lone(&self) -> bool {
        self.change_set_title.is_none()
    }

    /// What it asks for, such as "schema change" or "deletion of version 2".
    pub fn what(&self) -> String {
        let what = match (self.kind, self.source_environment.as_ref().zip(self.source_version)) {
            (Kind::Delete, _) => {
                return format!("deletion of version {}", self.target_version.unwrap_or_default());
            }
            (Kind::ChangeLevel, _) => {
                let inherited = if self.target_is_inherited { "the inherited " } else { "" };
                return format!(
                    "change of level to {inherited}{}",
                    self.target_level.as_deref().unwrap_or_default()
                );
            }
            (_, Some((from, version))) => format!("promotion of v{version} from {from}"),
            (Kind::Promote, None) => "promotion".to_owned(),
            (_, None) if self.compared_version_id.or(self.base_version_id).is_some() => {
                "schema change".to_owned()
            }
            (_, None) => "new schema".to_owned(),
        };
        if self.force_reason.is_some() { format!("forced {what}") } else { what }
    }

    pub fn adds_a_schema(&self) -> bool {
        matches!(self.kind, Kind::Register | Kind::Promote)
    }

    /// The teams whose members decide it, including those that its tagged fields name.
    pub(crate) fn reviewing_teams(&self) -> impl Iterator<Item = TeamId> {
        self.teams_of_policy().chain(self.tag_team_ids.iter().copied())
    }

    /// The owners, their fallback and the additional reviewers.
    pub(crate) fn teams_of_policy(&self) -> impl Iterator<Item = TeamId> {
        [Some(self.subject.team_id), self.fallback_team_id, self.additional_reviewers_id]
            .into_iter()
            .flatten()
    }

    /// The compatibility level that it was validated under, unless the registry hides that.
    pub fn level(&self) -> Option<Level> {
        self.level.as_deref()?.parse().ok()
    }

    /// Why the registry would now refuse it. This is always empty when a request is submitted.
    pub fn objections(&self) -> Vec<String> {
        serde_json::from_str(&self.objections_json).unwrap_or_default()
    }

    pub(crate) fn audit(&self, actor: &str, kind: EventKind, detail: &str) -> Entry {
        let detail = match detail {
            "" => format!("Revision {}", self.revision),
            _ => format!("Revision {}: {detail}", self.revision),
        };
        let entry = Entry::new(actor, &format!("request.{kind}"), detail);
        Entry {
            request_id: Some(self.id.0),
            ..entry.subject(&self.subject).environment(&self.environment)
        }
    }
}

pub async fn request(db: &Database, id: RequestId) -> Result<Request> {
    find(&mut db.read(), id).await
}

/// Begins a transaction on one request. The members of a change set move together, so one of those
/// locks everything.
pub async fn lock(db: &Database, id: RequestId) -> Result<Tx> {
    let lone =
        || sql!("SELECT subject_id FROM requests WHERE id = $1 AND change_set_id IS NULL", id);
    let subject = lone().values(&mut db.read()).await?.pop();
    if let Some(subject) = subject {
        let mut tx = db.write_on(Lock::Subject(subject)).await?;
        // It may have joined a set meanwhile, and cannot from now on.
        if lone().exists(&mut tx).await? {
            return Ok(tx);
        }
    }
    db.write().await
}
