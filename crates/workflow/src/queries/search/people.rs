//! Teams and users, by any part of their names. Addresses are not searched, since only superadmins
//! may see them.

use super::Match;
use crate::base::{Conn, input};
use crate::{Page, Paging, Result, in_url};

pub(super) async fn teams(conn: &mut Conn, text: &str, paging: &Paging) -> Result<Page<Match>> {
    let query = "SELECT name_key, name FROM teams
        WHERE removed_at IS NULL AND name_key LIKE $1 ESCAPE '!' AND name_key > $2 ORDER BY name_key LIMIT $3";
    let found =
        sql!(query, input::containing(&text.to_lowercase()), paging.after_name(), paging.rows());
    let page = paging.page(found.all(conn).await?, |(key, _): &(String, String)| key.clone());
    Ok(page.map(|(_, name)| Match {
        path: format!("/teams/{}", in_url(&name)),
        name,
        place: String::new(),
        owners: None,
    }))
}

/// Each leads to the requests that they wrote.
pub(super) async fn people(conn: &mut Conn, text: &str, paging: &Paging) -> Result<Page<Match>> {
    let query = "SELECT u.name, (SELECT COALESCE(STRING_AGG(t.name, ', '), '') FROM members m
            JOIN teams t ON t.id = m.team_id WHERE m.user_id = u.id)
        FROM users u WHERE u.active = 1 AND LOWER(u.name) LIKE $1 ESCAPE '!' AND u.name > $2 ORDER BY u.name LIMIT $3";
    let found =
        sql!(query, input::containing(&text.to_lowercase()), paging.after_name(), paging.rows());
    let page = paging.page(found.all(conn).await?, |(name, _): &(String, String)| name.clone());
    Ok(page.map(|(name, place)| Match {
        path: format!("/requests?author={}", in_url(&name)),
        name,
        place,
        owners: None,
    }))
}
