//! A new revision starts a new round, which voids every approval.

use countersign_schema::Level;

use super::submit::{add_revision, must_take_direct_requests};
use super::{Action, EventKind, Request, RequestId, SchemaFile, State, Validated};
use crate::db::Tx;
use crate::environments::Environment;
use crate::versions::Version;
use crate::{Actor, Code, Error, Result, Workflow, input};

#[derive(Clone, Copy, Debug)]
pub enum Revised<'a> {
    Schema(SchemaFile<'a>),
    /// For a promotion: another version of the environment that it comes from.
    Version(i64),
}

/// What reviewers are shown a request against.
pub(super) struct Basis<'a> {
    pub environment: &'a Environment,
    pub base: Option<&'a Version>,
    pub level: Option<Level>,
    pub objections: &'a [String],
}

impl Request {
    /// Back to pending, for a review from scratch.
    pub(super) async fn start_round(
        &mut self,
        tx: &mut Tx,
        revision: i64,
        basis: Basis<'_>,
        reason: Option<&str>,
    ) -> Result<()> {
        sql!(
            "UPDATE requests SET round = round + 1, revision = $2, base_version_id = $3, registry_address = $4,
                                 level = $5, objections_json = $6
             WHERE id = $1",
            self.id, revision, basis.base.map(|base| base.id), basis.environment.registry_address(),
            basis.level.map(<&str>::from), serde_json::to_string(basis.objections).map_err(Error::fault)?,
        )
        .run(tx)
        .await?;
        self.move_to(tx, State::Pending, reason).await
    }
}

impl Workflow {
    /// Everything that [`Self::revise`] checks, and nothing filed.
    pub async fn validate_revision(
        &self,
        actor: &Actor,
        id: RequestId,
        revised: Revised<'_>,
    ) -> Result<Validated> {
        let request = Action::Revise.permit(&mut *self.db.read().await?, actor, id).await?;
        let environment = self.environment(&request.environment).await?;
        let content = match (revised, &request.source_environment) {
            (Revised::Schema(file), None) => {
                must_take_direct_requests(&environment)?;
                file.content().await?
            }
            (Revised::Version(number), Some(from)) => {
                self.content_to_promote(&request.subject, from, &environment, Some(number)).await?
            }
            (Revised::Schema(_), Some(from)) => {
                let message = format!(
                    "A promotion carries a version unchanged. Pick another version of {from}."
                );
                return Err(Code::PromotionOrder.because(message).at("schema").into());
            }
            (Revised::Version(_), None) => {
                return Err(Error::invalid("version", "This is no promotion. Send a schema."));
            }
        };
        self.validate(request.subject, environment, content).await
    }

    /// `started_from` is the revision that was edited, so that one edit does not bury another.
    pub async fn revise(
        &self,
        actor: &Actor,
        id: RequestId,
        revised: Revised<'_>,
        remarks: &str,
        started_from: Option<i64>,
    ) -> Result<Request> {
        let remarks = input::prose("remarks", remarks)?;
        let Validated { environment, base, level, content, .. } =
            self.validate_revision(actor, id, revised).await?;
        let mut tx = self.db.write().await?;
        let mut request = Action::Revise.permit(&mut tx, actor, id).await?;
        request.must_be_at(started_from.unwrap_or(request.revision))?;
        let revision = request.revision + 1;
        add_revision(&mut tx, id, revision, actor, &content, &remarks).await?;
        let basis =
            Basis { environment: &environment, base: base.as_ref(), level, objections: &[] };
        request.start_round(&mut tx, revision, basis, None).await?;
        self.conclude(tx, request, Some(actor), EventKind::Revised, &remarks).await
    }
}
