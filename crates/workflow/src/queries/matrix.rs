//! Subjects by environment, matched on content.

use std::collections::HashMap;

use crate::base::{Conn, Flag, Searchable};
use crate::catalog::{Environment, Subject, environments, join_owner, subject_columns, teams};
use crate::mirror::{ContentKey, HeldDataContract, References};
use crate::requests::is_open;
use crate::{Database, DriftId, EnvironmentId, Page, Paging, RequestId, Result, SubjectId};

/// With a filter on the state, a page ends after this many batches even if it is not full.
const ROUNDS: usize = 20;

string_enum! {
    /// The first that applies.
    pub enum CellState {
        /// It has open drift.
        Drifted,
        /// It has an open request, or a promotion queued behind one.
        Waiting,
        Missing,
        /// It lacks the latest version of the environment before, or has gone back to an older one.
        Behind,
        /// An environment next to it lacks its latest version, or the next has gone back from it.
        Ahead,
        InStep,
    }
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct Cell {
    pub environment: String,
    pub state: CellState,
    /// The latest.
    pub version: Option<i64>,
    /// The latest version of the environment before, if this one lacks its content.
    pub lacks: Option<i64>,
    /// Whether that one can be promoted now.
    pub is_promotable: bool,
    /// The open request, or the one that a queued promotion waits for.
    pub request: Option<RequestId>,
    pub drift: Option<DriftId>,
}

#[derive(Clone, Debug)]
pub struct Row {
    pub subject: Subject,
    /// In the order of promotion.
    pub cells: Vec<Cell>,
}

/// An empty field matches everything.
#[derive(Clone, Debug, Default)]
pub struct MatrixFilter {
    pub search: String,
    pub team: String,
    /// Only rows with a cell in this state.
    pub state: Option<CellState>,
}

/// A live version, without its text.
#[derive(Clone, sqlx::FromRow)]
struct Held {
    subject_id: SubjectId,
    environment_id: EnvironmentId,
    number: i64,
    fingerprint: String,
    stored_fingerprint: String,
    #[sqlx(try_from = "Flag")]
    is_unreviewed: bool,
    #[sqlx(flatten)]
    references: References,
    #[sqlx(flatten)]
    data_contract: HeldDataContract,
}

impl Held {
    fn content_key(&self) -> ContentKey<'_> {
        ContentKey {
            submitted: &self.fingerprint,
            stored: &self.stored_fingerprint,
            references: &self.references,
            data_contract: &self.data_contract,
        }
    }
}

type Place = (SubjectId, EnvironmentId);

struct Facts {
    /// Oldest first.
    held: HashMap<Place, Vec<Held>>,
    requests: HashMap<Place, RequestId>,
    drift: HashMap<Place, DriftId>,
}

impl Facts {
    async fn of(conn: &mut Conn, subjects: &[Subject]) -> Result<Self> {
        let ids = || subjects.iter().map(|subject| subject.id);
        let versions = sql!(
            "SELECT subject_id, environment_id, number, fingerprint, stored_fingerprint,
                    references_json, imports_json, data_contract_json, own_data_contract_json,
                    CASE WHEN origin = 'drift' AND NOT EXISTS (
                        SELECT 1 FROM drift d WHERE d.version_id = v.id AND d.kind = 'added'
                        AND d.state = 'acknowledged') THEN 1 ELSE 0 END AS is_unreviewed
             FROM versions v WHERE subject_id IN ($*) AND gone_at IS NULL ORDER BY number"
        );
        let mut held: HashMap<Place, Vec<Held>> = HashMap::new();
        for version in versions.among(ids()).all::<Held>(conn).await? {
            held.entry((version.subject_id, version.environment_id)).or_default().push(version);
        }
        let requests = sql!(concat!(
            "SELECT v.subject_id, q.environment_id, q.awaited_id FROM queued_promotions q
             JOIN versions v ON v.id = q.version_id WHERE v.subject_id IN ($*)
             UNION ALL SELECT r.subject_id, r.environment_id, r.id FROM requests r
             WHERE r.subject_id IN ($*) AND ",
            is_open!()
        ));
        let drift = sql!(
            "SELECT subject_id, environment_id, id FROM drift
             WHERE subject_id IN ($*) AND state = 'open' ORDER BY id"
        );
        Ok(Self {
            held,
            requests: by_place(requests.among(ids()).all(conn).await?),
            drift: by_place(drift.among(ids()).all(conn).await?),
        })
    }

