//! An environment's registry as its clients see it: only its own subjects, under the names that
//! they have in the catalogue.

use std::sync::Arc;

use countersign_registry::wire::{Reply, SchemaBody, segment};
use countersign_registry::{Client, Reference, RegistryError, context_of};
use serde::Deserialize;
use serde_json::Value;

use crate::catalog::{Environment, environments};
use crate::{Context, Result};

const LONGEST_NAME: usize = 1000;
const DEFAULT_CONTEXT: &str = ":.:";

pub struct Upstream {
    pub environment: Environment,
    /// It changes whenever a name or an id may have come to mean something else.
    pub identity: Arc<str>,
    client: Result<Client, RegistryError>,
    all: Arc<[Environment]>,
}

pub async fn upstreams(cx: &Context) -> Result<Vec<Upstream>> {
    let all: Arc<[Environment]> = environments::environments(&cx.db).await?.into();
    let upstream = |environment: &Environment| {
        let sharing = all.iter().filter(|other| other.registry_url == environment.registry_url);
        let prefixes: Vec<&str> = sharing.map(|other| other.subject_prefix.as_str()).collect();
        Upstream {
            environment: environment.clone(),
            identity: format!("{} {prefixes:?}", environment.registry_address()).into(),
            client: environments::client_of(cx, environment),
            all: Arc::clone(&all),
        }
    };
    Ok(all.iter().map(upstream).collect())
}

impl Upstream {
    pub fn client(&self) -> Result<&Client, RegistryError> {
        self.client.as_ref().map_err(Clone::clone)
    }

    pub async fn get(&self, path: &str) -> Result<Reply, RegistryError> {
        self.client()?.relay(path, None).await
    }

    /// Such as `:.prd:`, or nothing for the default context.
    pub fn context(&self) -> &str {
        context_of(&self.environment.subject_prefix).unwrap_or_default()
    }

    /// The prefix that a client may also write itself, as it does if its topics start with it. One
    /// that ends in a letter could not be told from the start of a name.
    fn optional_prefix(&self) -> Option<&str> {
        let (_, prefix) = self.environment.context_and_prefix();
        prefix.ends_with(|last: char| !last.is_alphanumeric()).then_some(prefix)
    }

    /// The name in the catalogue of the subject that a client calls `sent`, unless it is outside.
    pub fn subject_named<'a>(&self, sent: &'a str) -> Option<&'a str> {
        let context = Some(self.context()).filter(|it| !it.is_empty()).unwrap_or(DEFAULT_CONTEXT);
        let name = sent.strip_prefix(context).unwrap_or(sent);
        let name = self.optional_prefix().and_then(|it| name.strip_prefix(it)).unwrap_or(name);
        self.subject_stored_as(&self.full_name(name)).map(|_| name)
    }

    /// The same for a name in the registry.
    pub fn subject_stored_as<'a>(&self, full_name: &'a str) -> Option<&'a str> {
        let name = full_name.strip_prefix(&self.environment.subject_prefix)?;
        // A registry would read these as another path, another context or another name.
        let is_plain = !["", ".", ".."].contains(&name)
            && !name.starts_with(':')
            && !name.contains(char::is_control)
            && name.trim() == name
            && name.len() <= LONGEST_NAME;
        (is_plain && self.environment.other_owner_of(full_name, &self.all).is_none())
            .then_some(name)
    }

    /// What a client is told that a subject in the registry is called, unless it is outside.
    pub fn shown_name<'a>(&self, full_name: &'a str) -> Option<&'a str> {
        let name = self.subject_stored_as(full_name)?;
        match self.optional_prefix().is_some_and(|prefix| name.starts_with(prefix)) {
            true => full_name.strip_prefix(self.context()),
            false => Some(name),
        }
    }

    pub fn full_name(&self, subject: &str) -> String {
        format!("{}{subject}", self.environment.subject_prefix)
    }

    /// Such as `/subjects/dev.orders-value`.
    pub fn path(&self, start: &str, subject: &str) -> String {
        format!("{start}/{}", segment(&self.full_name(subject)))
    }

    /// `schema` with the registry's names in its references.
    pub fn for_registry(&self, schema: &SchemaBody) -> SchemaBody {
        let mut schema = schema.clone();
        for Reference { subject, .. } in schema.references_mut() {
            *subject = self.full_name(subject);
        }
        schema
    }

    /// Ids count within a context, which a registry takes from this parameter.
    pub fn id_query(&self) -> String {
        match self.context() {
            "" => String::new(),
            context => format!("subject={}", segment(context)),
        }
    }

    /// The full names and the numbers of the versions that have an id, those outside included.
    pub async fn versions_with_id(
        &self,
        id: i64,
        with_deleted: bool,
    ) -> Result<Result<Vec<(String, i64)>, Reply>, RegistryError> {
        #[derive(Deserialize)]
        struct Place {
            subject: String,
            version: i64,
        }
        let path = format!("/schemas/ids/{id}/versions?deleted={with_deleted}&{}", self.id_query());
        let listed = |body: Value| {
            let places: Vec<Place> = serde_json::from_value(body).unwrap_or_default();
            places.into_iter().map(|each| (each.subject, each.version)).collect()
        };
        Ok(self.get(path.trim_end_matches('&')).await?.into_result().map(listed))
    }

    /// Whether it has no prefix, and no other environment has a part of its registry.
    pub fn has_whole_registry(&self) -> bool {
        let Environment { id, registry_url, subject_prefix, .. } = &self.environment;
        subject_prefix.is_empty()
            && self.all.iter().all(|other| other.id == *id || other.registry_url != *registry_url)
    }
}
