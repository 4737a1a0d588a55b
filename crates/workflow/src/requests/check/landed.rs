//! Whether a push whose answer was lost has reached the registry.

use countersign_registry::{RegistryError, StoredVersion};

use super::ReviewBase;
use crate::base::{Conn, JobKind, outbox};
use crate::catalog::environments::unable_to_validate;
use crate::catalog::{Environment, RemoteSubject, environments};
use crate::mirror::{HeldDataContract, versions};
use crate::requests::model::{
    NewState, Operation, Request, State, SubjectOperation, find, revision,
};
use crate::requests::policy::Action;
use crate::{Actor, Context, RequestId, Result};

pub(crate) struct Push {
    pub request: Request,
    pub operation: Operation,
    pub environment: Environment,
    pub data_contract: HeldDataContract,
    /// The number of the version that the reviewers compared with.
    base: Option<i64>,
}

#[derive(Clone)]
pub(crate) enum Outcome {
    Landed(StoredVersion),
    Done(SubjectOperation),
    /// The subject or the policy has changed, so the request needs a new review.
    SentBack {
        reason: String,
        review_base: Box<ReviewBase>,
    },
    Refused(String),
}

impl Push {
    pub async fn load(conn: &mut Conn, id: RequestId) -> Result<Self> {
        let request = find(conn, id).await?;
        Ok(Self {
            operation: Operation::of(conn, &request).await?,
            environment: environments::find(conn, &request.environment).await?,
            data_contract: revision::reviewed(conn, id).await?,
            base: versions::by_id(conn, request.base_version_id).await?.map(|base| base.number),
            request,
        })
    }

    /// Looks for the approved change in the registry. Unless our push `was_sent`, it counts only as
    /// the sole version after the review base: an equal one elsewhere is someone else's change.
    pub(crate) async fn landed(
        &self,
        was_sent: bool,
        remote @ RemoteSubject { client, name, .. }: &RemoteSubject,
    ) -> Result<Option<Outcome>, RegistryError> {
        if self.environment.registry_address() != self.request.registry_address {
            return Ok(None);
        }
        let content = match &self.operation {
            Operation::Register(content) if content.references.has_pending() => return Ok(None),
            Operation::Register(content) => content,
            &Operation::OnSubject(operation) => {
                return Ok((was_sent && operation.is_done(remote).await?)
                    .then_some(Outcome::Done(operation)));
            }
        };
        let is_later = |number: i64| self.base.is_none_or(|base| number > base);
        let Some(held) = client
            .lookup(name, &content.proposal(remote, &self.data_contract.whole))
            .await?
            .filter(|held| is_later(held.version))
        else {
            return Ok(None);
        };
        if was_sent {
            return Ok(Some(Outcome::Landed(held)));
        }
        let mut later = client.version_numbers(name).await?;
        later.retain(|&number| is_later(number));
        Ok((later == [held.version]).then_some(Outcome::Landed(held)))
    }
}

/// A push whose answer was lost may be live. Closing or revising its request would leave an
/// approved change in the registry that nobody is told of.
pub async fn must_not_have_landed(
    cx: &Context,
    action: Action,
    actor: &Actor,
    id: RequestId,
) -> Result<()> {
    let request = action.permit(&mut cx.db.read(), actor, id).await?;
    must_not_be_live(cx, &request).await
}

pub async fn must_not_be_live(cx: &Context, request: &Request) -> Result<()> {
    let Some(place) = record_if_live(cx, request).await? else { return Ok(()) };
    let advice = match request.state {
        State::Failed => "Retry, to finish publishing it.",
        _ => "That is being recorded now, so try again in a moment.",
    };
    refuse!(WrongState, "It did reach the registry{place}. {advice}");
}

/// Says where the request's push landed, if it did. If the request waits for its change set, the
/// worker records that at once, since the set may never become ready.
pub async fn record_if_live(cx: &Context, request: &Request) -> Result<Option<String>> {
    // Asking for the level already in force always looks done, and is harmless to abandon.
    let is_idle = request.target_level().is_some_and(|level| Some(level) == request.level());
    if !request.maybe_landed || is_idle {
        return Ok(None);
    }
    let push = Push::load(&mut cx.db.read(), request.id).await?;
    let look = async {
        push.landed(
            true,
            &environments::remote(cx, &push.environment, &push.request.subject.name).await?,
        )
        .await
    };
    let place = match look.await.map_err(|error| unable_to_validate(&push.environment, &error))? {
        None => return Ok(None),
        Some(Outcome::Landed(held)) => format!(", as version {}", held.version),
        Some(_) => String::new(),
    };
    if matches!(request.state, State::Pending | State::ChangesRequested) {
        let mut tx = cx.db.write().await?;
        request.clone().move_to(&mut tx, NewState::Publishing(None)).await?;
        outbox::enqueue(&mut tx, JobKind::Publish, request.id.0).await?;
        tx.commit_waking_workers().await?;
    }
    Ok(Some(place))
}
