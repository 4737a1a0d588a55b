//! Where a version came from and where it went, with who asked and who approved at each step.

use serde::Serialize;

use crate::base::Conn;
use crate::mirror::versions::by_id;
use crate::mirror::{Version, select_versions};
use crate::requests::{Request, is_open};
use crate::{Database, RequestId, Result, Timestamp, VersionId, requests};

#[derive(Clone, Debug, Serialize, sqlx::FromRow, schemars::JsonSchema)]
#[schemars(rename = "Vote")]
pub struct Decision {
    #[sqlx(rename = "user_name")]
    pub user: String,
    /// The team that they spoke for.
    pub team: Option<String>,
    /// `approved`, `signed_off`, `overridden`, or for drift `acknowledged`.
    #[sqlx(rename = "word")]
    #[serde(rename = "word")]
    pub answer: String,
    #[sqlx(rename = "given_at")]
    pub at: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub version: Version,
    /// The request that published it. The decisions are those on its last revision.
    pub request: Option<Request>,
    /// All who wrote that request.
    pub authors: Vec<String>,
    pub decisions: Vec<Decision>,
}

#[derive(Clone, Debug)]
pub enum Onward {
    Published(Box<Step>),
    Requested(Box<Request>),
}

#[derive(Clone, Debug)]
pub struct Chain {
    /// From where the content first appeared to the version itself.
    pub steps: Vec<Step>,
    /// The promotions of this version, each followed by its own promotions.
    pub onwards: Vec<Onward>,
    /// Live versions of the subject with the same content that no promotion connects with it.
    pub twins: Vec<Version>,
}

async fn step(conn: &mut Conn, version: Version) -> Result<Step> {
    let Some(id) = version.request_id else {
        let query = "SELECT u.name AS user_name, CAST(NULL AS TEXT) AS team, d.state AS word,
            d.closed_at AS given_at
            FROM drift d JOIN users u ON u.id = d.closed_by
            WHERE d.version_id = $1 AND d.kind = 'added' AND d.state = 'acknowledged'";
        return Ok(Step {
            decisions: sql!(query, version.id).all(conn).await?,
            version,
            request: None,
            authors: Vec::new(),
        });
    };
    let request = requests::find(conn, id).await?;
    let query =
        "SELECT u.name AS user_name, t.name AS team, 'approved' AS word, a.created_at AS given_at
         FROM approvals a JOIN users u ON u.id = a.user_id JOIN teams t ON t.id = a.for_team_id
         WHERE a.request_id = $1 AND a.round = $2
         UNION ALL SELECT u.name, t.name, s.word, CAST(NULL AS BIGINT)
         FROM sign_offs s JOIN users u ON u.id = s.user_id JOIN teams t ON t.id = s.team_id
         WHERE s.request_id = $1 AND s.revision = $3 AND s.word <> 'objected'
         ORDER BY word, given_at";
    let decisions = sql!(query, id, request.round, request.revision);
    let query = "SELECT u.name FROM authors a JOIN users u ON u.id = a.user_id
        WHERE a.request_id = $1 AND a.made_token = 0 ORDER BY u.name";
    let authors = sql!(query, id).values(conn).await?;
    Ok(Step { version, decisions: decisions.all(conn).await?, request: Some(request), authors })
}

async fn source_of(conn: &mut Conn, version: &Version) -> Result<Option<Version>> {
    // A source is older than its promotion, which also ends the walk.
    let query = select_versions!(
        "JOIN revisions c ON c.source_version_id = v.id
         JOIN requests r ON r.id = c.request_id AND r.revision = c.number
         WHERE r.id = $1 AND v.id < $2"
    );
    sql!(query, version.request_id, version.id).optional(conn).await
}

async fn onwards_from(conn: &mut Conn, id: VersionId) -> Result<Vec<Onward>> {
    let query = concat!(
        "SELECT r.id, r.published_version_id FROM revisions c
         JOIN requests r ON r.id = c.request_id AND r.revision = c.number
         WHERE c.source_version_id = $1 AND (r.published_version_id > $1 OR ",
        is_open!(),
        ") ORDER BY r.id"
    );
    let mut onwards = Vec::new();
    for (request, published) in sql!(query, id).all::<(RequestId, Option<VersionId>)>(conn).await? {
        let Some(version) = by_id(conn, published).await? else {
            onwards.push(Onward::Requested(Box::new(requests::find(conn, request).await?)));
            continue;
        };
        let further = Box::pin(onwards_from(conn, version.id)).await?;
        onwards.push(Onward::Published(Box::new(step(conn, version).await?)));
        onwards.extend(further);
    }
    Ok(onwards)
}

pub(crate) async fn chain(db: &Database, version: &Version) -> Result<Chain> {
    let mut conn = db.read();
    let (mut steps, mut next) = (Vec::new(), Some(version.clone()));
    while let Some(version) = next {
        next = source_of(&mut conn, &version).await?;
        steps.insert(0, step(&mut conn, version).await?);
    }
    let onwards = onwards_from(&mut conn, version.id).await?;
    let query = select_versions!(
        "WHERE s.name = $1 AND v.gone_at IS NULL
           AND (v.fingerprint = $2 OR v.stored_fingerprint = $3) ORDER BY v.id"
    );
    let mut twins: Vec<Version> =
        sql!(query, version.subject, version.fingerprint, version.stored_fingerprint)
            .all(&mut conn)
            .await?;
    let later = onwards.iter().filter_map(|onward| match onward {
        Onward::Published(step) => Some(step.as_ref()),
        Onward::Requested(_) => None,
    });
    let shown: Vec<VersionId> = steps.iter().chain(later).map(|step| step.version.id).collect();
    twins.retain(|twin| twin.has_same_content(version) && !shown.contains(&twin.id));
    Ok(Chain { steps, onwards, twins })
}
