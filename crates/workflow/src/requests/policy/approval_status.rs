//! Where a request stands against its environment's policy. This is the one place that says whether
//! it may be published.

use countersign_schema::{Explanation, Grade};

use super::reviewers::{Quorum, Reviewer};
use super::tag_reviews::TagReview;
use super::{Affected, house_rules, reviewers, sign_off, tag_reviews};
use crate::base::{Conn, Json};
use crate::catalog::accounts::same_person;
use crate::catalog::{Environment, environments};
use crate::impact::{Findings, Status, Verdict};
use crate::requests::model::{Authors, Request, verdict};
use crate::{Actor, Result, TeamId, UserId};

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "Need")]
pub struct Requirement {
    pub what: String,
    pub is_met: bool,
    /// Who met it, or who can.
    pub detail: String,
}

#[derive(Clone, Debug)]
pub struct ApprovalStatus {
    pub requirements: Vec<Requirement>,
    pub affected: Vec<Affected>,
    /// Whether it needs as many approvals as the policy asks for a breaking change.
    pub is_breaking: bool,
    pub verdict: Verdict,
    pub findings: Findings,
    pub approvers: Vec<String>,
    /// The approvers as a phrase, with the team that each approved for.
    pub approved_by: Option<String>,
    /// Everyone who may approve, including those who already have.
    pub reviewers: Vec<String>,
    /// Why the request cannot get all its approvals or sign-offs, if too few people may give them.
    pub shortage: Option<String>,
    /// Whether that is about approvals, and not about a sign-off.
    pub lacks_approvers: bool,
    /// The teams that it breaks and that cannot hold it up. An approver must acknowledge them.
    pub to_acknowledge: Vec<String>,
    /// What the verdict was drawn from.
    pub(crate) explanation: Option<Explanation>,
    pub(crate) missing: Quorum,
    pub(crate) tag_reviews: Vec<TagReview>,
    pub(crate) authors: Authors,
    /// The approvers' other accounts, which cannot add a second approval.
    pub(super) same_as_approvers: Vec<UserId>,
    /// Whether it waits only for the rest of its change set.
    is_ready: bool,
}

impl ApprovalStatus {
    pub fn is_met(&self) -> bool {
        self.requirements.iter().all(|requirement| requirement.is_met)
    }

    pub fn lacks_approvals(&self) -> bool {
        self.missing.owners > 0
            || self.missing.additional_reviewers
            || self.tag_reviews.iter().any(TagReview::is_awaited)
    }

    pub(crate) async fn of(conn: &mut Conn, request: &Request) -> Result<Self> {
        let environment = environments::find(conn, &request.environment).await?;
        let authors = Authors::of(conn, request).await?;
        let mut eligible =
            reviewers::eligible(conn, &request.subject, environment.id, &authors).await?;
        let given = reviewers::approvals(conn, request).await?;
        let (ids, approvers): (Vec<UserId>, Vec<String>) =
            given.iter().map(|each| (each.user_id, each.name.clone())).unzip();
        let same_as_approvers = match ids.is_empty() {
            true => Vec::new(),
            false => Vec::from_iter(
                same_person::as_any_of(conn, &ids, request.created_at).await?.into_keys(),
            ),
        };
        eligible.retain(|each| !same_as_approvers.contains(&each.id));
        let is_emergency = request.emergency_reason.is_some();
        let affected =
            sign_off::affected(conn, request, environment.policy.sign_off && !is_emergency).await?;
        let breaks = |each: &&Affected| each.impact.status == Status::Breaks;

        let explanation = verdict::stored_explanation(conn, request).await?;
        let verdict =
            request.verdict(explanation.as_ref(), affected.iter().map(|each| &each.impact));
        let is_breaking = request.force_reason.is_some() || verdict.grade == Grade::Breaking;
        let findings = house_rules::stored(conn, request).await?;
        let verdict = verdict.and(&findings);
        let is_safe = request.adds_a_schema() && verdict.grade == Grade::Safe;
        let quorum = match environment.policy.approvals {
            _ if is_emergency => {
                eligible.iter_mut().for_each(|each| each.for_owners = true);
                Quorum { owners: 1, additional_reviewers: false }
            }
            _ if is_breaking => Quorum::new(
                environment.policy.approvals_for_breaking(),
                &request.subject,
                &environment,
            ),
            0 if !(is_safe && is_routine(conn, request).await?) => {
                Quorum::new(1, &request.subject, &environment)
            }
            count => Quorum::new(count, &request.subject, &environment),
        };

        // An approval stops counting if its giver could no longer give it.
        let missing = quorum.left_by(eligible.iter().filter(|each| approvers.contains(&each.name)));
        let mut requirements =
            approvals(request, &environment, [quorum, missing], &eligible, &approvers);
        requirements
            .extend(affected.iter().filter(|each| each.must_sign_off).map(Affected::requirement));
        let is_barred = |user| authors.include(user) || same_as_approvers.contains(&user);
        let mut tag_reviews = tag_reviews::of(conn, request, is_barred).await?;
        let additional =
            environment.additional_reviewers_id.filter(|_| quorum.additional_reviewers);
        let counted = Vec::from_iter(additional.into_iter().chain([request.subject.team_id]));
        tag_reviews::fill(&mut tag_reviews, &ids, (quorum, &eligible), &counted);
        requirements.extend(tag_reviews.iter().map(|each| each.requirement(&approvers)));
        requirements.extend(house_rules::requirements(&findings));
        let not_asked = affected
            .iter()
            .filter(breaks)
            .filter(|each| !(is_emergency || each.must_sign_off || each.has_released()));
        let shortage = quorum.left_by(eligible.iter()).shortage(&request.subject, &environment);
        let shortage = shortage.or_else(|| tag_reviews.iter().find_map(TagReview::shortage));
        let lacks_approvers = shortage.is_some();
        let shortage = match shortage {
            None => sign_off::shortage(conn, request, &affected, &authors).await?,
            shortage => shortage,
        };
        Ok(Self {
            to_acknowledge: not_asked.map(|each| each.impact.team.clone()).collect(),
            shortage,
            lacks_approvers,
            reviewers: eligible.into_iter().map(|each| each.name).collect(),
            requirements,
            affected,
            is_breaking,
            verdict,
            findings,
            tag_reviews,
            approvers,
            approved_by: reviewers::in_words(&given),
            explanation,
            missing,
            authors,
            same_as_approvers,
            is_ready: request.is_ready,
        })
    }
}

