//! Whose approval counts, and when there is enough of it.

use super::{Request, RequestId};
use crate::Result;
use crate::accounts::UserId;
use crate::db::{Conn, Tx};

const APPROVALS_NEEDED: usize = 1;

pub(super) async fn add_author(tx: &mut Tx, request: RequestId, user: UserId) -> Result<()> {
    let query = "INSERT INTO authors (request_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    sql!(query, request, user).run(tx).await.map(drop)
}

/// The requester, and everyone who has written what it proposes.
pub(crate) async fn authors(conn: &mut Conn, request: RequestId) -> Result<Vec<UserId>> {
    sql!("SELECT user_id FROM authors WHERE request_id = $1", request).values(conn).await
}

/// The names of those who could approve now.
pub(super) async fn eligible(conn: &mut Conn, request: &Request) -> Result<Vec<String>> {
    sql!(
        "SELECT u.name FROM members m JOIN users u ON u.id = m.user_id
         WHERE m.team_id = $1 AND u.active = 1 AND u.access <> 'auditor'
           AND u.id NOT IN (SELECT user_id FROM authors WHERE request_id = $2)
         ORDER BY u.name",
        request.subject.team_id,
        request.id,
    )
    .values(conn)
    .await
}

/// The names of those who approved this round on behalf of today's owners.
pub(super) async fn approvers(conn: &mut Conn, request: &Request) -> Result<Vec<String>> {
    sql!(
        "SELECT u.name FROM approvals a JOIN users u ON u.id = a.user_id
         WHERE a.request_id = $1 AND a.round = $2 AND a.team_id = $3 ORDER BY a.created_at",
        request.id,
        request.round,
        request.subject.team_id,
    )
    .values(conn)
    .await
}

/// An approval stops counting if its giver could no longer give it.
pub(super) async fn policy_is_met(conn: &mut Conn, request: &Request) -> Result<bool> {
    let eligible = eligible(conn, request).await?;
    let approvers = approvers(conn, request).await?;
    Ok(approvers.iter().filter(|name| eligible.contains(name)).count() >= APPROVALS_NEEDED)
}
