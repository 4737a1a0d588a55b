//! API tokens. A personal token acts as its user. A team's service token submits in the name of one
//! of the team's members, and cannot approve or decide anything.

use super::{Access, Membership, User, same_person, select_users};
use crate::base::{Conn, Flag, Sql, token_hash};
use crate::catalog::{Role, Team};
use crate::{Actor, Code, Database, Error, Result, TeamId, Timestamp, TokenId, UserId};

/// What an API call does, from the least privileged to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Intent {
    /// Includes checks and tests, which store nothing.
    Read,
    /// Read the user's own inbox, sessions, tokens or preferences.
    ReadOwn,
    /// File, revise or withdraw a request, or state the team's contract.
    Propose,
    Write,
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema, sqlx::FromRow)]
pub struct Token {
    pub id: TokenId,
    pub name: String,
    pub creator: String,
    /// For a service token.
    pub team: Option<String>,
    /// All the teams of a service token, which are several for a monorepo.
    #[sqlx(skip)]
    pub teams: Vec<String>,
    #[serde(rename = "read_only")]
    #[sqlx(try_from = "Flag")]
    pub is_read_only: bool,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    #[serde(skip)]
    pub(crate) team_id: Option<TeamId>,
    #[serde(skip)]
    #[sqlx(skip)]
    pub(crate) team_ids: Vec<TeamId>,
    #[serde(skip)]
    pub(crate) user_id: UserId,
}

macro_rules! select_tokens {
    ($rest:literal) => {
        concat!(
            "SELECT k.*, u.name AS creator, t.name AS team FROM api_tokens k
             JOIN users u ON u.id = k.user_id LEFT JOIN teams t ON t.id = k.team_id ",
            $rest
        )
    };
}

pub async fn find_token(conn: &mut Conn, id: TokenId) -> Result<Token> {
    let found = with_teams(conn, sql!(select_tokens!("WHERE k.id = $1"), id)).await?;
    found.into_iter().next().ok_or_else(|| Error::not_found("token", id))
}

async fn with_teams(conn: &mut Conn, query: Sql) -> Result<Vec<Token>> {
    let mut tokens: Vec<Token> = query.all(conn).await?;
    for token in &mut tokens {
        let Some(first) = token.team_id.zip(token.team.clone()) else { continue };
        let query = "SELECT t.id, t.name FROM api_token_teams k JOIN teams t ON t.id = k.team_id
            WHERE k.token_id = $1 ORDER BY t.name_key";
        let others: Vec<(TeamId, String)> = sql!(query, token.id).all(conn).await?;
        (token.team_ids, token.teams) = std::iter::once(first).chain(others).unzip();
    }
    Ok(tokens)
}

impl Token {
    fn must_allow(&self, intent: Intent) -> Result<()> {
        match intent {
            Intent::Propose | Intent::Write if self.is_read_only => {
                Err(Error::forbidden("This token is read-only."))
            }
            Intent::ReadOwn | Intent::Write if self.team_id.is_some() => Err(Error::forbidden(
                "A service token can check and submit. For this, use a person's token.",
            )),
            _ => Ok(()),
        }
    }

    /// Makes `user` the caller. With a service token they act only as a plain member of its teams.
    pub(super) async fn acting_as(
        self,
        conn: &mut Conn,
        user: Option<User>,
    ) -> Result<Option<Actor>> {
        let Some(mut actor) = Actor::of(conn, user).await? else { return Ok(None) };
        if self.team_id.is_some() {
            let own: Vec<TeamId> =
                self.team_ids.iter().copied().filter(|&id| actor.role_in(id).is_some()).collect();
            // Its creator knows the secret, so it works only while they could make it again.
            let is_entitled = match actor.id == self.user_id {
                true => actor.is_superadmin() || own.len() == self.team_ids.len(),
                false => !own.is_empty(),
            };
            if !is_entitled {
                return Ok(None);
            }
            actor.teams.retain(|each| own.contains(&each.team_id));
            actor.teams.iter_mut().for_each(|each| each.role = Role::Member);
            actor.access = Access::Member;
        }
        Ok(Some(Actor { token: Some(self), ..actor }))
    }
}

impl Actor {
    /// Whoever made the service token that acts in this user's name. They have seen its secret, so
    /// they count as an author of all that it sends.
    pub(crate) fn token_creator(&self) -> Option<UserId> {
        self.service_token().map(|token| token.user_id)
    }

    /// The caller as a member of each team of their service token, which adds topics for them all.
    pub(crate) fn for_all_teams_of_token(&self) -> Self {
        let Some(token) = self.service_token() else {
            return self.clone();
        };
        let teams = token.team_ids.iter().zip(token.teams.clone());
        let member = |(&team_id, team)| Membership { team_id, team, role: Role::Member };
        Self { teams: teams.map(member).collect(), ..self.clone() }
    }
}

pub async fn actor_of_api_token(db: &Database, secret: &str, intent: Intent) -> Result<Actor> {
    if secret.is_empty() {
        refuse!(
            Unauthenticated,
            "Send `Authorization: Bearer` with a valid token. Make one under your account."
        );
    }
    actor_of_hash(db, &token_hash(secret), intent).await
}

/// The only way from a token to an actor, so no token does more than it may.
pub(super) async fn actor_of_hash(db: &Database, hash: &str, intent: Intent) -> Result<Actor> {
    let refusal = |message: &str| Error::from(Code::Unauthenticated.because(message));
    let unknown =
        || refusal("This token is not known. Make one under your account, or on your team's page.");
    let mut conn = db.read();
    let query = sql!(select_tokens!("WHERE k.token_hash = $1"), hash);
    let token = with_teams(&mut conn, query).await?.pop().ok_or_else(unknown)?;
    if token.expires_at <= db.now() {
        return Err(refusal("This token has expired. Make a new one."));
    }
    token.must_allow(intent)?;
    let creator = sql!(select_users!("WHERE u.id = $1"), token.user_id).optional(&mut conn).await?;
    token.acting_as(&mut conn, creator).await?.ok_or_else(unknown)
}

/// The members of `team` who could not approve what a service token made by `actor` sends, besides
/// whichever one it names as the author.
pub async fn barred_by_service_token(
    db: &Database,
    actor: &Actor,
    team: &Team,
) -> Result<Vec<String>> {
    let mut conn = db.read();
    let same = same_person::as_any_of(&mut conn, &[actor.id], db.now()).await?;
    let query = "SELECT u.name FROM members m JOIN users u ON u.id = m.user_id
        WHERE m.team_id = $1 AND u.id IN ($*) ORDER BY u.name";
    sql!(query, team.id).among(same.into_keys().chain([actor.id])).values(&mut conn).await
}

/// The actor's own tokens, or with `team` that team's service tokens.
pub async fn tokens(db: &Database, actor: &Actor, team: Option<&Team>) -> Result<Vec<Token>> {
    let query = match team {
        Some(team) => {
            actor
                .must_be_admin_or_auditor()
                .or_else(|_| actor.must_act_for(team.id, &team.name))?;
            let query = select_tokens!(
                "WHERE k.team_id = $1
                    OR k.id IN (SELECT token_id FROM api_token_teams WHERE team_id = $1)
                 ORDER BY k.id DESC"
            );
            sql!(query, team.id)
        }
        None => sql!(
            select_tokens!("WHERE k.user_id = $1 AND k.team_id IS NULL ORDER BY k.id DESC"),
            actor.id
        ),
    };
    with_teams(&mut db.read(), query).await
}
