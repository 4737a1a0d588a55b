//! What a reviewer reads about a whole change set.

use std::collections::{BTreeMap, BTreeSet};

use super::{Review, review_of};
use crate::base::Conn;
use crate::impact::Verdict;
use crate::mirror::references::ImportGraph;
use crate::mirror::versions;
use crate::requests::model::change_set::in_set;
use crate::requests::model::{
    ChangeSet, Event, Request, Revision, change_set, find, pending_references,
};
use crate::requests::policy::{Action, reviewers};
use crate::{Actor, ChangeSetId, Database, Result};

#[derive(Clone, Debug)]
pub struct ChangeSetReview {
    pub set: ChangeSet,
    pub verdict: Verdict,
    /// The names of all who wrote any of it, in alphabetical order.
    pub authors: Vec<String>,
    /// One for each member that has not been removed.
    pub reviews: Vec<Review>,
    pub events: Vec<ChangeSetEvent>,
    /// For a promotion, the reviews in the environments before, the lowest first.
    pub earlier: Vec<EarlierReview>,
}

/// What one action did to some of the members.
#[derive(Clone, Debug)]
pub struct ChangeSetEvent {
    pub event: Event,
    pub subjects: Vec<String>,
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct EarlierReview {
    pub change_set: ChangeSetId,
    pub environment: String,
    /// Each as "name for team". Empty if the policy needed no approval.
    pub approved_by: BTreeSet<String>,
}

impl ChangeSetReview {
    /// The members on which `actor` may take `action` now.
    pub fn open_to<'a>(
        &'a self,
        actor: &'a Actor,
        action: Action,
    ) -> impl Iterator<Item = &'a Review> {
        self.reviews.iter().filter(move |review| review.check(actor, action).is_ok())
    }

    /// Checks that `actor` may take `action` on at least one member.
    pub fn check(&self, actor: &Actor, action: Action) -> Result<()> {
        let mut checks = Vec::from_iter(self.reviews.iter().map(|each| each.check(actor, action)));
        checks.sort_by_key(super::decide_on_set::relevance);
        checks.into_iter().next().unwrap_or(Ok(()))
    }
}

pub async fn change_set_review(db: &Database, id: ChangeSetId) -> Result<ChangeSetReview> {
    let set = change_set::change_set(db, id).await?;
    let has_members = set.members().next().is_some();
    let tied = pending_references::tied_subjects(&mut db.read(), id).await?;
    let (mut reviews, mut graph) = (Vec::new(), ImportGraph::default());
    for member in set.requests.iter().filter(|each| !(each.is_removed && has_members)) {
        reviews.push(review_of(db, member.clone(), &tied, &mut graph).await?);
    }
    let verdicts =
        reviews.iter().map(|it| (&*it.request.subject.name, &it.approval_status.verdict));
    let (verdict, mut conn) = (Verdict::of_all(verdicts), db.read());
    let events = events_of(&mut conn, &set).await?;
    let earlier = earlier_reviews(&mut conn, &reviews).await?;
    let query = "SELECT DISTINCT u.name FROM requests r JOIN authors a ON a.request_id = r.id
        JOIN users u ON u.id = a.user_id
        WHERE (r.change_set_id = $1 OR r.id = $1) AND a.made_token = 0 ORDER BY u.name";
    let authors = sql!(query, id).values(&mut conn).await?;
    Ok(ChangeSetReview { set, verdict, authors, reviews, events, earlier })
}

async fn events_of(conn: &mut Conn, set: &ChangeSet) -> Result<Vec<ChangeSetEvent>> {
    #[derive(sqlx::FromRow)]
    struct Row {
        #[sqlx(flatten)]
        event: Event,
        subject: String,
    }
    let query = concat!("SELECT l.kind, u.name AS user_name, l.revision, l.body, l.path, l.created_at,
               s.name AS subject
        FROM requests r JOIN timeline l ON l.request_id = r.id JOIN subjects s ON s.id = r.subject_id
        LEFT JOIN users u ON u.id = l.user_id
        WHERE ", in_set!(), " ORDER BY l.id");
    let mut events: Vec<ChangeSetEvent> = Vec::new();
    for Row { event, subject } in sql!(query, set.id).all(conn).await? {
        let continues = |last: &&mut ChangeSetEvent| {
            let Event { kind, user, body, path, .. } = &last.event;
            (kind, user, body, path) == (&event.kind, &event.user, &event.body, &event.path)
                && !last.subjects.contains(&subject)
        };
        match events.last_mut().filter(continues) {
            Some(last) => last.subjects.push(subject),
            None => events.push(ChangeSetEvent { event, subjects: vec![subject] }),
        }
    }
    Ok(events)
}

async fn earlier_reviews(conn: &mut Conn, reviews: &[Review]) -> Result<Vec<EarlierReview>> {
    let mut earlier: BTreeMap<ChangeSetId, EarlierReview> = BTreeMap::new();
    for review in reviews {
        let mut source = review.revision.source_version_id;
        while let Some(id) = versions::by_id(conn, source).await?.and_then(|it| it.request_id) {
            let request @ Request { change_set_id: change_set, .. } = find(conn, id).await?;
            let approvals = reviewers::approvals(conn, &request).await?;
            let (environment, approved_by) = (request.environment, BTreeSet::new());
            (earlier.entry(change_set).or_insert(EarlierReview {
                change_set,
                environment,
                approved_by,
            }))
            .approved_by
            .extend(approvals.iter().map(|each| format!("{} for {}", each.name, each.team)));
            let next = Revision::find(conn, id, request.revision).await?.source_version_id;
            // A source is older than its promotion, which also ends the walk.
            source = next.filter(|_| next < source);
        }
    }
    Ok(earlier.into_values().collect())
}
