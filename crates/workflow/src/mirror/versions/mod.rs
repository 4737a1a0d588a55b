//! A subject's versions in each environment. The registry is the truth: these rows are what we
//! last read from it, together with where each version came from.

pub(crate) mod claims;
mod data_contract;
mod explain;
mod first_reading;
mod pushes;
mod reading;
mod record;
mod refresh;
mod store;

pub use data_contract::HeldDataContract;
pub use explain::{fields_of, fields_with_tags};

pub(crate) use data_contract::with_tags_of;
pub(crate) use explain::{compare_versions, explain, explain_parsed, known_versions};
pub(crate) use first_reading::first_readings;
pub(crate) use pushes::is_publishing;
pub(crate) use reading::{
    Known, Reading, has_been_read, known_level, must_refresh, refresh, take_reading,
};
pub(crate) use refresh::{refresh_briefly, refresh_everywhere, refresh_in_background};
pub(crate) use store::{adopt, insert_all, note_level, retire};

use crate::base::{Conn, Flag, input};
use crate::catalog::{Environment, Subject, environments};
use crate::mirror::References;
use crate::{Database, EnvironmentId, Error, RequestId, Result, SubjectId, Timestamp, VersionId};

string_enum! {
    pub enum Origin {
        /// Published by a request.
        Request,
        /// Held by the registry when the subject was first read.
        Import,
        /// Appeared later, without a request.
        Drift,
        /// Appeared later in an observed namespace, where that is expected.
        Observed,
    }
}

#[derive(Clone, Debug, Hash, sqlx::FromRow)]
pub struct Version {
    pub id: VersionId,
    pub subject: String,
    pub environment: String,
    pub(crate) environment_id: EnvironmentId,
    /// The registry's version number. The same schema may have another in another registry.
    pub number: i64,
    pub registry_id: i64,
    /// As the registry names it, in lower case. It may be one that we cannot read.
    pub format: String,
    #[sqlx(rename = "schema_text")]
    pub schema: String,
    pub fingerprint: String,
    pub origin: Origin,
    pub request_id: Option<RequestId>,
    pub seen_at: Timestamp,
    /// When it was found to be deleted.
    pub gone_at: Option<Timestamp>,
    /// The revision id, in a Pub/Sub registry.
    pub revision_id: Option<String>,
    /// Why its text cannot be analysed.
    #[sqlx(rename = "trouble")]
    pub error: Option<String>,
    /// For drift, whether the owners have accepted it.
    #[sqlx(try_from = "Flag")]
    pub is_acknowledged: bool,
    pub(crate) stored_fingerprint: String,
    #[sqlx(flatten)]
    pub references: References,
    #[sqlx(flatten)]
    pub data_contract: HeldDataContract,
    #[sqlx(try_from = "Flag")]
    is_data_contract_unread: bool,
}

impl Version {
    /// The path of its page, which still works after the version is deleted.
    pub fn path(&self) -> String {
        format!("/versions/{}", self.id)
    }

    pub fn is_unreviewed(&self) -> bool {
        self.origin == Origin::Drift && !self.is_acknowledged
    }

    pub fn has_same_content(&self, other: &Self) -> bool {
        self.content_key().matches(&other.content_key())
    }

    /// Ignores metadata and rules, which do not apply to a schema that refers to this one.
    pub(crate) fn has_same_schema(&self, other: &Self) -> bool {
        self.content_key().has_same_schema(&other.content_key())
    }

    /// Whether it matches `standard`. It may have metadata or rules where the standard has none.
    pub(crate) fn follows(&self, standard: &Self) -> bool {
        let (ours, theirs) = (&self.data_contract, &standard.data_contract);
        self.has_same_schema(standard)
            && (ours.whole.covers(&theirs.own) || ours.own.covers(&theirs.own))
    }

    fn content_key(&self) -> ContentKey<'_> {
        ContentKey {
            submitted: &self.fingerprint,
            stored: &self.stored_fingerprint,
            references: &self.references,
            data_contract: &self.data_contract,
        }
    }

    /// What an operator runs to let a Pub/Sub topic take this version.
    pub fn attach_command(&self, subject: &Subject, environment: &Environment) -> Option<String> {
        let ((_, project), revision) =
            environment.pubsub_project().zip(self.revision_id.as_ref())?;
        Some(format!(
            "gcloud pubsub topics update {} --project={project} --schema={}{} \
             --message-encoding=binary --last-revision-id={}",
            subject.topic.as_deref().unwrap_or("TOPIC"),
            environment.subject_prefix,
            subject.name,
            input::in_url(revision),
        ))
    }
}

/// What tells a version's content from any other.
pub(crate) struct ContentKey<'a> {
    pub submitted: &'a str,
    pub stored: &'a str,
    pub references: &'a References,
    pub data_contract: &'a HeldDataContract,
}

impl ContentKey<'_> {
    pub fn matches(&self, other: &Self) -> bool {
        self.has_same_schema(other) && self.data_contract.is_same_as(other.data_contract)
    }

    /// Registries reformat schemas, so match on either the submitted text or the stored one.
    fn has_same_schema(&self, other: &Self) -> bool {
        self.submitted == other.submitted
            || (self.stored == other.stored && self.references.hold_the_same_as(other.references))
    }
}

