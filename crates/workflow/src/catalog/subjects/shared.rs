//! Shared subjects: those that belong to no topic. Schemas refer to them, and topics follow them.

use super::{Subject, join_owner, subject_columns};
use crate::base::{Conn, input};
use crate::{Database, Error, Page, Paging, Result};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct SharedSubject {
    #[sqlx(flatten)]
    pub subject: Subject,
    pub description: String,
    /// How many topics' subjects follow it as their standard.
    pub followers: i64,
    /// The format of its newest version, if it has one.
    pub format: Option<String>,
}

macro_rules! select_shared {
    ($rest:literal) => {
        concat!(
            "SELECT s.description,
                    (SELECT COUNT(*) FROM subjects f WHERE f.standard_id = s.id) AS followers,
                    (SELECT format FROM versions v WHERE v.subject_id = s.id AND v.gone_at IS NULL
                     ORDER BY v.id DESC LIMIT 1) AS format, ",
            subject_columns!(),
            " FROM subjects s",
            join_owner!(),
            "WHERE s.topic_id IS NULL AND ",
            $rest
        )
    };
}

pub async fn find_shared(conn: &mut Conn, name: &str) -> Result<SharedSubject> {
    let shared = sql!(select_shared!("s.name = $1"), name.trim()).optional(conn).await?;
    shared.ok_or_else(|| Error::not_found("shared subject", name))
}

pub async fn shared_subject(db: &Database, name: &str) -> Result<SharedSubject> {
    find_shared(&mut db.read(), name).await
}

/// Those that are not archived. `search` is looked for in the name and the description.
pub async fn shared_subjects(
    db: &Database,
    search: &str,
    paging: &Paging,
) -> Result<Page<SharedSubject>> {
    list(db, search, false, paging).await
}

pub async fn archived_shared_subjects(
    db: &Database,
    search: &str,
    paging: &Paging,
) -> Result<Page<SharedSubject>> {
    list(db, search, true, paging).await
}

async fn list(
    db: &Database,
    search: &str,
    is_archived: bool,
    paging: &Paging,
) -> Result<Page<SharedSubject>> {
    let query = select_shared!(
        "s.name > $1 AND (s.archived_at IS NOT NULL) = ($3 = 1) /* and */ ORDER BY s.name LIMIT $2"
    );
    let query = sql!(query, paging.after_name(), paging.rows(), is_archived).and(
        "LOWER(s.name || ' ' || s.description) LIKE LOWER($?) ESCAPE '!'",
        input::containing(search),
    );
    let found = query.all(&mut db.read()).await?;
    Ok(paging.page(found, |shared: &SharedSubject| shared.subject.name.clone()))
}
