//! What waits for a user.

use crate::base::Flag;
use crate::catalog::join_owner;
use crate::requests::{Request, select_requests};
use crate::{Actor, Database, Page, Paging, Result, notify};

/// The badges in the navigation. None counts past [`Counts::MOST`].
#[derive(Clone, Copy, Debug, Default, sqlx::FromRow)]
pub struct Counts {
    /// Change sets and lone requests that wait for the user's approval or sign-off.
    pub approvals: i64,
    pub unread: i64,
    /// Open drift on what the user's teams own.
    pub drift: i64,
    /// Whether there is a [`Pause`](crate::Pause) to show.
    #[sqlx(try_from = "Flag")]
    pub is_paused: bool,
    /// The unread notifications that point at the page.
    unread_here: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Reviews,
    SignOffs,
    /// Those that the user wrote, or whose subject their teams own.
    FailedPushes,
}

/// The `$id` of each pending request that user `$1` did not write, limited by `$cut`. Each use is
/// one query that starts from the user's teams, and `CROSS JOIN` holds SQLite to that join order.
macro_rules! pending {
    ($id:expr, $cut:expr, $mine:expr, $($reason:expr),+) => {
        concat!(
            "SELECT id FROM (SELECT ", $id, " AS id FROM (", $mine, ") AS mine CROSS JOIN requests r
             WHERE r.state = 'pending' AND ",
            $($reason,)+
            not_written!(),
            $cut,
            ") AS waiting"
        )
    };
}

macro_rules! not_written {
    () => {
        " AND NOT EXISTS (SELECT 1 FROM authors w WHERE w.request_id = r.id AND w.user_id = $1) "
    };
}

macro_rules! one_page {
    () => {
        "AND r.id > $2 ORDER BY r.id LIMIT $3"
    };
}

/// A literal, since with a parameter PostgreSQL would plan the badges' query again for each page.
macro_rules! most {
    () => {
        100
    };
}

macro_rules! enough {
    () => {
        concat!(" LIMIT ", most!())
    };
}

macro_rules! not_yet_approved {
    () => {
        " AND NOT EXISTS (SELECT 1 FROM approvals a WHERE a.request_id = r.id AND a.round = r.round
                          AND a.user_id = $1 AND a.team_id = r.owners_id)"
    };
}

/// The id at which a page of the requests that wait for `$reason` is full. Without such a bound,
/// PostgreSQL checks all that wait before it takes the first.
macro_rules! end_of_page {
    ($reason:literal) => {
        concat!(
            "COALESCE((SELECT r.id FROM requests r WHERE r.state = 'pending' AND ",
            $reason,
            not_yet_approved!(),
            not_written!(),
            " AND r.id > $2 ORDER BY r.id LIMIT 1 OFFSET $3), ",
            no_end!(),
            ")"
        )
    };
}

macro_rules! no_end {
    ($($reason:literal)?) => {
        "9223372036854775807"
    };
}

macro_rules! reviews {
    ($id:expr, $cut:expr, $end:ident) => {
        concat!(
            pending!(
                $id,
                $cut,
                concat!(
                    "SELECT DISTINCT t.id, ",
                    $end!("r.awaits_owners = 1 AND r.owners_id = t.id"),
                    " AS last_id FROM members m
                     JOIN teams t ON t.id = m.team_id OR t.fallback_team_id = m.team_id WHERE m.user_id = $1"
                ),
                "r.awaits_owners = 1 AND r.owners_id = mine.id AND r.id <= mine.last_id",
                not_yet_approved!()
            ),
            " UNION ",
            pending!(
                $id,
                $cut,
                concat!(
                    "SELECT DISTINCT e.id, ",
                    $end!("r.awaits_further = 1 AND r.environment_id = e.id"),
                    " AS last_id FROM members m
                     JOIN environments e ON e.further_team_id = m.team_id WHERE m.user_id = $1"
                ),
                "r.awaits_further = 1 AND r.environment_id = mine.id AND r.id <= mine.last_id",
                not_yet_approved!()
            ),
            " UNION ",
            pending!(
                $id,
                $cut,
                "SELECT DISTINCT g.request_id FROM members m JOIN tag_reviews g ON g.team_id = m.team_id
                 WHERE g.awaits = 1 AND m.user_id = $1",
                "r.id = mine.request_id",
                not_yet_approved!()
            )
        )
    };
}

