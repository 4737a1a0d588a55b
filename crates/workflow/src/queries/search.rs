//! Quick search: topics and shared subjects by name, fields by name or tag, and requests by number.

use crate::base::Conn;
use crate::catalog::subjects::topic_of;
use crate::catalog::{Subject, join_owner, subject_columns, tags};
use crate::mirror::search_index::{self, words};
use crate::requests::{Request, is_open, select_requests};
use crate::{Database, Result};

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Match {
    /// A topic's or shared subject's name, or a field's path.
    pub name: String,
    /// A name's owners, or the subject that has the field.
    pub place: String,
    /// Its page.
    pub path: String,
}

#[derive(Clone, Debug, Default)]
pub struct Matches {
    /// Topics and shared subjects.
    pub names: Vec<Match>,
    /// Fields of a subject's latest version in any environment.
    pub fields: Vec<Match>,
    /// The fields that have the text as a tag.
    pub tagged: Vec<Match>,
    /// The request with that number or the members of that change set, and the open requests on the
    /// subjects in `names`.
    pub requests: Vec<Request>,
    /// False while names and schemas wait to be indexed, as just after an import.
    pub is_complete: bool,
}

#[derive(Clone, sqlx::FromRow)]
struct Indexed {
    #[sqlx(flatten)]
    subject: Subject,
    path: String,
}

async fn starting(
    conn: &mut Conn,
    is_field: bool,
    text: &str,
    most: usize,
) -> Result<Vec<Indexed>> {
    let Some((from, to)) = words::range(text) else { return Ok(Vec::new()) };
    let query = concat!(
        "SELECT w.path, ",
        subject_columns!(),
        " FROM search_words w JOIN subjects s ON s.id = w.subject_id",
        join_owner!(),
        "WHERE w.is_field = $1 AND w.word >= $2 AND w.word < $3
           AND COALESCE(t.archived_at, s.archived_at) IS NULL
         ORDER BY w.word, w.subject_id LIMIT $4"
    );
    // One name can match at several of its words.
    let mut found: Vec<Indexed> =
        sql!(query, is_field, from, to, 2 * most as i64).all(conn).await?;
    let mut seen = std::collections::HashSet::new();
    found.retain(|each| seen.insert((each.subject.id, each.path.clone())));
    found.truncate(most);
    Ok(found)
}

/// Up to `most` of each kind. `text` may start at any word of a name, and letter case and
/// punctuation do not count, so `coupon code` finds `order.couponCode`.
pub(crate) async fn search(db: &Database, text: &str, most: usize) -> Result<Matches> {
    let is_complete = search_index::index_some(db).await?;
    let mut conn = db.read();
    let names = starting(&mut conn, false, topic_of(text.trim()).unwrap_or(text), most).await?;
    let fields = starting(&mut conn, true, text, most).await?;

    let query = concat!(
        "SELECT DISTINCT g.path, ",
        subject_columns!(),
        " FROM tagged_fields g JOIN subjects s ON s.id = g.subject_id",
        join_owner!(),
        "WHERE g.tag = $1 ORDER BY s.name, g.path LIMIT $2"
    );
    let tagged: Vec<Indexed> = sql!(query, tags::key(text), most as i64).all(&mut conn).await?;
    let number: Option<i64> = text.trim().trim_start_matches('#').parse().ok();
    let numbered =
        select_requests!("WHERE r.id = $1 OR r.change_set_id = $1 ORDER BY r.id LIMIT $2");
    let mut requests = sql!(numbered, number, most as i64).all(&mut conn).await?;
    let open = select_requests!(
        "WHERE r.subject_id IN (SELECT m.id FROM subjects n JOIN subjects m
                                  ON m.id = n.id OR m.topic_id = n.topic_id WHERE n.id IN ($*))
           AND r.id <> $1 AND ",
        is_open!(),
        " ORDER BY r.id DESC LIMIT $2"
    );
    let open = sql!(open, number.unwrap_or(0), most as i64)
        .among(names.iter().map(|each| each.subject.id));
    requests.extend(open.all(&mut conn).await?);

    let name = |Indexed { subject, .. }| match subject.topic {
        Some(topic) => Match { path: format!("/topics/{topic}"), name: topic, place: subject.team },
        None => Match { path: subject.path(), name: subject.name, place: subject.team },
    };
    let field =
        |Indexed { subject, path }| Match { name: path, path: subject.path(), place: subject.name };
    Ok(Matches {
        names: names.into_iter().map(name).collect(),
        fields: fields.into_iter().map(field).collect(),
        tagged: tagged.into_iter().map(field).collect(),
        requests,
        is_complete,
    })
}
