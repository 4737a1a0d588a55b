//! Filing a request for a new schema.

use crate::base::{Explain, Json, Lock, Tx, input};
use crate::catalog::{Environment, Subject, environments, subjects};
use crate::requests::check::{self, ReviewBase, SchemaFile, Validated};
use crate::requests::model::{
    Author, Content, EventKind, Kind, Request, State, find, open_on, revision,
};
use crate::requests::policy::{conclude, exceptions, must_take_direct_requests};
use crate::{Actor, Code, Context, Database, Refusal, RequestId, Result};

#[derive(Clone, Copy, Debug, Default)]
pub struct NewRequest<'a> {
    pub subject: &'a str,
    pub environment: &'a str,
    pub schema: SchemaFile<'a>,
    pub remarks: &'a str,
    /// The reason to register it even if the level forbids it.
    pub force: Option<&'a str>,
    /// The reason to go straight to an environment that takes only promotions.
    pub emergency: Option<&'a str>,
    pub commit_url: Option<&'a str>,
}

pub(super) fn already_open(subject: &Subject, environment: &Environment, which: &str) -> Refusal {
    Code::RequestAlreadyOpen.because(format!(
        "{which} is open for `{}` in {}. Revise that one, or wait until it is closed.",
        subject.name, environment.name
    ))
}

pub(super) async fn add_revision(
    tx: &mut Tx,
    request: RequestId,
    number: i64,
    author: &Actor,
    content: &Content,
    remarks: &str,
) -> Result<()> {
    let mut authors = content.co_authors.clone();
    // A pipeline sends a declined file again with the next commit, in the name of that one's author.
    if author.service_team().is_some() && content.source.is_none() {
        authors.extend(Author::of_closed_requests_like(tx, request, &content.text).await?);
    }
    for each in authors.into_iter().chain(Author::all_behind(author)) {
        each.add_to(tx, request).await?;
    }
    let other_teams = Vec::from_iter(author.token.iter().flat_map(|it| &it.team_ids).skip(1));
    insert!(tx, revisions => {
        request_id: request, number, author_id: author.id, format: <&str>::from(content.format),
        schema_text: content.text, fingerprint: content.fingerprint, remarks,
        source_version_id: content.source, references_json: Json(&content.references.direct),
        imports_json: Json(&content.references.imports), force_reason: content.force,
        created_at: tx.now(), commit_url: content.commit_url, file: content.file,
        service_team_id: author.service_team(), data_contract_json: Json(&content.data_contract),
        other_team_ids_json: Json(&other_teams),
    })
    .await
    .map(drop)
}

/// What is needed to insert a request of any kind.
#[derive(Clone, Copy)]
pub(super) struct Filing<'a> {
    pub subject: &'a Subject,
    pub environment: &'a Environment,
    pub review_base: &'a ReviewBase,
    pub emergency: Option<&'a str>,
}

impl<'a> Filing<'a> {
    pub fn of(subject: &'a Subject, environment: &'a Environment, base: &'a ReviewBase) -> Self {
        Self { subject, environment, review_base: base, emergency: None }
    }

    pub async fn insert(self, tx: &mut Tx, actor: &Actor, kind: Kind) -> Result<RequestId> {
        let Self { subject, environment, review_base, emergency } = self;
        // It may have been archived while the registry was being asked.
        subjects::find(tx, &subject.name).await?.must_take_requests()?;
        let id = RequestId(tx.next_id("requests").await?);
        insert!(tx, requests => {
            id, subject_id: subject.id, environment_id: environment.id, kind,
            state: State::Pending, requester_id: actor.id, revision: 1, round: 1,
            base_version_id: review_base.base.as_ref().map(|base| base.id),
            compared_version_id: review_base.deleted.as_ref().map(|deleted| deleted.id),
            registry_address: review_base.registry_address,
            level: review_base.level.map(<&str>::from), objections_json: "[]",
            explanation_json: review_base.explanation_json()?, emergency_reason: emergency,
            created_at: tx.now(), updated_at: tx.now(), gateway_token_id: actor.gateway_token(),
        })
        .await
        .on_duplicate(|| already_open(subject, environment, "Another request"))?;
        revision::put_to_review(tx, id, &review_base.data_contract).await?;
        Ok(id)
    }
}

/// Validates without filing, and so also works while another request is open.
pub async fn validate_request(
    cx: &Context,
    actor: &Actor,
    new: &NewRequest<'_>,
) -> Result<Validated> {
    validate_new(cx, actor, new, false).await
}

pub async fn submit(cx: &Context, actor: &Actor, new: &NewRequest<'_>) -> Result<Request> {
    let validated = validate_new(cx, actor, new, true).await?;
    file(cx, actor, Kind::Register, &validated, new.remarks).await
}

pub(super) async fn validate_new(
    cx: &Context,
    actor: &Actor,
    new: &NewRequest<'_>,
    is_to_be_filed: bool,
) -> Result<Validated> {
    let (subject, environment) =
        target(&cx.db, actor, new.subject, new.environment, "environment").await?;
    let emergency = exceptions::emergency(&environment, new.emergency)?;
    if emergency.is_none() {
        must_take_direct_requests(&environment)?;
    }
    let force = exceptions::force(&environment, new.force)?;
    let content = Content {
        force,
        commit_url: new.commit_url.map(input::web_link).transpose()?,
        ..check::content_of(cx, &subject, &environment, new.schema).await?
    };
    if is_to_be_filed {
        must_have_none_open(&cx.db, &subject, &environment).await?;
    }
    Ok(Validated { emergency, ..check::validate(cx, subject, environment, content).await? })
}

pub async fn target(
    db: &Database,
    actor: &Actor,
    subject: &str,
    environment: &str,
    field: &'static str,
) -> Result<(Subject, Environment)> {
    actor.must_be_in_a_team()?;
    let mut conn = db.read();
    let subject = subjects::find(&mut conn, subject).await.named_in("subject")?;
    subject.must_take_requests()?;
    Ok((subject, environments::find(&mut conn, environment).await.named_in(field)?))
}

/// Refuses early and names the open request. The unique index is what prevents a race.
pub async fn must_have_none_open(
    db: &Database,
    subject: &Subject,
    environment: &Environment,
) -> Result<()> {
    match open_on(&mut db.read(), subject.id, environment.id).await? {
        Some(open) => Err(already_open(
            subject,
            environment,
            &format!("Request #{} by {}", open.id, open.requester),
        )
        .into()),
        None => Ok(()),
    }
}

pub async fn file(
    cx: &Context,
    actor: &Actor,
    kind: Kind,
    validated: &Validated,
    remarks: &str,
) -> Result<Request> {
    let remarks = input::prose("remarks", remarks)?;
    transaction!(cx.db.write_on(Lock::Subject(validated.subject.id)), |tx| {
        let id = insert_request(&mut tx, actor, kind, validated, &remarks).await?;
        let request = find(&mut tx, id).await?;
        conclude(&cx.settings, tx, request, Some(actor), EventKind::Submitted, &remarks).await
    })
}

pub(super) async fn insert_request(
    tx: &mut Tx,
    actor: &Actor,
    kind: Kind,
    Validated { subject, environment, review_base, content, emergency }: &Validated,
    remarks: &str,
) -> Result<RequestId> {
    let filing = Filing { subject, environment, review_base, emergency: emergency.as_deref() };
    let id = filing.insert(tx, actor, kind).await?;
    add_revision(tx, id, 1, actor, content, remarks).await.map(|()| id)
}
