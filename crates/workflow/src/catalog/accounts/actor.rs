//! The user who is making a call, and the checks of what they may do.

use super::{Access, Token, User, find_user};
use crate::base::Conn;
use crate::catalog::Role;
use crate::{Code, Database, Error, Result, TeamId, Timestamp, UserId};

/// An active user who has proved who they are. Only this crate can make one.
#[derive(Clone, Debug)]
pub struct Actor {
    pub id: UserId,
    pub name: String,
    pub email: String,
    pub access: Access,
    pub has_password: bool,
    pub teams: Vec<Membership>,
    /// The API token that they authenticated with, or `None` for a session.
    pub token: Option<Token>,
    /// The other people whom a service token names as the authors of what it submits.
    pub(crate) co_authors: Vec<UserId>,
    /// Whether it is a Kafka client that calls, through the gateway.
    pub(super) is_client: bool,
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema, sqlx::FromRow)]
pub struct Membership {
    #[serde(skip)]
    pub team_id: TeamId,
    pub team: String,
    pub role: Role,
}

async fn memberships_of(conn: &mut Conn, user: UserId) -> Result<Vec<Membership>> {
    let query = "SELECT m.team_id, t.name AS team, m.role FROM members m
        JOIN teams t ON t.id = m.team_id
        WHERE m.user_id = $1 ORDER BY t.name";
    sql!(query, user).all(conn).await
}

pub async fn memberships(db: &Database, user: &User) -> Result<Vec<Membership>> {
    memberships_of(&mut db.read(), user.id).await
}

impl Actor {
    /// The holder of a session or a token. It refuses one whom single sign-on no longer confirms.
    pub(crate) async fn of(conn: &mut Conn, user: Option<User>) -> Result<Option<Self>> {
        if let Some(user) = user.as_ref().filter(|user| user.active) {
            must_be_confirmed(conn, user).await?;
        }
        Self::named(conn, user).await
    }

    /// Someone in whose name a request is filed. That gives them no access, so they need not have
    /// signed on lately.
    pub(super) async fn named(conn: &mut Conn, user: Option<User>) -> Result<Option<Self>> {
        let Some(User { id, name, email, access, has_password, active: true }) = user else {
            return Ok(None);
        };
        let teams = memberships_of(conn, id).await?;
        Ok(Some(Self {
            id,
            name,
            email,
            access,
            has_password,
            teams,
            token: None,
            co_authors: Vec::new(),
            is_client: false,
        }))
    }

    pub(super) fn service_token(&self) -> Option<&Token> {
        self.token.as_ref().filter(|token| token.team_id.is_some())
    }

    pub fn service_team(&self) -> Option<TeamId> {
        self.token.as_ref()?.team_id
    }

    pub fn is_superadmin(&self) -> bool {
        self.access == Access::Superadmin
    }

    /// An auditor may be listed in a team, and still acts for none.
    pub fn role_in(&self, team: TeamId) -> Option<Role> {
        let membership = self.teams.iter().find(|membership| membership.team_id == team)?;
        (self.access != Access::Auditor).then_some(membership.role)
    }

    /// The user whose review queues to show. Auditors and service tokens have none.
    pub(crate) fn reviewer_id(&self) -> Option<UserId> {
        (self.access != Access::Auditor && self.service_team().is_none()).then_some(self.id)
    }

    pub fn must_be_superadmin(&self) -> Result<()> {
        require(self.is_superadmin(), "Only a superadmin can do this.")
    }

    /// Requires the right to read the audit log and the admin pages.
    pub fn must_be_admin_or_auditor(&self) -> Result<()> {
        require(self.access != Access::Member, "Only superadmins and auditors can see this.")
    }

    pub fn must_not_be_auditor(&self) -> Result<()> {
        require(self.access != Access::Auditor, "Auditors read everything and change nothing.")
    }

    /// Any team member may propose.
    pub fn must_be_in_a_team(&self) -> Result<()> {
        self.must_not_be_auditor()?;
        require(
            !self.teams.is_empty(),
            "You are in no team. Ask a team's lead or a superadmin to add you.",
        )
    }

    /// Requires the right to edit a team's topics and links. It is not the right to approve.
    pub fn must_act_for(&self, id: TeamId, team: &str) -> Result<()> {
        self.must_not_be_auditor()?;
        if id.is_nobody() {
            return self.must_be_superadmin();
        }
        let allowed = self.is_superadmin() || self.role_in(id).is_some();
        require(allowed, &format!("Only members of {team} and superadmins can do this."))
    }

    pub fn must_lead(&self, id: TeamId, team: &str) -> Result<()> {
        let allowed = self.is_superadmin() || self.role_in(id) == Some(Role::Lead);
        require(allowed, &format!("Only leads of {team} and superadmins can do this."))
    }
}

/// For work that is done later in a user's name.
pub async fn actor_named(db: &Database, name: &str) -> Result<Actor> {
    let mut conn = db.read();
    let user = find_user(&mut conn, name).await?;
    Actor::named(&mut conn, Some(user)).await?.ok_or_else(|| deactivated(name))
}

fn require(allowed: bool, otherwise: &str) -> Result<()> {
    if allowed { Ok(()) } else { Err(Error::forbidden(otherwise)) }
}

pub fn deactivated(name: &str) -> Error {
    Error::forbidden(format!("`{name}` is deactivated. A superadmin can activate them again."))
}

/// Refuses a user whom single sign-on has not confirmed lately. One who never used it passes.
pub async fn must_be_confirmed(conn: &mut Conn, user: &User) -> Result<()> {
    let query = "SELECT confirmed_until FROM identities WHERE user_id = $1";
    let until: Vec<Timestamp> = sql!(query, user.id).values(conn).await?;
    if until.into_iter().max().is_none_or(|until| until > conn.now()) {
        return Ok(());
    }
    let message = format!(
        "Single sign-on has not confirmed lately that `{}` still has access. They must sign in to \
         Countersign again with single sign-on, and their tokens then work as before.",
        user.name
    );
    Err(Code::Unauthenticated.because(message).into())
}
