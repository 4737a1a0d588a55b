//! Registering a schema, and looking one up.

use std::time::Duration;

use axum::body::Body;
use countersign_registry::wire::{Answer, Failure, SchemaBody};
use countersign_workflow::catalog::LinkRole;
use countersign_workflow::gateway::Registration;
use countersign_workflow::requests::{Request, State};
use countersign_workflow::usage::Fetched;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::time::timeout;

use crate::call::Call;
use crate::memory::{Decision, Held};
use crate::refusal::{INVALID_SUBJECT, NOT_APPROVED, Refusal, Result, UNAVAILABLE};

/// Confluent's clients give up after 60 seconds in Java and 30 in Python.
const WAIT_FOR_PUBLISHING: Duration = Duration::from_secs(20);

impl Held {
    /// Leaves out the schema, which a client would keep in place of its own.
    fn in_reply(reply: &Value) -> Self {
        let ids = ["id", "guid"].into_iter().filter_map(|key| Some((key, reply.get(key)?.clone())));
        Self { ids: ids.collect(), number: reply["version"].as_i64() }
    }
}

impl Call {
    fn key_of(&self, purpose: &str, subject: &str, schema: &SchemaBody) -> [u8; 32] {
        let (upstream, token) = (&*self.upstream.identity, self.caller.token.id);
        let call = json!([purpose, upstream, token, subject, self.flag("normalize"), schema]);
        Sha256::digest(call.to_string()).into()
    }

    async fn numbered(&self, subject: &str, number: i64) -> Result<Value> {
        let path = format!("{}/versions/{number}", self.upstream.path("/subjects", subject));
        self.get(&self.with_format(path)).await
    }

    async fn held_by_meaning(&self, subject: &str, schema: &SchemaBody) -> Result<Option<Held>> {
        let workflow = &self.gateway.workflow;
        match workflow.version_by_meaning(&self.upstream, subject, schema).await? {
            Some(number) => Ok(Some(Held::in_reply(&self.numbered(subject, number).await?))),
            None => Ok(None),
        }
    }

    async fn held(&self, subject: &str, schema: &SchemaBody) -> Result<Option<Held>> {
        let path = self.with_query(self.upstream.path("/subjects", subject), &["normalize"]);
        let body = json!(self.upstream.for_registry(schema));
        let reply = self.upstream.client()?.relay(&path, Some(&body)).await?;
        // A registry that keeps no metadata and rules also looks past them.
        let is_whole = |found: &Value| {
            serde_json::from_value(found.clone())
                .is_ok_and(|found: SchemaBody| found.data_contract.covers(&schema.data_contract))
        };
        // Karapace answers 500 where a reference is missing, so a failure proves no outage.
        match reply.into_result().ok().and_then(|found| self.renamed(found).ok()).filter(is_whole) {
            Some(found) => Ok(Some(Held::in_reply(&found))),
            None => self.held_by_meaning(subject, schema).await,
        }
    }

    /// The error is a request that the client has to wait for, and whether it is for this schema.
    async fn try_registering(
        &self,
        subject: &str,
        schema: &SchemaBody,
    ) -> Result<Result<Held, (Request, bool)>> {
        if let Some(held) = self.held(subject, schema).await? {
            return Ok(Ok(held));
        }
        let (workflow, token) = (&self.gateway.workflow, &self.caller.token);
        let _turn = self.caller.activity.filing.lock().await;
        let normalize = self.flag("normalize");
        let filing =
            workflow.register_for_client(token, &self.upstream, subject, schema, normalize);
        Ok(match filing.await? {
            Registration::Held(number) => {
                Ok(Held::in_reply(&self.numbered(subject, number).await?))
            }
            Registration::PassedThrough(reply) => Ok(Held::in_reply(&reply.into_result()?)),
            Registration::Requested(request) => Err((request, true)),
            Registration::Behind(request) => Err((request, false)),
        })
    }

