//! Finds or creates the user for a sign-on, with the teams and access that their groups give.

use std::collections::BTreeMap;

use super::{Person, Proof};
use crate::base::{Tx, input};
use crate::catalog::accounts::find_user;
use crate::catalog::{Access, Cause, Role, User, select_users, teams};
use crate::manage::Other;
use crate::manage::accounts::{insert_user, one_time_links, sessions, shared_access};
use crate::manage::teams::{insert, put_member};
use crate::notify::{Audience, Category, Notice, superadmins};
use crate::{Entry, Result, Settings, TeamRule, notify};

pub(super) const SIGN_ON: &str = "(single sign-on)";

/// The user who signed on as `person` before, or else the only unlinked user that matches them.
async fn known(tx: &mut Tx, person: &Person) -> Result<Option<User>> {
    let query = select_users!(
        "JOIN identities i ON i.user_id = u.id WHERE i.issuer = $1 AND i.subject = $2"
    );
    if let Some(user) = sql!(query, person.issuer, person.subject).optional(tx).await? {
        return Ok(Some(user));
    }
    let query = select_users!(
        "WHERE u.id NOT IN (SELECT user_id FROM identities)
           /* and */"
    );
    let (name, email) = (&person.name, person.email.as_deref().unwrap_or_default());
    let query = match person.proof {
        Proof::Nothing | Proof::Unstated => return Ok(None),
        Proof::Email => sql!(query).and("LOWER(u.email) = LOWER($?)", Some(email)),
        // The address must match too, since an invited outsider could have the same name.
        Proof::Name => sql!(query).and("LOWER(u.name) = LOWER($?)", Some(name)).and(
            "LOWER(u.email) = LOWER($?) OR (u.email IS NULL AND u.password_hash IS NULL)",
            Some(email),
        ),
    };
    let mut found: Vec<User> = query.all(tx).await?;
    let Some(user) = found.pop().filter(|_| found.is_empty()) else { return Ok(None) };
    // Remove the password, or they could go on signing in after they have left the company.
    sql!("UPDATE users SET password_hash = NULL WHERE id = $1", user.id).run(tx).await?;
    one_time_links::void(tx, user.id).await?;
    sessions::end_all(tx, user.id).await?;
    let chose_the_address = shared_access::reader_of_mail(tx, user.id).await?;
    shared_access::replace(tx, user.id, chose_the_address).await?;
    Ok(Some(user))
}

async fn add(tx: &mut Tx, person: &Person) -> Result<User> {
    let legal = |c: char| if c.is_ascii_alphanumeric() || "._-@".contains(c) { c } else { '-' };
    let stem: String = person.name.trim().chars().take(56).map(legal).collect();
    let stem = if stem.contains(char::is_alphanumeric) { &stem } else { "user" };
    let (mut name, mut number) = (stem.to_owned(), 1);
    while find_user(tx, &name).await.is_ok() {
        number += 1;
        name = format!("{stem}-{number}");
    }
    insert_user(tx, &name, None, Access::Member, true).await?;
    Entry::new(SIGN_ON, "user.created", &name).write(tx).await?;
    find_user(tx, &name).await
}

/// Pipelines name authors by address, so another user's address is accepted only if verified.
async fn address<'a>(tx: &mut Tx, person: &'a Person, user: &User) -> Result<Option<&'a str>> {
    let email = person.email.as_deref().and_then(|email| input::email(email).ok());
    let query = "SELECT id FROM users WHERE id <> $1 AND LOWER($2) IN (LOWER(email), LOWER(name))";
    let is_barred =
        person.verified_address().is_none() && sql!(query, user.id, email).exists(tx).await?;
    Ok(email.filter(|_| !is_barred))
}

