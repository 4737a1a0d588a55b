//! A change set: the requests in one environment that are reviewed and published together.

use super::pending_references::has_pending_references;
use super::{Kind, NewState, Request, Revision, State, is_open, select_requests};
use crate::base::{Conn, JobKind, Tx, input, outbox};
use crate::{Actor, ChangeSetId, Database, Error, RequestId, Result};

pub const LONGEST_TITLE: usize = 200;
const MOST_MEMBERS: usize = 1000;

/// Whether the request `r` is in the set `$1`. A lone request names no set.
macro_rules! in_set {
    () => {
        "(r.change_set_id = $1 OR (r.id = $1 AND r.change_set_id IS NULL))"
    };
}

pub(crate) use in_set;

#[derive(Clone, Debug)]
pub struct ChangeSet {
    pub id: ChangeSetId,
    pub title: String,
    pub environment: String,
    pub commit_url: Option<String>,
    /// Oldest first, including those that have been removed.
    pub requests: Vec<Request>,
    first_size: i64,
}

impl ChangeSetId {
    pub fn path(self) -> String {
        format!("/change-sets/{self}")
    }
}

impl ChangeSet {
    pub(crate) async fn find(conn: &mut Conn, id: ChangeSetId) -> Result<Self> {
        let query = select_requests!("WHERE ", in_set!(), " ORDER BY r.id");
        let requests: Vec<Request> = sql!(query, id).all(conn).await?;
        let first = requests.first().ok_or_else(|| Error::not_found("change set", id))?;
        let query = "SELECT title, commit_url, first_size FROM change_sets WHERE id = $1";
        let (title, commit_url, first_size) = match sql!(query, id).optional(conn).await? {
            Some(stored) => stored,
            None => (
                default_title(&[&first.subject.name]),
                Revision::find(conn, first.id, first.revision).await?.commit_url,
                1,
            ),
        };
        Ok(Self {
            id,
            title,
            environment: first.environment.clone(),
            commit_url,
            requests,
            first_size,
        })
    }

    pub fn members(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|each| !each.is_removed)
    }

    pub fn open(&self) -> impl Iterator<Item = &Request> {
        self.requests.iter().filter(|each| !each.state.is_final())
    }

    /// The state of the member that most needs attention.
    pub fn state(&self) -> State {
        Self::state_of(&Vec::from_iter(self.members()))
    }

    /// The same, for some of a set's members.
    pub fn state_of(members: &[&Request]) -> State {
        use State::{
            ChangesRequested, Declined, Failed, Pending, Published, Publishing, Withdrawn,
        };
        let order = [Failed, Publishing, ChangesRequested, Pending, Declined, Withdrawn, Published];
        let has = |state: &State| members.iter().any(|each| each.state == *state);
        order.into_iter().find(has).unwrap_or(Withdrawn)
    }

    /// Counts up with each new round of any member, and as members come and go. A decision on the
    /// set names it, and so names all that was read.
    pub fn revision(&self) -> i64 {
        let steps = self.requests.iter().map(|each| each.round + i64::from(each.is_removed));
        steps.sum::<i64>() - self.first_size + 1
    }

    /// Says what has reached the registry, and what the rest waits for.
    pub fn progress(&self) -> String {
        let names = |test: &dyn Fn(&Request) -> bool| {
            let found = self.members().filter(|each| test(each));
            let found: Vec<String> = found.map(|each| format!("`{}`", each.subject.name)).collect();
            input::listed(&found)
        };
        let (environment, state) = (&self.environment, self.state());
        let landed = match names(&|each| each.state == State::Published).as_str() {
            "" => "Nothing has been published.".to_owned(),
            _ if state == State::Published => return format!("All of it is in {environment}."),
            landed => format!("{environment} has received {landed}."),
        };
        let in_state = names(&|each| each.state == state);
        let next = match state {
            State::Failed => {
                format!("The push of {in_state} failed, and a retry goes on from there.")
            }
            State::Publishing => format!("Publishing goes on with {in_state}."),
            State::ChangesRequested => format!("The set waits for changes to {in_state}."),
            State::Pending => format!(
                "The set waits for the review of {}.",
                names(&|each| each.state == state && !each.is_ready)
            ),
            _ => format!("The set was {state}."),
        };
        format!("{landed} {next}")
    }

    /// The set's number, after giving a lone request a set of its own that others can join.
    pub(crate) async fn with_a_row(&self, tx: &mut Tx) -> Result<ChangeSetId> {
        let Some(lone) = self.requests.iter().find(|each| each.is_lone()) else {
            return Ok(self.id);
        };
        let id = insert(tx, &self.title, self.commit_url.as_deref(), 1).await?;
        put_in(tx, id, lone.id).await.map(|()| id)
    }

    /// After its members have changed. A title that only listed them lists the new ones.
    pub(crate) async fn update_default_title(&self, tx: &mut Tx, id: ChangeSetId) -> Result<()> {
        let listing = |set: &Self| {
            default_title(&Vec::from_iter(set.members().map(|each| each.subject.name.as_str())))
        };
        if self.title != listing(self) {
            return Ok(());
        }
        let now = Self::find(tx, id).await?;
        if now.title == self.title && now.members().next().is_some() {
            sql!("UPDATE change_sets SET title = $2 WHERE id = $1", id, listing(&now))
                .run(tx)
                .await?;
        }
        Ok(())
    }

    pub fn must_be_renamable_by(&self, actor: &Actor) -> Result<()> {
        actor.must_not_be_auditor()?;
        if !self.open().any(|each| each.requester_id == actor.id && !each.is_lone()) {
            refuse!(
                Forbidden,
                "Only its requester can rename a change set, and only while it is open."
            );
        }
        Ok(())
    }

    /// Refuses to change the members of a set that is closed, or is being pushed.
    pub(crate) fn must_be_editable(&self) -> Result<()> {
        let state = self.state();
        if state.is_final() || state == State::Publishing {
            let (id, state) = (self.id, state.in_words());
            refuse!(WrongState, "Change set #{id} is {state}, so it cannot be changed now.");
        }
        Ok(())
    }

    /// Refuses `count` more members of `kind`, unless the set can take them.
    pub(crate) fn must_accept(&self, kind: Kind, count: usize) -> Result<()> {
        self.must_be_editable()?;
        if self.open().any(|each| each.kind != kind || !each.adds_a_schema()) {
            refuse!(Invalid, "A change set holds either new schemas or promotions.");
        }
        must_be_few(self.members().count() + count)
    }
}

