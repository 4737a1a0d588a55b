//! Requests that add no schema: setting a subject's compatibility level, or deleting a version.

use countersign_registry::Mode;
use countersign_schema::Level;

use super::new_schema::Filing;
use super::{must_have_none_open, target};
use crate::base::{Explain, input};
use crate::catalog::environments::unable_to_validate;
use crate::catalog::{Environment, RemoteSubject, Subject, environments};
use crate::mirror::versions::{self, claims};
use crate::requests::check::{self, ReviewBase};
use crate::requests::model::{self, Author, EventKind, Kind, Request, SubjectOperation, is_weaker};
use crate::requests::policy::{conclude, exceptions};
use crate::{Actor, Context, Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct NewSubjectOperation<'a> {
    pub subject: &'a str,
    pub environment: &'a str,
    /// Needed to delete, or to weaken a level.
    pub reason: &'a str,
}

/// With `None` the subject goes back to the registry's global level.
pub async fn request_level(
    cx: &Context,
    actor: &Actor,
    new: &NewSubjectOperation<'_>,
    level: Option<Level>,
) -> Result<Request> {
    let (subject, environment, review_base) = read_for_operation(cx, actor, new).await?;
    let levels = async {
        let RemoteSubject { client, name, .. } =
            environments::remote(cx, &environment, &subject.name).await?;
        tokio::try_join!(client.own_level(&name), client.inherited_level(&name))
    };
    let (own, global) = levels.await.map_err(|error| unable_to_validate(&environment, &error))?;
    if own == level {
        refuse!(Invalid.at("level"), "That is its compatibility level already. Choose another.");
    }
    let target = level.or(global).ok_or_else(|| {
        Error::invalid("level", "The registry does not tell its global level. Name a level.")
    })?;
    let reason = is_weaker(target, review_base.level).then_some(new.reason);
    let force = exceptions::force(&environment, reason)?;
    let operation =
        SubjectOperation::SetCompatibility { level: target, is_inherited: level.is_none() };
    let filing = Filing::of(&subject, &environment, &review_base);
    file_operation(cx, actor, filing, operation, force, new.reason).await
}

pub async fn request_deletion(
    cx: &Context,
    actor: &Actor,
    new: &NewSubjectOperation<'_>,
    number: i64,
) -> Result<Request> {
    let (subject, environment, review_base) = read_for_operation(cx, actor, new).await?;
    let force = exceptions::force(&environment, Some(new.reason))?;
    let version = versions::version(&cx.db, &subject, &environment.name, number).await;
    let operation = SubjectOperation::DeleteVersion { id: version.named_in("version")?.id, number };
    if let Some(objection) = check::objection_to(cx, operation, &subject, &environment)
        .await
        .map_err(|error| error.in_validating(&environment))?
    {
        refuse!(InUse, "{objection}");
    }
    let filing = Filing::of(&subject, &environment, &review_base);
    file_operation(cx, actor, filing, operation, force, new.reason).await
}

async fn read_for_operation(
    cx: &Context,
    actor: &Actor,
    new: &NewSubjectOperation<'_>,
) -> Result<(Subject, Environment, ReviewBase)> {
    let (subject, environment) =
        target(&cx.db, actor, new.subject, new.environment, "environment").await?;
    exceptions::must_have_levels_and_deletion(&environment)?;
    check::must_stay_inside(&cx.db, &subject.name, &environment).await?;
    must_have_none_open(&cx.db, &subject, &environment).await?;
    let reading = versions::must_refresh(cx, &subject, &environment).await?;
    check::must_be_in_mode(cx, &[Mode::ReadWrite, Mode::Import], &subject, &environment).await?;
    let mut conn = cx.db.read();
    claims::must_hold(&mut conn, &subject, &environment).await?;
    let latest = versions::latest(&mut conn, subject.id, environment.id).await?;
    let review_base = ReviewBase::without_schema(&environment, latest, reading.level);
    Ok((subject, environment, review_base))
}

async fn file_operation(
    cx: &Context,
    actor: &Actor,
    filing: Filing<'_>,
    operation: SubjectOperation,
    force: Option<String>,
    remarks: &str,
) -> Result<Request> {
    let remarks = input::prose("remarks", remarks)?;
    let (kind, level, is_inherited, version) = match operation {
        SubjectOperation::SetCompatibility { level, is_inherited } => {
            (Kind::ChangeLevel, Some(<&str>::from(level)), is_inherited, None)
        }
        SubjectOperation::DeleteVersion { id, .. } => (Kind::Delete, None, false, Some(id)),
    };
    transaction!(cx.db.write(), |tx| {
        let id = filing.insert(&mut tx, actor, kind).await?;
        let query = "UPDATE requests
        SET target_level = $2, target_is_inherited = $3, target_version_id = $4 WHERE id = $1";
        sql!(query, id, level, is_inherited, version).run(&mut tx).await?;
        insert!(&mut tx, revisions => {
            request_id: id, number: 1, author_id: actor.id, format: "", schema_text: "",
            fingerprint: "", remarks, force_reason: force, created_at: tx.now(),
        })
        .await?;
        for author in Author::all_behind(actor) {
            author.add_to(&mut tx, id).await?;
        }
        let request = model::find(&mut tx, id).await?;
        conclude(&cx.settings, tx, request, Some(actor), EventKind::Submitted, &remarks).await
    })
}
