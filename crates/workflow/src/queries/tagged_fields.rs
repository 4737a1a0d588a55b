//! Where each tag is: the tagged fields of the latest versions, with their owners and consumers.

use futures_util::Stream;
use serde::Serialize;

use super::export;
use crate::base::input;
use crate::catalog::{Subject, covers, join_owner, subject_columns, tags, teams};
use crate::mirror::search_index;
use crate::{Database, EnvironmentId, Page, Paging, Result, SubjectId};

#[derive(Clone, Debug, Serialize, sqlx::FromRow, schemars::JsonSchema)]
pub struct Tag {
    pub tag: String,
    /// The team that must approve changes to its fields.
    pub team: Option<String>,
    /// How many subjects have it.
    pub subjects: i64,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Tags {
    pub tags: Vec<Tag>,
    /// False while subjects wait to be indexed, as just after an import.
    pub complete: bool,
}

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct TagFilter {
    pub tag: String,
    pub environment: String,
    pub team: String,
}

impl TagFilter {
    /// `get` gives a filter by the name that it has in a page's or the API's address.
    pub fn named(get: impl Fn(&str) -> String) -> Self {
        let [tag, environment, team] = ["tag", "environment", "team"].map(get);
        Self { tag, environment, team }
    }
}

/// The fields of one subject that have one tag in one environment.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct TaggedFields {
    pub tag: String,
    #[sqlx(flatten)]
    pub subject: Subject,
    pub environment: String,
    #[sqlx(skip)]
    pub fields: Vec<String>,
    /// The teams that are linked to the topic there as consumers.
    #[sqlx(skip)]
    pub consumers: Vec<String>,
    environment_id: EnvironmentId,
}

/// Those on a field, and those that name a team.
pub async fn tags(db: &Database) -> Result<Tags> {
    let complete = search_index::index_some(db).await?;
    let query = "SELECT n.tag, t.name AS team,
            (SELECT COUNT(DISTINCT subject_id) FROM tagged_fields WHERE tag = n.tag) AS subjects
        FROM (SELECT tag FROM tagged_fields UNION SELECT tag FROM tag_reviewers) AS n
        LEFT JOIN tag_reviewers r ON r.tag = n.tag LEFT JOIN teams t ON t.id = r.team_id
        ORDER BY n.tag LIMIT 500";
    Ok(Tags { tags: sql!(query).all(&mut db.read()).await?, complete })
}

/// By tag, subject and environment. An archived topic is listed too, since its data may remain.
pub async fn tagged_fields(
    db: &Database,
    filter: &TagFilter,
    paging: &Paging,
) -> Result<Page<TaggedFields>> {
    search_index::index_some(db).await?;
    let (tag, name, environment): (String, String, i64) =
        serde_json::from_str(paging.after_name()).unwrap_or_default();
    let query = concat!(
        "SELECT DISTINCT g.tag, g.environment_id, e.name AS environment, ",
        subject_columns!(),
        " FROM tagged_fields g JOIN environments e ON e.id = g.environment_id
          JOIN subjects s ON s.id = g.subject_id",
        join_owner!(),
        "WHERE (g.tag, s.name, g.environment_id) > ($1, $2, $3) /* and */
         ORDER BY g.tag, s.name, g.environment_id LIMIT $4"
    );
    let conn = &mut db.read();
    let found = sql!(query, tag, name, environment, paging.rows())
        .and("g.tag = $?", input::given(&filter.tag).map(tags::key))
        .and("LOWER(e.name) = LOWER($?)", input::given(&filter.environment))
        .and("o.name_key = $?", teams::given_key(&filter.team));
    let cursor = |last: &TaggedFields| {
        serde_json::json!([last.tag, last.subject.name, last.environment_id]).to_string()
    };
    let mut page = paging.page(found.all(conn).await?, cursor);
    let ids = Vec::from_iter(page.items.iter().map(|each| each.subject.id));
    let query = "SELECT subject_id, environment_id, tag, path FROM tagged_fields
        WHERE subject_id IN ($*) ORDER BY path";
    let fields: Vec<(SubjectId, EnvironmentId, String, String)> =
        sql!(query).among(&ids).all(conn).await?;
    let query = concat!(
        "SELECT DISTINCT s.id, l.environment_id, m.name FROM subjects s
         JOIN topics t ON t.id = s.topic_id JOIN links l ON ",
        covers!(),
        " JOIN teams m ON m.id = l.team_id WHERE s.id IN ($*) AND l.role = 'consumer' ORDER BY m.name"
    );
    let consumers: Vec<(SubjectId, EnvironmentId, String)> =
        sql!(query).among(&ids).all(conn).await?;
    for each in &mut page.items {
        let place = (each.subject.id, each.environment_id);
        let own = fields.iter().filter(|it| (it.0, it.1) == place && it.2 == each.tag);
        each.fields = own.map(|(.., path)| path.clone()).collect();
        let own = consumers.iter().filter(|it| (it.0, it.1) == place);
        each.consumers = own.map(|(.., team)| team.clone()).collect();
    }
    Ok(page)
}

fn rows(found: TaggedFields) -> impl Iterator<Item = [String; 7]> {
    let TaggedFields { tag, subject, environment, fields, consumers, .. } = found;
    let owners = if subject.team_id.is_nobody() { String::new() } else { subject.team };
    let (topic, consumers) = (subject.topic.unwrap_or_default(), consumers.join("; "));
    fields.into_iter().map(move |field| {
        [&tag, &environment, &topic, &subject.name, &field, &owners, &consumers].map(String::clone)
    })
}

/// As CSV, with a row for each field. It first indexes all that waits, so that it is whole.
pub async fn export_tagged_fields(
    db: &Database,
    filter: TagFilter,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    const COLUMNS: [&str; 7] =
        ["tag", "environment", "topic", "subject", "field", "owners", "consumers"];
    while !search_index::index_some(db).await? {}
    let asked = (db.clone(), filter);
    let read = move |paging| {
        let (db, filter) = asked.clone();
        async move { tagged_fields(&db, &filter, &paging).await }
    };
    let write = |page: Vec<TaggedFields>, is_first: bool| {
        export::csv(is_first.then_some(COLUMNS), page.into_iter().flat_map(rows))
    };
    export::in_pages(read, write).await
}