pub fn must_be_few(members: usize) -> Result<()> {
    if members > MOST_MEMBERS {
        refuse!(
            TooLarge,
            "A change set has up to {MOST_MEMBERS} subjects, and this has {members}. Submit it in parts."
        );
    }
    Ok(())
}

pub async fn change_set(db: &Database, id: ChangeSetId) -> Result<ChangeSet> {
    ChangeSet::find(&mut db.read(), id).await
}

pub fn default_title(subjects: &[&str]) -> String {
    let title = format!("Changes to {}", input::listed(subjects));
    title.chars().take(LONGEST_TITLE).collect()
}

/// One line, since it goes into the subject of mails. `None` if it is empty.
pub fn checked_title(title: &str) -> Result<Option<&str>> {
    let title = input::given(title);
    if title.is_some_and(|it| it.chars().count() > LONGEST_TITLE || it.contains(char::is_control)) {
        refuse!(Invalid.at("title"), "Give a title of one line, up to {LONGEST_TITLE} characters.");
    }
    Ok(title)
}

pub async fn insert(
    tx: &mut Tx,
    title: &str,
    commit_url: Option<&str>,
    size: usize,
) -> Result<ChangeSetId> {
    let id = ChangeSetId(tx.next_id("requests").await?);
    insert!(tx, change_sets => { id, title, commit_url, first_size: size as i64 }).await.map(|_| id)
}

pub async fn put_in(tx: &mut Tx, set: ChangeSetId, request: RequestId) -> Result<()> {
    sql!("UPDATE requests SET change_set_id = $1 WHERE id = $2", set, request)
        .run(tx)
        .await
        .map(drop)
}

pub async fn mark_removed(tx: &mut Tx, request: &mut Request) -> Result<()> {
    sql!("UPDATE requests SET is_removed = 1 WHERE id = $1", request.id).run(tx).await?;
    request.move_to(tx, NewState::Withdrawn).await
}

pub async fn open_members(conn: &mut Conn, set: ChangeSetId) -> Result<Vec<Request>> {
    let query = select_requests!("WHERE ", in_set!(), " AND ", is_open!(), " ORDER BY r.id");
    sql!(query, set).all(conn).await
}

/// Starts publishing if every open member is ready, and returns whether it did.
pub async fn start_if_ready(tx: &mut Tx, set: ChangeSetId) -> Result<bool> {
    let query = concat!(
        "SELECT r.id FROM requests r WHERE ",
        in_set!(),
        " AND ",
        is_open!(),
        " AND (r.state <> 'pending' OR r.is_ready = 0) LIMIT 1"
    );
    if sql!(query, set).exists(tx).await? {
        return Ok(false);
    }
    for mut member in open_members(tx, set).await? {
        member.move_to(tx, NewState::Publishing(None)).await?;
    }
    queue_next_push(tx, set).await
}

/// Queues the push of one member whose references are all published. Returns whether one was left.
pub async fn queue_next_push(tx: &mut Tx, set: ChangeSetId) -> Result<bool> {
    let query = concat!(
        "SELECT r.id FROM requests r
         JOIN revisions c ON c.request_id = r.id AND c.number = r.revision
         WHERE r.state = 'publishing' AND ",
        in_set!(),
        " ORDER BY CASE WHEN ",
        has_pending_references!(),
        " THEN 1 ELSE 0 END, r.maybe_landed DESC, r.id LIMIT 1"
    );
    let Some(next) = sql!(query, set).values(tx).await?.pop() else { return Ok(false) };
    outbox::enqueue(tx, JobKind::Publish, next).await.map(|()| true)
}

/// After one member could not be pushed, the others wait again. Their approvals stand.
pub async fn stop_publishing(tx: &mut Tx, set: ChangeSetId) -> Result<()> {
    for mut member in open_members(tx, set).await? {
        if member.state == State::Publishing {
            member.move_to(tx, NewState::Pending(None)).await?;
        }
    }
    Ok(())
}
