//! What the house rules and the tags ask of a request.

use std::collections::BTreeMap;

use super::Requirement;
use crate::base::{Conn, Json, Tx, input};
use crate::catalog::{Enforcement, RuleKind};
use crate::impact::findings::{self, Candidate};
use crate::impact::{Findings, Waiver};
use crate::mirror::versions;
use crate::requests::model::{Kind, Request, Revision, revision};
use crate::{Result, TeamId};

async fn evaluate(conn: &mut Conn, request: &Request) -> Result<Findings> {
    let subject = &request.subject;
    if let Some(target) = request.target_level() {
        return findings::of_level(conn, subject.topic_or_name(), request.level(), target).await;
    }
    let Some(source) = Revision::find(conn, request.id, request.revision).await?.source() else {
        return Ok(Findings::default());
    };
    let candidate = Candidate {
        subject: subject.name.clone(),
        topic: subject.topic.clone(),
        source,
        data_contract: revision::reviewed(conn, request.id).await?.whole,
        base: versions::by_id(conn, request.compared_version_id.or(request.base_version_id))
            .await?,
        level: request.level().filter(|_| request.force_reason.is_none()),
        is_promotion: request.kind == Kind::Promote,
    };
    findings::of_schema(conn, candidate).await
}

/// Stores the findings, and the teams that must approve because of them. It is needed when a round
/// starts, and when a rule or a tag's team changes.
pub async fn assess(tx: &mut Tx, request: &mut Request) -> Result<()> {
    let (id, found) = (request.id, evaluate(tx, request).await?);
    sql!("UPDATE requests SET findings_json = $2 WHERE id = $1", id, Json(&found)).run(tx).await?;

    let (touched, mut by_team) = (found.tags(), BTreeMap::<TeamId, Vec<String>>::new());
    if !touched.is_empty() {
        let named: Vec<(String, TeamId)> =
            sql!("SELECT tag, team_id FROM tag_reviewers ORDER BY tag").all(tx).await?;
        for (tag, team) in named.into_iter().filter(|(tag, _)| touched.contains(tag)) {
            by_team.entry(team).or_default().push(tag);
        }
    }
    let gone = request.tag_team_ids.iter().filter(|team| !by_team.contains_key(team));
    for team in gone {
        sql!("DELETE FROM tag_reviews WHERE request_id = $1 AND team_id = $2", id, team)
            .run(tx)
            .await?;
    }
    for (team, tags) in &by_team {
        let query =
            "INSERT INTO tag_reviews (request_id, team_id, tags, awaits) VALUES ($1, $2, $3, 1)
            ON CONFLICT (request_id, team_id) DO UPDATE SET tags = $3";
        sql!(query, id, team, input::listed(tags)).run(tx).await?;
    }
    request.tag_team_ids = by_team.into_keys().collect();
    Ok(())
}

/// The findings of this round, with its waivers.
pub(super) async fn stored(conn: &mut Conn, request: &Request) -> Result<Findings> {
    let query = "SELECT findings_json FROM requests WHERE id = $1";
    let Json::<Findings>(mut found) = sql!(query, request.id).value(conn).await?;
    if found.blocking().is_empty() {
        return Ok(found);
    }
    let query = "SELECT w.rule, u.name, w.reason FROM waivers w JOIN users u ON u.id = w.user_id
        WHERE w.request_id = $1 AND w.round = $2";
    let waivers: Vec<(RuleKind, String, String)> =
        sql!(query, request.id, request.round).all(conn).await?;
    for (rule, user, reason) in waivers {
        let waiver = Waiver { user, reason };
        let waived = found.violations.iter_mut().filter(|each| each.rule == rule);
        waived.for_each(|each| each.waiver = Some(waiver.clone()));
    }
    Ok(found)
}

/// One for each required rule that it breaks.
pub(super) fn requirements(found: &Findings) -> impl Iterator<Item = Requirement> {
    let by_rule = found.violations.chunk_by(|a, b| a.rule == b.rule).filter_map(<[_]>::first);
    by_rule.filter(|each| each.enforcement == Enforcement::Required).map(|each| Requirement {
        what: format!("House rule: {}", each.rule.title()),
        is_met: each.waiver.is_some(),
        detail: match &each.waiver {
            Some(waiver) => format!("Waived by {}.", waiver.user),
            None => "Revise the request, or a reviewer can waive the rule.".to_owned(),
        },
    })
}
