//! What becomes of a schema that a client registers and its subject does not hold.

use std::time::Duration;

use countersign_registry::wire::{Reply, SchemaBody};
use countersign_schema::{Source, text, wire};

use super::held::{Sent, format_of};
use super::{ClientToken, Upstream, file, observed};
use crate::base::Conn;
use crate::catalog::accounts::actor_of_client;
use crate::catalog::{Environment, Subject, subjects};
use crate::mirror::{PENDING_VERSION, Proposals, WantedReference, references, versions};
use crate::requests::{Request, Revision, State, open_on, select_requests};
use crate::{Actor, Code, Context, Database, Error, RequestId, Result, compute};

/// A client repeats its call for every message, and would undo a withdrawal at once. This is the
/// time that its team has to stop it, or to deploy another schema.
const QUIET_AFTER_WITHDRAWAL: Duration = Duration::from_secs(10 * 60);
const CLOSED_REQUESTS_COMPARED: i64 = 100;
/// Another client may be first to add the topic, then the subject, and then the request.
const RACES: usize = 3;
/// For commits of other processes. One in this process ends the wait at once.
const POLL: Duration = Duration::from_millis(100);

pub enum Registration {
    /// The subject holds it by now, as the version with this number.
    Held(i64),
    /// The registry's reply, in an observed namespace.
    PassedThrough(Reply),
    /// This request proposes it, or did until it was declined or withdrawn.
    Requested(Request),
    /// This request proposes something else for the subject, or something that it refers to.
    Behind(Request),
}

/// It differs once a request has moved on in a way that matters to a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::FromRow)]
pub struct Progress {
    pub id: RequestId,
    pub state: State,
    revision: i64,
}

impl Request {
    pub fn progress(&self) -> Progress {
        Progress { id: self.id, state: self.state, revision: self.revision }
    }
}

pub async fn request_progress(db: &Database, id: RequestId) -> Result<Progress> {
    sql!("SELECT id, state, revision FROM requests WHERE id = $1", id).one(&mut db.read()).await
}

/// Returns once the request is no longer being published.
pub async fn await_publishing(db: &Database, id: RequestId) -> Result<()> {
    let mut commits = db.commits();
    while request_progress(db, id).await?.state == State::Publishing {
        let _ = tokio::time::timeout(POLL, commits.changed()).await;
    }
    Ok(())
}

/// The references of `schema` have their names in the catalogue. It never revises a request.
pub async fn register_for_client(
    cx: &Context,
    token: &ClientToken,
    upstream: &Upstream,
    subject: &str,
    schema: &SchemaBody,
    normalize: bool,
) -> Result<Registration> {
    let actor = actor_of_client(&cx.db, token).await?;
    if observed::is_open_to(&mut cx.db.read(), &actor, subject).await? {
        let passing = observed::pass_through(cx, &actor, upstream, (subject, schema), normalize);
        return Box::pin(passing).await.map(Registration::PassedThrough);
    }
    actor.must_be_in_a_team()?;
    let attempt = || Box::pin(request(cx, &actor, &upstream.environment, subject, schema));
    let mut outcome = attempt().await;
    for _ in 0..RACES {
        let Err(Error::Refused(refusal)) = &outcome else { break };
        if !matches!(refusal.code, Code::Duplicate | Code::RequestAlreadyOpen) {
            break;
        }
        outcome = attempt().await;
    }
    match outcome {
        Err(Error::Refused(refusal)) if refusal.code == Code::AlreadyRegistered => {
            refusal.version.map(Registration::Held).ok_or(Error::Refused(refusal))
        }
        outcome => outcome,
    }
}

async fn request(
    cx: &Context,
    actor: &Actor,
    environment: &Environment,
    name: &str,
    schema: &SchemaBody,
) -> Result<Registration> {
    let (wanted, proposals, awaited) =
        wanted_references(&mut cx.db.read(), environment, schema).await?;
    let references =
        references::resolve_references(cx, name, environment, &wanted, &proposals).await?;
    let (format, as_sent) = (format_of(schema)?, schema.schema.clone());
    let text = compute(move || wire::source_text(format, &as_sent).map(|it| text::formatted(&it)));
    let source = Source { format, text: text.await??, imports: references.imports.clone() };
    let sent = Sent { source, data_contract: schema.data_contract.clone() };

    let subject = subjects::optional(&mut cx.db.read(), name).await?;
    if let Some(subject) = &subject
        && let Some(known) = known_already(cx, subject, environment, &sent).await?
    {
        return Ok(known);
    }
    if !environment.takes_direct_requests() {
        return file::promotion(cx, actor, (subject, environment), &sent).await;
    }
    file::new_schema(cx, actor, (name, environment), (sent, references), awaited).await
}

/// A reference to the version that an open request would add stands for what that one proposes.
/// Those requests are returned too.
async fn wanted_references(
    conn: &mut Conn,
    environment: &Environment,
    schema: &SchemaBody,
) -> Result<(Vec<WantedReference>, Proposals, Vec<Request>)> {
    let (mut wanted, mut proposals, mut awaited) = (Vec::new(), Proposals::new(), Vec::new());
    for reference in schema.references() {
        // Confluent's clients write -1 for the latest.
        let mut version = Some(reference.version).filter(|number| *number != -1);
        if let Some(subject) = subjects::optional(conn, &reference.subject).await?
            && let Some(open) = open_on(conn, subject.id, environment.id).await?
            && let Some(source) = Revision::find(conn, open.id, open.revision).await?.source()
            && (versions::latest(conn, subject.id, environment.id).await?)
                .is_none_or(|latest| version > Some(latest.number))
        {
            version = Some(PENDING_VERSION);
            proposals.insert(subject.name, source);
            awaited.push(open);
        }
        let (name, subject) = (Some(reference.name.clone()), reference.subject.clone());
        wanted.push(WantedReference { name, subject, version });
    }
    Ok((wanted, proposals, awaited))
}

/// What keeps a request from being filed: an open one, or a closed one for the same schema.
async fn known_already(
    cx: &Context,
    subject: &Subject,
    environment: &Environment,
    sent: &Sent,
) -> Result<Option<Registration>> {
    let mut conn = cx.db.read();
    let open = open_on(&mut conn, subject.id, environment.id).await?;
    let query = select_requests!(
        "WHERE r.subject_id = $1 AND r.environment_id = $2
           AND (r.state = 'declined' OR (r.state = 'withdrawn' AND r.updated_at > $3
                                         AND r.gateway_token_id IS NOT NULL))
         ORDER BY r.id DESC LIMIT $4"
    );
    let lately = cx.db.now().minus(QUIET_AFTER_WITHDRAWAL);
    let closed: Vec<Request> =
        sql!(query, subject.id, environment.id, lately, CLOSED_REQUESTS_COMPARED)
            .all(&mut conn)
            .await?;
    let mut candidates = Vec::new();
    for request in open.clone().into_iter().chain(closed) {
        let revision = Revision::find(&mut conn, request.id, request.revision).await?;
        candidates.extend(revision.source().map(|it| (request, it, revision.data_contract)));
    }
    drop(conn);
    Ok(match (sent.first_among(candidates).await?, open) {
        (Some(same), _) => Some(Registration::Requested(same)),
        (None, Some(open)) => Some(Registration::Behind(open)),
        // Its request may have been published since the caller looked.
        (None, None) => sent.held_in(cx, subject, environment).await?.map(Registration::Held),
    })
}
