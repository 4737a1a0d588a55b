//! An edit to a contract, a policy or a topic can let a waiting request through. The request then
//! records who did it, and the editor is told before it is saved.
//!
//! If it concerns many requests, its own transaction takes only those that it could release, and a
//! job takes all in batches. The push checks each request afresh, so none slips through meanwhile.

use super::conclude::record;
use super::reassess::{advance, assess_afresh};
use super::{Depth, Reach, SignOffAnswer, house_rules, release_if_ready};
use crate::base::{Job, JobKind, Tx, outbox};
use crate::catalog::accounts;
use crate::mirror::references::ImportGraph;
use crate::requests::model::{Authors, EventKind, Request, find};
use crate::{Actor, Context, Error, RequestId, Result, Settings, TeamId, UserId};

/// How many requests one transaction takes.
const BATCH: usize = 10;

/// An edit that has been made in the transaction.
#[derive(Clone, Copy)]
pub(crate) struct Edited<'a> {
    pub by: &'a Actor,
    /// A sentence for the timeline.
    pub what: &'a str,
    /// For an edit of a link, its team. The edit acts as a sign-off, so the same rules apply.
    pub for_team: Option<(TeamId, &'a str)>,
}

/// The teams that `request` waited for when it was last assessed, each with its latest answer.
async fn awaited(tx: &mut Tx, request: &Request) -> Result<Vec<(String, Option<SignOffAnswer>)>> {
    let query = "SELECT t.name, w.word FROM impacts i JOIN teams t ON t.id = i.team_id
        LEFT JOIN sign_offs w
            ON w.request_id = i.request_id AND w.team_id = i.team_id AND w.revision = $2
        WHERE i.request_id = $1 AND i.awaits = 1 ORDER BY t.name_key";
    sql!(query, request.id, request.revision).all(tx).await
}

impl Edited<'_> {
    async fn must_be_allowed_to_release(self, tx: &mut Tx, request: &Request) -> Result<()> {
        let Some((team_id, team)) = self.for_team else { return Ok(()) };
        // Any member of its teams could be using a service token.
        let teams = self.by.token.iter().flat_map(|token| &token.team_ids).copied();
        let members = sql!("SELECT user_id FROM members WHERE team_id IN ($*)").among(teams);
        let mut behind: Vec<UserId> = members.values(tx).await?;
        behind.push(self.by.id);
        let authors = Authors::of(tx, request).await?;
        if self.by.role_in(team_id).is_some() && !behind.iter().any(|&user| authors.include(user)) {
            return Ok(());
        }
        Err(Error::forbidden(format!(
            "This would release request #{}, so a member of {team} who is not its author must do \
             it.",
            request.id
        )))
    }
}

fn effect(request: &Request, freed: &[(String, Option<SignOffAnswer>)], publishes: bool) -> String {
    let team = |(name, answer): &(String, Option<SignOffAnswer>)| match answer {
        Some(SignOffAnswer::Objected) => format!("{name}, which has objected to it"),
        _ => name.clone(),
    };
    let teams = freed.iter().map(team).collect::<Vec<_>>().join(" or ");
    let outcome = match publishes {
        true if freed.is_empty() => "would be published at once".to_owned(),
        true => format!("would be published at once, without waiting for {teams}"),
        false => format!("would no longer wait for {teams}"),
    };
    let Request { id, subject, environment, .. } = request;
    format!("Request #{id} for `{}` in {environment} {outcome}.", subject.name)
}

/// Returns a sentence for each request that `edited` releases.
async fn reassess_these(
    settings: &Settings,
    tx: &mut Tx,
    (ids, depth): (&[RequestId], Depth),
    edited: Option<Edited<'_>>,
) -> Result<Vec<String>> {
    let (mut effects, mut graph) = (Vec::new(), ImportGraph::default());
    for &id in ids {
        let mut request = find(tx, id).await?;
        let mut freed = awaited(tx, &request).await?;
        if depth >= Depth::Rules {
            house_rules::assess(tx, &mut request).await?;
        }
        if depth >= Depth::Contracts {
            let editing = edited.and_then(|it| it.for_team).map(|(team, _)| team);
            assess_afresh(tx, &request, &mut graph, editing).await?;
        }
        let Some(edited) = edited else {
            release_if_ready(settings, tx, &mut request).await?;
            continue;
        };
        let publishes = advance(settings, tx, &mut request).await?;
        let still_awaited = awaited(tx, &request).await?;
        freed.retain(|each| !still_awaited.contains(each));
        if publishes || !freed.is_empty() {
            edited.must_be_allowed_to_release(tx, &request).await?;
            effects.push(effect(&request, &freed, publishes));
            let said = (None, edited.what);
            let entry = record(settings, tx, &request, Some(edited.by), EventKind::Released, said);
            entry.await?.write(tx).await?;
        }
    }
    Ok(effects)
}

