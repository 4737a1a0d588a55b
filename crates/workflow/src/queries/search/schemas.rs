//! Names, fields and tags, from the search index.

use std::collections::HashSet;

use super::Match;
use crate::base::Conn;
use crate::catalog::subjects::topic_of;
use crate::catalog::{Subject, join_owner, subject_columns, tags};
use crate::mirror::search_index::words;
use crate::{Page, Paging, Result};

#[derive(Clone, sqlx::FromRow)]
pub(super) struct Indexed {
    #[sqlx(flatten)]
    pub subject: Subject,
    word: String,
    path: String,
}

impl Indexed {
    pub fn into_name(self) -> Match {
        let path = self
            .subject
            .topic
            .as_ref()
            .map_or(self.subject.path(), |topic| format!("/topics/{topic}"));
        let Subject { topic, name, team, .. } = self.subject;
        Match { name: topic.unwrap_or(name), place: team, owners: None, path }
    }

    pub fn into_field(self) -> Match {
        let path = self.subject.path();
        Match { name: self.path, place: self.subject.name, owners: Some(self.subject.team), path }
    }

    fn cursor(&self) -> String {
        serde_json::json!([self.word, self.subject.id, self.path]).to_string()
    }
}

fn cursor_of(paging: &Paging) -> (String, i64, String) {
    serde_json::from_str(paging.after_name()).unwrap_or_default()
}

async fn starting(
    conn: &mut Conn,
    is_field: bool,
    range: Option<(String, String)>,
    paging: &Paging,
) -> Result<Page<Indexed>> {
    let Some((from, to)) = range else { return Ok(Page { items: Vec::new(), next: None }) };
    let (word, subject, path) = cursor_of(paging);
    // With `COALESCE`, PostgreSQL would take nearly all subjects for archived, and start from them.
    let query = concat!(
        "SELECT w.word, w.path, ",
        subject_columns!(),
        " FROM search_words w JOIN subjects s ON s.id = w.subject_id",
        join_owner!(),
        "WHERE w.is_field = $1 AND w.word >= $2 AND w.word < $3
            AND (w.word > $2 OR (w.subject_id, w.path) > ($4, $5))
            AND t.archived_at IS NULL AND s.archived_at IS NULL
        ORDER BY w.word, w.subject_id, w.path LIMIT $6"
    );
    let found = sql!(query, is_field, from.max(word), to, subject, path, paging.rows());
    let (mut page, mut seen) =
        (paging.page(found.all(conn).await?, Indexed::cursor), HashSet::new());
    // One name can match at several of its words.
    page.items.retain(|each| seen.insert((each.subject.id, each.path.clone())));
    Ok(page)
}

pub(super) async fn names(conn: &mut Conn, text: &str, paging: &Paging) -> Result<Page<Indexed>> {
    starting(conn, false, words::range(topic_of(text.trim()).unwrap_or(text)), paging).await
}

pub(super) async fn fields(conn: &mut Conn, text: &str, paging: &Paging) -> Result<Page<Indexed>> {
    starting(conn, true, words::field_range(text), paging).await
}

pub(super) async fn tagged(conn: &mut Conn, text: &str, paging: &Paging) -> Result<Page<Indexed>> {
    let (_, subject, path) = cursor_of(paging);
    let query = concat!(
        "SELECT DISTINCT g.tag AS word, g.subject_id AS place, g.path, ",
        subject_columns!(),
        " FROM tagged_fields g JOIN subjects s ON s.id = g.subject_id",
        join_owner!(),
        "WHERE g.tag = $1 AND (g.subject_id, g.path) > ($2, $3) ORDER BY g.subject_id, g.path LIMIT $4"
    );
    let found = sql!(query, tags::key(text), subject, path, paging.rows()).all(conn).await?;
    Ok(paging.page(found, Indexed::cursor))
}
