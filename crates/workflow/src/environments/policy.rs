//! What an environment demands of a request before it is published.

use super::{Environment, find};
use crate::audit::Entry;
use crate::db::Flag;
use crate::error::Explain;
use crate::{Actor, Error, Result, Workflow, teams};

const MOST_APPROVALS: i64 = 3;

#[derive(
    Clone,
    Debug,
    PartialEq,
    Eq,
    sqlx::FromRow,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// With 0, the owning team's safe changes are published at once, and all others take one.
    pub approvals: i64,
    /// `None` is the same as `approvals`, and at least one.
    pub breaking_approvals: Option<i64>,
    /// One more approval must come from this team.
    pub further_team: Option<String>,
    #[sqlx(try_from = "Flag")]
    pub sign_off: bool,
    /// Also deletions and weaker levels.
    #[sqlx(try_from = "Flag")]
    pub allows_force: bool,
    #[sqlx(try_from = "Flag")]
    pub allows_emergencies: bool,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            approvals: 1,
            breaking_approvals: None,
            further_team: None,
            sign_off: true,
            allows_force: true,
            allows_emergencies: false,
        }
    }
}

impl Policy {
    pub fn approvals_for_breaking(&self) -> i64 {
        self.breaking_approvals.unwrap_or(self.approvals).max(1)
    }

    pub fn in_words(&self) -> String {
        let flag = |is_on| if is_on { "yes" } else { "no" };
        format!(
            "Approvals {}; for a breaking change {}; further team {}; sign-off {}; force {}; \
             emergencies {}",
            self.approvals,
            self.approvals_for_breaking(),
            self.further_team.as_deref().unwrap_or("none"),
            flag(self.sign_off),
            flag(self.allows_force),
            flag(self.allows_emergencies),
        )
    }
}

impl Workflow {
    /// It holds for the requests that are open too.
    pub async fn set_policy(
        &self,
        actor: &Actor,
        environment: &str,
        policy: &Policy,
    ) -> Result<Environment> {
        actor.must_be_superadmin()?;
        if !(0..=MOST_APPROVALS).contains(&policy.approvals) {
            return Err(Error::invalid(
                "approvals",
                format!("Give a number from 0 to {MOST_APPROVALS}."),
            ));
        }
        let least = policy.approvals.max(1);
        if policy.breaking_approvals.is_some_and(|count| !(least..=MOST_APPROVALS).contains(&count))
        {
            return Err(Error::invalid(
                "breaking_approvals",
                format!("A breaking change takes from {least} to {MOST_APPROVALS}."),
            ));
        }
        let mut tx = self.db.write().await?;
        let id = find(&mut tx, environment).await?.id;
        let further = match &policy.further_team {
            Some(name) => Some(teams::find(&mut tx, name).await.named_in("further_team")?.id),
            None => None,
        };
        sql!(
            "UPDATE environments SET approvals = $2, breaking_approvals = $3, further_team_id = $4,
                 sign_off = $5, allows_force = $6, allows_emergencies = $7
             WHERE id = $1",
            id,
            policy.approvals,
            policy.breaking_approvals,
            further,
            policy.sign_off,
            policy.allows_force,
            policy.allows_emergencies,
        )
        .run(&mut tx)
        .await?;
        self.reassess_open(&mut tx, Some(id), "").await?;
        let saved = find(&mut tx, environment).await?;
        tx.commit(
            Entry::new(&actor.name, "environment.policy_set", saved.policy.in_words())
                .environment(&saved.name),
        )
        .await?;
        Ok(saved)
    }
}
