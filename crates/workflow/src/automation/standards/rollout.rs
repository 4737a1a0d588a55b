//! The worker's job of filing a standard's version on one subject that follows it. What cannot be
//! filed now stays as a row, and is tried again whenever a request on that subject closes.

use crate::base::{Job, JobKind, SYSTEM, Tx, outbox};
use crate::catalog::{
    Environment, Subject, accounts, environments, join_owner, subject_columns, subjects,
};
use crate::mirror::{Version, versions};
use crate::notify::{Audience, Category, Notice};
use crate::requests::{Author, Content, Kind, NewPromotion, Request, Revision};
use crate::{
    Code, Context, Database, Entry, EnvironmentId, Error, RequestId, Result, SubjectId, UserId,
    VersionId, notify, requests,
};

#[derive(Clone, sqlx::FromRow)]
struct Rollout {
    #[sqlx(flatten)]
    subject: Subject,
    version_id: VersionId,
    requester: String,
}

/// Queues `version` for one follower, in place of any older version that is still waiting there.
pub(super) async fn plan(
    tx: &mut Tx,
    (subject, environment): (SubjectId, EnvironmentId),
    version: VersionId,
    requester: UserId,
) -> Result<()> {
    let query = "DELETE FROM rollouts WHERE subject_id = $1 AND environment_id = $2";
    sql!(query, subject, environment).run(tx).await?;
    let id = tx.next_id("rollouts").await?;
    insert!(tx, rollouts => {
        id, subject_id: subject, environment_id: environment, version_id: version,
        requester_id: requester,
    })
    .await?;
    outbox::enqueue(tx, JobKind::Rollout, id).await
}

/// Offers the version that `request` published to the subjects that follow it. Jobs can run out of
/// order, so this does nothing if a later version has been published.
pub async fn start(tx: &mut Tx, request: &Request) -> Result<()> {
    let query = "SELECT id, published_version_id FROM requests
        WHERE subject_id = $1 AND environment_id = $2 AND published_version_id IS NOT NULL
        ORDER BY id DESC LIMIT 1";
    let newest: Option<(RequestId, VersionId)> =
        sql!(query, request.subject.id, request.environment_id).optional(tx).await?;
    let Some((_, version)) = newest.filter(|(id, _)| *id == request.id) else { return Ok(()) };
    for follower in sql!("SELECT id FROM subjects WHERE standard_id = $1", request.subject.id)
        .values(tx)
        .await?
    {
        plan(tx, (follower, request.environment_id), version, request.requester_id).await?;
    }
    Ok(())
}

/// Retries the subject's waiting rollouts, but drops the one that the closed `request` proposed.
pub async fn resume(tx: &mut Tx, request: &Request, closed: &Revision) -> Result<()> {
    let (subject, environment) = (request.subject.id, request.environment_id);
    let query = "SELECT version_id FROM rollouts WHERE subject_id = $1 AND environment_id = $2";
    let waiting = sql!(query, subject, environment).values(tx).await?.pop();
    if versions::by_id(tx, waiting).await?.is_some_and(|version| closed.proposes(&version)) {
        let query = "DELETE FROM rollouts WHERE subject_id = $1 AND environment_id = $2";
        sql!(query, subject, environment).run(tx).await?;
    }
    for id in sql!("SELECT id FROM rollouts WHERE subject_id = $1", subject).values(tx).await? {
        outbox::enqueue(tx, JobKind::Rollout, id).await?;
    }
    Ok(())
}

