//! The approvals that a request needs from the teams that its tagged fields name.

use super::Requirement;
use super::reviewers::{Quorum, Reviewer};
use crate::base::Conn;
use crate::requests::model::Request;
use crate::{Result, TeamId, UserId};

#[derive(Clone, Debug, sqlx::FromRow)]
pub(crate) struct TagReview {
    pub team_id: TeamId,
    pub team: String,
    tags: String,
    /// The members who may approve.
    #[sqlx(skip)]
    pub members: Vec<(UserId, String)>,
    #[sqlx(skip)]
    pub approver: Option<String>,
}

/// `is_barred` says who counts as an author, or as someone who has approved.
pub(super) async fn of(
    conn: &mut Conn,
    request: &Request,
    is_barred: impl Fn(UserId) -> bool,
) -> Result<Vec<TagReview>> {
    if request.tag_team_ids.is_empty() {
        return Ok(Vec::new());
    }
    let query = "SELECT g.team_id, t.name AS team, g.tags FROM tag_reviews g
        JOIN teams t ON t.id = g.team_id WHERE g.request_id = $1 ORDER BY t.name_key";
    let mut all: Vec<TagReview> = sql!(query, request.id).all(conn).await?;
    for each in &mut all {
        let query = "SELECT u.id, u.name FROM members m JOIN users u ON u.id = m.user_id
            WHERE m.team_id = $1 AND u.active = 1 AND u.access <> 'auditor' ORDER BY u.name";
        each.members = sql!(query, each.team_id).all(conn).await?;
        each.members.retain(|(id, _)| !is_barred(*id));
    }
    Ok(all)
}

/// Gives each team one of the `approvers`. A person counts once, so it must be one whom the
/// `quorum` can spare, unless the team is among those `counted` in the quorum.
pub(super) fn fill(
    reviews: &mut [TagReview],
    approvers: &[UserId],
    (quorum, eligible): (Quorum, &[Reviewer]),
    counted: &[TeamId],
) {
    let missing =
        |people: &[UserId]| quorum.left_by(eligible.iter().filter(|it| people.contains(&it.id)));
    let mut left = approvers.to_vec();
    for review in reviews {
        let without =
            |id: &UserId| Vec::from_iter(left.iter().copied().filter(|other| other != id));
        let mut members = review.members.iter();
        let found = match counted.contains(&review.team_id) {
            true => members.find(|(id, _)| approvers.contains(id)),
            false => members
                .find(|(id, _)| left.contains(id) && missing(&without(id)) == missing(&left))
                .inspect(|(spared, _)| left.retain(|id| id != spared)),
        };
        review.approver = found.map(|(_, name)| name.clone());
    }
}

impl TagReview {
    pub fn is_awaited(&self) -> bool {
        self.approver.is_none()
    }

    /// The members who have not approved yet.
    pub fn open<'a>(
        &'a self,
        approvers: &'a [String],
    ) -> impl Iterator<Item = &'a (UserId, String)> {
        self.members.iter().filter(|(_, name)| !approvers.contains(name))
    }

    pub(super) fn requirement(&self, approvers: &[String]) -> Requirement {
        let open = Vec::from_iter(self.open(approvers).map(|(_, name)| name.as_str()));
        Requirement {
            what: format!("1 approval from {}, for fields tagged {}", self.team, self.tags),
            is_met: !self.is_awaited(),
            detail: match &self.approver {
                Some(name) => format!("Approved by {name}."),
                None if open.is_empty() => String::new(),
                None => format!("It can come from {}.", open.join(", ")),
            },
        }
    }

    pub(super) fn shortage(&self) -> Option<String> {
        self.members.is_empty().then(|| {
            format!(
                "{} must approve fields tagged {}, and has no member who does not count as an \
                 author. Its lead or a superadmin can add one.",
                self.team, self.tags
            )
        })
    }
}
