use super::{Kind, Request, State, is_open, select_requests};
use crate::accounts::{Access, UserId};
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
    pub approvals: i64,
    pub unread: i64,
}

/// The requests that user `$1` could approve now.
macro_rules! awaits_user {
    () => {
        "r.state = 'pending'
         AND o.id IN (SELECT team_id FROM members WHERE user_id = $1)
         AND NOT EXISTS (SELECT 1 FROM authors w WHERE w.request_id = r.id AND w.user_id = $1)"
    };
}

fn reviewer(actor: &Actor) -> Option<UserId> {
    (actor.access != Access::Auditor).then_some(actor.id)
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
        let query =
            select_requests!("WHERE ", awaits_user!(), " AND r.id > $2 ORDER BY r.id LIMIT $3");
        let mut conn = self.db.read().await?;
        let requests =
            sql!(query, reviewer(actor), paging.id_or(0)?, paging.rows()).all(&mut conn).await?;
        Ok(paging.page(requests, |request: &Request| request.id.to_string()))
    }

    pub async fn counts(&self, actor: &Actor) -> Result<Counts> {
        let query = concat!(
            "SELECT (SELECT COUNT(*) FROM requests r JOIN subjects s ON s.id = r.subject_id",
            crate::subjects::join_owner!(),
            "WHERE ",
            awaits_user!(),
            ") AS approvals,
             (SELECT COUNT(*) FROM notifications WHERE user_id = $2 AND read_at IS NULL) AS unread"
        );
        sql!(query, reviewer(actor), actor.id).one(&mut *self.db.read().await?).await
    }
}
