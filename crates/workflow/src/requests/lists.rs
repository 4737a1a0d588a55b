use super::{Kind, Request, State, is_open, select_requests};
use crate::accounts::UserId;
use crate::{Actor, Error, Page, Paging, Result, Workflow, teams};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StateFilter {
    #[default]
    Any,
    Open,
    Only(State),
}

impl StateFilter {
    /// Reads a state's name, `open`, or nothing.
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "" => Ok(Self::Any),
            "open" => Ok(Self::Open),
            _ => name.parse().map(Self::Only).map_err(|_| {
                let states = "open, pending, changes_requested, publishing, failed, published, \
                    declined or withdrawn";
                Error::invalid("state", format!("Use {states}."))
            }),
        }
    }
}

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct RequestFilter {
    pub state: StateFilter,
    pub kind: Option<Kind>,
    pub author: Option<UserId>,
    pub topic: String,
    pub subject: String,
    pub environment: String,
    /// The owners.
    pub team: String,
}

/// The badges in the navigation.
#[derive(Clone, Copy, Debug, Default, sqlx::FromRow)]
pub struct Counts {
    /// Sign-offs included.
    pub approvals: i64,
    pub unread: i64,
    /// Open, on what the user's teams own.
    pub drift: i64,
}

/// What a user is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    Reviews,
    SignOffs,
    /// Those that the user wrote, or whose subject their teams own.
    FailedPushes,
}

/// The requests that lack an approval that user `$1` could give.
macro_rules! awaits_review {
    () => {
        "EXISTS (SELECT 1 FROM members m WHERE m.user_id = $1
                 AND ((r.awaits_owners = 1 AND m.team_id IN (o.id, o.fallback_team_id))
                      OR (r.awaits_further = 1 AND m.team_id = e.further_team_id)))
         AND NOT EXISTS (SELECT 1 FROM approvals a WHERE a.request_id = r.id AND a.round = r.round
                         AND a.user_id = $1 AND a.team_id = o.id)"
    };
}

macro_rules! awaits_sign_off {
    () => {
        "r.id IN (SELECT i.request_id FROM impacts i JOIN members m ON m.team_id = i.team_id
                  WHERE i.awaits = 1 AND m.user_id = $1)"
    };
}

macro_rules! is_pending_by_others {
    () => {
        "r.state = 'pending'
         AND NOT EXISTS (SELECT 1 FROM authors w
         WHERE w.request_id = r.id AND w.user_id = $1) AND "
    };
}

impl Workflow {
    /// Newest first.
    pub async fn requests(&self, filter: &RequestFilter, paging: &Paging) -> Result<Page<Request>> {
        let state = match filter.state {
            StateFilter::Any => "",
            StateFilter::Open => "open",
            StateFilter::Only(state) => state.into(),
        };
        let mut conn = self.db.read().await?;
        let requests = sql!(
            select_requests!(
                "WHERE r.id < $1
                   AND ($2 = '' OR r.state = $2 OR ($2 = 'open' AND ",
                is_open!(),
                "))
                   AND ($3 = '' OR r.kind = $3)
                   AND ($4 IS NULL OR r.id IN (SELECT request_id FROM authors WHERE user_id = $4))
                   AND ($5 = '' OR t.name = $5)
                   AND ($6 = '' OR s.name = $6)
                   AND ($7 = '' OR LOWER(e.name) = LOWER($7))
                   AND ($8 = '' OR o.name_key = $8)
                 ORDER BY r.id DESC LIMIT $9"
            ),
            paging.id_or(i64::MAX)?,
            state,
            filter.kind.map_or("", <&str>::from),
            filter.author,
            filter.topic,
            filter.subject,
            filter.environment,
            teams::name_key(&filter.team),
            paging.rows(),
        )
        .all(&mut conn)
        .await?;
        Ok(paging.page(requests, |request: &Request| request.id.to_string()))
    }

    /// What `actor` could approve now, oldest first.
    pub async fn approvals_queue(&self, actor: &Actor, paging: &Paging) -> Result<Page<Request>> {
        self.queue(actor, Queue::Reviews, paging).await
    }

    /// Oldest first.
    pub async fn queue(
        &self,
        actor: &Actor,
        queue: Queue,
        paging: &Paging,
    ) -> Result<Page<Request>> {
        macro_rules! paged {
            ($($filter:expr),+) => {
                select_requests!("WHERE ", $($filter),+, " AND r.id > $2 ORDER BY r.id LIMIT $3")
            };
        }
        let query = match queue {
            Queue::Reviews => paged!(is_pending_by_others!(), awaits_review!()),
            Queue::SignOffs => paged!(is_pending_by_others!(), awaits_sign_off!()),
            Queue::FailedPushes => paged!(
                "r.state = 'failed'
                 AND (o.id IN (SELECT team_id FROM members WHERE user_id = $1)
                      OR r.id IN (SELECT request_id FROM authors WHERE user_id = $1))"
            ),
        };
        let mut conn = self.db.read().await?;
        let requests =
            sql!(query, actor.voter(), paging.id_or(0)?, paging.rows()).all(&mut conn).await?;
        Ok(paging.page(requests, |request: &Request| request.id.to_string()))
    }

    pub async fn counts(&self, actor: &Actor) -> Result<Counts> {
        let query = concat!(
            "SELECT (SELECT COUNT(*) FROM requests r JOIN subjects s ON s.id = r.subject_id",
            crate::subjects::join_owner!(),
            "JOIN environments e ON e.id = r.environment_id WHERE ",
            is_pending_by_others!(),
            "((",
            awaits_review!(),
            ") OR ",
            awaits_sign_off!(),
            ")) AS approvals,
             (SELECT COUNT(*) FROM drift d JOIN subjects s ON s.id = d.subject_id",
            crate::subjects::join_owner!(),
            "WHERE d.state = 'open'
               AND o.id IN (SELECT team_id FROM members WHERE user_id = $1)) AS drift,
             (SELECT COUNT(*) FROM notifications WHERE user_id = $2 AND read_at IS NULL) AS unread"
        );
        sql!(query, actor.voter(), actor.id).one(&mut *self.db.read().await?).await
    }
}
