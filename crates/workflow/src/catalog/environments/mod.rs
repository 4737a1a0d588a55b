//! Environments: each a registry, and a place in the order of promotion.

mod connection;
mod credentials;
mod policy;

pub use policy::Policy;

pub(crate) use connection::{
    RemoteSubject, Stored, client_of, connect, connect_afresh, remote, remote_through,
    unable_to_validate,
};
pub(crate) use credentials::{authentication, seal, transport, unseal};

use countersign_registry::{context_of, pubsub};

use crate::base::{Conn, Flag};
use crate::{Database, EnvironmentId, Error, Result, TeamId, UserId};

string_enum! {
    #[derive(Default)]
    pub enum RegistryKind {
        /// Anything that speaks Confluent's API.
        #[default]
        Confluent,
        /// Google Cloud Pub/Sub.
        Pubsub,
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Environment {
    pub id: EnvironmentId,
    pub name: String,
    pub registry_kind: RegistryKind,
    pub registry_url: String,
    /// It starts with the Confluent context, such as `:.prd:`, if there is one.
    pub subject_prefix: String,
    pub promotes_from: Option<String>,
    #[sqlx(flatten)]
    pub policy: Policy,
    /// Whether nobody but Countersign should be able to reach its registry.
    #[sqlx(try_from = "Flag")]
    pub is_gateway_only: bool,
    #[sqlx(rename = "further_team_id")]
    pub(crate) additional_reviewers_id: Option<TeamId>,
    pub(crate) policy_revised_by: Option<UserId>,
    /// Whether it is synced on schedule. The first import turns this on, even for later URLs.
    #[sqlx(try_from = "Flag")]
    pub(crate) is_watched: bool,
    parent_id: Option<EnvironmentId>,
    direct_requests: Option<i64>,
    pub(crate) sealed_credentials: Option<String>,
    pub(crate) sealed_transport: Option<String>,
    pub(crate) baseline_address: Option<String>,
}

impl Environment {
    pub fn takes_direct_requests(&self) -> bool {
        self.direct_requests_setting().unwrap_or(self.parent_id.is_none())
    }

    /// `None` when it is left to the default.
    pub fn direct_requests_setting(&self) -> Option<bool> {
        self.direct_requests.map(|flag| flag != 0)
    }

    pub fn is_next_after(&self, other: &Self) -> bool {
        self.parent_id == Some(other.id)
    }

    /// Whether forcing, weakening the compatibility level and deleting versions are allowed.
    pub fn allows_force(&self) -> bool {
        self.policy.allows_force && self.registry_kind == RegistryKind::Confluent
    }

    /// Where clients find its gateway. Pub/Sub's clients do not speak Confluent's API.
    pub fn gateway_path(&self) -> Option<String> {
        (self.registry_kind == RegistryKind::Confluent).then(|| format!("/registry/{}", self.name))
    }

    /// The context's name, which is empty for the default one, and the rest of the prefix.
    pub fn context_and_prefix(&self) -> (&str, &str) {
        let context = context_of(&self.subject_prefix).map_or(0, str::len);
        let (context, prefix) = self.subject_prefix.split_at(context);
        (context.trim_start_matches(":.").trim_end_matches(':'), prefix)
    }

    /// For Pub/Sub, the endpoint and the project.
    pub fn pubsub_project(&self) -> Option<(&str, &str)> {
        pubsub::split_url(&self.registry_url).filter(|_| self.registry_kind == RegistryKind::Pubsub)
    }

    /// Whether its registry has been listed in full, so that an unknown subject there is drift.
    pub fn is_imported(&self) -> bool {
        self.baseline_address == Some(self.registry_address())
    }

    /// Where environments share a registry, a subject belongs to the one with the longest prefix
    /// that its full name starts with. This is that one, if it is another.
    pub(crate) fn other_owner_of<'a>(&self, full_name: &str, all: &'a [Self]) -> Option<&'a Self> {
        all.iter().find(|other| {
            other.registry_url == self.registry_url
                && other.subject_prefix.len() > self.subject_prefix.len()
                && full_name.starts_with(&other.subject_prefix)
        })
    }

    /// The registry's URL and the subject prefix. An approval is valid for one such address.
    pub(crate) fn registry_address(&self) -> String {
        format!("{}#{}", self.registry_url, self.subject_prefix)
    }
}

/// In depth-first order of promotion, so each environment comes after its parent.
pub async fn all(conn: &mut Conn) -> Result<Vec<Environment>> {
    let mut rest: Vec<Environment> = sql!(
        "SELECT e.*, p.name AS promotes_from, t.name AS further_team
         FROM environments e LEFT JOIN environments p ON p.id = e.parent_id
         LEFT JOIN teams t ON t.id = e.further_team_id ORDER BY e.id DESC"
    )
    .all(conn)
    .await?;
    let mut ordered = Vec::with_capacity(rest.len());
    let mut stack: Vec<Environment> =
        rest.extract_if(.., |root| root.parent_id.is_none()).collect();
    while let Some(next) = stack.pop() {
        stack.extend(rest.extract_if(.., |child| child.is_next_after(&next)));
        ordered.push(next);
    }
    Ok(ordered)
}

pub async fn find(conn: &mut Conn, name: &str) -> Result<Environment> {
    let found =
        all(conn).await?.into_iter().find(|each| each.name.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| Error::not_found("environment", name))
}

pub async fn by_id(conn: &mut Conn, id: EnvironmentId) -> Result<Option<Environment>> {
    Ok(all(conn).await?.into_iter().find(|each| each.id == id))
}

pub async fn environments(db: &Database) -> Result<Vec<Environment>> {
    all(&mut db.read()).await
}

pub async fn environment(db: &Database, name: &str) -> Result<Environment> {
    find(&mut db.read(), name).await
}