/// Creates or updates the user for `person`, and returns the user's name.
pub(super) async fn admit(settings: &Settings, tx: &mut Tx, person: &Person) -> Result<String> {
    let known = known(tx, person).await?;
    let is_invited = known.is_some();
    let user = match known {
        Some(user) if !user.active => {
            refuse!(Forbidden, "Your account is deactivated. Ask a superadmin.");
        }
        Some(user) => user,
        None => {
            let user = add(tx, person).await?;
            tell_of_twin(settings, tx, person, &user).await?;
            user
        }
    };
    let query = "INSERT INTO identities (issuer, subject, user_id, is_invited)
                 VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
    if sql!(query, person.issuer, person.subject, user.id, is_invited).run(tx).await? > 0 {
        Entry::new(
            SIGN_ON,
            "user.identified",
            format!("{} is {} at {}", user.name, person.subject, person.issuer),
        )
        .write(tx)
        .await?;
    }

    let email = address(tx, person, &user).await?;
    let now = User {
        email: email.unwrap_or(&user.email).to_owned(),
        access: access_of(settings, person, user.access),
        ..user.clone()
    };
    if (&now.email, now.access) != (&user.email, user.access) {
        let query = "UPDATE users SET email = COALESCE($2, email), access = $3 WHERE id = $1";
        sql!(query, user.id, email, now.access).run(tx).await?;
        Entry::new(SIGN_ON, "user.changed", format!("{}; was {}", now.summary(), user.summary()))
            .write(tx)
            .await?;
    }
    // Rules that name a team by different names, as after a merge, count together.
    let mut by_team: BTreeMap<String, Vec<&TeamRule>> = BTreeMap::new();
    for rule in settings.sign_on.teams.iter().filter(|_| !person.are_groups_unknown) {
        let name =
            teams::optional(tx, &rule.team).await?.map_or(rule.team.clone(), |team| team.name);
        by_team.entry(teams::name_key(&name)).or_default().push(rule);
    }
    for (key, rules) in by_team {
        follow_groups(settings, tx, person, &user, &key, &rules).await?;
    }
    Ok(user.name)
}

/// Accounts with one address count as one person. Superadmins are asked to judge a name match.
async fn tell_of_twin(settings: &Settings, tx: &mut Tx, person: &Person, new: &User) -> Result<()> {
    let query = "SELECT id FROM users WHERE id <> $1 AND LOWER(email) = LOWER($2)";
    for other in sql!(query, new.id, person.email).values(tx).await? {
        shared_access::add(tx, new.id, Other(other, Cause::Address)).await?;
    }
    let query = "SELECT name FROM users WHERE id <> $1 AND active = 1
                 AND (LOWER(name) = LOWER($2) OR LOWER(email) = LOWER($3))";
    let twins: Vec<String> = sql!(query, new.id, person.name, person.email).values(tx).await?;
    let Some(twin) = twins.first() else { return Ok(()) };
    let notice = Notice {
        title: format!("Two accounts may be one person: {twin} and {}", new.name),
        body: format!(
            "{} signed on for the first time, with the name or address of {twin}. If they are \
             one person, deactivate an account. Only accounts with the same address are kept \
             from approving each other's requests.",
            new.name
        ),
        link_label: "See the older account",
        path: format!("/admin/users/{}", input::in_url(twin)),
    };
    let users = superadmins(tx).await?;
    notify::notify(settings, tx, &Audience::of(Category::Alerts, "user.twin").users(users), &notice)
        .await
}

fn access_of(settings: &Settings, person: &Person, before: Access) -> Access {
    if person.are_groups_unknown {
        return before;
    }
    let mapped = [
        (Access::Superadmin, &settings.sign_on.superadmin_groups),
        (Access::Auditor, &settings.sign_on.auditor_groups),
    ];
    let holds = |(access, groups): &(Access, &Vec<String>)| match groups.is_empty() {
        true => *access == before,
        false => groups.iter().any(|group| person.is_in(group)),
    };
    mapped.into_iter().find(holds).map_or(Access::Member, |(access, _)| access)
}

/// Sets membership of `team` from the groups. A lead stays one, unless a rule maps leads too.
async fn follow_groups(
    settings: &Settings,
    tx: &mut Tx,
    person: &Person,
    user: &User,
    key: &str,
    rules: &[&TeamRule],
) -> Result<()> {
    let Some(TeamRule { team, .. }) = rules.first() else { return Ok(()) };
    let rules = || rules.iter().copied();
    let (holds, is_lead) =
        (|rule: &&TeamRule| person.is_in(&rule.group), |rule: &TeamRule| rule.is_lead);
    let query = "SELECT role FROM members m JOIN teams t ON t.id = m.team_id WHERE t.name_key = $1 AND m.user_id = $2";
    let before: Option<Role> = sql!(query, key, user.id).values(tx).await?.pop();
    let role = rules().find(holds).map(|_| match rules().filter(holds).any(is_lead) {
        true => Role::Lead,
        false => before.filter(|_| !rules().any(is_lead)).unwrap_or(Role::Member),
    });
    if role == before {
        return Ok(());
    }
    if teams::find(tx, team).await.is_err() {
        insert(tx, team, None).await?;
        Entry::new(SIGN_ON, "team.added", "").team(team).write(tx).await?;
    }
    let team = teams::find(tx, team).await?;
    put_member(settings, tx, SIGN_ON, &team, user, role).await?.write(tx).await
}
