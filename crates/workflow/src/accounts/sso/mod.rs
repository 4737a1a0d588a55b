//! Single sign-on. A person is known by who vouches for them and their id there, and their groups
//! decide their teams at each sign-in.

mod admit;
mod ldap;
mod oidc;

use std::str::FromStr;

pub use ldap::Ldap;
pub use oidc::Oidc;

use crate::teams::{self, Role};
use crate::{Code, Error, Result, Workflow};

/// The ways to sign in.
pub struct SignOn {
    /// Those that Countersign itself stores.
    pub takes_passwords: bool,
    pub oidc: Option<Oidc>,
    pub ldap: Option<Ldap>,
    pub teams: Vec<TeamRule>,
    /// If one is empty, that access is left to the superadmins to give.
    pub superadmin_groups: Vec<String>,
    pub auditor_groups: Vec<String>,
}

impl Default for SignOn {
    fn default() -> Self {
        Self {
            takes_passwords: true,
            oidc: None,
            ldap: None,
            teams: Vec::new(),
            superadmin_groups: Vec::new(),
            auditor_groups: Vec::new(),
        }
    }
}

impl SignOn {
    pub fn is_external(&self) -> bool {
        self.oidc.is_some() || self.ldap.is_some()
    }
}

/// `TEAM=GROUP`, or `TEAM/lead=GROUP`.
#[derive(Clone, Debug)]
pub struct TeamRule {
    team: String,
    role: Role,
    group: String,
}

impl FromStr for TeamRule {
    type Err = &'static str;

    fn from_str(rule: &str) -> Result<Self, &'static str> {
        const ADVICE: &str = "write TEAM=GROUP, or TEAM/lead=GROUP";
        let (team, group) =
            rule.split_once('=').filter(|(_, group)| !group.trim().is_empty()).ok_or(ADVICE)?;
        let (team, role) = team
            .trim()
            .strip_suffix("/lead")
            .map_or((team, Role::Member), |team| (team, Role::Lead));
        Ok(Self {
            team: teams::checked_name(team).map_err(|_| ADVICE)?.to_owned(),
            role,
            group: group.to_owned(),
        })
    }
}

/// Someone whom a provider or a directory has just vouched for.
#[derive(Clone, Debug, Default)]
pub struct Person {
    pub issuer: String,
    pub subject: String,
    pub name: String,
    pub email: Option<String>,
    pub groups: Vec<String>,
    /// What may tie them to a user who has never signed on.
    pub proof: Proof,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Proof {
    #[default]
    Nothing,
    /// The provider has verified their address.
    Email,
    /// The directory's administrators gave them their name.
    Name,
}

impl Person {
    /// Without regard to case, or to spaces after the commas of a distinguished name.
    fn is_in(&self, group: &str) -> bool {
        let plain = |name: &str| name.trim().to_lowercase().replace(", ", ",");
        self.groups.iter().any(|own| plain(own) == plain(group))
    }
}

/// The cause is the operator's business, so it goes to the log.
fn unavailable(what: &str, cause: impl Into<anyhow::Error>) -> Error {
    tracing::error!(cause = format!("{:#}", cause.into()), "{what} could not be used");
    Code::SignOnUnavailable
        .because(format!(
            "Signing in through {what} failed. Try again, or ask a superadmin to look in the log."
        ))
        .into()
}

impl Workflow {
    pub fn sign_on(&self) -> &SignOn {
        &self.settings.sign_on
    }

    pub(super) fn must_take_passwords(&self) -> Result<()> {
        match self.sign_on().takes_passwords {
            true => Ok(()),
            false => {
                Err(Error::forbidden("Passwords are turned off here. People use single sign-on."))
            }
        }
    }
}
