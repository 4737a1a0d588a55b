//! Filing the request for a client's schema, and gathering one client's requests in a change set.

use std::time::Duration;

use super::held::Sent;
use super::{Registration, observed};
use crate::catalog::subjects::topic_and_record;
use crate::catalog::{Environment, Subject, environments, namespaces, subjects, topic_of};
use crate::manage::{NewSharedSubject, NewTopic, shared_subjects, topics};
use crate::mirror::{References, references};
use crate::requests::model::change_set;
use crate::requests::submit::{Revises, SetProposal, add_to_change_set, file_change_set, promote};
use crate::requests::{self, Content, Kind, NewPromotion, Request, State, select_requests};
use crate::{Actor, Context, Database, Error, Result};

/// A client that makes its schemas up as it goes would otherwise flood the reviewers.
const MOST_REQUESTS_AN_HOUR: i64 = 200;
/// One token's refusals within this time of one another are taken to be one deployment's.
const GATHERED_WITHIN: Duration = Duration::from_secs(5 * 60);

fn remarks(actor: &Actor) -> String {
    let token = actor.token.as_ref().map_or("", |token| &token.name);
    format!("A client with the token “{token}” registered this through the gateway.")
}

async fn must_be_within_limit(db: &Database, actor: &Actor) -> Result<()> {
    let query = "SELECT COUNT(*) FROM requests WHERE gateway_token_id = $1 AND created_at > $2";
    let lately = sql!(query, actor.gateway_token(), db.now().minus(Duration::from_secs(3600)));
    if lately.value::<i64>(&mut db.read()).await? >= MOST_REQUESTS_AN_HOUR {
        refuse!(
            RateLimited,
            "This token has filed {MOST_REQUESTS_AN_HOUR} requests within an hour. Wait, or send \
             the schemas together with `countersign submit`."
        );
    }
    Ok(())
}

/// `awaited` are the open requests for what it refers to.
pub(super) async fn new_schema(
    cx: &Context,
    actor: &Actor,
    (name, environment): (&str, &Environment),
    (Sent { source, data_contract }, references): (Sent, References),
    awaited: Vec<Request>,
) -> Result<Registration> {
    // It can be reviewed only together with them, and another's set is not ours to add to.
    let set = awaited.first().map(|first| first.change_set_id);
    for other in awaited {
        let query = "SELECT id FROM requests WHERE id = $1 AND gateway_token_id = $2";
        let is_own = sql!(query, other.id, actor.gateway_token()).exists(&mut cx.db.read()).await?;
        if !is_own || other.state != State::Pending || Some(other.change_set_id) != set {
            return Ok(Registration::Behind(other));
        }
    }
    must_be_within_limit(&cx.db, actor).await?;
    references::must_be_reviewed(&mut cx.db.read(), environment, &references).await?;
    data_contract.check().map_err(|advice| Error::invalid("data_contract", advice))?;
    let content = Content::new(source.format, source.text, references).await?;
    let subject = find_or_add(cx, actor, name).await?;
    let content = Content { data_contract, ..content };
    let validated = requests::validate(cx, subject, environment.clone(), content).await?;

    let remarks = remarks(actor);
    let Some(set) = set else {
        let filed = requests::file(cx, actor, Kind::Register, &validated, &remarks).await?;
        return gather(cx, actor, filed).await.map(Registration::Requested);
    };
    let set = change_set::change_set(&cx.db, set).await?;
    let proposal = SetProposal {
        kind: Kind::Register,
        members: vec![validated],
        revises: Some(Revises::adding_to(set.id)),
        title: None,
        commit_url: set.commit_url.clone(),
        remarks: &remarks,
    };
    let filed = file_change_set(cx, actor, proposal).await?;
    let members = filed.change_set().into_iter().flat_map(|set| set.members());
    let own = members.filter(|each| each.subject.name == name).last().cloned();
    own.map(Registration::Requested).ok_or_else(|| Error::not_found("request for", name))
}

