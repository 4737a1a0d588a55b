//! The worker's job: list the subjects, read several at once, and store them in order of name.
//! After a crash it resumes after the last name that was stored.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use countersign_registry::{Client, RegistryError, context_of};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::task::JoinSet;

use super::alert::{alert_to_failure, alert_to_unread_subjects};
use super::store::Read;
use super::{SyncState, latest, latest_sync, store};
use crate::base::{Job, SYSTEM, Tx};
use crate::catalog::{Environment, environments};
use crate::mirror::{Known, drift};
use crate::{Context, Database, Entry, EnvironmentId, Error, Result, SubjectId};

/// The most concurrent calls to one registry.
pub const CALLS_AT_ONCE: usize = 16;
/// How many subjects may be read and not yet stored, and so the most in one transaction.
const BATCH: usize = 128;
const GATHERING: Duration = Duration::from_millis(100);
/// After this many failures in a row, the registry is taken to be down and the sync stops.
const OUTAGES_IN_A_ROW: usize = 20;
const MOVED: &str = "The environment was moved to another registry or prefix.";
const LONGEST_NAME: usize = 1000;

/// A name in the catalogue, with its id if it has been read from this environment before.
type Wanted = (String, Option<SubjectId>);

fn unusable(name: &str, environment: &Environment) -> Option<String> {
    if let Some(context) = context_of(name).filter(|_| environment.subject_prefix.is_empty()) {
        return Some(format!("It is in the context `{context}`. Add an environment for that."));
    }
    let is_usable = !["", ".", ".."].contains(&name)
        && name.len() <= LONGEST_NAME
        && name.trim() == name
        && !name.contains(char::is_control);
    let why =
        "Its name is empty or too long, has a control character, or starts or ends with a space.";
    (!is_usable).then(|| why.to_owned())
}

pub async fn sync(cx: &Context, job: &Job) -> Result<()> {
    let id = EnvironmentId(job.target_id);
    let environment = environments::by_id(&mut cx.db.read(), id).await?;
    let outcome = match &environment {
        Some(moved) if latest_sync(&cx.db, moved).await?.state != SyncState::Running => {
            Err(MOVED.to_owned())
        }
        _ if cx.settings.retries.are_overrun_by(job) => {
            Err("Countersign itself failed. The cause is in the server's log.".to_owned())
        }
        Some(environment) => {
            read_everything(cx, job, environment).await?.map_err(|error| error.to_string())
        }
        None => Ok(()),
    };
    end_sync(cx, job, environment.as_ref(), outcome.err()).await
}

async fn read_everything(
    cx: &Context,
    job: &Job,
    environment: &Environment,
) -> Result<Result<(), RegistryError>> {
    let began = Instant::now();
    let listing = async {
        let client = environments::client_of(cx, environment)?.in_bulk(CALLS_AT_ONCE);
        Ok((client.subjects_under(&environment.subject_prefix).await?, client))
    };
    let (listed, client) = match listing.await {
        Ok(listing) => listing,
        Err(error) => return Ok(Err(error)),
    };
    let millis = began.elapsed().as_millis() as i64;
    let wanted = left_to_read(&cx.db, environment, listed).await?;
    let mut tx = cx.db.write().await?;
    job.renew(&mut tx).await?;
    let query = "UPDATE syncs SET total = done + $2, listing_millis = $3 WHERE environment_id = $1";
    sql!(query, environment.id, wanted.len() as i64, millis).run(&mut tx).await?;
    tx.commit_bookkeeping().await?;

    // A separate task keeps reading while a batch is stored. Dropping the `JoinSet` aborts it.
    let (sender, mut receiver) = mpsc::channel(BATCH);
    let mut reader = JoinSet::new();
    reader.spawn(read_all(cx.clone(), client, Arc::new(environment.clone()), wanted, sender));
    let (mut failure, mut outages, mut any_was_read) = (None, 0, false);
    let mut batch = Vec::new();
    while gather(&mut receiver, &mut batch).await {
        for read in &batch {
            match read {
                Read::Fine(..) => (outages, any_was_read) = (0, true),
                Read::Failed(_, error) => {
                    outages += usize::from(matches!(error, RegistryError::Unavailable { .. }));
                    failure = Some(error.clone());
                }
                Read::Unusable(..) => {}
            }
        }
        let mut tx = cx.db.write().await?;
        job.renew(&mut tx).await?;
        if !is_still(&mut tx, environment).await? {
            return Ok(Err(RegistryError::Misconfigured { field: "url", advice: MOVED }));
        }
        store::batch(&mut tx, environment, &batch).await?;
        tx.commit_bookkeeping().await?;
        batch.clear();
        if outages >= OUTAGES_IN_A_ROW {
            return Ok(failure.map_or(Ok(()), Err));
        }
    }
    if let Some(ended) = reader.join_next().await {
        ended.map_err(Error::fault)??;
    }
    Ok(failure.filter(|_| !any_was_read).map_or(Ok(()), Err))
}

/// Waits for one reading and then briefly for more, since much of a transaction's cost is the same
/// however little it stores. Returns whether there was any.
async fn gather(receiver: &mut mpsc::Receiver<Read>, batch: &mut Vec<Read>) -> bool {
    let has_any = receiver.recv_many(batch, BATCH).await > 0;
    let fill = async {
        while let room @ 1.. = BATCH - batch.len()
            && receiver.recv_many(batch, room).await > 0
        {}
    };
    let _ = tokio::time::timeout(GATHERING, fill).await;
    has_any
}

