//! Merging one team into another. Open requests keep their approvals, and closed ones go on naming
//! the team that decided them.

use super::rename::{follows_groups, keep_name, retire};
use crate::base::{Explain, Tx, input};
use crate::catalog::teams::find;
use crate::catalog::{Team, links};
use crate::notify::{Audience, Category, Notice};
use crate::requests::is_open;
use crate::{Actor, Context, Edit, Entry, LinkId, Result, notify, requests};

macro_rules! on_open_requests {
    ($statement:literal) => {
        concat!(
            $statement,
            " AND request_id IN (SELECT r.id FROM requests r WHERE ",
            is_open!(),
            ")"
        )
    };
}

/// Each moves what the team `$1` has to the team `$2`. What `$2` has already is left to `retire`.
const MOVES: &[&str] = &[
    "UPDATE topics SET team_id = $2 WHERE team_id = $1",
    "UPDATE subjects SET team_id = $2 WHERE team_id = $1",
    "UPDATE namespaces SET team_id = $2 WHERE team_id = $1",
    "UPDATE tag_reviewers SET team_id = $2 WHERE team_id = $1",
    "UPDATE environments SET further_team_id = $2 WHERE further_team_id = $1",
    "UPDATE teams SET fallback_team_id = NULLIF($2, id) WHERE fallback_team_id = $1",
    "UPDATE former_team_names SET team_id = $2 WHERE team_id = $1",
    "UPDATE links SET team_id = $2 WHERE team_id = $1",
    "UPDATE webhooks SET team_id = $2 WHERE team_id = $1",
    "INSERT INTO schema_fetches (version_id, team_id, role, fetched_at)
     SELECT version_id, $2, role, MAX(fetched_at) FROM schema_fetches WHERE team_id IN ($1, $2)
     GROUP BY version_id, role
     ON CONFLICT (version_id, team_id, role) DO UPDATE SET fetched_at = excluded.fetched_at",
    "UPDATE members SET team_id = $2 WHERE team_id = $1
     AND user_id NOT IN (SELECT user_id FROM members WHERE team_id = $2)",
    "UPDATE members SET role = 'lead' WHERE team_id = $2
     AND user_id IN (SELECT user_id FROM members WHERE team_id = $1 AND role = 'lead')",
    "UPDATE claims SET team_id = $2 WHERE team_id = $1
     AND topic_id NOT IN (SELECT topic_id FROM claims WHERE team_id = $2)",
    "DELETE FROM claims WHERE team_id IN ($1, $2)
     AND topic_id IN (SELECT id FROM topics WHERE team_id = $2)",
    "UPDATE api_tokens SET team_id = $2 WHERE team_id = $1",
    "UPDATE api_token_teams SET team_id = $2 WHERE team_id = $1
     AND token_id NOT IN (SELECT token_id FROM api_token_teams WHERE team_id = $2)",
    "DELETE FROM api_token_teams WHERE team_id IN ($1, $2)
     AND token_id IN (SELECT id FROM api_tokens WHERE team_id = $2)",
    on_open_requests!("UPDATE revisions SET service_team_id = $2 WHERE service_team_id = $1"),
    on_open_requests!(
        "UPDATE approvals SET team_id = $2 WHERE team_id = $1 AND NOT EXISTS (
            SELECT 1 FROM approvals b WHERE b.request_id = approvals.request_id
              AND b.round = approvals.round AND b.user_id = approvals.user_id AND b.team_id = $2)"
    ),
    on_open_requests!(
        "INSERT INTO acknowledgements (request_id, round, team_id)
         SELECT request_id, round, $2 FROM acknowledgements k WHERE team_id = $1 AND NOT EXISTS (
            SELECT 1 FROM acknowledgements b
            WHERE b.request_id = k.request_id AND b.round = k.round AND b.team_id = $2)"
    ),
    // Where both break, neither has answered for the other's contract, so they are asked again.
    on_open_requests!(
        "DELETE FROM sign_offs WHERE team_id = $2 AND request_id IN (
            SELECT i.request_id FROM impacts i WHERE i.team_id = $1 AND i.status = 'breaks'
              AND (i.awaits = 1 OR NOT EXISTS (SELECT 1 FROM impacts j
                  WHERE j.request_id = i.request_id AND j.team_id = $2 AND j.status = 'breaks')))"
    ),
    on_open_requests!(
        "UPDATE sign_offs SET team_id = $2 WHERE team_id = $1
         AND request_id NOT IN (SELECT request_id FROM impacts WHERE team_id = $2 AND status = 'breaks')
         AND request_id NOT IN (SELECT request_id FROM sign_offs WHERE team_id = $2)"
    ),
];

