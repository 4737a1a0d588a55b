//! A topic is deprecated with a date and a successor, and is then archived. An archived topic or
//! shared subject takes no requests and leaves the lists, and its history stays.

use super::change::audit;
use crate::base::{Explain, Tx, input};
use crate::catalog::topics::find;
use crate::catalog::{Topic, links, subjects};
use crate::mirror::references;
use crate::notify::{Audience, Category, Notice, watchers};
use crate::requests::is_open;
use crate::{Actor, Context, Database, Entry, Error, Result, Settings, Timestamp, notify, usage};

#[derive(Clone, Copy, Debug)]
pub struct Deprecation<'a> {
    /// The day from which it may be archived, such as `2027-03-31`.
    pub sunset: &'a str,
    pub successor: Option<&'a str>,
}

async fn announce(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    topic: &Topic,
    (event, title): (&str, &str),
    body: String,
) -> Result<()> {
    let linked = links::of_topic(tx, Some(topic.id), None).await?;
    let fetching = usage::of_topic(tx, topic).await?.into_iter().map(|each| each.team_id);
    let teams = linked.iter().map(|link| link.team_id).chain(fetching).chain([topic.team_id]);
    let audience = Audience {
        watchers: watchers(tx, Some(topic.id)).await?,
        ..Audience::of(Category::Alerts, event).teams(teams).except(actor)
    };
    let (title, path) = (format!("{title}: {}", topic.name), format!("/topics/{}", topic.name));
    notify::notify(
        settings,
        tx,
        &audience,
        &Notice { title, body, link_label: "See the topic", path },
    )
    .await
}

impl Topic {
    /// What its producers and consumers need to know, if it is deprecated.
    pub fn deprecation(&self) -> Option<String> {
        let instead = self.successor.as_ref().map(|name| format!(" Use `{name}` instead."));
        Some(format!(
            "It may be archived from {}.{}",
            self.sunset_at?.date(),
            instead.unwrap_or_default()
        ))
    }
}

/// With `None`, it is no longer deprecated.
pub async fn deprecate_topic(
    cx: &Context,
    actor: &Actor,
    name: &str,
    deprecation: Option<Deprecation<'_>>,
) -> Result<Topic> {
    let mut tx = cx.db.write().await?;
    let before = find(&mut tx, name).await?;
    actor.must_act_for(before.team_id, &before.team)?;
    let (mut sunset, mut successor) = (None, None);
    if let Some(given) = deprecation {
        let day = Timestamp::day_named("sunset", given.sunset)?;
        let day = day.filter(|day| day.end > tx.now() || Some(day.start) == before.sunset_at);
        sunset = Some(
            day.ok_or_else(|| Error::invalid("sunset", "Choose today or a later day."))?.start,
        );
        if let Some(name) = given.successor.and_then(input::given) {
            let next = find(&mut tx, name).await.named_in("successor")?;
            if next.id == before.id || next.archived_at.is_some() {
                refuse!(Invalid.at("successor"), "Name another topic, which is not archived.");
            }
            successor = Some(next.id);
        }
    }
    let query = "UPDATE topics SET sunset_at = $2, successor_id = $3 WHERE id = $1";
    sql!(query, before.id, sunset, successor).run(&mut tx).await?;
    let topic = find(&mut tx, name).await?;
    let (news, body) = match topic.deprecation() {
        same if same == before.deprecation() => return Ok(topic),
        Some(body) => (("topic.deprecated", "Deprecated"), body),
        None => (("topic.undeprecated", "No longer deprecated"), "It stays in use.".to_owned()),
    };
    announce(&cx.settings, &mut tx, actor, &topic, news, body.clone()).await?;
    tx.commit(audit(actor, news.0, &topic, body)).await.map(|()| topic)
}

async fn must_have_no_open_request(tx: &mut Tx, name: &str, is_topic: bool) -> Result<()> {
    let query = concat!(
        "SELECT r.id FROM requests r JOIN subjects s ON s.id = r.subject_id WHERE ",
        is_open!(),
        " /* and */"
    );
    let query = sql!(query)
        .and("s.topic_id = (SELECT id FROM topics WHERE name = $?)", is_topic.then_some(name))
        .and("s.name = $?", (!is_topic).then_some(name));
    match query.values::<i64>(tx).await?.pop() {
        Some(id) => refuse!(InUse, "Request #{id} is open for `{name}`. Close that first."),
        None => Ok(()),
    }
}

