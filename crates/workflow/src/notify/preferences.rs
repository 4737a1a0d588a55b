//! What each user wants to hear, and where. A team's mailbox and webhooks hear everything.

use std::collections::BTreeMap;

use crate::base::Conn;
use crate::catalog::{Topic, topics};
use crate::{Actor, Database, Entry, Result, TopicId, UserId};

string_enum! {
    pub enum Category {
        Reviews,
        SignOffs,
        MyRequests,
        Published,
        Watched,
        Reminders,
        /// A skipped sign-off, drift, or a compatibility level left at NONE. These cannot be turned off.
        Alerts,
    }
}

string_enum! {
    pub enum Channel {
        /// And the inbox.
        Mail,
        Inbox,
        Off,
    }
}

impl Category {
    pub const CHOSEN: [Self; 6] = [
        Self::Reviews,
        Self::SignOffs,
        Self::MyRequests,
        Self::Published,
        Self::Watched,
        Self::Reminders,
    ];
}

async fn channel(conn: &mut Conn, user: UserId, category: Category) -> Result<Channel> {
    let query = "SELECT channel FROM preferences WHERE user_id = $1 AND category = $2";
    let chosen = sql!(query, user, category);
    Ok(chosen.values(conn).await?.pop().unwrap_or(Channel::Mail))
}

/// Each of the users who is active, with their address and their channel for their category.
pub(super) async fn channels(
    conn: &mut Conn,
    users: &BTreeMap<UserId, Category>,
) -> Result<Vec<(UserId, Option<String>, Channel)>> {
    let mut all = Vec::new();
    for some in Vec::from_iter(users.keys()).chunks(500) {
        let query = "SELECT user_id, category, channel FROM preferences WHERE user_id IN ($*)";
        let mut chosen: Vec<(UserId, Category, Channel)> =
            sql!(query).among(some).all(conn).await?;
        chosen.retain(|(user, category, _)| users.get(user) == Some(category));
        let query = "SELECT id, email FROM users WHERE id IN ($*) AND active = 1 ORDER BY id";
        for (user, email) in sql!(query).among(some).all(conn).await? {
            let own = chosen.iter().find(|(id, ..)| *id == user);
            all.push((user, email, own.map_or(Channel::Mail, |(.., channel)| *channel)));
        }
    }
    Ok(all)
}

pub async fn watchers(conn: &mut Conn, topic: Option<TopicId>) -> Result<Vec<UserId>> {
    sql!("SELECT user_id FROM watches WHERE topic_id = $1", topic).values(conn).await
}

pub async fn preferences(db: &Database, actor: &Actor) -> Result<Vec<(Category, Channel)>> {
    let (mut conn, mut all) = (db.read(), Vec::new());
    for category in Category::CHOSEN {
        all.push((category, channel(&mut conn, actor.id, category).await?));
    }
    Ok(all)
}

pub async fn set_preferences(
    db: &Database,
    actor: &Actor,
    chosen: &[(Category, Channel)],
) -> Result<()> {
    let mut tx = db.write().await?;
    for (category, channel) in chosen {
        if !Category::CHOSEN.contains(category) {
            refuse!(Invalid.at("alerts"), "Alerts cannot be turned off.");
        }
        let query = "INSERT INTO preferences (user_id, category, channel) VALUES ($1, $2, $3)
            ON CONFLICT (user_id, category) DO UPDATE SET channel = $3";
        sql!(query, actor.id, category, channel).run(&mut tx).await?;
    }
    let words: Vec<String> =
        chosen.iter().map(|(category, channel)| format!("{category}: {channel}")).collect();
    tx.commit(Entry::new(&actor.name, "user.preferences_set", words.join("; "))).await
}

pub async fn is_watching(db: &Database, actor: &Actor, topic: &Topic) -> Result<bool> {
    Ok(watchers(&mut db.read(), Some(topic.id)).await?.contains(&actor.id))
}

/// A watcher hears of each request on the topic, and of how it ends.
pub async fn watch(db: &Database, actor: &Actor, topic: &str, is_on: bool) -> Result<()> {
    let mut tx = db.write().await?;
    let topic = topics::find(&mut tx, topic).await?;
    let (query, action) = match is_on {
        true => (
            "INSERT INTO watches (topic_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            "user.watched",
        ),
        false => ("DELETE FROM watches WHERE topic_id = $1 AND user_id = $2", "user.unwatched"),
    };
    sql!(query, topic.id, actor.id).run(&mut tx).await?;
    tx.commit(Entry::new(&actor.name, action, topic.name)).await
}