    async fn decide(&self, subject: &str, schema: &SchemaBody) -> Result<Decision> {
        let mut outcome = self.try_registering(subject, schema).await?;
        // Once for a request that is in the way, and once for its own.
        for _ in 0..2 {
            let Err((Request { id, state: State::Publishing, .. }, _)) = outcome else { break };
            match timeout(WAIT_FOR_PUBLISHING, self.gateway.workflow.await_publishing(id)).await {
                Ok(ended) => ended?,
                Err(_) => break,
            }
            outcome = self.try_registering(subject, schema).await?;
        }
        Ok(match outcome {
            Ok(held) => Decision { answer: Ok(held), request: None },
            Err((request, is_own)) => Decision {
                answer: Err(self.not_approved(subject, &request, is_own)),
                request: Some(request.progress()),
            },
        })
    }

    /// The link comes last and bare, since it is copied out of a stack trace.
    fn not_approved(&self, subject: &str, request: &Request, is_own: bool) -> Refusal {
        let Request { id, environment, state, .. } = request;
        let (owners, in_words) = (&request.subject.team, state.in_words());
        let news = match state {
            _ if !is_own && request.subject.name == subject => format!(
                "Request #{id}, which asks for something else there, is {in_words}. It must be \
                 closed first."
            ),
            _ if !is_own => format!(
                "It refers to `{}`, whose request #{id} is {in_words}. That must be published \
                 first.",
                request.subject.name
            ),
            State::Declined => format!(
                "It was declined in request #{id}. Change the schema, or submit it yourself."
            ),
            State::Withdrawn => format!(
                "Request #{id} for it was withdrawn. If this call is still made ten minutes after \
                 that, it files another."
            ),
            State::Pending => format!(
                "Request #{id} is waiting for review by {owners}, and this call will succeed once \
                 it is published."
            ),
            _ => format!("Request #{id} for it is {in_words}."),
        };
        let link = self.gateway.workflow.link_to(&request.path());
        // Clients try a 503 again by themselves.
        let code = if *state == State::Publishing { UNAVAILABLE } else { NOT_APPROVED };
        Refusal::new(
            code,
            format!("`{subject}` in {environment} does not hold this schema. {news} See {link}"),
        )
    }

    fn note_producer(&self, subject: &str, reply: &Value) {
        if let Some(id) = reply["id"].as_i64() {
            self.note(LinkRole::Producer, &Fetched::Id { id, subject: Some(subject.to_owned()) });
        }
    }
}

pub async fn register(call: Call, body: Body) -> Result<Answer> {
    let subject = call.subject().map_err(|_| {
        let environment = &call.upstream.environment.name;
        Refusal::new(INVALID_SUBJECT, format!("No subject in {environment} can have this name."))
    })?;
    let schema = call.schema_in(body).await?;
    let (key, own) =
        (call.key_of("register", subject, &schema), (call.clone(), subject.to_owned()));
    let deciding = async move {
        let decision = own.0.decide(&own.1, &schema).await;
        decision.unwrap_or_else(|refusal| Decision { answer: Err(refusal), request: None })
    };
    let Held { ids, .. } = call.decided_once(key, Box::pin(deciding)).await?;
    call.note_producer(subject, &ids);
    Ok(Answer(ids))
}

/// It files nothing, since tools and deserializers look schemas up too.
pub async fn look_up(call: Call, body: Body) -> Result<Answer> {
    let (subject, schema) = (call.subject()?, call.schema_in(body).await?);
    let path = call.with_query(call.upstream.path("/subjects", subject), &["normalize", "deleted"]);
    let found = match call.post(&call.with_format(path), &schema).await {
        Ok(found) => found,
        Err(miss) => {
            let key = call.key_of("look up", subject, &schema);
            let own = (call.clone(), subject.to_owned());
            let deciding = async move {
                let held = own.0.held_by_meaning(&own.1, &schema).await;
                let answer = held.and_then(|held| held.ok_or_else(|| Failure::no_schema().into()));
                Decision { answer, request: None }
            };
            match call.decided_once(key, Box::pin(deciding)).await {
                Ok(Held { number: Some(number), .. }) => call.numbered(subject, number).await?,
                // A client may remember a 404, so it gets none that we are not sure of.
                Err(refusal) if refusal.is_outage() => return Err(refusal),
                _ => return Err(miss),
            }
        }
    };
    let found = call.as_asked(found, None).await?;
    call.note_producer(subject, &found);
    Ok(Answer(found))
}
