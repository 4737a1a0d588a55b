//! The token with which a Kafka client signs in to the gateway.

use super::tokens::actor_of_hash;
use super::{Intent, Membership};
use crate::base::token_hash;
use crate::catalog::Role;
use crate::{Actor, Database, Error, Result, TeamId, Timestamp, TokenId};

/// Stands for a token in memory, so that its secret need not be kept.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TokenHash(String);

impl TokenHash {
    pub fn of(secret: &str) -> Self {
        Self(token_hash(secret))
    }
}

/// A token that was valid when it was looked up.
#[derive(Clone)]
pub struct ClientToken {
    pub id: TokenId,
    pub expires_at: Timestamp,
    /// Whose fetches it makes. A person's token says that only if they are in just one team.
    pub teams: Vec<TeamId>,
    hash: TokenHash,
}

pub async fn client_token(db: &Database, hash: &TokenHash) -> Result<ClientToken> {
    let actor = actor_of_hash(db, &hash.0, Intent::Read).await?.for_all_teams_of_token();
    let token = actor.token.as_ref().ok_or_else(|| Error::not_found("token", ""))?;
    let teams = actor.client_teams().iter().map(|each| each.team_id).collect();
    Ok(ClientToken { id: token.id, expires_at: token.expires_at, teams, hash: hash.clone() })
}

/// Looks the token up again, since a revoked one must file nothing. Whoever made it is the author.
pub async fn actor_of_client(db: &Database, token: &ClientToken) -> Result<Actor> {
    let actor = actor_of_hash(db, &token.hash.0, Intent::Propose).await?;
    Ok(Actor { is_client: true, ..actor.for_all_teams_of_token() })
}

impl Actor {
    pub(crate) fn gateway_token(&self) -> Option<TokenId> {
        self.token.as_ref().filter(|_| self.is_client).map(|token| token.id)
    }

    fn client_teams(&self) -> &[Membership] {
        if self.service_team().is_some() || self.teams.len() == 1 { &self.teams } else { &[] }
    }

    /// The team that gets the subject `name`, which is new and in no namespace.
    pub(crate) fn team_of_client(&self, name: &str) -> Result<(TeamId, String)> {
        let first = self.client_teams().first().ok_or_else(|| {
            Error::forbidden(format!(
                "`{name}` is new, and this token does not say which of your teams should own it. \
                 Add it first, or use a team's service token."
            ))
        })?;
        Ok((first.team_id, first.team.clone()))
    }

    /// With no right but that of a member of this team.
    pub(crate) fn as_member_of(&self, team_id: TeamId, team: &str) -> Self {
        let teams = vec![Membership { team_id, team: team.to_owned(), role: Role::Member }];
        Self { teams, access: super::Access::Member, ..self.clone() }
    }
}
