//! API tokens. A user's acts as that user. A team's service token proposes in the name of one of
//! its members, and decides nothing.

use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};

use super::users::select_users;
use super::{Access, User, UserId};
use crate::audit::Entry;
use crate::db::{Conn, Flag, Tx};
use crate::error::Explain;
use crate::secrets::{new_token, token_hash};
use crate::teams::{self, Role, Team, TeamId};
use crate::{Actor, Code, Error, Result, Timestamp, Workflow};

pub const MAX_TOKEN_DAYS: i64 = 366;

id!(TokenId);

/// What a call sets out to do, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Intent {
    /// Also checks and tests, which store nothing.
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
    #[serde(rename = "read_only")]
    #[sqlx(try_from = "Flag")]
    pub is_read_only: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    #[serde(skip)]
    pub(super) team_id: Option<TeamId>,
    #[serde(skip)]
    user_id: UserId,
}

#[derive(Clone, Copy, Debug)]
pub struct NewToken<'a> {
    pub name: &'a str,
    pub is_read_only: bool,
    pub days: i64,
    /// Makes it a service token.
    pub team: Option<&'a str>,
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

async fn find(conn: &mut Conn, id: TokenId) -> Result<Token> {
    sql!(select_tokens!("WHERE k.id = $1"), id)
        .optional(conn)
        .await?
        .ok_or_else(|| Error::not_found("token", id))
}

pub(super) async fn insert(tx: &mut Tx, user: UserId) -> Result<(TokenId, SecretString)> {
    let (id, secret) = (TokenId(tx.next_id("api_tokens").await?), new_token("cs_")?);
    let row = row![id, token_hash(secret.expose_secret()), user, Timestamp::now()];
    tx.insert_all("api_tokens (id, token_hash, user_id, created_at)", vec![row]).await?;
    Ok((id, secret))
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

    fn audit(&self, actor: &Actor, action: &str) -> Entry {
        let rights = if self.is_read_only { "read-only" } else { "read-write" };
        let until = self
            .expires_at
            .map_or("without end".to_owned(), |at| format!("until {}", at.readable()));
        let detail = format!("{}, of {}, {rights}, {until}", self.name, self.creator);
        Entry { team: self.team.clone(), ..Entry::new(&actor.name, action, detail) }
    }

    /// `user` as this token's caller. A service token lends them its team, and none of their own rights.
    async fn acting_as(self, conn: &mut Conn, user: Option<User>) -> Result<Option<Actor>> {
        let Some(mut actor) = Actor::of(conn, user).await? else { return Ok(None) };
        if let Some(team) = self.team_id {
            let is_member = actor.role_in(team).is_some();
            // Its creator has seen it, so it works only while they belong.
            if !is_member && !actor.is_superadmin() {
                return Ok(None);
            }
            actor.teams.retain(|each| is_member && each.team_id == team);
            actor.teams.iter_mut().for_each(|each| each.role = Role::Member);
            actor.access = Access::Member;
        }
        Ok(Some(Actor { token: Some(self), ..actor }))
    }
}

impl Workflow {
    /// The only way from a token to an actor, so no token does more than it may.
    pub async fn actor_of_api_token(&self, secret: &str, intent: Intent) -> Result<Actor> {
        let refusal = |message: &str| Error::from(Code::Unauthenticated.because(message));
        let unknown = || {
            refusal("Send `Authorization: Bearer` with a valid token. Make one under your account.")
        };
        let mut conn = self.db.read();
        let token: Option<Token> =
            sql!(select_tokens!("WHERE k.token_hash = $1"), token_hash(secret))
                .optional(&mut conn)
                .await?;
        let token = token.ok_or_else(unknown)?;
        if token.expires_at.is_some_and(Timestamp::is_past) {
            return Err(refusal("This token has expired. Make a new one."));
        }
        token.must_allow(intent)?;
        let creator =
            sql!(select_users!("WHERE u.id = $1"), token.user_id).optional(&mut conn).await?;
        token.acting_as(&mut conn, creator).await?.ok_or_else(unknown)
    }

