//! What a request is reviewed against. When that changes, a new round of review starts, and an
//! approval belongs to one round.

use countersign_registry::{DryRun, RegistryError};
use countersign_schema::{Explanation, Level};

use super::objection_to;
use super::validate::{Answer, ask_registry};
use crate::base::{Conn, Tx};
use crate::catalog::environments::unable_to_validate;
use crate::catalog::{Environment, Subject, subjects};
use crate::impact::findings::{self, Candidate, Findings};
use crate::mirror::{HeldDataContract, PENDING_VERSION, Reading, Version, references, versions};
use crate::requests::model::{Content, NewState, Operation, Request, revision};
use crate::{Context, Database, Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct ReviewBase {
    pub registry_address: String,
    /// The subject's latest version.
    pub base: Option<Version>,
    /// A version after that one which was deleted. Its data is still on the topic.
    pub deleted: Option<Version>,
    pub level: Option<Level>,
    /// The metadata and rules that the new version would have.
    pub data_contract: HeldDataContract,
    pub explanation: Option<Explanation>,
    /// Why the registry would refuse the change. Empty if it would accept it.
    pub objections: Vec<String>,
    /// Whether the schema is forced and incompatible, so the level must be NONE for the push.
    pub needs_override: bool,
}

/// Separates a registry's errors, which may be temporary, from our own.
pub(crate) enum CheckError {
    Registry(RegistryError),
    Internal(Error),
}

impl CheckError {
    pub fn in_validating(self, environment: &Environment) -> Error {
        match self {
            Self::Registry(error) => unable_to_validate(environment, &error),
            Self::Internal(error) => error,
        }
    }
}

impl From<RegistryError> for CheckError {
    fn from(error: RegistryError) -> Self {
        Self::Registry(error)
    }
}

impl From<Error> for CheckError {
    fn from(error: Error) -> Self {
        Self::Internal(error)
    }
}

impl Request {
    /// Sets the request back to pending in a new round, so that earlier approvals no longer count.
    pub(crate) async fn start_round(
        &mut self,
        tx: &mut Tx,
        revision: i64,
        review_base: &ReviewBase,
        reason: Option<&str>,
    ) -> Result<()> {
        sql!(
            "UPDATE requests SET round = round + 1, revision = $2, base_version_id = $3,
                 registry_address = $4, level = $5, objections_json = $6,
                 explanation_json = $7, compared_version_id = $8, maybe_landed = 0
             WHERE id = $1",
            self.id,
            revision,
            review_base.base.as_ref().map(|base| base.id),
            review_base.registry_address,
            review_base.level.map(<&str>::from),
            serde_json::to_string(&review_base.objections).map_err(Error::fault)?,
            review_base.explanation_json()?,
            review_base.deleted.as_ref().map(|deleted| deleted.id),
        )
        .run(tx)
        .await?;
        revision::put_to_review(tx, self.id, &review_base.data_contract).await?;
        self.move_to(tx, NewState::Pending(reason)).await
    }
}

impl ReviewBase {
    pub fn without_schema(
        environment: &Environment,
        base: Option<Version>,
        level: Option<Level>,
    ) -> Self {
        let registry_address = environment.registry_address();
        Self {
            registry_address,
            base,
            deleted: None,
            level,
            data_contract: HeldDataContract::default(),
            explanation: None,
            objections: Vec::new(),
            needs_override: false,
        }
    }

    /// Compares `content` with our copy of the versions. `dry_run` is the registry's own check.
    pub async fn new(
        db: &Database,
        (subject, environment): (&Subject, &Environment),
        reading @ &Reading { level, .. }: &Reading,
        content: &Content,
        dry_run: DryRun,
    ) -> Result<Self> {
        let mut conn = db.read();
        let mut history = versions::live(&mut conn, subject.id, environment.id).await?;
        let deleted = versions::deleted_last(&mut conn, subject.id, environment.id).await?;
        let data_contract = content.held_after(&mut conn, reading).await?;
        drop(conn);
        let bare = Self::without_schema(environment, history.last().cloned(), level);
        history.extend(deleted.clone());
        let proposed = (content.to_source(), &data_contract.whole);
        let explanation = versions::explain(proposed, history, level).await?;
        let ours = explanation.as_ref().map(Explanation::conflicts).unwrap_or_default();
        let dry_run = match content.references.has_pending() && !ours.is_empty() {
            true => DryRun::Fails(Vec::new()),
            false => dry_run,
        };
        let needs_override = content.force.is_some() && dry_run != DryRun::Passes;
        // Prefer our own reasons to the registry's, since ours name the field and the fix.
        let objections = match dry_run {
            DryRun::Passes => Vec::new(),
            DryRun::Fails(_) if needs_override => Vec::new(),
            DryRun::Fails(_) if !ours.is_empty() => ours,
            DryRun::Fails(theirs) if !theirs.is_empty() => theirs,
            DryRun::Fails(_) => vec!["The registry gives no reason.".to_owned()],
        };
        Ok(Self { deleted, data_contract, explanation, objections, needs_override, ..bare })
    }

    /// What the house rules and tags say of `content`.
    pub async fn findings(
        &self,
        conn: &mut Conn,
        subject: &Subject,
        content: &Content,
    ) -> Result<Findings> {
        let candidate = Candidate {
            subject: subject.name.clone(),
            topic: subject.topic.clone(),
            source: content.to_source(),
            data_contract: self.data_contract.whole.clone(),
            base: self.deleted.clone().or_else(|| self.base.clone()),
            level: self.level.filter(|_| content.force.is_none()),
            is_promotion: content.source.is_some(),
        };
        findings::of_schema(conn, candidate).await
    }

    pub fn explanation_json(&self) -> Result<String> {
        serde_json::to_string(&self.explanation).map_err(Error::fault)
    }

    /// The end of a sentence that starts with the environment, as in "PRD is at version 3".
    pub fn in_words(&self) -> String {
        self.base
            .as_ref()
            .map_or("has no versions".to_owned(), |base| format!("is at version {}", base.number))
    }
}

/// Reads the subject afresh, and asks the registry about `operation`.
pub async fn read_review_base(
    cx: &Context,
    subject: &Subject,
    environment: &Environment,
    operation: &Operation,
) -> Result<ReviewBase, CheckError> {
    let reading = versions::take_reading(cx, subject, environment).await??;
    let record = async || {
        if reading.is_news() {
            let mut tx = cx.db.write().await?;
            reading.record(&mut tx, subject, environment).await?;
            tx.commit_bookkeeping().await?;
        }
        versions::latest(&mut cx.db.read(), subject.id, environment.id).await
    };
    let content = match operation {
        Operation::Register(content) => content,
        &Operation::OnSubject(operation) => {
            let review_base =
                ReviewBase::without_schema(environment, record().await?, reading.level);
            let objections = objection_to(cx, operation, subject, environment).await?;
            return Ok(ReviewBase { objections: objections.into_iter().collect(), ..review_base });
        }
    };
    let (dry_run, objection) = match changed_references(cx, subject, environment, content).await? {
        Some(objection) => (DryRun::Passes, Some(objection)),
        None => match ask_registry(cx, &subject.name, environment, content, &reading).await? {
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

    record().await?;
    let mut review_base =
        ReviewBase::new(&cx.db, (subject, environment), &reading, content, dry_run).await?;
    review_base.objections.extend(objection);
    Ok(review_base)
}

/// A reference is only a number, and after a permanent delete that can stand for other content.
async fn changed_references(
    cx: &Context,
    subject: &Subject,
    environment: &Environment,
    content: &Content,
) -> Result<Option<String>, CheckError> {
    let mut wanted = content.references.as_wanted();
    wanted.retain(|each| each.version != Some(PENDING_VERSION));
    for each in &wanted {
        versions::refresh(cx, &subjects::subject(&cx.db, &each.subject).await?, environment)
            .await??;
    }
    match references::resolve(&mut cx.db.read(), subject, environment, &wanted).await {
        // The texts are compared at its own push, when all of them are in the registry.
        Ok(_) if content.references.has_pending() => Ok(None),
        Ok(now) if now.hold_the_same_as(&content.references) => Ok(None),
        Ok(_) => {
            Ok(Some("A version that it refers to no longer holds what was reviewed.".to_owned()))
        }
        Err(Error::Refused(refusal)) => Ok(Some(refusal.message)),
        Err(fault) => Err(fault.into()),
    }
}