macro_rules! sign_offs {
    ($id:expr, $cut:expr) => {
        pending!(
            $id,
            $cut,
            "SELECT DISTINCT i.request_id FROM members m JOIN impacts i ON i.team_id = m.team_id
             WHERE i.awaits = 1 AND m.user_id = $1",
            "r.id = mine.request_id"
        )
    };
}

pub(super) use {
    end_of_page, no_end, not_written, not_yet_approved, one_page, pending, reviews, sign_offs,
};

/// Up to a badge's worth of what waits for an approval or a sign-off, among the requests `$which`.
macro_rules! asked {
    ($id:literal, $which:literal) => {
        concat!(
            reviews!($id, concat!($which, enough!()), no_end),
            " UNION ",
            sign_offs!($id, concat!($which, enough!()))
        )
    };
}

impl Counts {
    pub const MOST: i64 = most!();
}

/// Oldest first.
pub async fn queue(
    db: &Database,
    actor: &Actor,
    queue: Queue,
    paging: &Paging,
) -> Result<Page<Request>> {
    let query = match queue {
        Queue::Reviews => {
            select_requests!(
                "WHERE r.id IN (",
                reviews!("r.id", one_page!(), end_of_page),
                ") ORDER BY r.id LIMIT $3"
            )
        }
        Queue::SignOffs => {
            select_requests!("WHERE r.id IN (", sign_offs!("r.id", one_page!()), ") ORDER BY r.id")
        }
        Queue::FailedPushes => select_requests!(
            "WHERE r.state = 'failed' AND r.id > $2
               AND (o.id IN (SELECT team_id FROM members WHERE user_id = $1)
                    OR EXISTS (SELECT 1 FROM authors
                               WHERE request_id = r.id AND user_id = $1 AND made_token = 0))
             ORDER BY r.id LIMIT $3"
        ),
    };
    let query = sql!(query, actor.reviewer_id(), paging.id_or(0)?, paging.rows());
    let requests = query.all(&mut db.read()).await?;
    Ok(paging.page(requests, |request: &Request| request.id.to_string()))
}

pub async fn counts(db: &Database, actor: &Actor) -> Result<Counts> {
    counts_at(db, actor, "").await
}

/// One statement, since every page runs it.
async fn counts_at(db: &Database, actor: &Actor, address: &str) -> Result<Counts> {
    // The order is the index's, which keeps PostgreSQL from reading everyone's notifications.
    let query = concat!(
        "SELECT (SELECT COUNT(*) FROM (",
        asked!("r.id", "AND r.change_set_id IS NULL"),
        // Counted apart, since with `DISTINCT` PostgreSQL reads every row before it applies a limit.
        " UNION ",
        asked!("DISTINCT r.change_set_id", "AND r.change_set_id IS NOT NULL"),
        enough!(),
        ") AS asked) AS approvals,
         (SELECT COUNT(*) FROM (SELECT 1 FROM drift d JOIN subjects s ON s.id = d.subject_id",
        join_owner!(),
        "WHERE d.state = 'open' AND o.id IN (SELECT team_id FROM members WHERE user_id = $1)",
        enough!(),
        ") AS owned) AS drift,
         (SELECT COUNT(*) FROM (SELECT 1 FROM notifications
                                WHERE user_id = $2 AND read_at IS NULL ORDER BY path",
        enough!(),
        ") AS news) AS unread,
         (SELECT COUNT(*) FROM notifications WHERE user_id = $2 AND read_at IS NULL AND path IN ($3, $4))
            AS unread_here,
         (SELECT COUNT(*) FROM pauses) AS is_paused"
    );
    sql!(query, actor.reviewer_id(), actor.id, address, address.split('?').next())
        .one(&mut db.read())
        .await
}

/// The badges for the page at `address`, whose own notifications then count as read.
pub async fn open_page(db: &Database, actor: &Actor, address: &str) -> Result<Counts> {
    let before = counts_at(db, actor, address).await?;
    match before.unread_here > 0 && notify::mark_read(db, actor, Some(address)).await? {
        true => counts(db, actor).await,
        false => Ok(before),
    }
}
