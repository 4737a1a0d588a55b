//! Subjects: what a registry versions. A topic has `<topic>-value`, `<topic>-key` and any number of
//! `<topic>-<record>`, and a shared subject has no topic.

mod shared;

pub use shared::SharedSubject;

pub(crate) use shared::{archived_shared_subjects, find_shared, shared_subject, shared_subjects};

use crate::base::{Conn, input};
use crate::catalog::{Topic, topics};
use crate::{Code, Database, Entry, Result, SubjectId, TeamId, Timestamp, TopicId};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Subject {
    #[sqlx(rename = "subject_id")]
    pub id: SubjectId,
    #[sqlx(rename = "subject")]
    pub name: String,
    pub topic_id: Option<TopicId>,
    pub topic: Option<String>,
    /// The owners, who may be [`TeamId::NOBODY`].
    pub team_id: TeamId,
    pub team: String,
    pub archived_at: Option<Timestamp>,
}

/// The columns of a [`Subject`], for a query over `subjects s` with [`join_owner`].
macro_rules! subject_columns {
    () => {
        concat!(
            "s.id AS subject_id, s.name AS subject, s.topic_id, t.name AS topic,
             COALESCE(t.archived_at, s.archived_at) AS archived_at, ",
            $crate::catalog::owner_columns!()
        )
    };
}
pub(crate) use subject_columns;

macro_rules! join_owner {
    () => {
        " LEFT JOIN topics t ON t.id = s.topic_id
          LEFT JOIN teams o ON o.id = COALESCE(t.team_id, s.team_id) "
    };
}
pub(crate) use join_owner;

string_enum! {
    /// The half of a topic's messages that a subject describes.
    pub enum Part {
        Value,
        Key,
    }
}

impl Part {
    pub const ALL: [Self; 2] = [Self::Value, Self::Key];

    pub fn of(self, topic: &str) -> String {
        format!("{topic}-{self}")
    }
}

pub fn value_subject(topic: &str) -> String {
    Part::Value.of(topic)
}

/// The topic that a subject's name stands for. Any other name is a record's or a shared subject's.
pub fn topic_of(subject: &str) -> Option<&str> {
    let topic = Part::ALL.iter().find_map(|part| subject.strip_suffix(&part.of("")))?;
    topics::checked_name(topic).ok().filter(|checked| *checked == topic)
}

/// Splits a name such as `orders-shop.OrderPlaced`, as `TopicRecordNameStrategy` makes them. A
/// record's name starts with a capital, which tells it from a file such as `common-money.proto`.
pub fn topic_and_record(subject: &str) -> Option<(&str, &str)> {
    let (topic, record) = subject.rsplit_once('-')?;
    let is_identifier = |word: &str| {
        word.starts_with(|first: char| !first.is_ascii_digit())
            && word.chars().all(|each| each.is_ascii_alphanumeric() || each == '_')
    };
    let is_record = record.split('.').all(is_identifier)
        && record.rsplit('.').next()?.starts_with(char::is_uppercase);
    (is_record && topics::checked_name(topic).ok()? == topic).then_some((topic, record))
}

impl Subject {
    pub fn must_take_requests(&self) -> Result<()> {
        self.team_id.must_take_requests(&self.name, self.archived_at.is_some())
    }

    pub fn topic_or_name(&self) -> &str {
        self.topic.as_deref().unwrap_or(&self.name)
    }

    pub fn is_key(&self) -> bool {
        self.topic.as_deref().is_some_and(|topic| self.name == Part::Key.of(topic))
    }

    /// For `<topic>-<record>`, the record's name.
    pub fn record(&self) -> Option<&str> {
        self.topic.as_ref().and(topic_and_record(&self.name)).map(|(_, record)| record)
    }

    /// The page that shows its versions.
    pub fn path(&self) -> String {
        match &self.topic {
            Some(topic) if self.name != value_subject(topic) => {
                let part = self.record().unwrap_or(Part::Key.into());
                format!("/topics/{topic}/schemas?part={part}")
            }
            Some(topic) => format!("/topics/{topic}/schemas"),
            None => format!("/shared/{}", input::in_url(&self.name)),
        }
    }
}

pub async fn optional(conn: &mut Conn, name: &str) -> Result<Option<Subject>> {
    let query = concat!(
        "SELECT ",
        subject_columns!(),
        " FROM subjects s",
        join_owner!(),
        "WHERE s.name = $1"
    );
    sql!(query, name.trim()).optional(conn).await
}

pub async fn find(conn: &mut Conn, name: &str) -> Result<Subject> {
    optional(conn, name).await?.ok_or_else(|| {
        let name: String = name.chars().take(300).collect();
        let message = format!(
            "There is no subject `{name}`. Add it as a shared subject, or add its topic and put \
             `-value` or `-key` after the topic's name."
        );
        Code::NotFound.because(message).into()
    })
}

pub async fn subject(db: &Database, name: &str) -> Result<Subject> {
    find(&mut db.read(), name).await
}

/// The value subject, the key subject, and then those of records.
pub async fn subjects_of_topic(db: &Database, topic: &Topic) -> Result<Vec<Subject>> {
    let query = concat!(
        "SELECT ",
        subject_columns!(),
        " FROM subjects s",
        join_owner!(),
        "WHERE s.topic_id = $1 ORDER BY s.name"
    );
    let mut all: Vec<Subject> = sql!(query, topic.id).all(&mut db.read()).await?;
    all.sort_by_key(|each| (each.record().is_some(), each.is_key()));
    Ok(all)
}

impl Entry {
    pub(crate) fn subject(self, subject: &Subject) -> Self {
        Self {
            subject: Some(subject.name.clone()),
            topic: subject.topic.clone(),
            team: (!subject.team_id.is_nobody()).then(|| subject.team.clone()),
            ..self
        }
    }
}
