//! What a request is reviewed against. When that changes, a new round of review starts, and an
//! approval belongs to one round.

use countersign_registry::{DryRun, RegistryError};
use countersign_schema::{Explanation, Level};

use super::validate::Answer;
use super::{Action, Content, EventKind, Request, RequestId, Revision, State};
use crate::db::Tx;
use crate::environments::{Environment, unable_to_validate};
use crate::subjects::Subject;
use crate::versions::{self, Version};
use crate::{Actor, Error, Result, Workflow, references};

#[derive(Clone, Debug)]
pub(super) struct Basis {
    pub registry_address: String,
    /// The subject's latest version.
    pub base: Option<Version>,
    pub level: Option<Level>,
    pub explanation: Option<Explanation>,
    /// Why the registry would not add the content after it.
    pub objections: Vec<String>,
}

/// Keeps a registry's errors, which may pass, apart from our own.
pub(super) enum Trouble {
    Registry(RegistryError),
    Ours(Error),
}

impl From<RegistryError> for Trouble {
    fn from(error: RegistryError) -> Self {
        Self::Registry(error)
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

impl Request {
    /// Back to pending, with no approvals.
    pub(super) async fn start_round(
        &mut self,
        tx: &mut Tx,
        revision: i64,
        basis: &Basis,
        reason: Option<&str>,
    ) -> Result<()> {
        sql!(
            "UPDATE requests SET round = round + 1, revision = $2, base_version_id = $3,
                 registry_address = $4, level = $5, objections_json = $6,
                 explanation_json = $7, maybe_landed = 0
             WHERE id = $1",
            self.id,
            revision,
            basis.base.as_ref().map(|base| base.id),
            basis.registry_address,
            basis.level.map(<&str>::from),
            serde_json::to_string(&basis.objections).map_err(Error::fault)?,
            basis.explanation_json()?,
        )
        .run(tx)
        .await?;
        self.move_to(tx, State::Pending, reason).await
    }
}

impl Basis {
    /// `history` is the subject's live versions, and `dry_run` the registry's word on `content`.
    pub async fn new(
        environment: &Environment,
        history: Vec<Version>,
        level: Option<Level>,
        content: &Content,
        dry_run: DryRun,
    ) -> Result<Self> {
        let base = history.last().cloned();
        let explanation = versions::explain(content.to_source(), history, level).await?;
        let ours = explanation.as_ref().map(Explanation::conflicts).unwrap_or_default();
        // Our reasons where we have any, since they name the field and the fix.
        let objections = match dry_run {
            DryRun::Passes => Vec::new(),
            DryRun::Fails(_) if !ours.is_empty() => ours,
            DryRun::Fails(theirs) if !theirs.is_empty() => theirs,
            DryRun::Fails(_) => vec!["The registry gives no reason.".to_owned()],
        };
        let registry_address = environment.registry_address();
        Ok(Self { registry_address, base, level, explanation, objections })
    }

    pub fn explanation_json(&self) -> Result<String> {
        serde_json::to_string(&self.explanation).map_err(Error::fault)
    }

    /// To follow an environment's name.
    pub fn standing(&self) -> String {
        self.base
            .as_ref()
            .map_or("has no versions".to_owned(), |base| format!("is at version {}", base.number))
    }
}

impl Workflow {
    /// Reads the subject afresh, and asks the registry about `content`.
    pub(super) async fn read_basis(
        &self,
        subject: &Subject,
        environment: &Environment,
        content: &Content,
    ) -> Result<Basis, Trouble> {
        let reading = self.take_reading(subject, environment).await??;
        let (dry_run, objection) =
            match self.changed_references(subject, environment, content).await? {
                Some(objection) => (DryRun::Passes, Some(objection)),
                None => match self.ask_registry(subject, environment, content, &reading).await? {
                    Answer::New(dry_run) => (dry_run, None),
                    Answer::Holds(held) => (
                        DryRun::Passes,
                        Some(format!(
                            "The registry already holds this schema as version {}.",
                            held.version
                        )),
                    ),
                },
            };

        let mut tx = self.db.write().await?;
        reading.record(&mut tx, subject, environment).await?;
        let history = versions::live(&mut tx, subject.id, environment.id).await?;
        tx.commit_bookkeeping().await?;

        let mut basis = Basis::new(environment, history, reading.level, content, dry_run).await?;
        basis.objections.extend(objection);
        Ok(basis)
    }

    /// A reference is only a number, and after a permanent delete that can stand for other content.
    async fn changed_references(
        &self,
        subject: &Subject,
        environment: &Environment,
        content: &Content,
    ) -> Result<Option<String>, Trouble> {
        let wanted = content.references.as_wanted();
        for each in &wanted {
            self.refresh(&self.subject(&each.subject).await?, environment).await??;
        }
        match references::resolve(&mut *self.db.read().await?, subject, environment, &wanted).await
        {
            Ok(now) if now.hold_the_same_as(&content.references) => Ok(None),
            Ok(_) => Ok(Some(
                "A version that it refers to no longer holds what was reviewed.".to_owned(),
            )),
            Err(Error::Refused(refusal)) => Ok(Some(refusal.message)),
            Err(fault) => Err(fault.into()),
        }
    }

    /// Compares a pending request with the subject as it is now. It makes nobody an author.
    pub async fn rebase(&self, actor: &Actor, id: RequestId) -> Result<Request> {
        let read = Action::Rebase.permit(&mut *self.db.read().await?, actor, id).await?;
        let environment = self.environment(&read.environment).await?;
        let content =
            Revision::find(&mut *self.db.read().await?, id, read.revision).await?.into_content()?;
        let basis =
            self.read_basis(&read.subject, &environment, &content).await.map_err(|trouble| {
                match trouble {
                    Trouble::Registry(error) => unable_to_validate(&environment, &error),
                    Trouble::Ours(error) => error,
                }
            })?;

        let mut tx = self.db.write().await?;
        let mut request = Action::Rebase.permit(&mut tx, actor, id).await?;
        request.must_be_at(Some(read.revision))?;
        request.start_round(&mut tx, read.revision, &basis, None).await?;
        let body = format!("{} {} now.", environment.name, basis.standing());
        self.conclude(tx, request, Some(actor), EventKind::Rebased, &body).await
    }
}
