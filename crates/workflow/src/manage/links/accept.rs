//! The owners accept a link, after which its contract can hold up a change, or they decline it.

use crate::base::{Explain, Tx, input};
use crate::catalog::links::find;
use crate::catalog::{Link, Topic, covers, links, select_links, topics};
use crate::notify::{Audience, Category, Notice};
use crate::requests::Reach;
use crate::{Actor, Context, Database, Error, LinkId, Page, Paging, Result, notify, requests};

/// The link once for each topic that it covers.
pub async fn link_by_topic(db: &Database, id: LinkId) -> Result<Vec<Link>> {
    let query = select_links!(covers!(), "WHERE l.id = $1 AND t.id IS NOT NULL ORDER BY t.name");
    sql!(query, id).all(&mut db.read()).await
}

/// The links with a contract that wait for an answer from one of `actor`'s teams, oldest first.
pub async fn links_to_accept(db: &Database, actor: &Actor, paging: &Paging) -> Result<Page<Link>> {
    let query = select_links!(
        "t.id IN (SELECT l.topic_id UNION ALL
            SELECT p.id FROM members k JOIN topics p ON p.team_id = k.team_id
            WHERE k.user_id = $1 AND l.topic_id IS NULL AND SUBSTR(p.name, 1, LENGTH(l.prefix)) = l.prefix)",
        "WHERE l.contract_json <> 'null' AND l.is_settled = 0
           AND t.team_id IN (SELECT team_id FROM members WHERE user_id = $1)
           AND NOT EXISTS (SELECT 1 FROM acceptances a
                           WHERE a.link_id = l.id AND a.topic_id = t.id)
         AND NOT EXISTS (SELECT 1 FROM declined_links d WHERE d.link_id = l.id AND d.topic_id = t.id)
        ORDER BY l.id, t.id LIMIT $2"
    );
    let most = i64::try_from(paging.rows_to_slice()?).unwrap_or(i64::MAX);
    paging.slice(sql!(query, actor.reviewer_id(), most).all(&mut db.read()).await?)
}

/// The link, and the topic for which `actor` may answer it.
async fn to_answer(
    tx: &mut Tx,
    actor: &Actor,
    id: LinkId,
    topic: Option<&str>,
) -> Result<(Link, Topic)> {
    let link = find(tx, id).await?;
    let is_covered =
        |name: &&str| link.prefix.as_deref().is_some_and(|prefix| name.starts_with(prefix));
    let name = link.topic.as_deref().or(topic.filter(is_covered));
    let name = name.ok_or_else(|| {
        Error::invalid("topic", format!("Name one of the topics under `{}`.", link.scope()))
    })?;
    let topic = topics::find(tx, name).await.named_in("topic")?;
    actor.must_act_for(topic.team_id, &topic.team)?;
    Ok((Link { topic: Some(topic.name.clone()), ..link }, topic))
}

/// A link that covers a prefix is accepted for one `topic` at a time.
pub async fn accept_link(
    cx: &Context,
    actor: &Actor,
    id: LinkId,
    topic: Option<&str>,
) -> Result<Link> {
    transaction!(cx.db.write(), |tx| {
        let (link, topic) = to_answer(&mut tx, actor, id, topic).await?;
        let link = Link { is_accepted: true, decline_reason: None, ..link };
        sql!("DELETE FROM declined_links WHERE link_id = $1 AND topic_id = $2", id, topic.id)
            .run(&mut tx)
            .await?;
        if !links::accept(&mut tx, id, topic.id).await? {
            return Ok(link);
        }
        let notice = Notice {
            title: format!("Link accepted: {} in {}", topic.name, link.environment),
            body: format!("{} accepted {} as a {}.", topic.team, link.team, link.role),
            link_label: "See the link",
            path: link.path(),
        };
        let team =
            Audience::of(Category::SignOffs, "link.accepted").teams([link.team_id]).except(actor);
        notify::notify(&cx.settings, &mut tx, &team, &notice).await?;
        requests::reassess_open(&cx.settings, &mut tx, Reach::of_link(&link)).await?;
        tx.commit(link.audit(actor, "link.accepted")).await?;
        Ok(link)
    })
}

/// The team stays linked and is told of changes, and none waits for it. An accepted link cannot be
/// declined, or the owners could silence a team just before they break it.
pub async fn decline_link(
    cx: &Context,
    actor: &Actor,
    id: LinkId,
    topic: Option<&str>,
    reason: &str,
) -> Result<Link> {
    let mut tx = cx.db.write().await?;
    let (link, topic) = to_answer(&mut tx, actor, id, topic).await?;
    let accepted =
        sql!("SELECT 1 FROM acceptances WHERE link_id = $1 AND topic_id = $2", id, topic.id);
    if accepted.exists(&mut tx).await? {
        refuse!(WrongState, "The link is accepted, so only {} can take it back.", link.team);
    }
    let reason =
        input::required_prose("reason", reason, "Say why not. The team is sent the reason.")?;
    let query = "INSERT INTO declined_links (link_id, topic_id, reason) VALUES ($1, $2, $3)
        ON CONFLICT (link_id, topic_id) DO UPDATE SET reason = $3";
    sql!(query, id, topic.id, reason).run(&mut tx).await?;
    let notice = Notice {
        title: format!("Link declined: {} in {}", topic.name, link.environment),
        body: format!(
            "{} declined the link of {}, so no change waits for its contract. If you change the \
            contract, they are asked again.\n\n{reason}",
            topic.team, link.team
        ),
        link_label: "See the link",
        path: link.path(),
    };
    let team =
        Audience::of(Category::SignOffs, "link.declined").teams([link.team_id]).except(actor);
    notify::notify(&cx.settings, &mut tx, &team, &notice).await?;
    let mut entry = link.audit(actor, "link.declined");
    entry.detail += &format!(". {reason}");
    tx.commit(entry).await?;
    Ok(Link { decline_reason: Some(reason), ..link })
}
