//! Telling people: in their inbox, and by mail.

mod inbox;
mod letter;
mod mails;
mod smtp;

use std::collections::{BTreeMap, BTreeSet};

pub use inbox::Notification;
pub use mails::{Mail, MailState};
pub use smtp::Smtp;

use crate::accounts::UserId;
use crate::db::Tx;
use crate::teams::TeamId;
use crate::{Result, Workflow};

pub(crate) struct Notice {
    pub title: String,
    /// Plain text, with empty lines between paragraphs.
    pub body: String,
    pub link_label: &'static str,
    pub path: String,
}

pub(crate) struct Audience {
    pub users: Vec<UserId>,
    /// Their members and their mailboxes.
    pub teams: Vec<TeamId>,
    /// Nobody is told what they have just done.
    pub except: Option<UserId>,
}

impl Workflow {
    /// Each user and each address hears once, however many ways they are in the audience.
    pub(crate) async fn notify(
        &self,
        tx: &mut Tx,
        audience: &Audience,
        notice: &Notice,
    ) -> Result<()> {
        let mut users: Vec<(UserId, String)> = Vec::new();
        let mut mailboxes: Vec<String> = Vec::new();
        for user in &audience.users {
            users.extend(
                sql!("SELECT id, email FROM users WHERE id = $1 AND active = 1", user)
                    .all(tx)
                    .await?,
            );
        }
        for team in &audience.teams {
            let members = sql!(
                "SELECT u.id, u.email FROM members m JOIN users u ON u.id = m.user_id
                 WHERE m.team_id = $1 AND u.active = 1",
                team
            );
            users.extend(members.all(tx).await?);
            mailboxes.extend(
                sql!("SELECT email FROM teams WHERE id = $1 AND email IS NOT NULL", team)
                    .values::<String>(tx)
                    .await?,
            );
        }
        users.retain(|(id, _)| Some(*id) != audience.except);

        for user in users.iter().map(|(id, _)| *id).collect::<BTreeSet<_>>() {
            inbox::add(tx, user, notice).await?;
        }
        let addresses = users.iter().map(|(_, email)| email).chain(&mailboxes);
        let distinct: BTreeMap<String, &String> =
            addresses.map(|email| (email.to_lowercase(), email)).collect();
        for address in distinct.into_values() {
            self.queue_mail(tx, address, notice).await?;
        }
        Ok(())
    }
}
