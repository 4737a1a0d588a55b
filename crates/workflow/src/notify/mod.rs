//! Telling people: in their inbox, by mail, and through their teams' webhooks.

mod inbox;
mod mail_bodies;
mod mails;
mod preferences;
mod smtp;
pub(crate) mod webhooks;

pub use inbox::Notification;
pub use ipnet::IpNet;
pub use mails::{Mail, MailState};
pub use preferences::{Category, Channel};
pub use webhooks::{Delivery, DeliveryState, Webhook, WebhookKind, is_allowed, signature};

pub(crate) use inbox::{inbox, mark_read};
pub(crate) use mails::{
    check_send_again, deliver, mail, mails, queue_secret_mail, send_mail_again,
};
pub(crate) use preferences::{is_watching, preferences, set_preferences, watch, watchers};

use std::collections::{BTreeMap, BTreeSet};

use crate::base::Tx;
use crate::{Actor, Result, Settings, TeamId, UserId};
use mails::queue_mails;

pub(crate) struct Notice {
    pub title: String,
    /// Plain text, with empty lines between paragraphs.
    pub body: String,
    pub link_label: &'static str,
    pub path: String,
}

#[must_use]
pub(crate) struct Audience {
    pub users: Vec<UserId>,
    /// Each team's members, mailbox and webhooks are notified.
    pub teams: Vec<TeamId>,
    /// The user who acted, who needs no notice of it.
    pub except: Option<UserId>,
    /// Watchers who are not otherwise in the audience get it under `Category::Watched`.
    pub watchers: Vec<UserId>,
    /// These teams get it only through their webhooks, unless they are also among `teams`.
    pub owners: Vec<TeamId>,
    pub category: Category,
    /// For these people it is news of another category, and follows that preference.
    pub own_categories: Vec<(UserId, Category)>,
    /// A webhook's `type`, such as `request.published`.
    pub event: String,
}

impl Audience {
    pub fn of(category: Category, event: impl Into<String>) -> Self {
        Self {
            users: Vec::new(),
            teams: Vec::new(),
            except: None,
            watchers: Vec::new(),
            owners: Vec::new(),
            category,
            own_categories: Vec::new(),
            event: event.into(),
        }
    }

    pub fn teams(self, teams: impl IntoIterator<Item = TeamId>) -> Self {
        Self { teams: Vec::from_iter(teams), ..self }
    }

    pub fn users(self, users: impl IntoIterator<Item = UserId>) -> Self {
        Self { users: Vec::from_iter(users), ..self }
    }

    /// Adds the people and the teams of `other`.
    pub fn include(&mut self, other: Self) {
        self.users.extend(other.users);
        self.teams.extend(other.teams);
        self.watchers.extend(other.watchers);
        self.owners.extend(other.owners);
        self.own_categories.extend(other.own_categories);
    }

    pub fn except(self, actor: &Actor) -> Self {
        Self { except: Some(actor.id), ..self }
    }
}

/// Each user and each address hears once, however many ways they are in the audience.
pub(crate) async fn notify(
    settings: &Settings,
    tx: &mut Tx,
    audience: &Audience,
    notice: &Notice,
) -> Result<()> {
    let teams: BTreeSet<TeamId> = audience.teams.iter().copied().collect();
    let mut users: BTreeMap<UserId, Category> =
        audience.watchers.iter().map(|&user| (user, Category::Watched)).collect();
    let members = sql!("SELECT user_id FROM members WHERE team_id IN ($*)").among(&teams);
    let direct =
        members.values::<UserId>(tx).await?.into_iter().chain(audience.users.iter().copied());
    users.extend(direct.map(|user| (user, audience.category)));
    if audience.category != Category::Alerts {
        users.extend(audience.own_categories.iter().copied());
    }
    users.retain(|id, _| Some(*id) != audience.except);

    let mailboxes =
        sql!("SELECT email FROM teams WHERE id IN ($*) AND email IS NOT NULL").among(&teams);
    let mut addresses: Vec<String> = mailboxes.values(tx).await?;
    let mut readers = Vec::new();
    for (user, email, channel) in preferences::channels(tx, &users).await? {
        readers.extend((channel != Channel::Off).then_some(user));
        addresses.extend(email.filter(|_| channel == Channel::Mail));
    }
    let distinct: BTreeMap<String, &str> =
        addresses.iter().map(|email| (email.to_lowercase(), &**email)).collect();
    if !readers.is_empty() {
        inbox::add(tx, &readers, notice).await?;
    }
    if !distinct.is_empty() {
        queue_mails(settings, tx, &Vec::from_iter(distinct.into_values()), notice).await?;
    }
    let with_webhooks =
        sql!("SELECT DISTINCT team_id FROM webhooks WHERE team_id IN ($*) ORDER BY team_id");
    for team in with_webhooks.among(teams.iter().chain(&audience.owners)).values(tx).await? {
        webhooks::queue_webhooks(settings, tx, team, &audience.event, notice).await?;
    }
    Ok(())
}

/// The audience for problems that belong to no team.
pub(crate) async fn superadmins(tx: &mut Tx) -> Result<Vec<UserId>> {
    sql!("SELECT id FROM users WHERE access = 'superadmin'").values(tx).await
}