    /// The human author of what `actor` submits: for a service token the member that `author` names,
    /// by user name or address, and otherwise the token's own user.
    pub async fn author(&self, actor: &Actor, author: Option<&str>) -> Result<Actor> {
        let (Some(token @ Token { team: Some(team), .. }), author) =
            (&actor.token, author.map(str::trim))
        else {
            return match author.map(str::trim).filter(|name| {
                ![&actor.name, &actor.email].iter().any(|own| own.eq_ignore_ascii_case(name))
            }) {
                Some(_) => {
                    Err(Error::invalid("author", "Only a service token can name another author."))
                }
                None => Ok(actor.clone()),
            };
        };
        let (mut conn, name) = (self.db.read(), author.unwrap_or(&actor.name));
        let query = select_users!(
            "JOIN members m ON m.user_id = u.id AND m.team_id = $2
             WHERE LOWER($1) IN (LOWER(u.name), LOWER(u.email)) AND u.active = 1 AND u.access <> 'auditor'"
        );
        let mut found: Vec<User> = sql!(query, name, token.team_id).all(&mut conn).await?;
        let only = found.pop().filter(|_| found.is_empty());
        token.clone().acting_as(&mut conn, only).await?.ok_or_else(|| {
            let name: String = name.chars().take(100).collect();
            Error::invalid(
                "author",
                format!("Name one member of {team} as the author. `{name}` is not that."),
            )
        })
    }

    /// The actor's own, or with `team` its service tokens.
    pub async fn tokens(&self, actor: &Actor, team: Option<&Team>) -> Result<Vec<Token>> {
        let query = match team {
            Some(team) => {
                actor.must_oversee().or_else(|_| actor.must_act_for(team.id, &team.name))?;
                sql!(select_tokens!("WHERE k.team_id = $1 ORDER BY k.id DESC"), team.id)
            }
            None => sql!(
                select_tokens!("WHERE k.user_id = $1 AND k.team_id IS NULL ORDER BY k.id DESC"),
                actor.id
            ),
        };
        query.all(&mut self.db.read()).await
    }

    /// The secret is stored only as a hash.
    pub async fn create_token(
        &self,
        actor: &Actor,
        new: NewToken<'_>,
    ) -> Result<(Token, SecretString)> {
        let name = new.name.trim();
        if name.is_empty() || name.chars().count() > 100 || name.contains(char::is_control) {
            return Err(Error::invalid("name", "Say what it is for, in up to 100 characters."));
        }
        if !(1..=MAX_TOKEN_DAYS).contains(&new.days) {
            return Err(Error::invalid("days", format!("Choose from 1 to {MAX_TOKEN_DAYS} days.")));
        }
        let mut tx = self.db.write().await?;
        let team = match new.team {
            Some(team) => Some(teams::find(&mut tx, team).await.named_in("team")?),
            None => None,
        };
        team.iter().try_for_each(|team| actor.must_lead(team.id, &team.name))?;
        // Or a token could renew itself for ever.
        let wanted = Timestamp::after(Duration::from_secs(new.days.unsigned_abs() * 86_400));
        let until = actor
            .token
            .as_ref()
            .and_then(|own| own.expires_at)
            .map_or(wanted, |own| own.min(wanted));
        let (id, secret) = insert(&mut tx, actor.id).await?;
        let query = "UPDATE api_tokens SET name = $2, is_read_only = $3, expires_at = $4, team_id = $5 WHERE id = $1";
        sql!(query, id, name, new.is_read_only, until, team.map(|team| team.id))
            .run(&mut tx)
            .await?;
        let token = find(&mut tx, id).await?;
        tx.commit(token.audit(actor, "user.token_created")).await?;
        Ok((token, secret))
    }

    pub async fn revoke_token(&self, actor: &Actor, id: TokenId) -> Result<()> {
        let mut tx = self.db.write().await?;
        let token = find(&mut tx, id).await?;
        match token.team_id.zip(token.team.as_ref()) {
            _ if token.user_id == actor.id => {}
            Some((id, team)) => actor.must_lead(id, team)?,
            None => actor.must_be_superadmin()?,
        }
        sql!("DELETE FROM api_tokens WHERE id = $1", id).run(&mut tx).await?;
        tx.commit(token.audit(actor, "user.token_revoked")).await
    }
}
