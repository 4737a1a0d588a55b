//! The report for an auditor: each published change, with everyone who wrote it or let it through.

use std::collections::HashMap;

use futures_util::Stream;
use serde::Serialize;

use super::export;
use crate::base::{Conn, input};
use crate::catalog::{RuleKind, teams};
use crate::requests::{Request, SignOffAnswer, select_requests};
use crate::{Actor, Database, Page, Paging, RequestId, Result, Timestamp};

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct ReportFilter {
    pub environment: String,
    /// The team that owns the subject now.
    pub team: String,
    /// A subject's name, or a topic's.
    pub subject: String,
    /// The first and the last day, in UTC.
    pub from: String,
    pub to: String,
}

impl ReportFilter {
    /// `get` gives a filter by the name that it has in a page's or the API's address.
    pub fn named(get: impl Fn(&str) -> String) -> Self {
        let [environment, team, subject, from, to] =
            ["environment", "team", "subject", "from", "to"].map(get);
        Self { environment, team, subject, from, to }
    }
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct PublishedChange {
    pub request: RequestId,
    pub published_at: Timestamp,
    pub environment: String,
    pub subject: String,
    /// Such as "new schema" or "deletion of version 2".
    pub change: String,
    pub version: Option<i64>,
    pub authors: Vec<String>,
    /// Each as "name for team". Empty if the policy needed no approval.
    pub approvers: Vec<String>,
    pub sign_offs: Vec<String>,
    /// Skipped sign-offs, waived rules, force and emergencies, each with its reason.
    pub overrides: Vec<String>,
    pub commit_url: Option<String>,
}

impl From<Request> for PublishedChange {
    fn from(request: Request) -> Self {
        let force = request.force_reason.as_ref().map(|reason| format!("Forced: {reason}"));
        let emergency =
            request.emergency_reason.as_ref().map(|reason| format!("Emergency: {reason}"));
        let elsewhere =
            request.imported_as.as_ref().map(|name| format!("Decided elsewhere: {name}"));
        Self {
            request: request.id,
            published_at: request.updated_at,
            change: request.what(),
            environment: request.environment,
            subject: request.subject.name,
            version: request.version,
            authors: Vec::new(),
            approvers: Vec::new(),
            sign_offs: Vec::new(),
            overrides: [force, emergency, elsewhere].into_iter().flatten().collect(),
            commit_url: None,
        }
    }
}

/// Only what was given for the round or the revision that was published counts.
async fn add_people(conn: &mut Conn, changes: &mut [PublishedChange]) -> Result<()> {
    let ids = Vec::from_iter(changes.iter().map(|each| each.request));
    let mut by_id: HashMap<RequestId, &mut PublishedChange> =
        changes.iter_mut().map(|each| (each.request, each)).collect();
    let mut add =
        |id: RequestId, list: fn(&mut PublishedChange) -> &mut Vec<String>, words: String| {
            by_id.entry(id).and_modify(|change| list(change).push(words));
        };
    let query = "SELECT a.request_id, u.name, a.made_token FROM authors a
        JOIN users u ON u.id = a.user_id WHERE a.request_id IN ($*) ORDER BY a.made_token, u.name";
    for (id, name, made_token) in sql!(query).among(&ids).all::<(_, String, i64)>(conn).await? {
        add(
            id,
            |it| &mut it.authors,
            if made_token == 1 { format!("{name} (made the token)") } else { name },
        );
    }
    let query = "SELECT r.id, u.name || ' for ' || t.name FROM requests r
        JOIN approvals a ON a.request_id = r.id AND a.round = r.round
            AND a.team_id = COALESCE(r.owners_id, a.team_id)
        JOIN users u ON u.id = a.user_id JOIN teams t ON t.id = a.for_team_id
        WHERE r.id IN ($*) ORDER BY a.created_at, u.id";
    for (id, words) in sql!(query).among(&ids).all(conn).await? {
        add(id, |it| &mut it.approvers, words);
    }
    let query = "SELECT r.id, w.word, u.name, t.name, w.reason FROM requests r
        JOIN sign_offs w ON w.request_id = r.id AND w.revision = r.revision
        JOIN users u ON u.id = w.user_id JOIN teams t ON t.id = w.team_id
        WHERE r.id IN ($*) ORDER BY t.name";
    let answers: Vec<(_, SignOffAnswer, String, String, String)> =
        sql!(query).among(&ids).all(conn).await?;
    for (id, answer, user, team, reason) in answers {
        match answer {
            SignOffAnswer::SignedOff => {
                add(id, |it| &mut it.sign_offs, format!("{user} for {team}"))
            }
            SignOffAnswer::Overridden => {
                add(id, |it| &mut it.overrides, format!("{user} overrode {team}: {reason}"))
            }
            SignOffAnswer::Objected => add(
                id,
                |it| &mut it.overrides,
                format!("Despite the objection of {user} for {team}: {reason}"),
            ),
        }
    }
    let query = "SELECT r.id, u.name, w.rule, w.reason FROM requests r
        JOIN waivers w ON w.request_id = r.id AND w.round = r.round JOIN users u ON u.id = w.user_id
        WHERE r.id IN ($*) ORDER BY w.rule";
    let waivers: Vec<(_, String, RuleKind, String)> = sql!(query).among(&ids).all(conn).await?;
    for (id, user, rule, reason) in waivers {
        add(
            id,
            |it| &mut it.overrides,
            format!("{user} waived the rule “{}”: {reason}", rule.title()),
        );
    }
    let query = "SELECT r.id, c.commit_url FROM requests r
        JOIN revisions c ON c.request_id = r.id AND c.number = r.revision WHERE r.id IN ($*)";
    for (id, url) in sql!(query).among(&ids).all(conn).await? {
        by_id.entry(id).and_modify(|change| change.commit_url = url);
    }
    Ok(())
}

/// The newest request first.
pub async fn published_changes(
    db: &Database,
    actor: &Actor,
    filter: &ReportFilter,
    paging: &Paging,
) -> Result<Page<PublishedChange>> {
    actor.must_be_admin_or_auditor()?;
    let from = Timestamp::day_named("from", &filter.from)?.map(|day| day.start);
    let to = Timestamp::day_named("to", &filter.to)?.map(|day| day.end);
    let query = select_requests!(
        "WHERE r.state = 'published' AND r.id < $1 /* and */ ORDER BY r.id DESC LIMIT $2"
    );
    let conn = &mut db.read();
    let found = sql!(query, paging.id_or(i64::MAX)?, paging.rows())
        .and("LOWER(e.name) = LOWER($?)", input::given(&filter.environment))
        .and("o.name_key = $?", teams::given_key(&filter.team))
        .and("s.name = $? OR t.name = $?", input::given(&filter.subject))
        .and("r.updated_at >= $?", from)
        .and("r.updated_at < $?", to);
    let page = paging.page(found.all(conn).await?, |last: &Request| last.id.to_string());
    let mut page = page.map(PublishedChange::from);
    add_people(conn, &mut page.items).await.map(|()| page)
}

fn cells(change: PublishedChange) -> [String; 11] {
    [
        change.request.to_string(),
        change.published_at.to_string(),
        change.environment,
        change.subject,
        change.change,
        change.version.map(|number| number.to_string()).unwrap_or_default(),
        change.authors.join("; "),
        change.approvers.join("; "),
        change.sign_offs.join("; "),
        change.overrides.join("; "),
        change.commit_url.unwrap_or_default(),
    ]
}

/// As CSV.
pub async fn export_published_changes(
    db: &Database,
    actor: &Actor,
    filter: ReportFilter,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    const COLUMNS: [&str; 11] = [
        "request",
        "published_at",
        "environment",
        "subject",
        "change",
        "version",
        "authors",
        "approvers",
        "sign_offs",
        "overrides",
        "commit_url",
    ];
    let asked = (db.clone(), actor.clone(), filter);
    let read = move |paging| {
        let (db, actor, filter) = asked.clone();
        async move { published_changes(&db, &actor, &filter, &paging).await }
    };
    let write = |page: Vec<PublishedChange>, is_first: bool| {
        export::csv(is_first.then_some(COLUMNS), page.into_iter().map(cells))
    };
    export::in_pages(read, write).await
}