/// A subject that we know and the list lacks is asked for by name, since a list may be cut short.
async fn left_to_read(
    db: &Database,
    environment: &Environment,
    listed: Vec<String>,
) -> Result<Vec<Wanted>> {
    let mut conn = db.read();
    let (all, sync) = (environments::all(&mut conn).await?, latest(&mut conn, environment).await?);
    let query = "SELECT s.name, s.id, (SELECT COUNT(*) FROM versions v WHERE v.subject_id = s.id
                              AND v.environment_id = $1 AND v.gone_at IS NULL)
        FROM subjects s
        WHERE s.id IN (SELECT subject_id FROM baselines WHERE environment_id = $1
                       UNION SELECT subject_id FROM requests WHERE environment_id = $1)";
    let read_before: Vec<(String, SubjectId, i64)> =
        sql!(query, environment.id).all(&mut conn).await?;
    let ids: HashMap<&str, SubjectId> =
        read_before.iter().map(|(name, id, _)| (name.as_str(), *id)).collect();
    let prefix = &environment.subject_prefix;
    let with_versions = read_before.iter().filter(|(.., live)| *live > 0);
    let names = (listed.iter().filter_map(|name| name.strip_prefix(prefix)))
        .chain(with_versions.map(|(name, ..)| name.as_str()))
        .filter(|name| environment.other_owner_of(&format!("{prefix}{name}"), &all).is_none());
    let left = names.filter(|name| sync.done == 0 || *name > sync.last_subject.as_str());
    let left: BTreeMap<String, _> =
        left.map(|name| (name.to_owned(), ids.get(name).copied())).collect();
    Ok(left.into_iter().collect())
}

async fn read_all(
    cx: Context,
    client: Client,
    environment: Arc<Environment>,
    wanted: Vec<Wanted>,
    sender: mpsc::Sender<Read>,
) -> Result<()> {
    let read = |wanted| read_one(&cx.db, client.clone(), &environment, wanted);
    let mut reads = stream::iter(wanted).map(read).buffered(CALLS_AT_ONCE);
    while let Some(read) = reads.next().await {
        if sender.send(read?).await.is_err() {
            break;
        }
    }
    Ok(())
}

async fn read_one(
    db: &Database,
    client: Client,
    environment: &Environment,
    (name, id): Wanted,
) -> Result<Read> {
    if let Some(why) = unusable(&name, environment) {
        return Ok(Read::Unusable(name, why));
    }
    let known = match id {
        Some(id) => Known::load(&mut db.read(), id, environment).await?,
        None => Known::unseen(environment),
    };
    let reading = async {
        environments::remote_through(db, client, environment, &name).await?.read(known).await
    };
    Ok(match reading.await {
        Ok(reading) if id.is_none() && !reading.has_versions() => Read::Failed(
            name,
            RegistryError::Denied("it lists the subject, and none of its versions".to_owned()),
        ),
        Ok(reading) => Read::Fine(name, Box::new(reading)),
        Err(error) => Read::Failed(name, error),
    })
}

async fn end_sync(
    cx: &Context,
    job: &Job,
    environment: Option<&Environment>,
    error: Option<String>,
) -> Result<()> {
    let mut tx = cx.db.write().await?;
    job.finish(&mut tx).await?;
    let Some(environment) = environment else { return tx.commit_bookkeeping().await };
    let (id, now) = (environment.id, tx.now());
    drift::tell_soon(&mut tx, id).await?;
    let state = if error.is_some() { SyncState::Failed } else { SyncState::Done };
    let query =
        "UPDATE syncs SET state = $2, error = $3, finished_at = $4 WHERE environment_id = $1";
    sql!(query, id, state, error, now).run(&mut tx).await?;
    let sync = latest(&mut tx, environment).await?;
    let audit =
        |action, detail: String| Entry::new(SYSTEM, action, detail).environment(&environment.name);
    let Some(error) = error else {
        let query = "UPDATE syncs SET succeeded_at = $2 WHERE environment_id = $1";
        sql!(query, id, now).run(&mut tx).await?;
        super::attach_records(&mut tx).await?;
        alert_to_unread_subjects(&cx.settings, &mut tx, environment, &sync).await?;
        // A subject that neither the old registry nor this one has needs no new import here.
        let query = "UPDATE baselines SET registry_address = $2, level = NULL
            WHERE environment_id = $1 AND registry_address NOT IN ('', $2)
              AND subject_id NOT IN (SELECT s.id FROM subjects s
              JOIN sync_problems p ON p.subject = s.name)
              AND NOT EXISTS (SELECT 1 FROM versions v
              WHERE v.subject_id = baselines.subject_id
                              AND v.environment_id = $1 AND v.gone_at IS NULL)";
        sql!(query, id, environment.registry_address()).run(&mut tx).await?;
        let query = "UPDATE environments SET baseline_address = $2, is_watched = 1 WHERE id = $1";
        sql!(query, id, environment.registry_address()).run(&mut tx).await?;
        let detail = format!(
            "Subjects: {}; versions: {}; problems: {}",
            sync.subjects, sync.versions, sync.problems
        );
        return match sync.started_by {
            Some(_) => tx.commit(audit("environment.synced", detail)).await,
            None => tx.commit_bookkeeping().await,
        };
    };
    // Whoever starts a sync sees its result. Scheduled ones alert only on the first failure.
    if sync.state == SyncState::Failed
        && sync.started_by.is_none()
        && !alert_to_failure(&cx.settings, &mut tx, environment, &error).await?
    {
        return tx.commit_bookkeeping().await;
    }
    tx.commit(audit("environment.sync_failed", error)).await
}

async fn is_still(tx: &mut Tx, environment: &Environment) -> Result<bool> {
    let now = environments::by_id(tx, environment.id).await?;
    Ok(now.is_some_and(|now| now.registry_address() == environment.registry_address()))
}