/// The version comes with the rest of the change set that published it in the parent.
pub(super) async fn promotion(
    cx: &Context,
    actor: &Actor,
    (subject, target): (Option<Subject>, &Environment),
    sent: &Sent,
) -> Result<Registration> {
    let Some(from) = &target.promotes_from else {
        refuse!(PromotionOrder, "{} takes no requests. A superadmin can change that.", target.name);
    };
    let parent = environments::environment(&cx.db, from).await?;
    let version = match &subject {
        Some(subject) => sent.held_in(cx, subject, &parent).await?,
        None => None,
    };
    let (Some(subject), Some(_)) = (subject, version) else {
        refuse!(
            PromotionOrder,
            "{} takes only promotions, and {from} does not hold this schema. Register it in \
             {from} first.",
            target.name
        );
    };
    must_be_within_limit(&cx.db, actor).await?;
    let new = NewPromotion {
        subject: &subject.name,
        from,
        to: &target.name,
        version,
        remarks: &remarks(actor),
        ..NewPromotion::default()
    };
    let filed = Box::pin(promote(cx, actor, &new)).await?;
    gather(cx, actor, filed).await.map(Registration::Requested)
}

/// Adds a request that waits to what the same token filed just before, unless someone has begun to
/// review that. One that needs no approval is on its way already, and is not held up.
async fn gather(cx: &Context, actor: &Actor, request: Request) -> Result<Request> {
    if request.state != State::Pending || !request.is_lone() {
        return Ok(request);
    }
    let query = select_requests!(
        "WHERE r.gateway_token_id = $1 AND r.created_at > $2 AND r.id < $3
           AND r.environment_id = $4 AND r.state = 'pending' ORDER BY r.id DESC LIMIT 1"
    );
    let (token, lately) = (actor.gateway_token(), cx.db.now().minus(GATHERED_WITHIN));
    let earlier = sql!(query, token, lately, request.id, request.environment_id);
    let earlier: Option<Request> = earlier.optional(&mut cx.db.read()).await?;
    let Some(Request { change_set_id: set, .. }) = earlier else { return Ok(request) };
    let query = concat!(
        "SELECT t.id FROM timeline t JOIN requests r ON r.id = t.request_id WHERE ",
        change_set::in_set!(),
        " AND t.kind NOT IN ('submitted', 'added_to_change_set') LIMIT 1"
    );
    if sql!(query, set).exists(&mut cx.db.read()).await? {
        return Ok(request);
    }
    match add_to_change_set(cx, actor, request.id, set).await {
        // The set has moved on, or is of another kind, so the request stands alone.
        Err(Error::Refused(_)) => Ok(request),
        joined => joined,
    }
}

/// A new topic goes to the token's team. A new record goes to its topic's owners and a new shared
/// subject to its namespace's, whoever asks, since it is they who review it.
async fn find_or_add(cx: &Context, actor: &Actor, name: &str) -> Result<Subject> {
    let mut conn = cx.db.read();
    let sibling = match observed::subject_or_sibling(&mut conn, name).await? {
        Some(subject) if subject.name == name => return Ok(subject),
        sibling => sibling,
    };
    let namespace = namespaces::of(&mut conn, name).await?.map(|it| (it.team_id, it.team));
    drop(conn);
    let description = "";
    let record_of = topic_and_record(name).filter(|(_, record)| record.contains('.'));
    let owners = match (sibling, topic_of(name).or(record_of.map(|(topic, _)| topic))) {
        (Some(sibling), _) => {
            sibling.must_take_requests().map(|()| (sibling.team_id, sibling.team))?
        }
        (None, Some(topic)) => {
            let own = namespace.filter(|(id, _)| actor.role_in(*id).is_some());
            let owners = own.map_or_else(|| actor.team_of_client(name), Ok)?;
            let new = NewTopic { name: topic, team: &owners.1, description };
            Box::pin(topics::add_topic(cx, actor, &new)).await?;
            owners
        }
        (None, None) => namespace.map_or_else(|| actor.team_of_client(name), Ok)?,
    };
    if topic_of(name).is_none() {
        let (member, team) = (actor.as_member_of(owners.0, &owners.1), &owners.1);
        let new = NewSharedSubject { name, team, description };
        Box::pin(shared_subjects::add_shared_subject(cx, &member, &new)).await?;
    }
    subjects::subject(&cx.db, name).await
}
