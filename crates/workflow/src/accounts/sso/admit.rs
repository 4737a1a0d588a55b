//! From a person to a user, with the teams and access that their groups give.

use secrecy::SecretString;

use super::{Person, Proof, TeamRule};
use crate::accounts::users::{self, select_users};
use crate::accounts::{Access, Caller, User, sessions};
use crate::audit::Entry;
use crate::db::Tx;
use crate::teams::{self, Role};
use crate::{Error, Result, Timestamp, Workflow, input};

const SIGN_ON: &str = "(single sign-on)";

/// One who has signed on before, or else the one user who never has and whom the proof names.
async fn known(tx: &mut Tx, person: &Person) -> Result<Option<User>> {
    let query = select_users!(
        "JOIN identities i ON i.user_id = u.id WHERE i.issuer = $1 AND i.subject = $2"
    );
    if let Some(user) = sql!(query, person.issuer, person.subject).optional(tx).await? {
        return Ok(Some(user));
    }
    let query = select_users!(
        "WHERE u.id NOT IN (SELECT user_id FROM identities)
           AND (LOWER(u.email) = LOWER($1) OR (LOWER(u.name) = LOWER($2) AND u.password_hash IS NULL))"
    );
    let email = person.email.as_ref().filter(|_| person.proof == Proof::Email);
    let name = Some(&person.name).filter(|_| person.proof == Proof::Name);
    let mut found: Vec<User> = sql!(query, email, name).all(tx).await?;
    Ok(found.pop().filter(|_| found.is_empty()))
}

async fn add(tx: &mut Tx, person: &Person) -> Result<User> {
    let legal = |c: char| if c.is_ascii_alphanumeric() || "._-@".contains(c) { c } else { '-' };
    let stem: String = person.name.trim().chars().take(56).map(legal).collect();
    let stem = if stem.contains(char::is_alphanumeric) { &stem } else { "user" };
    let (mut name, mut number) = (stem.to_owned(), 1);
    while users::find(tx, &name).await.is_ok() {
        number += 1;
        name = format!("{stem}-{number}");
    }
    let row = row![tx.next_id("users").await?, name, Access::Member, true, Timestamp::now()];
    tx.insert_all("users (id, name, access, active, created_at)", vec![row]).await?;
    Entry::new(SIGN_ON, "user.created", &name).write(tx).await?;
    users::find(tx, &name).await
}

impl Workflow {
    /// For a person whom the caller has authenticated. Returns the new session's token.
    pub async fn operator_sign_in_person(
        &self,
        person: &Person,
        caller: &Caller,
    ) -> Result<SecretString> {
        let mut tx = self.db.write().await?;
        let name = self.admit(&mut tx, person).await?;
        sessions::open(tx, &name, caller).await
    }

    /// Returns the user's name.
    pub(crate) async fn admit(&self, tx: &mut Tx, person: &Person) -> Result<String> {
        let user = match known(tx, person).await? {
            Some(user) if !user.active => {
                return Err(Error::forbidden("Your account is deactivated. Ask a superadmin."));
            }
            Some(user) => user,
            None => add(tx, person).await?,
        };
        let query = "INSERT INTO identities (issuer, subject, user_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        if sql!(query, person.issuer, person.subject, user.id).run(tx).await? > 0 {
            Entry::new(
                SIGN_ON,
                "user.identified",
                format!("{} is {} at {}", user.name, person.subject, person.issuer),
            )
            .write(tx)
            .await?;
        }

        let email = person.email.as_deref().and_then(|email| input::email(email).ok());
        let now = User {
            email: email.unwrap_or(&user.email).to_owned(),
            access: self.access_of(person, user.access),
            ..user.clone()
        };
        if (&now.email, now.access) != (&user.email, user.access) {
            let query = "UPDATE users SET email = COALESCE($2, email), access = $3 WHERE id = $1";
            sql!(query, user.id, email, now.access).run(tx).await?;
            Entry::new(
                SIGN_ON,
                "user.changed",
                format!("{}; was {}", now.summary(), user.summary()),
            )
            .write(tx)
            .await?;
        }
        for rule in &self.sign_on().teams {
            self.follow_groups(tx, person, &user, &rule.team).await?;
        }
        Ok(user.name)
    }

    fn access_of(&self, person: &Person, before: Access) -> Access {
        let mapped = [
            (Access::Superadmin, &self.sign_on().superadmin_groups),
            (Access::Auditor, &self.sign_on().auditor_groups),
        ];
        let holds = |(access, groups): &(Access, &Vec<String>)| match groups.is_empty() {
            true => *access == before,
            false => groups.iter().any(|group| person.is_in(group)),
        };
        mapped.into_iter().find(holds).map_or(Access::Member, |(access, _)| access)
    }

    /// Who leads is left to the team, unless a rule says that too.
    async fn follow_groups(
        &self,
        tx: &mut Tx,
        person: &Person,
        user: &User,
        team: &str,
    ) -> Result<()> {
        let rules = || {
            self.sign_on()
                .teams
                .iter()
                .filter(|rule| teams::name_key(&rule.team) == teams::name_key(team))
        };
        let (holds, is_lead) = (
            |rule: &&TeamRule| person.is_in(&rule.group),
            |rule: &TeamRule| rule.role == Role::Lead,
        );
        let query = "SELECT role FROM members m JOIN teams t ON t.id = m.team_id WHERE t.name_key = $1 AND m.user_id = $2";
        let before: Option<Role> =
            sql!(query, teams::name_key(team), user.id).values(tx).await?.pop();
        let role = rules().find(holds).map(|_| match rules().filter(holds).any(is_lead) {
            true => Role::Lead,
            false => before.filter(|_| !rules().any(is_lead)).unwrap_or(Role::Member),
        });
        if role == before {
            return Ok(());
        }
        if teams::find(tx, team).await.is_err() {
            let row = row![tx.next_id("teams").await?, team, teams::name_key(team)];
            tx.insert_all("teams (id, name, name_key)", vec![row]).await?;
            Entry::new(SIGN_ON, "team.added", "").team(team).write(tx).await?;
        }
        let team = teams::find(tx, team).await?;
        self.put_member(tx, SIGN_ON, &team, user, role).await?.write(tx).await
    }
}
