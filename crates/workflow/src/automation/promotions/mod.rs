//! Promoting several subjects at once. A schema cannot be validated before what it refers to is
//! there, so that is requested first, and the schema is queued behind the request.

mod prerequisites;

use countersign_schema::MAX_IMPORTS;

use crate::base::{Job, JobKind, SYSTEM, Tx, input, outbox};
use crate::catalog::accounts::find_user;
use crate::catalog::{accounts, environments, subjects};
use crate::mirror::versions;
use crate::notify::{Audience, Category, Notice};
use crate::requests::{Author, NewPromotion, Request, State};
use crate::{
    Actor, Code, Context, Entry, Error, Refusal, RequestId, Result, UserId, notify, requests,
};
use prerequisites::{Prerequisites, prerequisites_of};

const MOST: usize = 100;

#[derive(Clone, Debug, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pick {
    pub subject: String,
    pub to: String,
    /// In the environment before `to`. The latest, unless named.
    pub version: Option<i64>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Filed(Request),
    /// It is filed once this request, for something that it refers to, is published.
    Queued(Request),
    Refused(Refusal),
}

/// Who asks for a promotion. The token's creator is kept, since a queued one is filed without it.
#[derive(Clone, Copy)]
struct Requester<'a> {
    actor: &'a Actor,
    token_creator: Option<UserId>,
}

/// Queues a job for each promotion that waited for `request`, which has closed.
pub(crate) async fn resume(tx: &mut Tx, request: RequestId) -> Result<()> {
    for id in
        sql!("SELECT id FROM queued_promotions WHERE awaited_id = $1", request).values(tx).await?
    {
        outbox::enqueue(tx, JobKind::Promotion, id).await?;
    }
    Ok(())
}

/// Each is its own request, and one refusal does not stop the others.
pub(crate) async fn promote_several(
    cx: &Context,
    actor: &Actor,
    mut picks: Vec<Pick>,
    remarks: &str,
) -> Result<Vec<(Pick, Outcome)>> {
    actor.must_be_in_a_team()?;
    if !(1..=MOST).contains(&picks.len()) {
        refuse!(Invalid.at("items"), "Choose from 1 to {MOST} promotions.");
    }
    let remarks = input::prose("remarks", remarks)?;
    picks.sort_by_key(|pick| subjects::topic_of(&pick.subject).is_some());
    let (prerequisites, mut outcomes) = (prerequisites_of(&cx.db, &picks).await?, Vec::new());
    let by = Requester { actor, token_creator: actor.token_creator() };
    for pick in picks {
        let outcome = match promote_in_turn(cx, by, &pick, (&remarks, &prerequisites), 0).await {
            Err(Error::Refused(refusal)) => Outcome::Refused(*refusal),
            outcome => outcome?,
        };
        outcomes.push((pick, outcome));
    }
    Ok(outcomes)
}

async fn promote_in_turn(
    cx: &Context,
    by @ Requester { actor, token_creator }: Requester<'_>,
    pick: &Pick,
    (remarks, prerequisites): (&str, &Prerequisites),
    depth: usize,
) -> Result<Outcome> {
    let (subject, target) = requests::target(&cx.db, actor, &pick.subject, &pick.to, "to").await?;
    let from = target.promotes_from.as_deref().unwrap_or(&target.name);
    let source = environments::environment(&cx.db, from).await?;
    let number = versions::numbered(&mut cx.db.read(), subject.id, source.id, pick.version)
        .await?
        .map(|version| version.number);
    let new = NewPromotion {
        subject: &subject.name,
        from,
        to: &target.name,
        version: pick.version,
        remarks,
        ..NewPromotion::default()
    };
    let filed = match prerequisites.older_than(&target.name, &subject.name, number) {
        Some(older) => {
            let refusal = Code::PromotionOrder.because(format!("Version {older} must go first."));
            Err(Refusal { subject: Some(subject.name.clone()), version: Some(older), ..refusal }
                .into())
        }
        None => {
            let creator = token_creator.map(|id| Author { id, made_token: true });
            Box::pin(requests::promote_also_by(cx, actor, &new, creator)).await
        }
    };
    let missing = match filed {
        Err(Error::Refused(refusal)) if depth < MAX_IMPORTS && refusal.subject.is_some() => {
            *refusal
        }
        // For a reference, wait for any open request. For a pick, it must promote this version.
        Err(Error::Refused(refusal)) if refusal.code == Code::RequestAlreadyOpen => {
            let open = requests::open_on(&mut cx.db.read(), subject.id, target.id).await?;
            return open
                .filter(|open| depth > 0 || open.source_version == number)
                .map(Outcome::Filed)
                .ok_or(Error::Refused(refusal));
        }
        filed => return filed.map(Outcome::Filed),
    };
    // A queued promotion is filed in its author's name, and would pass for the owners' own.
    let is_foreign = actor.service_team().is_some()
        && actor.token.iter().all(|token| !token.team_ids.contains(&subject.team_id));
    if is_foreign && target.policy.approvals == 0 {
        return Err(missing.into());
    }
    let first = Pick {
        subject: missing.subject.clone().unwrap_or_default(),
        to: pick.to.clone(),
        version: missing.version,
    };
    let why = format!(
        "It must be there before version {} of {}.",
        number.unwrap_or_default(),
        subject.name
    );
    let awaited =
        match Box::pin(promote_in_turn(cx, by, &first, (&why, prerequisites), depth + 1)).await {
            Ok(Outcome::Filed(request) | Outcome::Queued(request)) => request,
            Err(Error::Refused(refusal)) if refusal.code != Code::RegistryUnreachable => {
                return Err(Refusal { reasons: vec![refusal.message], ..missing }.into());
            }
            other => return other,
        };

    let mut tx = cx.db.write().await?;
    let version =
        versions::numbered(&mut tx, subject.id, source.id, pick.version).await?.ok_or(missing)?;
    let id = tx.next_id("queued_promotions").await?;
    let query = "INSERT INTO queued_promotions (id, version_id, environment_id, requester_id,
        remarks, awaited_id, token_creator_id)
        VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (version_id, environment_id)
        DO UPDATE SET id = $1, requester_id = $4, remarks = $5, awaited_id = $6,
            token_creator_id = $7";
    sql!(query, id, version.id, target.id, actor.id, remarks, awaited.id, token_creator)
        .run(&mut tx)
        .await?;
    if requests::find(&mut tx, awaited.id).await?.state.is_final() {
        outbox::enqueue(&mut tx, JobKind::Promotion, id).await?;
    }
    let detail = format!("Version {} of {from}, behind request #{}", version.number, awaited.id);
    let entry = Entry::new(&actor.name, "request.queued", detail)
        .subject(&subject)
        .environment(&target.name);
    tx.commit(entry).await?;
    Ok(Outcome::Queued(awaited))
}

