//! A new revision starts a new round, which voids every approval.

use super::new_schema::add_revision;
use super::promote::{Together, content_to_promote, version_to_promote};
use crate::base::{Conn, edit, input};
use crate::catalog::environments;
use crate::requests::check::{self, SchemaFile, Validated};
use crate::requests::model::{
    self, Content, EventKind, Kind, Request, Revision, State, pending_references,
};
use crate::requests::policy::{Action, conclude, exceptions, must_take_direct_requests};
use crate::{Actor, Context, RequestId, Result};

#[derive(Clone, Copy, Debug)]
pub enum Revised<'a> {
    Schema(SchemaFile<'a>),
    /// For a promotion: another version of the environment's parent.
    Version(i64),
}

/// Runs every check of [`revise`] without filing a revision.
pub async fn validate_revision(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    revised: Revised<'_>,
    force: Option<&str>,
) -> Result<Validated> {
    check::must_not_have_landed(cx, Action::Revise, actor, id).await?;
    let request = model::request(&cx.db, id).await?;
    must_be_revisable_alone(&mut cx.db.read(), &request).await?;
    let environment = environments::environment(&cx.db, &request.environment).await?;
    let from = environment.promotes_from.as_deref().unwrap_or(&environment.name);
    let content = match (revised, request.kind) {
        (Revised::Schema(file), Kind::Register) => {
            match request.emergency_reason {
                Some(_) => exceptions::must_allow_emergencies(&environment)?,
                None => must_take_direct_requests(&environment)?,
            }
            let before = model::revision(&cx.db, id, request.revision).await?;
            let wanted = before.references.as_wanted();
            let file = SchemaFile { references: file.references.or(Some(&wanted)), ..file };
            check::content_revising(cx, &request.subject, &environment, file, &before.data_contract)
                .await?
        }
        (Revised::Version(number), Kind::Promote) => {
            let (source, version) =
                version_to_promote(cx, &request.subject, from, &environment, Some(number)).await?;
            content_to_promote(
                cx,
                &request.subject,
                &version,
                (&source, &environment),
                &Together::default(),
            )
            .await?
        }
        (Revised::Schema(_), Kind::Promote) => {
            refuse!(
                PromotionOrder.at("schema"),
                "A promotion carries a version unchanged. Pick one of {from}."
            );
        }
        _ => {
            refuse!(Invalid.at("version"), "This is no promotion. Send a schema.");
        }
    };
    let content = Content { force: exceptions::force(&environment, force)?, ..content };
    check::validate(cx, request.subject, environment, content).await
}

/// `started_from` is the revision that was edited, so that a stale edit is refused.
pub async fn revise(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    revised: Revised<'_>,
    force: Option<&str>,
    remarks: &str,
    started_from: Option<i64>,
) -> Result<Request> {
    let validated = validate_revision(cx, actor, id, revised, force).await?;
    file_revision(cx, actor, id, validated, remarks, started_from).await
}

pub(super) async fn file_revision(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    Validated { review_base, content, .. }: Validated,
    remarks: &str,
    started_from: Option<i64>,
) -> Result<Request> {
    let remarks = input::prose("remarks", remarks)?;
    transaction!(model::lock(&cx.db, id), |tx| {
        let mut request = Action::Revise.permit(&mut tx, actor, id).await?;
        must_be_revisable_alone(&mut tx, &request).await?;
        let last = Revision::find(&mut tx, id, request.revision).await?;
        edit::must_be_current("the request", started_from, request.revision, last.is_from(actor))?;
        let reviewed = model::revision::reviewed(&mut tx, id).await?;
        let is_same = last.schema.lines().eq(content.text.lines())
            && last.references.direct == content.references.direct
            && last.force_reason.is_some() == content.force.is_some()
            && reviewed.is_same_as(&review_base.data_contract);
        if is_same && request.state == State::ChangesRequested {
            refuse!(
                Invalid,
                "This is the same as revision {}, to which a reviewer asked for changes. Change it, or \
            answer in a comment. The reviewer can then put it back to review as it is.",
                request.revision
            );
        }
        let revision = request.revision + 1;
        add_revision(&mut tx, id, revision, actor, &content, &remarks).await?;
        request.start_round(&mut tx, revision, &review_base, None).await?;
        conclude(&cx.settings, tx, request, Some(actor), EventKind::Revised, &remarks).await
    })
}

/// A member of a change set holds the texts that it imports from the others, as they were reviewed.
async fn must_be_revisable_alone(conn: &mut Conn, request: &Request) -> Result<()> {
    let tied = pending_references::tied_subjects(conn, request.change_set_id).await?;
    if tied.contains(&request.subject.name) {
        refuse!(
            WrongState,
            "Imports tie request #{} to others in change set #{}. Submit the set's files again, \
             so that they are revised together.",
            request.id,
            request.change_set_id
        );
    }
    Ok(())
}
