//! Who may review a request, and who has.

use crate::base::{Conn, Flag};
use crate::catalog::{Environment, Subject};
use crate::requests::model::{Author, Authors, Request};
use crate::{Actor, Database, EnvironmentId, Result, UserId};

#[derive(Clone, Debug, sqlx::FromRow)]
pub(crate) struct Reviewer {
    pub id: UserId,
    pub name: String,
    /// Whether they are in the owning team or in its fallback team.
    #[sqlx(try_from = "Flag")]
    pub for_owners: bool,
    #[sqlx(try_from = "Flag")]
    #[sqlx(rename = "for_further_team")]
    pub is_additional_reviewer: bool,
}

/// The users who may approve now, sorted by name.
pub async fn eligible(
    conn: &mut Conn,
    subject: &Subject,
    environment: EnvironmentId,
    authors: &Authors,
) -> Result<Vec<Reviewer>> {
    let query = "SELECT u.id, u.name,
               COUNT(CASE WHEN m.team_id IN (o.id, o.fallback_team_id) THEN 1 END) AS for_owners,
               COUNT(CASE WHEN m.team_id = e.further_team_id THEN 1 END) AS for_further_team
        FROM teams o JOIN environments e ON e.id = $2
        JOIN members m ON m.team_id IN (o.id, o.fallback_team_id, e.further_team_id)
        JOIN users u ON u.id = m.user_id
        WHERE o.id = $1 AND u.active = 1 AND u.access <> 'auditor'
        GROUP BY u.id, u.name ORDER BY u.name";
    let mut all: Vec<Reviewer> = sql!(query, subject.team_id, environment).all(conn).await?;
    all.retain(|reviewer| !authors.include(reviewer.id));
    Ok(all)
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub(crate) struct Approval {
    pub user_id: UserId,
    pub name: String,
    /// The team that they approved for.
    pub team: String,
}

/// The approvals of this round that were given under its owners, oldest first. For a closed request,
/// those are the owners that it had then.
pub async fn approvals(conn: &mut Conn, request: &Request) -> Result<Vec<Approval>> {
    let query =
        "SELECT a.user_id, u.name, t.name AS team FROM approvals a JOIN users u ON u.id = a.user_id
         JOIN teams t ON t.id = a.for_team_id
         WHERE a.request_id = $1 AND a.round = $2
          AND a.team_id = COALESCE($3, (SELECT owners_id FROM requests WHERE id = $1), a.team_id)
        ORDER BY a.created_at, u.id";
    let owners = (!request.state.is_final()).then_some(request.subject.team_id);
    sql!(query, request.id, request.round, owners).all(conn).await
}

/// Such as "owner for Orders and architect for Platform". `None` without approvals.
pub(super) fn in_words(approvals: &[Approval]) -> Option<String> {
    let by_team = approvals.chunk_by(|a, b| a.team == b.team).map(|same| {
        let names: Vec<&str> = same.iter().map(|each| each.name.as_str()).collect();
        format!("{} for {}", names.join(", "), same[0].team)
    });
    (!approvals.is_empty()).then(|| by_team.collect::<Vec<_>>().join(" and "))
}

/// How many approvals it takes. Each person counts once, so an additional reviewer's is one more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quorum {
    pub owners: usize,
    pub additional_reviewers: bool,
}

impl Quorum {
    pub fn new(owners: i64, subject: &Subject, environment: &Environment) -> Self {
        let owners = usize::try_from(owners).unwrap_or(1);
        match environment.additional_reviewers_id {
            Some(team) if team == subject.team_id => {
                Self { owners: owners.max(1), additional_reviewers: false }
            }
            team => Self { owners, additional_reviewers: team.is_some() },
        }
    }

    /// What is still missing if `people` approve. Someone in both teams counts for only one.
    pub fn left_by<'a>(self, people: impl Iterator<Item = &'a Reviewer> + Clone) -> Self {
        let owners = people.clone().filter(|each| each.for_owners).count();
        let has_additional = people
            .clone()
            .any(|each| each.is_additional_reviewer && (!each.for_owners || owners > self.owners));
        Self {
            owners: self.owners.saturating_sub(owners),
            additional_reviewers: self.additional_reviewers && !has_additional,
        }
    }

    /// Explains a quorum that is still missing after everyone eligible has approved.
    pub fn shortage(self, subject: &Subject, environment: &Environment) -> Option<String> {
        let team = match self.owners {
            0 => environment
                .policy
                .additional_reviewers
                .as_ref()
                .filter(|_| self.additional_reviewers)?,
            _ => &subject.team,
        };
        let remedy =
            if self.owners > 0 { "add a member or name a fallback team" } else { "add a member" };
        Some(format!(
            "{team} has too few members who do not count as authors to approve this. Its lead or a \
             superadmin can {remedy}."
        ))
    }
}

/// Why a request by `actor` could not get its approvals.
pub async fn reviewer_shortage(
    db: &Database,
    actor: &Actor,
    subject: &Subject,
    environment: &Environment,
) -> Result<Option<String>> {
    let (mut conn, named) = (db.read(), Author::all_behind(actor).collect());
    let authors = Authors::including(&mut conn, named, db.now()).await?;
    let reviewers = eligible(&mut conn, subject, environment.id, &authors).await?;
    let least = i64::from(actor.role_in(subject.team_id).is_none());
    let quorum = Quorum::new(environment.policy.approvals.max(least), subject, environment);
    Ok(quorum.left_by(reviewers.iter()).shortage(subject, environment))
}
