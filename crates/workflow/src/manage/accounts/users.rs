//! Adding and changing users.

use super::{one_time_links, sessions};
use crate::base::{Explain, Tx, input};
use crate::catalog::accounts::{any_superadmin, checked_user_name, find_user, same_person};
use crate::catalog::{Access, Cause, User};
use crate::notify::{Audience, Category, Notice};
use crate::{Actor, Code, Context, Entry, Result, Settings, UserId, notify, requests};

pub struct NewUser<'a> {
    pub name: &'a str,
    pub email: &'a str,
    pub access: Access,
}

pub struct UserChange<'a> {
    pub email: &'a str,
    pub access: Access,
    pub active: bool,
}

/// Inserts a user without a password. The caller has checked the name and the address.
pub async fn insert_user(
    tx: &mut Tx,
    name: &str,
    email: Option<&str>,
    access: Access,
    active: bool,
) -> Result<UserId> {
    let id = UserId(tx.next_id("users").await?);
    let row = row![id, name, email, access, active, tx.now()];
    let inserted =
        tx.insert_all("users (id, name, email, access, active, created_at)", vec![row]).await;
    inserted.map(|()| id).on_duplicate(|| {
        Code::Duplicate.because(format!("There is already a user `{name}`.")).at("name")
    })
}

pub(super) async fn insert(
    tx: &mut Tx,
    user: &NewUser<'_>,
    password_hash: Option<String>,
) -> Result<User> {
    let (name, email) = (checked_user_name(user.name)?, input::email(user.email)?);
    let id = insert_user(tx, name, Some(email), user.access, true).await?;
    sql!("UPDATE users SET password_hash = $2 WHERE id = $1", id, password_hash).run(tx).await?;
    find_user(tx, name).await
}

/// Call this before the address changes, so that the notice goes to the old one.
async fn note_new_address(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    user: &User,
    email: &str,
) -> Result<()> {
    let now = tx.now();
    let same = same_person::as_any_of(tx, &[user.id], now).await?;
    let is_twin = |id| same.get(&id) == Some(&Cause::Address);
    if is_twin(actor.id) || (actor.id == user.id && same.keys().copied().any(is_twin)) {
        refuse!(
            Invalid.at("email"),
            "Another account has your address, so the two count as one person. \
            Only another superadmin can give either a new one."
        );
    }
    sql!("UPDATE users SET email_set_by = $2 WHERE id = $1", user.id, actor.id).run(tx).await?;
    let notice = Notice {
        title: "Your email address was changed".to_owned(),
        body: format!("{} changed it to {email}. Password links go there from now on.", actor.name),
        link_label: "See your account",
        path: "/account".to_owned(),
    };
    let audience =
        Audience::of(Category::Alerts, "user.email_changed").users([user.id]).except(actor);
    notify::notify(settings, tx, &audience, &notice).await
}

pub async fn change_user(
    cx: &Context,
    actor: &Actor,
    name: &str,
    change: &UserChange<'_>,
) -> Result<()> {
    actor.must_be_superadmin()?;
    let mut tx = cx.db.write().await?;
    let before = find_user(&mut tx, name).await?;
    let email =
        if change.email == before.email { change.email } else { input::email(change.email)? };
    if !email.eq_ignore_ascii_case(&before.email) {
        note_new_address(&cx.settings, &mut tx, actor, &before, email).await?;
    }
    let query = "UPDATE users SET email = NULLIF($2, ''), access = $3, active = $4 WHERE id = $1";
    sql!(query, before.id, email, change.access, change.active).run(&mut tx).await?;
    if !any_superadmin(&mut tx).await? {
        let field = if change.access == Access::Superadmin { "active" } else { "access" };
        refuse!(Invalid.at(field), "This is the last superadmin. Appoint another first.");
    }
    if !change.active || email != before.email {
        one_time_links::void(&mut tx, before.id).await?;
    }
    if !change.active {
        sessions::end_all_with_tokens(&mut tx, before.id).await?;
    }
    for team in
        sql!("SELECT team_id FROM members WHERE user_id = $1", before.id).values(&mut tx).await?
    {
        requests::recount(&cx.settings, &mut tx, team).await?;
    }
    let detail = format!("{}; was {}", find_user(&mut tx, name).await?.summary(), before.summary());
    tx.commit(Entry::new(&actor.name, "user.changed", detail)).await
}
