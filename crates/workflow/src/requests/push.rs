//! One try at putting exactly what was reviewed into the registry. It may be interrupted anywhere
//! and run again.

use countersign_registry::{RegistryError, StoredVersion};

use super::basis::{Basis, Trouble};
use super::submit::must_take_direct_requests;
use super::{Action, Content, Request, RequestId, Revision, find, reviewers};
use crate::db::{Conn, Tx};
use crate::environments::{self, Environment, RemoteSubject, unable_to_validate};
use crate::outbox::Job;
use crate::{Actor, Code, Result, Workflow, versions};

pub(super) struct Push {
    pub request: Request,
    pub content: Content,
    pub environment: Environment,
    /// The number of the version that the reviewers compared with.
    base: Option<i64>,
}

pub(super) enum Outcome {
    Landed(StoredVersion),
    /// What was approved no longer holds.
    SentBack {
        reason: String,
        basis: Box<Basis>,
    },
    Refused(String),
}

impl Push {
    pub async fn load(conn: &mut Conn, id: RequestId) -> Result<Self> {
        let request = find(conn, id).await?;
        Ok(Self {
            content: Revision::find(conn, id, request.revision).await?.into_content()?,
            environment: environments::find(conn, &request.environment).await?,
            base: versions::by_id(conn, request.base_version_id).await?.map(|base| base.number),
            request,
        })
    }

    /// The approved content, if the registry holds it where a push of ours would have put it.
    /// Anywhere else, it is someone's unreviewed change that happens to be equal.
    async fn landed(
        &self,
        remote @ RemoteSubject { client, name, .. }: &RemoteSubject,
    ) -> Result<Option<StoredVersion>, RegistryError> {
        if self.environment.registry_address() != self.request.registry_address {
            return Ok(None);
        }
        let is_later = |number: i64| self.base.is_none_or(|base| number > base);
        let Some(held) = client
            .lookup(name, &self.content.proposal(remote))
            .await?
            .filter(|held| is_later(held.version))
        else {
            return Ok(None);
        };
        if self.request.maybe_landed {
            return Ok(Some(held));
        }
        let mut later = client.version_numbers(name).await?;
        later.retain(|&number| is_later(number));
        Ok((later == [held.version]).then_some(held))
    }
}

/// What stands between the request and the registry, judged on rows read under the write lock.
async fn obstacle(tx: &mut Tx, id: RequestId, basis: Basis) -> Result<Option<Outcome>> {
    let request = find(tx, id).await?;
    let environment = environments::find(tx, &request.environment).await?;
    let name = &environment.name;

    let out_of_order = match &request.source_environment {
        None => must_take_direct_requests(&environment).err().map(|refusal| refusal.to_string()),
        from if *from != environment.promotes_from => {
            Some(format!("{name} no longer promotes from where this version came from."))
        }
        Some(_) => None,
    };
    if let Some(reason) = out_of_order {
        return Ok(Some(Outcome::Refused(reason)));
    }
    let reason = if environment.registry_address() != request.registry_address {
        format!("{name} now points at another registry or prefix than the one reviewed.")
    } else if basis.base.as_ref().map(|base| base.id) != request.base_version_id {
        format!("The subject has changed since the review: {name} {} now.", basis.standing())
    } else if !reviewers::policy_is_met(tx, &request).await? {
        format!(
            "The approval no longer counts. It must come from a present member of {}.",
            request.subject.team
        )
    } else if basis.objections.is_empty() {
        return Ok(None);
    } else {
        return Ok(Some(Outcome::Refused(format!(
            "{name} would not take it. {}",
            basis.objections[..basis.objections.len().min(5)].join(" ")
        ))));
    };
    Ok(Some(Outcome::SentBack { reason, basis: Box::new(basis) }))
}

async fn set_maybe_landed(mut tx: Tx, id: RequestId, maybe: bool) -> Result<()> {
    sql!("UPDATE requests SET maybe_landed = $2 WHERE id = $1", id, maybe).run(&mut tx).await?;
    tx.commit_bookkeeping().await
}

impl Workflow {
    pub(super) async fn push(&self, push: &Push, job: &Job) -> Result<Outcome, Trouble> {
        let Push { request, content, environment, .. } = push;
        let remote = self.remote(environment, &request.subject.name)?;
        // First, since an earlier try may have landed and would look like someone else's change.
        if let Some(held) = push.landed(&remote).await? {
            return Ok(Outcome::Landed(held));
        }
        let basis = self.read_basis(&request.subject, environment, content).await?;

        // An earlier try can become visible at any moment, also while the basis was being read.
        if request.maybe_landed
            && let Some(held) = push.landed(&remote).await?
        {
            return Ok(Outcome::Landed(held));
        }

        // Last before the push. A worker that has lost its job meanwhile stops here.
        let mut tx = self.db.write().await?;
        job.renew(&mut tx).await?;
        if let Some(outcome) = obstacle(&mut tx, request.id, basis).await? {
            return Ok(outcome);
        }
        set_maybe_landed(tx, request.id, true).await?;

        let pushed = remote.client.register(&remote.name, &content.proposal(&remote)).await;
        if pushed.as_ref().is_err_and(|error| !matches!(error, RegistryError::Unavailable { .. })) {
            set_maybe_landed(self.db.write().await?, request.id, request.maybe_landed).await?;
        }
        Ok(Outcome::Landed(pushed?))
    }

    /// A push whose answer was lost may be live. Closing or revising its request would leave an
    /// approved schema in the registry that nobody is told of.
    pub(super) async fn must_not_have_landed(
        &self,
        action: Action,
        actor: &Actor,
        id: RequestId,
    ) -> Result<()> {
        if !action.permit(&mut *self.db.read().await?, actor, id).await?.maybe_landed {
            return Ok(());
        }
        let push = Push::load(&mut *self.db.read().await?, id).await?;
        let look = async {
            push.landed(&self.remote(&push.environment, &push.request.subject.name)?).await
        };
        match look.await.map_err(|error| unable_to_validate(&push.environment, &error))? {
            None => Ok(()),
            Some(held) => {
                let message = format!(
                    "It did reach the registry, as version {}. Retry, to finish publishing it.",
                    held.version
                );
                Err(Code::WrongState.because(message).into())
            }
        }
    }
}
