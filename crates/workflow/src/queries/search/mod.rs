//! Search: topics, fields, requests, remarks, teams and people.

mod people;
mod remarks;
mod schemas;

use crate::base::Conn;
use crate::mirror::search_index;
use crate::requests::{Request, is_open, select_requests};
use crate::{Database, Page, Paging, Result};

string_enum! {
    pub enum SearchKind {
        /// Topics and shared subjects.
        Names,
        Fields,
        Tagged,
        /// Remarks and comments on requests.
        Remarks,
        Teams,
        People,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Match {
    /// What was found, such as a topic's name or a field's path.
    pub name: String,
    /// A name's owners, the subject that has a field, the request of a remark, or a person's teams.
    pub place: String,
    /// The owners of that subject or request.
    pub owners: Option<String>,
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
    pub remarks: Vec<Match>,
    pub teams: Vec<Match>,
    pub people: Vec<Match>,
    /// False while names and schemas wait to be indexed, as just after an import.
    pub is_complete: bool,
}

/// Up to `most` of each kind. `text` may start at any word of a name, and letter case and
/// punctuation do not count, so `coupon code` finds `order.couponCode`.
pub(crate) async fn search(db: &Database, text: &str, most: usize) -> Result<Matches> {
    let is_complete = search_index::index_some(db).await?;
    let (conn, first) = (&mut db.read(), Paging::first(most));
    let names = schemas::names(conn, text, &first).await?.items;

    let number: Option<i64> = text.trim().trim_start_matches('#').parse().ok();
    let numbered =
        select_requests!("WHERE r.id = $1 OR r.change_set_id = $1 ORDER BY r.id LIMIT $2");
    let mut requests = sql!(numbered, number, most as i64).all(conn).await?;
    let open = select_requests!(
        "WHERE r.subject_id IN (SELECT m.id FROM subjects n
            JOIN subjects m ON m.id = n.id OR m.topic_id = n.topic_id WHERE n.id IN ($*))
        AND r.id <> $1 AND ",
        is_open!(),
        " ORDER BY r.id DESC LIMIT $2"
    );
    let open = sql!(open, number.unwrap_or(0), most as i64)
        .among(names.iter().map(|each| each.subject.id));
    requests.extend(open.all(conn).await?);

    let mut of = async |kind| page(conn, kind, text, &first).await.map(|page| page.items);
    Ok(Matches {
        names: names.into_iter().map(schemas::Indexed::into_name).collect(),
        fields: of(SearchKind::Fields).await?,
        tagged: of(SearchKind::Tagged).await?,
        requests,
        remarks: of(SearchKind::Remarks).await?,
        teams: of(SearchKind::Teams).await?,
        people: of(SearchKind::People).await?,
        is_complete,
    })
}

/// All matches of one kind, a page at a time.
pub(crate) async fn search_in(
    db: &Database,
    kind: SearchKind,
    text: &str,
    paging: &Paging,
) -> Result<Page<Match>> {
    search_index::index_some(db).await?;
    page(&mut db.read(), kind, text, paging).await
}

async fn page(
    conn: &mut Conn,
    kind: SearchKind,
    text: &str,
    paging: &Paging,
) -> Result<Page<Match>> {
    use schemas::Indexed;

    let text = &text.replace('\0', "");
    Ok(match kind {
        SearchKind::Names => schemas::names(conn, text, paging).await?.map(Indexed::into_name),
        SearchKind::Fields => schemas::fields(conn, text, paging).await?.map(Indexed::into_field),
        SearchKind::Tagged => schemas::tagged(conn, text, paging).await?.map(Indexed::into_field),
        SearchKind::Remarks => remarks::remarks(conn, text, paging).await?,
        SearchKind::Teams => people::teams(conn, text, paging).await?,
        SearchKind::People => people::people(conn, text, paging).await?,
    })
}
