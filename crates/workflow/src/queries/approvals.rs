//! A reviewer's list of what waits for their approval or sign-off, and the way through it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use countersign_schema::Grade;

use super::queues::{
    end_of_page, no_end, not_written, not_yet_approved, one_page, pending, reviews, sign_offs,
};
use crate::base::{Conn, Flag, input};
use crate::impact::Verdict;
use crate::requests::{Request, select_requests};
use crate::{Actor, ChangeSetId, Database, Error, Page, Paging, Result, Timestamp};

string_enum! {
    #[derive(Default)]
    pub enum ApprovalsOrder {
        #[default]
        Oldest,
        Newest,
        Worst,
        Safest,
        TeamsBroken,
        Author,
        Commit,
    }
}

/// An empty field matches everything. Text is in lower case.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ApprovalsFilter {
    /// Looked for in the subjects, the title, the commit and the remarks.
    search: String,
    author: String,
    verdict: Option<Grade>,
    breaks: String,
    environment: String,
    least_days: Option<u16>,
    order: ApprovalsOrder,
}

/// A lone request, or a change set.
#[derive(Clone, Debug)]
pub struct Waiting {
    pub first: Request,
    /// The other members of its change set.
    pub others: Vec<Request>,
    /// `None` until the worker has assessed a request from before an upgrade.
    pub verdict: Option<Verdict>,
    pub broken_teams: BTreeSet<String>,
    /// Their start.
    pub remarks: String,
    pub commit_url: Option<String>,
    pub needs_sign_off: bool,
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    request: Request,
    verdict_grade: Option<String>,
    verdict_summary: Option<String>,
    /// One on each line.
    broken_teams: Option<String>,
    remarks: Option<String>,
    commit_url: Option<String>,
    #[sqlx(try_from = "Flag")]
    needs_sign_off: bool,
}

macro_rules! select_rows {
    ($($rest:expr),+) => {
        select_requests!(
            also "r.verdict_grade, r.verdict_summary, c.commit_url,
                (SELECT SUBSTR(remarks, 1, 300) FROM revisions WHERE request_id = r.id AND remarks <> ''
                    ORDER BY number DESC LIMIT 1) AS remarks,
                (SELECT STRING_AGG(b.name, '\n') FROM impacts i JOIN teams b ON b.id = i.team_id
                    WHERE i.request_id = r.id AND i.status = 'breaks') AS broken_teams,
                (SELECT COUNT(*) FROM impacts i JOIN members m ON m.team_id = i.team_id
                    WHERE i.request_id = r.id AND i.awaits = 1 AND m.user_id = $1) AS needs_sign_off,";
            $($rest),+
        )
    };
}

impl ApprovalsFilter {
    /// `get` gives a filter by the name that it has in the page's address.
    pub fn named(get: impl Fn(&str) -> String) -> Result<Self> {
        fn choice<T: std::str::FromStr>(name: &'static str, text: &str) -> Result<Option<T>> {
            let unknown =
                |_| Error::invalid(name, format!("Choose one of the list's options for `{name}`."));
            input::given(text).map(|text| text.parse().map_err(unknown)).transpose()
        }
        let [search, author, breaks, environment] =
            ["q", "author", "breaks", "environment"].map(|name| get(name).trim().to_lowercase());
        Ok(Self {
            search,
            author,
            breaks,
            environment,
            verdict: choice("verdict", &get("verdict"))?,
            least_days: choice("days", &get("days"))?,
            order: choice("sort", &get("sort"))?.unwrap_or_default(),
        })
    }

    fn matches(&self, waiting: &Waiting, now: Timestamp) -> bool {
        let Waiting { first, others, .. } = waiting;
        let is = |wanted: &str, name: &str| wanted.is_empty() || name.to_lowercase() == wanted;
        let mut texts = (others.iter().chain([first]).map(|each| &each.subject.name))
            .chain(&first.change_set_title)
            .chain(&waiting.commit_url)
            .chain([&waiting.remarks]);
        let filed_by = |days| now.minus(Duration::from_hours(24 * u64::from(days)));
        is(&self.environment, &first.environment)
            && first.requester.to_lowercase().starts_with(&self.author)
            && self.verdict.is_none_or(|grade| waiting.grade() == Some(grade))
            && self.least_days.is_none_or(|days| first.created_at <= filed_by(days))
            && (self.breaks.is_empty()
                || waiting.broken_teams.iter().any(|team| is(&self.breaks, team)))
            && texts.any(|text| text.to_lowercase().contains(&self.search))
    }

    /// Among equals, the oldest comes first.
    fn sort(&self, all: &mut [Waiting]) {
        all.sort_by_key(|each| each.first.id);
        match self.order {
            ApprovalsOrder::Oldest => {}
            ApprovalsOrder::Newest => all.reverse(),
            ApprovalsOrder::Worst => all.sort_by_key(|each| Reverse(each.grade())),
            ApprovalsOrder::Safest => all.sort_by_key(Waiting::grade),
            ApprovalsOrder::TeamsBroken => all.sort_by_key(|each| Reverse(each.broken_teams.len())),
            ApprovalsOrder::Author => all.sort_by_cached_key(|each| each.first.requester.clone()),
            ApprovalsOrder::Commit => {
                all.sort_by_cached_key(|each| (each.commit_url.is_none(), each.commit_url.clone()))
            }
        }
    }
}