pub async fn roll_out(cx: &Context, job: &Job) -> Result<()> {
    let query = concat!(
        "SELECT r.version_id, u.name AS requester, ",
        subject_columns!(),
        " FROM rollouts r JOIN users u ON u.id = r.requester_id
          JOIN subjects s ON s.id = r.subject_id",
        join_owner!(),
        "WHERE r.id = $1"
    );
    let mut conn = cx.db.read();
    let rollout: Option<Rollout> = sql!(query, job.target_id).optional(&mut conn).await?;
    let version =
        versions::by_id(&mut conn, rollout.as_ref().map(|rollout| rollout.version_id)).await?;
    drop(conn);
    let Some((rollout, version)) = rollout.zip(version) else {
        return end_rollout(&cx.db, job).await;
    };
    let environment = environments::environment(&cx.db, &version.environment).await?;
    let retries = &cx.settings.retries;
    let refusal = match file_rollout(cx, &rollout, &version, &environment).await {
        Ok(()) => return end_rollout(&cx.db, job).await,
        Err(Error::Refused(refusal)) => *refusal,
        Err(fault) if retries.remain_for(job) => return Err(fault),
        Err(_) => {
            Code::Invalid.because("Countersign itself failed. The cause is in the server's log.")
        }
    };
    let mut conn = cx.db.read();
    let latest = versions::latest(&mut conn, rollout.subject.id, environment.id).await?;
    if (refusal.code == Code::AlreadyRegistered
        && refusal.version == latest.map(|latest| latest.number))
        || requests::is_open_for(&mut conn, rollout.subject.id, environment.id, &version).await?
    {
        drop(conn);
        return end_rollout(&cx.db, job).await;
    }
    drop(conn);

    let mut tx = cx.db.write().await?;
    if refusal.code == Code::RegistryUnreachable && retries.remain_for(job) {
        job.postpone(&mut tx, retries.wait_for(job)).await?;
        return tx.commit_bookkeeping().await;
    }
    job.finish(&mut tx).await?;
    let error = std::iter::once(refusal.message)
        .chain(refusal.reasons)
        .take(4)
        .collect::<Vec<_>>()
        .join(" ");
    let query = "UPDATE rollouts SET trouble = $2 WHERE id = $1 AND COALESCE(trouble, '') <> $2";
    let noted = sql!(query, job.target_id, error);
    // Waiting for the previous environment is normal, so nobody is notified of it.
    if noted.run(&mut tx).await? == 0 || refusal.code == Code::PromotionOrder {
        return tx.commit_bookkeeping().await;
    }
    let Rollout { subject, .. } = &rollout;
    let body = format!(
        "Version {} of the shared subject `{}` could not be requested for `{}`. {error}",
        version.number, version.subject, subject.name
    );
    let entry =
        Entry::new(SYSTEM, "subject.behind", &body).subject(subject).environment(&environment.name);
    let title = format!("Behind its standard: {} in {}", subject.name, environment.name);
    let notice = Notice { title, body, link_label: "See the schemas", path: subject.path() };
    let owners = Audience::of(Category::Reviews, "subject.behind").teams([subject.team_id]);
    notify::notify(&cx.settings, &mut tx, &owners, &notice).await?;
    tx.commit(entry).await
}

async fn end_rollout(db: &Database, job: &Job) -> Result<()> {
    let mut tx = db.write().await?;
    job.finish(&mut tx).await?;
    sql!("DELETE FROM rollouts WHERE id = $1", job.target_id).run(&mut tx).await?;
    tx.commit_bookkeeping().await
}

/// The promotion order holds for a standard as for any other content.
async fn file_rollout(
    cx: &Context,
    rollout: &Rollout,
    version: &Version,
    environment: &Environment,
) -> Result<()> {
    let (subject, actor) =
        (&rollout.subject, accounts::actor_named(&cx.db, &rollout.requester).await?);
    let remarks = format!(
        "Version {} of the shared subject {} in {}, which this topic follows.",
        version.number, version.subject, environment.name
    );
    actor.must_not_be_auditor()?;
    let standard = subjects::subject(&cx.db, &version.subject).await?;
    versions::must_refresh(cx, &standard, environment).await?;
    let mut conn = cx.db.read();
    let live =
        versions::numbered(&mut conn, standard.id, environment.id, Some(version.number)).await?;
    let latest = versions::latest(&mut conn, subject.id, environment.id).await?;
    let co_authors = match version.request_id {
        Some(request) => Author::all_of(&mut conn, request).await?,
        None => Vec::new(),
    };
    drop(conn);
    if live.is_none_or(|live| live.id != version.id)
        || latest.is_some_and(|latest| latest.follows(version))
    {
        return Ok(());
    }
    if let Some(why) = requests::why_not_promotable(version) {
        refuse!(Invalid.at("standard"), "{why}");
    }
    let Some(from) =
        environment.promotes_from.as_ref().filter(|_| !environment.takes_direct_requests())
    else {
        requests::must_take_direct_requests(environment)?;
        let (references, own) = (version.references.clone(), version.data_contract.own.clone());
        let content = Content::of_version(version, references, own, None).await?;
        requests::must_have_none_open(&cx.db, subject, environment).await?;
        let validated =
            requests::validate(cx, subject.clone(), environment.clone(), content).await?;
        let validated = validated.also_by(co_authors);
        return requests::file(cx, &actor, Kind::Register, &validated, &remarks).await.map(drop);
    };
    let parent = environments::environment(&cx.db, from).await?;
    let before = versions::live(&mut cx.db.read(), subject.id, parent.id).await?;
    let source = before.iter().rfind(|each| each.follows(version)).ok_or_else(|| {
        Code::PromotionOrder.because(format!("It is requested once the topic has it in {from}."))
    })?;
    let new = NewPromotion {
        subject: &subject.name,
        from,
        to: &environment.name,
        version: Some(source.number),
        remarks: &remarks,
        ..NewPromotion::default()
    };
    let validated =
        requests::validate_promotion_of(cx, subject.clone(), environment.clone(), &new).await?;
    requests::file(cx, &actor, Kind::Promote, &validated.also_by(co_authors), &remarks)
        .await
        .map(drop)
}