/// Other teams that are linked to it get notice: it must have been deprecated until today.
async fn must_have_given_notice(tx: &mut Tx, topic: &Topic) -> Result<()> {
    let mut others = links::of_topic(tx, Some(topic.id), None).await?;
    others.retain(|link| {
        link.team_id != topic.team_id && (link.prefix.is_none() || link.is_accepted)
    });
    let mut teams = Vec::from_iter(others.into_iter().map(|link| link.team));
    teams.sort_unstable();
    teams.dedup();
    let advice = match topic.sunset_at {
        _ if teams.is_empty() => return Ok(()),
        Some(day) if day <= tx.now() => return Ok(()),
        Some(day) => format!("Wait until {}, or until those links are removed.", day.date()),
        None => "Deprecate it with a date first, so that they are told.".to_owned(),
    };
    refuse!(InUse, "`{}` is still linked to {}. {advice}", topic.name, input::listed(&teams));
}

async fn set_archived(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    name: &str,
    is_archived: bool,
) -> Result<Entry> {
    let topic = find(tx, name).await?;
    actor.must_act_for(topic.team_id, &topic.team)?;
    let (news, body) = match is_archived {
        true => (
            ("topic.archived", "Archived"),
            "It takes no more requests. Its versions stay in the registries.",
        ),
        false => (("topic.restored", "Restored"), "It takes requests again."),
    };
    if is_archived != topic.archived_at.is_some() {
        if is_archived {
            must_have_no_open_request(tx, name, true).await?;
            must_have_given_notice(tx, &topic).await?;
        }
        let query = "UPDATE topics SET archived_at = $2 WHERE id = $1";
        sql!(query, topic.id, is_archived.then(|| tx.now())).run(tx).await?;
        // What an import left without owners concerns nobody.
        if !topic.team_id.is_nobody() {
            announce(settings, tx, actor, &topic, news, body.to_owned()).await?;
        }
    }
    Ok(audit(actor, news.0, &topic, String::new()))
}

async fn set_shared_archived(
    tx: &mut Tx,
    actor: &Actor,
    name: &str,
    is_archived: bool,
) -> Result<Entry> {
    let shared = subjects::find_shared(tx, name).await?;
    let subject = &shared.subject;
    actor.must_act_for(subject.team_id, &subject.team)?;
    if is_archived {
        must_have_no_open_request(tx, &subject.name, false).await?;
        let mut is_used = shared.followers > 0;
        for version in references::referring(tx, subject).await? {
            is_used |= subjects::find(tx, &version.subject).await?.archived_at.is_none();
        }
        if is_used {
            refuse!(
                InUse,
                "Other subjects still follow `{name}` or refer to it. Its page lists them."
            );
        }
    }
    let query = "UPDATE subjects SET archived_at = $2 WHERE id = $1";
    sql!(query, subject.id, is_archived.then(|| tx.now())).run(tx).await?;
    let action = if is_archived { "subject.archived" } else { "subject.restored" };
    Ok(Entry::new(&actor.name, action, "").subject(subject))
}

/// With `false`, it restores the topic.
pub async fn archive_topic(
    cx: &Context,
    actor: &Actor,
    name: &str,
    is_archived: bool,
) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let entry = set_archived(&cx.settings, &mut tx, actor, name, is_archived).await?;
    tx.commit(entry).await
}

pub async fn archive_shared_subject(
    db: &Database,
    actor: &Actor,
    name: &str,
    is_archived: bool,
) -> Result<()> {
    let mut tx = db.write().await?;
    let entry = set_shared_archived(&mut tx, actor, name, is_archived).await?;
    tx.commit(entry).await
}

/// Archives all of them or none.
pub async fn archive_several(
    cx: &Context,
    actor: &Actor,
    topics: &[String],
    shared: &[String],
) -> Result<()> {
    actor.must_be_superadmin()?;
    if topics.is_empty() && shared.is_empty() {
        refuse!(Invalid, "Tick what is to be archived.");
    }
    let mut tx = cx.db.write().await?;
    for name in topics {
        set_archived(&cx.settings, &mut tx, actor, name, true).await?.write(&mut tx).await?;
    }
    for name in shared {
        set_shared_archived(&mut tx, actor, name, true).await?.write(&mut tx).await?;
    }
    tx.commit_waking_workers().await
}