/// Where both teams have the same link, the one with a contract stays.
async fn drop_twin_links(tx: &mut Tx, from: &Team, into: &Team) -> Result<()> {
    let query = "SELECT a.id, b.id FROM links a JOIN links b ON b.environment_id = a.environment_id
            AND b.role = a.role AND (b.topic_id = a.topic_id OR b.prefix = a.prefix)
        WHERE a.team_id = $1 AND b.team_id = $2";
    for (own, other) in sql!(query, from.id, into.id).all::<(LinkId, LinkId)>(tx).await? {
        let (own, other) = (links::find(tx, own).await?, links::find(tx, other).await?);
        let (kept, dropped) = match (&own.contract, &other.contract) {
            (Some(a), Some(b)) if a != b => refuse!(
                InUse,
                "Both teams are {}s of `{}` in {}, with different contracts, and one would be \
                 lost. Give both links one contract, or remove one of them.",
                own.role,
                own.scope(),
                own.environment
            ),
            (Some(_), None) => (own, other),
            _ => (other, own),
        };
        // The owners' acceptance of a link without a contract does not stand for a contract.
        if kept.contract == dropped.contract {
            let query = "INSERT INTO acceptances (link_id, topic_id)
                SELECT $1, topic_id FROM acceptances WHERE link_id = $2 ON CONFLICT DO NOTHING";
            sql!(query, kept.id, dropped.id).run(tx).await?;
        }
        sql!("DELETE FROM links WHERE id = $1", dropped.id).run(tx).await?;
    }
    Ok(())
}

/// Returns the team that is left.
pub async fn merge_teams(
    cx: &Context,
    actor: &Actor,
    from: &str,
    into: &str,
    is_confirmed: bool,
) -> Result<Team> {
    actor.must_be_superadmin()?;
    let settings = &cx.settings;
    transaction!(cx.db.write(), |tx| {
        if into.trim().is_empty() {
            refuse!(Invalid.at("into"), "Name the team to merge it into.");
        }
        let (from, into) =
            (find(&mut tx, from).await?, find(&mut tx, into).await.named_in("into")?);
        if from.id == into.id {
            refuse!(Invalid.at("into"), "Name another team.");
        }
        let what = format!("{} merged {} into {}.", actor.name, from.name, into.name);
        let mut effects = Vec::new();
        if follows_groups(settings, &mut tx, &from).await?
            != follows_groups(settings, &mut tx, &into).await?
        {
            effects.push(
                "Single sign-on sets the members of only one of these teams. The other's members would \
                 leave at their next sign-in, unless you add a rule for their group."
                    .to_owned(),
            );
        }
        drop_twin_links(&mut tx, &from, &into).await?;
        let notice = Notice {
            title: format!("Teams merged: {}", into.name),
            body: format!(
                "The superadmin {what} It now has the members, topics, links and open requests of both."
            ),
            link_label: "See the team",
            path: format!("/teams/{}", input::in_url(&into.name)),
        };
        let both = Audience::of(Category::Alerts, "team.merged").teams([from.id, into.id]);
        notify::notify(settings, &mut tx, &both.except(actor), &notice).await?;
        for statement in MOVES {
            sql!(*statement, from.id, into.id).run(&mut tx).await?;
        }
        keep_name(&mut tx, &from.name, into.id).await?;
        retire(&mut tx, from.id).await?;
        // The stored impacts follow, so that a sign-off that is still awaited does not read as freed.
        let impacts = on_open_requests!(
            "UPDATE impacts SET team_id = $2 WHERE team_id = $1
             AND request_id NOT IN (SELECT request_id FROM impacts WHERE team_id = $2)"
        );
        sql!(impacts, from.id, into.id).run(&mut tx).await?;
        sql!(on_open_requests!("DELETE FROM impacts WHERE team_id = $1"), from.id)
            .run(&mut tx)
            .await?;
        effects.extend(requests::reassess_rules_after(settings, &mut tx, actor, &what).await?);
        Edit { revision: None, is_confirmed }.must_confirm(effects)?;
        let merged = find(&mut tx, &into.name).await?;
        let entry = Entry::new(&actor.name, "team.merged", format!("Took over {}", from.name));
        tx.commit(entry.team(&into.name)).await.map(|()| merged)
    })
}
