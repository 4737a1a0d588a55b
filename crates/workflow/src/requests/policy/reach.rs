//! Which open requests an edit concerns, and how much must be worked out again for each.

use crate::base::{Conn, Sql};
use crate::catalog::Link;
use crate::requests::model::is_open;
use crate::{EnvironmentId, RequestId, Result, TeamId};

string_enum! {
    /// Each includes those before it.
    #[derive(PartialOrd)]
    pub(crate) enum Depth {
        /// What the policy still asks, which takes no look at a schema.
        Policy,
        /// Whom it breaks.
        Contracts,
        /// The house rules and the tags.
        Rules,
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub(crate) struct Reach {
    #[sqlx(rename = "environment_id")]
    pub environment: Option<EnvironmentId>,
    /// With this or a `prefix` it still takes in every shared subject, since any topic may import one.
    pub topic: Option<String>,
    pub prefix: Option<String>,
    pub depth: Depth,
}

macro_rules! open_requests {
    ($($rest:expr),+) => {
        concat!("SELECT r.id FROM requests r WHERE ", is_open!(), " /* and */ ", $($rest),+)
    };
}

impl Reach {
    pub const ALL: Self =
        Self { environment: None, topic: None, prefix: None, depth: Depth::Contracts };

    pub fn of_topic(topic: &str) -> Self {
        Self { topic: Some(topic.to_owned()), ..Self::ALL }
    }

    pub fn of_link(link: &Link) -> Self {
        let topic = link.topic.clone().filter(|_| link.prefix.is_none());
        Self {
            environment: Some(link.environment_id),
            topic,
            prefix: link.prefix.clone(),
            ..Self::ALL
        }
    }

    /// After names that start with `prefix` have changed hands.
    pub fn owners_under(prefix: &str) -> Self {
        Self { prefix: Some(prefix.to_owned()), depth: Depth::Policy, ..Self::ALL }
    }

    async fn select(&self, conn: &mut Conn, query: Sql) -> Result<Vec<RequestId>> {
        let of_topic = "r.subject_id IN (SELECT id FROM subjects WHERE topic_id IS NULL
            UNION ALL SELECT s.id FROM topics t JOIN subjects s ON s.topic_id = t.id WHERE t.name = $?)";
        let under_prefix = "EXISTS (SELECT 1 FROM subjects s WHERE s.id = r.subject_id
            AND (s.topic_id IS NULL OR SUBSTR(s.name, 1, LENGTH($?)) = $?))";
        let query = query.and("r.environment_id = $?", self.environment);
        query
            .and(of_topic, self.topic.as_ref())
            .and(under_prefix, self.prefix.as_ref())
            .values(conn)
            .await
    }

    /// The next `most` after `last`.
    pub(super) async fn after(
        &self,
        conn: &mut Conn,
        last: RequestId,
        most: usize,
    ) -> Result<Vec<RequestId>> {
        let query = match self.topic {
            // The `+ 0` makes the database start from the topic, and not from every open request.
            Some(_) => open_requests!("AND r.id + 0 > $1 ORDER BY r.id + 0 LIMIT $2"),
            None => open_requests!("AND r.id > $1 ORDER BY r.id LIMIT $2"),
        };
        self.select(conn, sql!(query, last, most as i64)).await
    }

    /// The first `most` that have or need no approval, or that wait for a sign-off. No edit can
    /// release any other.
    pub(super) async fn releasable(&self, conn: &mut Conn, most: usize) -> Result<Vec<RequestId>> {
        let query = open_requests!(
            "AND (r.environment_id IN (SELECT id FROM environments WHERE approvals = 0)
                OR EXISTS (SELECT 1 FROM approvals a WHERE a.request_id = r.id AND a.round = r.round)
                OR EXISTS (SELECT 1 FROM impacts i WHERE i.request_id = r.id AND i.awaits = 1))
            ORDER BY r.id LIMIT $1"
        );
        self.select(conn, sql!(query, most as i64)).await
    }

    /// All that break `team`. An edit to one of its links can release no other.
    pub(super) async fn breaking(&self, conn: &mut Conn, team: TeamId) -> Result<Vec<RequestId>> {
        let query = open_requests!(
            "AND EXISTS (SELECT 1 FROM impacts i
                WHERE i.request_id = r.id AND i.team_id = $1 AND i.status = 'breaks')
            ORDER BY r.id + 0"
        );
        self.select(conn, sql!(query, team)).await
    }
}
