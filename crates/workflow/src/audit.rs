//! Who did what. Entries are only ever added, by [`Tx::commit`].

use crate::db::Tx;
use crate::subjects::Subject;
use crate::{Actor, Page, Paging, Result, Timestamp, Workflow, input};

/// Who acts when no user does. User names cannot hold brackets.
pub(crate) const SYSTEM: &str = "(system)";
pub(crate) const COMMAND_LINE: &str = "(command line)";

#[derive(Clone, Debug, Default, PartialEq, Eq, sqlx::FromRow)]
pub struct Entry {
    pub actor: String,
    /// Such as `request.approved`.
    pub action: String,
    pub detail: String,
    pub team: Option<String>,
    pub topic: Option<String>,
    pub subject: Option<String>,
    pub environment: Option<String>,
    pub request_id: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq, sqlx::FromRow)]
pub struct Logged {
    pub id: i64,
    pub created_at: Timestamp,
    #[sqlx(flatten)]
    pub entry: Entry,
}

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct AuditFilter {
    pub actor: String,
    /// The part of an action before its dot, such as `request`.
    pub area: String,
    pub environment: String,
    /// Looked for in the action, team, topic, subject and detail.
    pub search: String,
}

pub const AREAS: [&str; 10] = [
    "request",
    "version",
    "topic",
    "subject",
    "link",
    "team",
    "user",
    "session",
    "environment",
    "mail",
];

impl Entry {
    pub(crate) fn new(actor: &str, action: &str, detail: impl Into<String>) -> Self {
        Self {
            actor: actor.to_owned(),
            action: action.to_owned(),
            detail: detail.into(),
            ..Self::default()
        }
    }

    pub(crate) fn team(self, team: &str) -> Self {
        Self { team: Some(team.to_owned()), ..self }
    }

    pub(crate) fn topic(self, topic: &str) -> Self {
        Self { topic: Some(topic.to_owned()), ..self }
    }

    pub(crate) fn environment(self, environment: &str) -> Self {
        Self { environment: Some(environment.to_owned()), ..self }
    }

    pub(crate) fn subject(self, subject: &Subject) -> Self {
        Self {
            subject: Some(subject.name.clone()),
            topic: subject.topic.clone(),
            ..self.team(&subject.team)
        }
    }

    pub(crate) async fn write(&self, tx: &mut Tx) -> Result<()> {
        let id = tx.next_id("audit").await?;
        sql!(
            "INSERT INTO audit
                 (id, created_at, actor, action, detail, team, topic, subject, environment,
                 request_id)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
            id,
            Timestamp::now(),
            self.actor,
            self.action,
            self.detail,
            self.team,
            self.topic,
            self.subject,
            self.environment,
            self.request_id,
        )
        .run(tx)
        .await
        .map(drop)
    }
}

impl Workflow {
    /// Newest first.
    pub async fn audit_log(
        &self,
        actor: &Actor,
        filter: &AuditFilter,
        paging: &Paging,
    ) -> Result<Page<Logged>> {
        actor.must_oversee()?;
        let mut conn = self.db.read().await?;
        let entries = sql!(
            "SELECT * FROM audit
             WHERE id < $1
               AND ($2 = '' OR LOWER(actor) = LOWER($2))
               AND ($3 = '' OR action LIKE $3 || '.%')
               AND ($4 = '' OR environment = $4)
               AND LOWER(action || ' ' || detail || ' ' || COALESCE(team, '') || ' ' ||
                         COALESCE(subject, topic, '')) LIKE LOWER($5) ESCAPE '!'
             ORDER BY id DESC LIMIT $6",
            paging.id_or(i64::MAX)?,
            filter.actor.trim(),
            filter.area,
            filter.environment,
            input::containing(&filter.search),
            paging.rows(),
        )
        .all(&mut conn)
        .await?;
        Ok(paging.page(entries, |entry: &Logged| entry.id.to_string()))
    }

    /// One subject's part of the log, which every user may read.
    pub async fn subject_history(
        &self,
        subject: &Subject,
        paging: &Paging,
    ) -> Result<Page<Logged>> {
        let query = "SELECT * FROM audit WHERE subject = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        let query = sql!(query, subject.name, paging.id_or(i64::MAX)?, paging.rows());
        let entries = query.all(&mut *self.db.read().await?).await?;
        Ok(paging.page(entries, |entry: &Logged| entry.id.to_string()))
    }

    /// One topic's part of the log, which every user may read.
    pub async fn topic_history(&self, topic: &str, paging: &Paging) -> Result<Page<Logged>> {
        let mut conn = self.db.read().await?;
        let entries = sql!(
            "SELECT * FROM audit WHERE topic = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
            topic,
            paging.id_or(i64::MAX)?,
            paging.rows(),
        )
        .all(&mut conn)
        .await?;
        Ok(paging.page(entries, |entry: &Logged| entry.id.to_string()))
    }
}