impl Waiting {
    /// Of the request, or of its change set.
    pub fn path(&self) -> String {
        if self.first.is_lone() { self.first.path() } else { self.first.change_set_id.path() }
    }

    fn grade(&self) -> Option<Grade> {
        self.verdict.as_ref().map(|verdict| verdict.grade)
    }

    fn of(members: Vec<Row>) -> Option<Self> {
        let verdict_on = |row: &Row| {
            Some(Verdict::new(
                row.verdict_grade.as_ref()?.parse().ok()?,
                row.verdict_summary.as_ref()?,
            ))
        };
        let verdicts: Option<Vec<Verdict>> = members.iter().map(verdict_on).collect();
        let subjects = members.iter().map(|each| each.request.subject.name.as_str());
        let verdict = verdicts.as_ref().map(|all| Verdict::of_all(subjects.zip(all)));
        let broken_teams =
            members.iter().flat_map(|each| &each.broken_teams).flat_map(|teams| teams.lines());
        let broken_teams = broken_teams.map(str::to_owned).collect();
        let remarks =
            members.iter().rev().find_map(|each| each.remarks.clone()).unwrap_or_default();
        let commit_url = members.iter().rev().find_map(|each| each.commit_url.clone());
        let needs_sign_off = members.iter().any(|each| each.needs_sign_off);
        let mut requests = members.into_iter().map(|each| each.request);
        let (first, others) = (requests.next()?, requests.collect());
        Some(Self { first, others, verdict, broken_teams, remarks, commit_url, needs_sign_off })
    }
}

/// The oldest `wanted` that wait. A lone request is a set of one.
async fn oldest(conn: &mut Conn, actor: &Actor, wanted: usize) -> Result<Vec<ChangeSetId>> {
    let query = concat!(
        "SELECT COALESCE(r.change_set_id, r.id) FROM requests r WHERE r.id IN (",
        reviews!("r.id", one_page!(), end_of_page),
        " UNION ",
        sign_offs!("r.id", one_page!()),
        ") ORDER BY r.id LIMIT $3"
    );
    let mut most = wanted;
    loop {
        let limit = i64::try_from(most).unwrap_or(i64::MAX);
        let mut sets: Vec<ChangeSetId> =
            sql!(query, actor.reviewer_id(), 0, limit).values(conn).await?;
        let (is_all, mut seen) = (sets.len() < most, BTreeSet::new());
        sets.retain(|set| seen.insert(*set));
        if is_all || sets.len() >= wanted {
            sets.truncate(wanted);
            return Ok(sets);
        }
        most = most.saturating_mul(8);
    }
}

async fn read(conn: &mut Conn, actor: &Actor, sets: &[ChangeSetId]) -> Result<Vec<Waiting>> {
    let query = select_rows!(
        "WHERE r.id IN (SELECT id FROM requests WHERE id IN ($*)
            UNION ALL SELECT id FROM requests WHERE change_set_id IN ($*) AND is_removed = 0)
        ORDER BY r.id"
    );
    let mut members: BTreeMap<ChangeSetId, Vec<Row>> = BTreeMap::new();
    for some in sets.chunks(500) {
        for row in sql!(query, actor.reviewer_id()).among(some).all::<Row>(conn).await? {
            members.entry(row.request.change_set_id).or_default().push(row);
        }
    }
    Ok(members.into_values().filter_map(Waiting::of).collect())
}

/// Without a filter or another order, it reads no further than the page.
pub async fn approvals(
    db: &Database,
    actor: &Actor,
    filter: &ApprovalsFilter,
    paging: &Paging,
) -> Result<Page<Waiting>> {
    let conn = &mut db.read();
    let wanted =
        if *filter == ApprovalsFilter::default() { paging.rows_to_slice()? } else { usize::MAX };
    let sets = oldest(conn, actor, wanted).await?;
    let mut all = read(conn, actor, &sets).await?;
    all.retain(|each| filter.matches(each, db.now()));
    filter.sort(&mut all);
    paging.slice(all)
}

/// What follows `after` in the list, or would if that still waited. The first follows the last.
pub async fn next_approval(
    db: &Database,
    actor: &Actor,
    filter: &ApprovalsFilter,
    after: ChangeSetId,
) -> Result<Option<Waiting>> {
    let conn = &mut db.read();
    let mut sets = oldest(conn, actor, usize::MAX).await?;
    sets.retain(|set| *set != after);
    sets.push(after);
    let is_here = |each: &Waiting| each.first.change_set_id == after;
    let mut all = read(conn, actor, &sets).await?;
    all.retain(|each| is_here(each) || filter.matches(each, db.now()));
    filter.sort(&mut all);
    let place = all.iter().position(is_here).unwrap_or(0);
    all.rotate_left(place);
    Ok(all.into_iter().find(|each| !is_here(each)))
}
