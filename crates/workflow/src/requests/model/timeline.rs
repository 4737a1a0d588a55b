//! What has happened to a request, in order.

use crate::base::Conn;
use crate::{RequestId, Result, Timestamp};

string_enum! {
    pub enum EventKind {
        Submitted,
        Revised,
        Commented,
        ChangesRequested,
        /// A reviewer took back the request for changes.
        Reopened,
        Approved,
        SignedOff,
        Objected,
        /// The owners went ahead without a team's sign-off.
        Overridden,
        /// A reviewer let it break a house rule.
        Waived,
        /// Something no longer holds it up. With a user, they changed a contract or the policy.
        Released,
        Declined,
        Withdrawn,
        /// The registry was unreachable, and the push will be tried again.
        Delayed,
        /// Back to pending, since what was approved no longer holds.
        SentBack,
        /// Compared with a version that arrived after it was submitted.
        Rebased,
        Failed,
        Retried,
        Published,
        AddedToChangeSet,
        RemovedFromChangeSet,
    }
}

impl EventKind {
    pub(crate) fn starts_a_round(self) -> bool {
        matches!(self, Self::Submitted | Self::Revised | Self::Rebased | Self::SentBack)
    }

    /// Whether it gives or takes back something that the policy asks for.
    pub(crate) fn is_decision(self) -> bool {
        use EventKind::{Approved, Objected, Overridden, Reopened, SignedOff, Waived};
        matches!(self, Reopened | Approved | SignedOff | Objected | Overridden | Waived)
    }

    /// Whether it changes what a change set proposes.
    pub(crate) fn edits_the_set(self) -> bool {
        use EventKind::{AddedToChangeSet, RemovedFromChangeSet, Revised, Submitted};
        matches!(self, Submitted | Revised | AddedToChangeSet | RemovedFromChangeSet)
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Event {
    pub kind: EventKind,
    /// `None` for the worker.
    #[sqlx(rename = "user_name")]
    pub user: Option<String>,
    pub revision: i64,
    pub body: String,
    /// For a comment on one change, that change's path.
    pub path: Option<String>,
    pub created_at: Timestamp,
}

pub async fn events(conn: &mut Conn, request: RequestId) -> Result<Vec<Event>> {
    let query = "SELECT l.kind, u.name AS user_name, l.revision, l.body, l.path, l.created_at
        FROM timeline l LEFT JOIN users u ON u.id = l.user_id WHERE l.request_id = $1
        ORDER BY l.id";
    sql!(query, request).all(conn).await
}
