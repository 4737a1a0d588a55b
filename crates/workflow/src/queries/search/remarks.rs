//! What people wrote on requests, the newest first.

use super::Match;
use crate::base::{Conn, Searchable};
use crate::catalog::join_owner;
use crate::{Page, Paging, Result};

/// Shorter text is in nearly every remark.
const LEAST_CHARACTERS: usize = 3;
const CHARACTERS_SHOWN: usize = 120;

#[derive(sqlx::FromRow)]
struct Remark {
    id: i64,
    body: String,
    /// Of the request, or of its change set.
    number: i64,
    title: String,
    owners: Option<String>,
}

pub(super) async fn remarks(conn: &mut Conn, text: &str, paging: &Paging) -> Result<Page<Match>> {
    if text.trim().chars().count() < LEAST_CHARACTERS {
        return Ok(Page { items: Vec::new(), next: None });
    }
    let query = concat!(
        "SELECT l.id, l.body, COALESCE(r.change_set_id, r.id) AS number, o.name AS owners,
            COALESCE((SELECT title FROM change_sets WHERE id = r.change_set_id), s.name) AS title
        FROM timeline l JOIN requests r ON r.id = l.request_id JOIN subjects s ON s.id = r.subject_id",
        join_owner!(),
        "WHERE l.id < $1 AND l.user_id IS NOT NULL /* and */ ORDER BY l.id DESC LIMIT $2"
    );
    let found = sql!(query, paging.id_or(i64::MAX)?, paging.rows())
        .searching_for(text, &Searchable::TIMELINE, conn)
        .await?;
    let mut page = paging.page(found.all(conn).await?, |last: &Remark| last.id.to_string());
    // What is said about a change set is recorded on each member.
    page.items.dedup_by(|a, b| (a.number, &a.body) == (b.number, &b.body));
    Ok(page.map(|Remark { body, number, title, owners, .. }| Match {
        name: excerpt(&body, text),
        place: format!("#{number} {title}"),
        owners,
        path: format!("/requests/{number}"),
    }))
}

/// The start of the line that has `text`.
fn excerpt(body: &str, text: &str) -> String {
    let text = text.trim().to_lowercase();
    let line = body.lines().find(|line| line.to_lowercase().contains(&text)).unwrap_or(body);
    match line.char_indices().nth(CHARACTERS_SHOWN) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}