macro_rules! select_versions {
    ($rest:literal) => {
        concat!(
            "SELECT v.*, s.name AS subject, e.name AS environment,
                    (SELECT MIN(r.id) FROM requests r
                     WHERE r.published_version_id = v.id) AS request_id,
                    (SELECT COUNT(*) FROM drift d WHERE d.version_id = v.id AND d.kind = 'added'
                       AND d.state = 'acknowledged') AS is_acknowledged
             FROM versions v JOIN environments e ON e.id = v.environment_id
             JOIN subjects s ON s.id = v.subject_id ",
            $rest
        )
    };
}
pub(crate) use select_versions;

/// Oldest first.
pub async fn live(
    conn: &mut Conn,
    subject: SubjectId,
    environment: EnvironmentId,
) -> Result<Vec<Version>> {
    let query = select_versions!(
        "WHERE v.subject_id = $1 AND v.environment_id = $2 AND v.gone_at IS NULL ORDER BY v.number"
    );
    sql!(query, subject, environment).all(conn).await
}

pub async fn latest(
    conn: &mut Conn,
    subject: SubjectId,
    environment: EnvironmentId,
) -> Result<Option<Version>> {
    let query = select_versions!(
        "WHERE v.subject_id = $1 AND v.environment_id = $2 AND v.gone_at IS NULL
         ORDER BY v.number DESC LIMIT 1"
    );
    sql!(query, subject, environment).optional(conn).await
}

pub async fn latest_number(
    conn: &mut Conn,
    subject: SubjectId,
    environment: EnvironmentId,
) -> Result<Option<(VersionId, i64)>> {
    let query = "SELECT id, number FROM versions WHERE subject_id = $1 AND environment_id = $2 AND gone_at IS NULL
        ORDER BY number DESC LIMIT 1";
    sql!(query, subject, environment).optional(conn).await
}

/// A live version, or with `None` the latest.
pub async fn numbered(
    conn: &mut Conn,
    subject: SubjectId,
    environment: EnvironmentId,
    number: Option<i64>,
) -> Result<Option<Version>> {
    let query = select_versions!(
        "WHERE v.subject_id = $1 AND v.environment_id = $2 AND v.number = $3 AND v.gone_at IS NULL"
    );
    match number {
        Some(number) => sql!(query, subject, environment, number).optional(conn).await,
        None => latest(conn, subject, environment).await,
    }
}

/// The version that was last added, if it has been deleted since.
pub async fn deleted_last(
    conn: &mut Conn,
    subject: SubjectId,
    environment: EnvironmentId,
) -> Result<Option<Version>> {
    let query = select_versions!(
        "WHERE v.gone_at IS NOT NULL
           AND v.id = (SELECT MAX(id) FROM versions WHERE subject_id = $1 AND environment_id = $2)"
    );
    sql!(query, subject, environment).optional(conn).await
}

/// The live versions that follow one in its environment.
pub async fn later_than(conn: &mut Conn, id: Option<VersionId>) -> Result<Vec<Version>> {
    let Some(id) = id else { return Ok(Vec::new()) };
    let query = select_versions!(
        "JOIN versions o ON o.subject_id = v.subject_id AND o.environment_id = v.environment_id
         WHERE o.id = $1 AND v.number > o.number AND v.gone_at IS NULL"
    );
    sql!(query, id).all(conn).await
}

/// The live versions before one in its environment, oldest first.
pub async fn earlier_than(conn: &mut Conn, id: VersionId) -> Result<Vec<Version>> {
    let query = select_versions!(
        "JOIN versions o ON o.subject_id = v.subject_id AND o.environment_id = v.environment_id
         WHERE o.id = $1 AND v.number < o.number AND v.gone_at IS NULL ORDER BY v.number"
    );
    sql!(query, id).all(conn).await
}

/// The version before `id`, even if it has been deleted since.
pub async fn before(conn: &mut Conn, id: VersionId) -> Result<Option<Version>> {
    let query = select_versions!(
        "JOIN versions o ON o.subject_id = v.subject_id AND o.environment_id = v.environment_id
         WHERE o.id = $1 AND v.id < o.id ORDER BY v.id DESC LIMIT 1"
    );
    sql!(query, id).optional(conn).await
}

pub async fn by_id(conn: &mut Conn, id: Option<VersionId>) -> Result<Option<Version>> {
    let Some(id) = id else { return Ok(None) };
    sql!(select_versions!("WHERE v.id = $1"), id).optional(conn).await
}

/// Any version that was ever seen.
pub async fn version_by_id(db: &Database, id: VersionId) -> Result<Version> {
    by_id(&mut db.read(), Some(id)).await?.ok_or_else(|| Error::not_found("version", id))
}

/// One live version, as last read.
pub async fn version(
    db: &Database,
    subject: &Subject,
    environment: &str,
    number: i64,
) -> Result<Version> {
    let mut conn = db.read();
    let environment = environments::find(&mut conn, environment).await?;
    let version = numbered(&mut conn, subject.id, environment.id, Some(number)).await?;
    version.ok_or_else(|| Error::not_found("version", number))
}

/// The same, or else the last that had the number.
pub async fn version_even_if_deleted(
    db: &Database,
    subject: &Subject,
    environment: &str,
    number: i64,
) -> Result<Version> {
    let mut conn = db.read();
    let environment = environments::find(&mut conn, environment).await?;
    let query = select_versions!(
        "WHERE v.subject_id = $1 AND v.environment_id = $2 AND v.number = $3
        ORDER BY v.gone_at IS NULL DESC, v.id DESC LIMIT 1"
    );
    let version = sql!(query, subject.id, environment.id, number).optional(&mut conn).await?;
    version.ok_or_else(|| Error::not_found("version", number))
}
