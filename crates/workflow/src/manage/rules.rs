//! Setting the house rules, and the teams that tags name. Both also apply to open requests.

use crate::base::{Explain, Tx};
use crate::catalog::{Rule, RuleKind, namespaces, tags, teams};
use crate::notify::{Audience, Category, Notice};
use crate::{Actor, Context, Edit, Entry, Result, Settings, TeamId, notify, requests};

/// Commits an edit once the caller has confirmed what it does to waiting requests.
pub(super) async fn conclude(
    cx: &Context,
    mut tx: Tx,
    actor: &Actor,
    entry: Entry,
    is_confirmed: bool,
) -> Result<()> {
    let what = format!("{} changed the house rules.", actor.name);
    let effects = requests::reassess_rules_after(&cx.settings, &mut tx, actor, &what).await?;
    Edit { revision: None, is_confirmed }.must_confirm(effects)?;
    tx.commit(entry).await
}

/// Replaces the rule of the same kind and namespace, if there is one.
pub async fn set_rule(cx: &Context, actor: &Actor, rule: &Rule, is_confirmed: bool) -> Result<()> {
    transaction!(cx.db.write(), |tx| {
        let entry = put_rule(&mut tx, actor, rule).await?;
        conclude(cx, tx, actor, entry, is_confirmed).await
    })
}

pub async fn remove_rule(
    cx: &Context,
    actor: &Actor,
    namespace: Option<&str>,
    kind: RuleKind,
    is_confirmed: bool,
) -> Result<()> {
    transaction!(cx.db.write(), |tx| {
        let entry = delete_rule(&mut tx, actor, namespace, kind).await?;
        conclude(cx, tx, actor, entry, is_confirmed).await
    })
}

/// Returns the namespace's id, its name for the audit log, and whether it had such a rule.
async fn clear(
    tx: &mut Tx,
    actor: &Actor,
    namespace: Option<&str>,
    kind: RuleKind,
) -> Result<(Option<i64>, String, bool)> {
    actor.must_be_superadmin()?;
    let (id, scope) = match namespace {
        Some(prefix) => {
            let found = namespaces::find(tx, prefix).await.named_in("namespace")?;
            (Some(found.id), format!("{}*", found.prefix))
        }
        None => (None, "all".to_owned()),
    };
    let query = "DELETE FROM rules WHERE COALESCE(namespace_id, 0) = $1 AND kind = $2";
    Ok((id, scope, sql!(query, id.unwrap_or(0), kind).run(tx).await? > 0))
}

pub(super) async fn put_rule(tx: &mut Tx, actor: &Actor, rule: &Rule) -> Result<Entry> {
    let Rule { namespace, kind, enforcement, .. } = rule;
    let (namespace_id, scope, _) = clear(tx, actor, namespace.as_deref(), *kind).await?;
    let value = rule.checked_value()?;
    insert!(tx, rules => { namespace_id, kind, value, enforcement }).await?;
    let detail = format!("{} for {scope}: {enforcement} {value}", kind.title());
    Ok(Entry::new(&actor.name, "rule.set", detail.trim_end()))
}

pub(super) async fn delete_rule(
    tx: &mut Tx,
    actor: &Actor,
    namespace: Option<&str>,
    kind: RuleKind,
) -> Result<Entry> {
    match clear(tx, actor, namespace, kind).await? {
        (_, scope, true) => {
            Ok(Entry::new(&actor.name, "rule.removed", format!("{} for {scope}", kind.title())))
        }
        (_, scope, false) => refuse!(NotFound, "There is no rule `{kind}` for {scope}."),
    }
}

/// With `None`, no team has to approve for the tag any more.
pub async fn set_tag_reviewer(
    cx: &Context,
    actor: &Actor,
    tag: &str,
    team: Option<&str>,
    is_confirmed: bool,
) -> Result<()> {
    transaction!(cx.db.write(), |tx| {
        let entry = put_tag_reviewer(&cx.settings, &mut tx, actor, tag, team).await?;
        conclude(cx, tx, actor, entry, is_confirmed).await
    })
}

pub(super) async fn put_tag_reviewer(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    tag: &str,
    team: Option<&str>,
) -> Result<Entry> {
    actor.must_be_superadmin()?;
    let tag = tags::key(tag);
    if tag.is_empty() {
        refuse!(Invalid.at("name"), "Enter a tag, such as `PII`.");
    }
    let query = "DELETE FROM tag_reviewers WHERE tag = $1 RETURNING team_id";
    let before: Option<TeamId> = sql!(query, tag).values(tx).await?.pop();
    let (now, detail) = match team {
        Some(name) => {
            let team = teams::find(tx, name).await.named_in("team")?;
            insert!(tx, tag_reviewers => { tag, team_id: team.id }).await?;
            (Some(team.id), format!("{} must approve changes to fields tagged {tag}", team.name))
        }
        None => (None, format!("No team has to approve changes to fields tagged {tag}")),
    };
    if now != before {
        let notice = Notice {
            title: format!("Reviewers changed: fields tagged {tag}"),
            body: format!("{detail}, as the superadmin {} has set it.", actor.name),
            link_label: "See the tags",
            path: "/tags".to_owned(),
        };
        let both = Audience::of(Category::Alerts, "tag.reviewers_set")
            .teams(before.into_iter().chain(now));
        notify::notify(settings, tx, &both.except(actor), &notice).await?;
    }
    Ok(Entry::new(&actor.name, "rule.tag_reviewers_set", detail))
}