/// The teams of the service token that sent a revision.
#[derive(sqlx::FromRow)]
struct TokenTeams {
    #[sqlx(rename = "service_team_id")]
    first: TeamId,
    #[sqlx(rename = "other_team_ids_json", try_from = "Json<Vec<TeamId>>")]
    others: Vec<TeamId>,
}

/// Whether only owners and their service tokens sent it, and no reviewer has asked for changes.
async fn is_routine(conn: &mut Conn, request: &Request) -> Result<bool> {
    let query = "SELECT user_id FROM authors WHERE request_id = $1 AND made_token = 0
          AND user_id NOT IN (SELECT user_id FROM members WHERE team_id = $2)
        UNION ALL SELECT id FROM timeline WHERE request_id = $1 AND kind = 'changes_requested'";
    let doubts = sql!(query, request.id, request.subject.team_id);
    // Someone who is in two teams does not lend the one's token the other's rights.
    let query = "SELECT service_team_id, other_team_ids_json FROM revisions
        WHERE request_id = $1 AND service_team_id IS NOT NULL";
    let tokens: Vec<TokenTeams> = sql!(query, request.id).all(conn).await?;
    let owners = request.subject.team_id;
    let is_theirs = |token: &TokenTeams| token.first == owners || token.others.contains(&owners);
    Ok(tokens.iter().all(is_theirs) && !doubts.exists(conn).await?)
}

fn approvals(
    request: &Request,
    environment: &Environment,
    [quorum, missing]: [Quorum; 2],
    eligible: &[Reviewer],
    approvers: &[String],
) -> Vec<Requirement> {
    let requirement = |what: String, is_met: bool, counts: fn(&Reviewer) -> bool| {
        let (done, open): (Vec<&str>, Vec<&str>) = eligible
            .iter()
            .filter(|each| counts(each))
            .map(|each| each.name.as_str())
            .partition(|name| approvers.iter().any(|approver| approver == name));
        let done = (!done.is_empty()).then(|| format!("Approved by {}.", done.join(", ")));
        let open =
            (!is_met && !open.is_empty()).then(|| format!("It can come from {}.", open.join(", ")));
        Requirement {
            what,
            is_met,
            detail: done.into_iter().chain(open).collect::<Vec<_>>().join(" "),
        }
    };
    let owners = match (quorum.owners, &request.subject.team) {
        _ if request.emergency_reason.is_some() => "1 approval, as an emergency".to_owned(),
        (0, team) => format!("No approval is needed for a safe change by {team}"),
        (1, team) => format!("1 approval from {team}"),
        (count, team) => format!("{count} approvals from {team}"),
    };
    let additional =
        environment.policy.additional_reviewers.as_ref().filter(|_| quorum.additional_reviewers);
    let additional = additional.map(|team| {
        requirement(
            format!("1 additional approval from {team}"),
            !missing.additional_reviewers,
            |each| each.is_additional_reviewer,
        )
    });
    std::iter::once(requirement(owners, missing.owners == 0, |each| each.for_owners))
        .chain(additional)
        .collect()
}

impl ApprovalStatus {
    /// Why its approvals no longer count, if it has come to break a team that they did not name.
    pub(crate) async fn unacknowledged(
        &self,
        conn: &mut Conn,
        request: &Request,
    ) -> Result<Option<String>> {
        if self.approvers.is_empty() || self.to_acknowledge.is_empty() {
            return Ok(None);
        }
        let query = "SELECT t.name FROM acknowledgements k JOIN teams t ON t.id = k.team_id
            WHERE k.request_id = $1 AND k.round = $2";
        let known: Vec<String> = sql!(query, request.id, request.round).values(conn).await?;
        let team = self.to_acknowledge.iter().find(|team| !known.contains(team));
        Ok(team.map(|team| format!("It breaks {team}, which its approvers have not acknowledged.")))
    }

    /// Refuses while a required rule is broken. It also refuses a second approval by one person,
    /// unless that would start a request that is ready.
    pub(crate) fn must_be_approvable_by(&self, actor: &Actor) -> Result<()> {
        if !self.findings.blocking().is_empty() {
            refuse!(
                AgainstPolicy,
                "It breaks a house rule, so it must be revised or the rule waived first."
            );
        }
        if self.same_as_approvers.contains(&actor.id) {
            refuse!(
                Duplicate,
                "An account that counts as one person with yours has approved already."
            );
        }
        if self.approvers.contains(&actor.name) && (self.is_ready || !self.is_met()) {
            refuse!(Duplicate, "You have approved this revision. Each person counts once.");
        }
        Ok(())
    }
}