pub(crate) async fn file_queued_promotion(cx: &Context, job: &Job) -> Result<()> {
    let query = sql!(
        "SELECT s.name, e.name, v.number, u.name, q.remarks, q.awaited_id, q.token_creator_id
         FROM queued_promotions q JOIN versions v ON v.id = q.version_id
         JOIN subjects s ON s.id = v.subject_id JOIN environments e ON e.id = q.environment_id
         JOIN users u ON u.id = q.requester_id WHERE q.id = $1",
        job.target_id
    );
    type Queued = (String, String, i64, String, String, RequestId, Option<UserId>);
    let queued: Option<Queued> = query.optional(&mut cx.db.read()).await?;
    let mut dropped = None;
    if let Some((subject, to, version, requester, remarks, awaited, token_creator)) = queued {
        let pick = Pick { subject, to, version: Some(version) };
        let filing = async {
            let state = requests::request(&cx.db, awaited).await?.state;
            if state != State::Published {
                refuse!(PromotionOrder, "Request #{awaited}, which it waited for, was {state}.");
            }
            let actor = &accounts::actor_named(&cx.db, &requester).await?;
            let prerequisites = prerequisites_of(&cx.db, &[]).await?;
            let by = Requester { actor, token_creator };
            promote_in_turn(cx, by, &pick, (&remarks, &prerequisites), 0).await
        };
        let retries = &cx.settings.retries;
        match filing.await {
            Err(Error::Refused(refusal))
                if refusal.code == Code::RegistryUnreachable && retries.remain_for(job) =>
            {
                let mut tx = cx.db.write().await?;
                job.postpone(&mut tx, retries.wait_for(job)).await?;
                return tx.commit_bookkeeping().await;
            }
            Err(Error::Refused(refusal)) => {
                dropped = Some((
                    subjects::subject(&cx.db, &pick.subject).await?,
                    pick.to,
                    requester,
                    *refusal,
                ))
            }
            outcome => drop(outcome?),
        }
    }

    let mut tx = cx.db.write().await?;
    job.finish(&mut tx).await?;
    // A second job for the same promotion finds no row, and tells nobody again.
    let removal = sql!("DELETE FROM queued_promotions WHERE id = $1", job.target_id);
    let was_queued = removal.run(&mut tx).await? > 0;
    let Some((subject, to, requester, refusal)) = dropped.filter(|_| was_queued) else {
        return tx.commit_bookkeeping().await;
    };
    let body = [vec![refusal.message], refusal.reasons].concat().join(" ");
    let entry = Entry::new(SYSTEM, "request.not_filed", &body).subject(&subject).environment(&to);
    let title = format!("Promotion not filed: {} to {to}", subject.name);
    let users = vec![find_user(&mut tx, &requester).await?.id];
    let requester = Audience::of(Category::MyRequests, "request.not_filed").users(users);
    let notice = Notice { title, body, link_label: "See the schemas", path: subject.path() };
    notify::notify(&cx.settings, &mut tx, &requester, &notice).await?;
    tx.commit(entry).await
}
