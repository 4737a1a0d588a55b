//! An edit to a contract, a policy or a topic can let a waiting request through. The request then
//! records who did it, and the editor is told before it is saved.

use super::conclude::record;
use super::reassess::{advance, open_under};
use super::{SignOffAnswer, assess, house_rules};
use crate::base::Tx;
use crate::mirror::references::ImportGraph;
use crate::requests::model::{Authors, EventKind, Request};
use crate::{Actor, EnvironmentId, Error, Result, Settings, TeamId, UserId};

/// An edit that has been made in the transaction.
#[derive(Clone, Copy)]
pub(crate) struct Edited<'a> {
    pub by: &'a Actor,
    /// A sentence for the timeline.
    pub what: &'a str,
    /// For an edit of a link, its team. The edit acts as a sign-off, so the same rules apply.
    pub for_team: Option<(TeamId, &'a str)>,
}

/// The teams that `request` waited for when it was last assessed, each with its latest answer.
async fn awaited(tx: &mut Tx, request: &Request) -> Result<Vec<(String, Option<SignOffAnswer>)>> {
    let query = "SELECT t.name, w.word FROM impacts i JOIN teams t ON t.id = i.team_id
        LEFT JOIN sign_offs w
            ON w.request_id = i.request_id AND w.team_id = i.team_id AND w.revision = $2
        WHERE i.request_id = $1 AND i.awaits = 1 ORDER BY t.name_key";
    sql!(query, request.id, request.revision).all(tx).await
}

impl Edited<'_> {
    async fn must_be_allowed_to_release(self, tx: &mut Tx, request: &Request) -> Result<()> {
        let Some((team_id, team)) = self.for_team else { return Ok(()) };
        // Any member of its teams could be using a service token.
        let teams = self.by.token.iter().flat_map(|token| &token.team_ids).copied();
        let members = sql!("SELECT user_id FROM members WHERE team_id IN ($*)").among(teams);
        let mut behind: Vec<UserId> = members.values(tx).await?;
        behind.push(self.by.id);
        let authors = Authors::of(tx, request).await?;
        if self.by.role_in(team_id).is_some() && !behind.iter().any(|&user| authors.include(user)) {
            return Ok(());
        }
        Err(Error::forbidden(format!(
            "This would release request #{}, so a member of {team} who is not its author must do \
             it.",
            request.id
        )))
    }
}

fn effect(request: &Request, freed: &[(String, Option<SignOffAnswer>)], publishes: bool) -> String {
    let team = |(name, answer): &(String, Option<SignOffAnswer>)| match answer {
        Some(SignOffAnswer::Objected) => format!("{name}, which has objected to it"),
        _ => name.clone(),
    };
    let teams = freed.iter().map(team).collect::<Vec<_>>().join(" or ");
    let outcome = match publishes {
        true if freed.is_empty() => "would be published at once".to_owned(),
        true => format!("would be published at once, without waiting for {teams}"),
        false => format!("would no longer wait for {teams}"),
    };
    let Request { id, subject, environment, .. } = request;
    format!("Request #{id} for `{}` in {environment} {outcome}.", subject.name)
}

/// Reassesses the requests that [`open_under`] finds, and returns a sentence for each one that
/// `edited` releases.
pub async fn reassess_after(
    settings: &Settings,
    tx: &mut Tx,
    edited: Edited<'_>,
    environment: Option<EnvironmentId>,
    start: &str,
) -> Result<Vec<String>> {
    let (mut effects, mut graph) = (Vec::new(), ImportGraph::default());
    for mut request in open_under(tx, environment, start).await? {
        let mut freed = awaited(tx, &request).await?;
        assess(tx, &request, &mut graph).await?;
        let publishes = advance(settings, tx, &mut request).await?;
        let still_awaited = awaited(tx, &request).await?;
        freed.retain(|each| !still_awaited.contains(each));
        if publishes || !freed.is_empty() {
            edited.must_be_allowed_to_release(tx, &request).await?;
            effects.push(effect(&request, &freed, publishes));
            let said = (None, edited.what);
            let entry = record(settings, tx, &request, Some(edited.by), EventKind::Released, said);
            entry.await?.write(tx).await?;
        }
    }
    Ok(effects)
}

/// Like [`reassess_after`], for an edit to the house rules, a namespace or a tag's team.
pub async fn reassess_rules_after(
    settings: &Settings,
    tx: &mut Tx,
    by: &Actor,
    what: &str,
) -> Result<Vec<String>> {
    for mut request in open_under(tx, None, "").await? {
        house_rules::assess(tx, &mut request).await?;
    }
    reassess_after(settings, tx, Edited { by, what, for_team: None }, None, "").await
}