    fn cell(&self, subject: &Subject, here: &Environment, all: &[Environment]) -> Cell {
        let held = |there: &Environment| {
            self.held.get(&(subject.id, there.id)).map_or(&[][..], Vec::as_slice)
        };
        let lacks = |there: &Environment, version: &Held| {
            !held(there).iter().any(|each| each.content_key().matches(&version.content_key()))
        };
        let parent = all.iter().find(|each| here.is_next_after(each));
        let lacking =
            parent.and_then(|parent| held(parent).last()).filter(|theirs| lacks(here, theirs));
        // Holding the same versions is not enough, since they can be promoted in another order.
        let has_gone_back = |there: &Environment, before: &Environment| {
            held(there).last().zip(held(before).last()).is_some_and(|(latest, theirs)| {
                !lacks(before, latest) && !latest.content_key().matches(&theirs.content_key())
            })
        };
        let mut children = all.iter().filter(|each| each.is_next_after(here));
        let mut neighbours = children.clone().chain(parent);
        let place = (subject.id, here.id);
        let (request, drift) =
            (self.requests.get(&place).copied(), self.drift.get(&place).copied());
        let state = match held(here).last() {
            _ if drift.is_some() => CellState::Drifted,
            _ if request.is_some() => CellState::Waiting,
            None => CellState::Missing,
            Some(_) if lacking.is_some() => CellState::Behind,
            Some(_) if parent.is_some_and(|parent| has_gone_back(here, parent)) => {
                CellState::Behind
            }
            Some(_) if children.any(|child| has_gone_back(child, here)) => CellState::Ahead,
            Some(latest) if neighbours.any(|there| lacks(there, latest)) => CellState::Ahead,
            Some(_) => CellState::InStep,
        };
        Cell {
            environment: here.name.clone(),
            state,
            version: held(here).last().map(|latest| latest.number),
            lacks: lacking.map(|theirs| theirs.number),
            is_promotable: lacking.is_some_and(|theirs| !theirs.is_unreviewed)
                && request.is_none()
                && !subject.team_id.is_nobody(),
            request,
            drift,
        }
    }
}

fn by_place<T>(rows: Vec<(SubjectId, EnvironmentId, T)>) -> HashMap<Place, T> {
    rows.into_iter().map(|(subject, environment, value)| ((subject, environment), value)).collect()
}

/// The subjects that have a version or an open request, by name, as last read.
pub(crate) async fn matrix(
    db: &Database,
    filter: &MatrixFilter,
    paging: &Paging,
) -> Result<Page<Row>> {
    // Given two `EXISTS` and an `OR`, PostgreSQL would read every version.
    let query = concat!(
        "SELECT ",
        subject_columns!(),
        " FROM subjects s",
        join_owner!(),
        "WHERE s.name > $1 AND COALESCE(t.archived_at, s.archived_at) IS NULL /* and */
           AND EXISTS (SELECT 1 FROM versions v WHERE v.subject_id = s.id AND v.gone_at IS NULL
                       UNION ALL SELECT 1 FROM requests r WHERE r.subject_id = s.id AND ",
        is_open!(),
        ") ORDER BY s.name LIMIT $2"
    );
    let mut conn = db.read();
    let all = environments::all(&mut conn).await?;
    let team = teams::given_key(&filter.team);
    let at_once = if filter.state.is_some() { paging.rows().max(500) } else { paging.rows() };
    let (mut rows, mut after) = (Vec::new(), paging.after_name().to_owned());
    for _ in 0..ROUNDS {
        let subjects: Vec<Subject> = sql!(query, after, at_once)
            .searching_for(&filter.search, &Searchable::SUBJECTS, &mut conn)
            .await?
            .and("o.name_key = $?", team.as_ref())
            .all(&mut conn)
            .await?;
        let facts = Facts::of(&mut conn, &subjects).await?;
        let is_last = (subjects.len() as i64) < at_once;
        for subject in subjects {
            let cells: Vec<Cell> =
                all.iter().map(|here| facts.cell(&subject, here, &all)).collect();
            after.clone_from(&subject.name);
            if filter.state.is_none_or(|state| cells.iter().any(|cell| cell.state == state)) {
                rows.push(Row { subject, cells });
            }
        }
        if is_last || rows.len() as i64 >= paging.rows() {
            return Ok(paging.page(rows, |row: &Row| row.subject.name.clone()));
        }
    }
    Ok(Page { items: rows, next: Some(after) })
}
