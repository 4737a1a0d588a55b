//! Changing an environment's policy.

use crate::base::{Explain, Tx, edit, input};
use crate::catalog::environments::find;
use crate::catalog::{Environment, Policy, teams};
use crate::notify::{Audience, Category, Notice};
use crate::requests::{Depth, Edited, Reach};
use crate::{Actor, Context, Edit, Entry, Result, Settings, TeamId, notify, requests};

const MOST_APPROVALS: i64 = 3;

impl Policy {
    /// Whether it lets anything through that `before` would have held.
    fn is_weaker_than(&self, before: &Self) -> bool {
        self.approvals < before.approvals
            || self.approvals_for_breaking() < before.approvals_for_breaking()
            || (before.additional_reviewers.is_some()
                && self.additional_reviewers != before.additional_reviewers)
            || (before.sign_off && !self.sign_off)
            || (self.allows_force && !before.allows_force)
            || (self.allows_emergencies && !before.allows_emergencies)
    }
}

/// The new policy also applies to the requests that are already open.
pub async fn set_policy(
    cx: &Context,
    actor: &Actor,
    environment: &str,
    policy: &Policy,
    is_confirmed: bool,
) -> Result<Environment> {
    let mut tx = cx.db.write().await?;
    let (entry, effects) = update_policy(&cx.settings, &mut tx, actor, environment, policy).await?;
    Edit { revision: policy.revision, is_confirmed }.must_confirm(effects)?;
    let saved = find(&mut tx, environment).await?;
    tx.commit(entry).await.map(|()| saved)
}

/// Also returns what it does to waiting requests, which the caller must have confirmed.
pub async fn update_policy(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    environment: &str,
    policy: &Policy,
) -> Result<(Entry, Vec<String>)> {
    actor.must_be_superadmin()?;
    if !(0..=MOST_APPROVALS).contains(&policy.approvals) {
        refuse!(Invalid.at("approvals"), "Give a number from 0 to {MOST_APPROVALS}.");
    }
    let least = policy.approvals.max(1);
    if policy.breaking_approvals.is_some_and(|count| !(least..=MOST_APPROVALS).contains(&count)) {
        refuse!(
            Invalid.at("breaking_approvals"),
            "A breaking change needs at least one approval, and no fewer than any other change. \
             Choose at least {least}, and at most {MOST_APPROVALS}."
        );
    }
    let before = find(tx, environment).await?;
    let (id, is_own) = (before.id, before.policy_revised_by == Some(actor.id));
    let current = before.policy.revision.unwrap_or_default();
    edit::must_be_current("the policy", policy.revision, current, is_own)?;
    let additional = match &policy.additional_reviewers {
        Some(name) => Some(teams::find(tx, name).await.named_in("further_team")?.id),
        None => None,
    };
    sql!(
        "UPDATE environments SET approvals = $2, breaking_approvals = $3, further_team_id = $4,
             sign_off = $5, allows_force = $6, allows_emergencies = $7,
             policy_revision = policy_revision + 1, policy_revised_by = $8
         WHERE id = $1",
        id,
        policy.approvals,
        policy.breaking_approvals,
        additional,
        policy.sign_off,
        policy.allows_force,
        policy.allows_emergencies,
        actor.id,
    )
    .run(tx)
    .await?;
    let saved = find(tx, environment).await?;
    let what = format!("{} changed the policy of {}.", actor.name, saved.name);
    let edited = Edited { by: actor, what: &what, for_team: None };
    let effects = requests::reassess_after(
        settings,
        tx,
        edited,
        Reach { environment: Some(id), depth: Depth::Policy, ..Reach::ALL },
    )
    .await?;
    if saved.policy.is_weaker_than(&before.policy) {
        let [old, new] = [&before, &saved].map(|each| each.policy.in_words());
        let body =
            format!("{what} It also holds for open requests.\n\nBefore: {old}.\n\nNow: {new}.");
        let notice = (format!("Weaker policy in {}", saved.name), body);
        let event = (actor, "environment.policy_weakened");
        announce(settings, tx, event, &before, notice).await?;
    }
    let entry = Entry::new(&actor.name, "environment.policy_set", saved.policy.in_words())
        .environment(&saved.name);
    Ok((entry, effects))
}

/// Tells every team that relies on `environment`: the owners, the linked teams and the additional
/// reviewers.
pub(super) async fn announce(
    settings: &Settings,
    tx: &mut Tx,
    (actor, event): (&Actor, &str),
    environment: &Environment,
    (title, body): (String, String),
) -> Result<()> {
    let query = "SELECT team_id FROM topics WHERE team_id IS NOT NULL
        UNION SELECT team_id FROM subjects WHERE team_id IS NOT NULL
        UNION SELECT team_id FROM links WHERE environment_id = $1";
    let mut teams: Vec<TeamId> = sql!(query, environment.id).values(tx).await?;
    teams.extend(environment.additional_reviewers_id);
    let path = format!("/requests?environment={}", input::in_url(&environment.name));
    let notice = Notice { title, body, link_label: "See the requests", path };
    let audience = Audience::of(Category::Alerts, event).teams(teams).except(actor);
    notify::notify(settings, tx, &audience, &notice).await
}
