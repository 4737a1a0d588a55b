//! The worker's job for an approved request: put exactly what was reviewed into the registry, or
//! say why not. It may be interrupted anywhere and run again.

use countersign_registry::{DryRun, RegistryError, StoredVersion};
use countersign_schema::Level;

use super::revise::Basis;
use super::validate::Content;
use super::{EventKind, Request, RequestId, Revision, State, find, reviewers};
use crate::environments::{self, Environment, RemoteSubject};
use crate::outbox::Job;
use crate::versions::{self, Version};
use crate::{Error, Result, Workflow};

/// One try at publishing.
struct Push {
    request: Request,
    content: Content,
    environment: Environment,
    /// The version that the reviewers compared with.
    base: Option<Version>,
}

/// Why a try stops short of publishing.
enum Stop {
    /// What was approved no longer holds.
    Stale {
        reason: String,
        level: Option<Level>,
        latest: Option<Box<Version>>,
        objections: Vec<String>,
    },
    Registry(RegistryError),
    Fault(Error),
}

impl From<RegistryError> for Stop {
    fn from(error: RegistryError) -> Self {
        Self::Registry(error)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Fault(error)
    }
}

impl Workflow {
    pub(crate) async fn publish(&self, job: &Job) -> Result<()> {
        let push = self.load_push(RequestId(job.target_id)).await?;
        let outcome = self.push(&push).await;

        let Push { mut request, content, environment, .. } = push;
        let mut tx = self.db.write().await?;
        let (kind, body) = match outcome {
            Ok(stored) => {
                job.finish(&mut tx).await?;
                let place = (request.subject.id, environment.id);
                let version =
                    versions::adopt(&mut tx, place, &stored, &content.text, &content.fingerprint)
                        .await?;
                sql!(
                    "UPDATE requests SET published_version_id = $2 WHERE id = $1",
                    request.id,
                    version
                )
                .run(&mut tx)
                .await?;
                request.move_to(&mut tx, State::Published, None).await?;
                let body = format!(
                    "{} holds it as version {}, with schema id {}.",
                    environment.name, stored.version, stored.id
                );
                (EventKind::Published, body)
            }
            Err(Stop::Stale { reason, level, latest, objections }) => {
                job.finish(&mut tx).await?;
                let basis = Basis {
                    environment: &environment,
                    base: latest.as_deref(),
                    level,
                    objections: &objections,
                };
                request.start_round(&mut tx, request.revision, basis, Some(&reason)).await?;
                (EventKind::SentBack, reason)
            }
            Err(Stop::Registry(error @ RegistryError::Unavailable { retry_after, .. }))
                if self.settings.retries.remain_for(job) =>
            {
                job.postpone(
                    &mut tx,
                    self.settings.retries.wait_for(job).max(retry_after.unwrap_or_default()),
                )
                .await?;
                let (reason, told) = (error.to_string(), request.state_reason.is_some());
                request.move_to(&mut tx, State::Publishing, Some(&reason)).await?;
                if told {
                    return tx.commit_bookkeeping().await;
                }
                (EventKind::Delayed, reason)
            }
            Err(Stop::Fault(fault)) if self.settings.retries.remain_for(job) => return Err(fault),
            Err(stop) => {
                job.finish(&mut tx).await?;
                let reason = failure(stop, job);
                request.move_to(&mut tx, State::Failed, Some(&reason)).await?;
                (EventKind::Failed, reason)
            }
        };
        self.conclude(tx, request, None, kind, &body).await.map(drop)
    }

    async fn load_push(&self, id: RequestId) -> Result<Push> {
        let mut conn = self.db.read().await?;
        let request = find(&mut conn, id).await?;
        if request.state != State::Publishing {
            return Err(Error::Fault(anyhow::anyhow!(
                "request {id} has a job, and is {}",
                request.state
            )));
        }
        Ok(Push {
            content: Revision::find(&mut conn, id, request.revision).await?.into_content()?,
            environment: environments::find(&mut conn, &request.environment).await?,
            base: versions::by_id(&mut conn, request.base_version_id).await?,
            request,
        })
    }

    async fn push(&self, push: &Push) -> Result<StoredVersion, Stop> {
        let Push { request, content, environment, base } = push;
        let RemoteSubject { client, name } = self.remote(environment, &request.subject.name)?;
        let proposal = content.proposal();
        let same_registry = environment.registry_address() == request.registry_address;

        // First, since an earlier try may have landed and would look like someone else's change.
        if same_registry && let Some(held) = client.lookup(&name, &proposal).await? {
            if base.as_ref().is_some_and(|base| held.version <= base.number) {
                let why = format!(
                    "it already holds this schema as version {}, so nothing was added.",
                    held.version
                );
                return Err(RegistryError::Refused(why).into());
            }
            return Ok(held);
        }

        let reading = self.take_reading(&request.subject, environment).await??;
        let dry_run = client.dry_run(&name, &proposal, reading.level, &reading.numbers).await?;
        // Last before the push, so that these are as fresh as can be.
        let mut tx = self.db.write().await?;
        reading.record(&mut tx, &request.subject, environment).await?;
        let mut history = versions::live(&mut tx, request.subject.id, environment.id).await?;
        let now = find(&mut tx, request.id).await?;
        let approved = reviewers::policy_is_met(&mut tx, &now).await?;
        tx.commit_bookkeeping().await?;

        let objections = match dry_run {
            DryRun::Passes => Vec::new(),
            DryRun::Fails(theirs) => {
                content.reasons_against(reading.level, &history, theirs).await?
            }
        };
        let latest = history.pop();
        let reason = if !same_registry {
            format!(
                "{} now points at another registry or prefix than the one reviewed.",
                environment.name
            )
        } else if latest.as_ref().map(|latest| latest.id) != request.base_version_id {
            let now = latest.as_ref().map_or("has no versions".to_owned(), |latest| {
                format!("is at version {}", latest.number)
            });
            format!("The subject changed in {} since the review: it {now} now.", environment.name)
        } else if !approved {
            format!(
                "The approval no longer counts: it must come from a present member of {}, who own the subject now.",
                now.subject.team
            )
        } else if objections.is_empty() {
            return Ok(client.register(&name, &proposal).await?);
        } else {
            return Err(RegistryError::Incompatible(objections.join(" ")).into());
        };
        Err(Stop::Stale { reason, level: reading.level, latest: latest.map(Box::new), objections })
    }
}

fn failure(stop: Stop, job: &Job) -> String {
    match stop {
        Stop::Registry(error @ RegistryError::Unavailable { .. }) => {
            format!("{error} Gave up after {} tries.", job.attempts)
        }
        Stop::Registry(error) => error.to_string(),
        Stop::Stale { reason, .. } => reason,
        Stop::Fault(fault) => {
            tracing::error!(request = job.target_id, %fault, "gave up publishing");
            "Countersign itself failed. A superadmin can find the cause in the server's log."
                .to_owned()
        }
    }
}
