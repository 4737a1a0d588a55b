//! The set-up as one document without secrets, which can be kept in git and applied.

mod apply;
mod difference;

pub use difference::SetupChange;

pub(crate) use apply::apply_setup;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Conn;
use crate::catalog::{
    Environment, NamespaceMode, Policy, RegistryKind, Role, Rule, TagReviewer, environments,
    namespaces, rules, tags, teams,
};
use crate::{Actor, Database, Result};

/// A list that is left out stays as it is.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    pub teams: Option<Vec<TeamSetup>>,
    pub environments: Option<Vec<EnvironmentSetup>>,
    pub namespaces: Option<Vec<NamespaceSetup>>,
    pub rules: Option<Vec<Rule>>,
    pub tags: Option<Vec<TagReviewer>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TeamSetup {
    pub name: String,
    pub email: Option<String>,
    pub fallback: Option<String>,
    /// User names. Without this and `members`, the team keeps those that it has.
    pub leads: Option<Vec<String>>,
    pub members: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EnvironmentSetup {
    pub name: String,
    #[serde(default)]
    pub kind: RegistryKind,
    pub url: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub context: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub subject_prefix: String,
    pub promotes_from: Option<String>,
    pub direct_requests: Option<bool>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub gateway_only: bool,
    /// Without it, the environment keeps the policy that it has.
    pub policy: Option<Policy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NamespaceSetup {
    pub prefix: String,
    pub team: String,
    #[serde(default)]
    pub mode: NamespaceMode,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Applied {
    pub changes: Vec<SetupChange>,
    /// What was left as it is, and what the changes do to waiting requests.
    pub notes: Vec<String>,
}

impl From<&Environment> for EnvironmentSetup {
    fn from(environment: &Environment) -> Self {
        let (context, subject_prefix) = environment.context_and_prefix();
        Self {
            name: environment.name.clone(),
            kind: environment.registry_kind,
            url: environment.registry_url.clone(),
            context: context.to_owned(),
            subject_prefix: subject_prefix.to_owned(),
            promotes_from: environment.promotes_from.clone(),
            direct_requests: environment.direct_requests_setting(),
            gateway_only: environment.is_gateway_only,
            policy: Some(Policy { revision: None, ..environment.policy.clone() }),
        }
    }
}

impl Setup {
    async fn read(conn: &mut Conn) -> Result<Self> {
        let mut all_teams = Vec::new();
        for team in teams::all(conn).await? {
            let members = teams::members_of(conn, &team).await?;
            let named = |role| {
                Some(
                    members.iter().filter(|it| it.role == role).map(|it| it.name.clone()).collect(),
                )
            };
            let (leads, members) = (named(Role::Lead), named(Role::Member));
            all_teams.push(TeamSetup {
                name: team.name,
                email: team.email,
                fallback: team.fallback,
                leads,
                members,
            });
        }
        let namespaces = namespaces::all(conn).await?.into_iter();
        Ok(Self {
            teams: Some(all_teams),
            environments: Some(environments::all(conn).await?.iter().map(Into::into).collect()),
            namespaces: Some(
                namespaces
                    .map(|it| NamespaceSetup { prefix: it.prefix, team: it.team, mode: it.mode })
                    .collect(),
            ),
            rules: Some(rules::all(conn).await?),
            tags: Some(tags::all(conn).await?),
        })
    }
}

pub(crate) async fn export_setup(db: &Database, actor: &Actor) -> Result<Setup> {
    actor.must_be_admin_or_auditor()?;
    Setup::read(&mut db.read()).await
}
