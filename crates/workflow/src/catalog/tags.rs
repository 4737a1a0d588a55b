//! A tag on fields, such as `PII`, can name a team that must approve changes to them.

use crate::base::Conn;
use crate::{Database, Result};

const LONGEST: usize = 200;

#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    sqlx::FromRow,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct TagReviewer {
    pub tag: String,
    pub team: String,
}

/// A tag as it is stored and compared, so that writing `pii` does not get round `PII`.
pub fn key(tag: &str) -> String {
    tag.trim().to_uppercase().chars().filter(|each| !each.is_control()).take(LONGEST).collect()
}

pub async fn all(conn: &mut Conn) -> Result<Vec<TagReviewer>> {
    let query = "SELECT r.tag, t.name AS team FROM tag_reviewers r JOIN teams t ON t.id = r.team_id
        ORDER BY r.tag";
    sql!(query).all(conn).await
}

pub async fn tag_reviewers(db: &Database) -> Result<Vec<TagReviewer>> {
    all(&mut db.read()).await
}
