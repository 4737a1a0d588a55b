//! The list of requests, with its filters.

use crate::base::input;
use crate::catalog::teams;
use crate::requests::{Kind, Request, State, is_open, select_requests};
use crate::{Database, Error, Page, Paging, Result, UserId};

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
    pub author_name: String,
    pub topic: String,
    pub subject: String,
    pub environment: String,
    /// The owning team.
    pub team: String,
}

macro_rules! newest_first {
    () => {
        " /* and */ ORDER BY r.id DESC LIMIT $2"
    };
}

/// Newest first.
pub async fn requests(
    db: &Database,
    filter: &RequestFilter,
    paging: &Paging,
) -> Result<Page<Request>> {
    let (query, state) = match filter.state {
        StateFilter::Open => {
            (select_requests!("WHERE r.id < $1 AND ", is_open!(), newest_first!()), None)
        }
        StateFilter::Any => (select_requests!("WHERE r.id < $1", newest_first!()), None),
        StateFilter::Only(state) => {
            (select_requests!("WHERE r.id < $1", newest_first!()), Some(state))
        }
    };
    let query = sql!(query, paging.id_or(i64::MAX)?, paging.rows())
        .and("r.state = $?", state)
        .and("r.kind = $?", filter.kind)
        .and(
            "r.id IN (SELECT request_id FROM authors WHERE user_id = $? AND made_token = 0)",
            filter.author,
        )
        .and(
            "r.id IN (SELECT a.request_id FROM users u JOIN authors a ON a.user_id = u.id
                WHERE LOWER(u.name) = LOWER($?) AND a.made_token = 0)",
            input::given(&filter.author_name),
        )
        .and("s.topic_id = (SELECT id FROM topics WHERE name = $?)", input::given(&filter.topic))
        .and("s.name = $?", input::given(&filter.subject))
        .and("LOWER(e.name) = LOWER($?)", input::given(&filter.environment))
        .and("o.name_key = $?", teams::given_key(&filter.team));
    let requests = query.all(&mut db.read()).await?;
    Ok(paging.page(requests, |request: &Request| request.id.to_string()))
}