async fn reassess(
    settings: &Settings,
    tx: &mut Tx,
    reach: Reach,
    edited: Option<Edited<'_>>,
) -> Result<Vec<String>> {
    let mut ids = reach.after(tx, RequestId(0), BATCH + 1).await?;
    let mut more = None;
    if ids.len() > BATCH {
        let id = tx.next_id("reassessments").await?;
        insert!(tx, reassessments => {
            id, environment_id: reach.environment, topic: reach.topic, prefix: reach.prefix,
            depth: reach.depth, editor: edited.map(|it| &it.by.name), what: edited.map(|it| it.what),
            last_request_id: 0,
        })
        .await?;
        outbox::enqueue(tx, JobKind::Reassess, id).await?;
        ids = match edited {
            Some(Edited { for_team: Some((team, _)), .. }) => reach.breaking(tx, team).await?,
            Some(_) => {
                let mut ids = reach.releasable(tx, BATCH + 1).await?;
                more = (ids.len() > BATCH).then_some("Open requests are assessed again just after the save, which may release more of them.");
                ids.truncate(BATCH);
                ids
            }
            None => Vec::new(),
        };
    }
    let effects = reassess_these(settings, tx, (&ids, reach.depth), edited).await?;
    Ok(effects.into_iter().chain(more.map(str::to_owned)).collect())
}

/// Reassesses the requests in `reach`, and publishes those that are ready.
pub async fn reassess_open(settings: &Settings, tx: &mut Tx, reach: Reach) -> Result<()> {
    reassess(settings, tx, reach, None).await.map(drop)
}

/// The same, and returns what the editor must confirm.
pub async fn reassess_after(
    settings: &Settings,
    tx: &mut Tx,
    edited: Edited<'_>,
    reach: Reach,
) -> Result<Vec<String>> {
    reassess(settings, tx, reach, Some(edited)).await
}

/// Like [`reassess_after`], for an edit to the house rules, a namespace or a tag's team.
pub async fn reassess_rules_after(
    settings: &Settings,
    tx: &mut Tx,
    by: &Actor,
    what: &str,
) -> Result<Vec<String>> {
    let edited = Edited { by, what, for_team: None };
    reassess_after(settings, tx, edited, Reach { depth: Depth::Rules, ..Reach::ALL }).await
}

#[derive(sqlx::FromRow)]
struct Reassessment {
    #[sqlx(flatten)]
    reach: Reach,
    editor: Option<String>,
    what: Option<String>,
    last_request_id: RequestId,
}

/// The worker's job. Each batch stores how far it has come, and other writers go between them.
pub async fn reassess_the_rest(cx: &Context, job: &Job) -> Result<()> {
    let stored = sql!("SELECT * FROM reassessments WHERE id = $1", job.target_id);
    let Reassessment { reach, editor, what, last_request_id: mut last } =
        stored.one(&mut cx.db.read()).await?;
    let by = match editor {
        // If they have been deactivated since, the release is recorded without a name.
        Some(name) => accounts::actor_named(&cx.db, &name).await.ok(),
        None => None,
    };
    let edited =
        by.as_ref().zip(what.as_deref()).map(|(by, what)| Edited { by, what, for_team: None });
    loop {
        let done = transaction!(cx.db.write(), |tx| {
            job.renew(&mut tx).await?;
            let ids = reach.after(&mut tx, last, BATCH).await?;
            reassess_these(&cx.settings, &mut tx, (&ids, reach.depth), edited).await?;
            let next = ids.last().copied().filter(|_| ids.len() == BATCH);
            if next.is_some() {
                let query = "UPDATE reassessments SET last_request_id = $2 WHERE id = $1";
                sql!(query, job.target_id, next).run(&mut tx).await?;
            } else {
                sql!("DELETE FROM reassessments WHERE id = $1", job.target_id).run(&mut tx).await?;
                job.finish(&mut tx).await?;
            }
            tx.commit_waking_workers().await.map(|()| next)
        });
        let Some(next) = done? else { return Ok(()) };
        last = next;
    }
}
