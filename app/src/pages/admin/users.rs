use axum::extract::Path;
use countersign_workflow::SignOn;
use countersign_workflow::catalog::{Access, Membership, User};
use countersign_workflow::manage::{NewUser, UserChange};
use leptos::prelude::*;
use secrecy::{ExposeSecret, SecretString};

use super::{above, header};
use crate::components::{
    Button, Callout, Card, Confirm, Field, Filters, Heading, Select, Tone, badge, button_link,
    labelled, link, pager, table,
};
use crate::web::{Reply, Visit, paths};

const LIST: &str = "/admin/users";
const ONE_ADDRESS: &str = "Give each person an address of their own. Accounts that share one count \
    as one person, and cannot approve each other's requests.";

fn access_field(value: Access) -> AnyView {
    let choices = labelled([
        ("member", "Member: acts for their teams"),
        ("auditor", "Auditor: reads everything, changes nothing"),
        ("superadmin", "Superadmin: also configures Countersign"),
    ]);
    view! { <Select name="access" label="Access" choices value=value.to_string() /> }.into_any()
}

fn account_status(user: &User, sign_on: &SignOn) -> AnyView {
    match (user.active, user.has_password || sign_on.is_external()) {
        (false, _) => badge(Tone::Neutral, "Deactivated"),
        (true, false) => badge(Tone::Info, "No password yet"),
        (true, true) => badge(Tone::Good, "Active"),
    }
}

pub async fn list(visit: Visit) -> Reply {
    let users = visit.workflow().users(&visit.actor, visit.form.get("q"), &visit.paging()).await?;
    let (may_change, sign_on) = (visit.actor.is_superadmin(), visit.workflow().sign_on());
    let row = |user: &User| {
        view! {
            <tr>
                <td>
                    <a class="strong named" href=may_change.then(|| paths::user(&user.name))>
                        {user.name.clone()}
                    </a>
                </td>
                <td class="wide muted">{user.email.clone()}</td>
                <td class="capital">{user.access.to_string()}</td>
                <td>{account_status(user, sign_on)}</td>
            </tr>
        }
    };
    visit
        .render("Users", || {
            let list = table(&["User", "Email", "Access", "State"], users.items.iter().map(row))
                .unwrap_or_else(|| visit.empty_list("No users", "Invite one below."));
            view! {
                {header("Users")}
                <Filters>
                    <Field name="q" label="Search" kind="search" placeholder="Name or address" />
                </Filters>
                {list}
                {pager(&visit, users.next.as_deref())}
                {may_change.then(|| invitation(sign_on))}
            }
        })
        .await
}

fn invitation(sign_on: &SignOn) -> AnyView {
    if !sign_on.takes_passwords {
        return view! {
            <p class="muted">
                "Passwords are turned off here, so nobody is invited. People get an account when \
                 they first use single sign-on."
            </p>
        }
        .into_any();
    }
    view! {
        <Card title="Invite a user">
            <form class="stack narrow" method="post">
                <Field name="name" label="User name" required=true />
                <Field name="email" label="Email" kind="email" hint=ONE_ADDRESS required=true />
                {access_field(Access::Member)}
                <div class="actions">
                    <Button label="Invite" look="primary" />
                </div>
            </form>
        </Card>
    }
    .into_any()
}

pub async fn invite(mut visit: Visit) -> Reply {
    let form = &visit.form;
    let user = NewUser {
        name: form.get("name"),
        email: form.get("email"),
        access: form.choice("access")?,
    };
    match visit.workflow().invite_user(&visit.actor, &user).await {
        Ok(link) => show_link(&visit, user.name.trim(), &link).await,
        Err(error) => {
            visit.refuse(error)?;
            list(visit).await
        }
    }
}

fn choice_of_team(user: &str) -> String {
    format!("/teams?user={}", paths::encode(user))
}

fn teams_card(user: &User, teams: Vec<Membership>) -> AnyView {
    let row = |Membership { team, role, .. }| {
        view! {
            <tr>
                <td class="wide">{link(paths::team(&team), team)}</td>
                <td class="capital">{role.to_string()}</td>
            </tr>
        }
    };
    let list = table(&["Team", "Role"], teams.into_iter().map(row)).unwrap_or_else(|| {
        view! { <p class="muted">"They are in no team, so they cannot request or review."</p> }
            .into_any()
    });
    let add = user.active.then(|| button_link(choice_of_team(&user.name), "Add them to a team"));
    view! {
        <Card title="Teams">
            <div class="stack">{list}<div class="actions">{add}</div></div>
        </Card>
    }
    .into_any()
}

fn is_own(visit: &Visit, account: &str) -> bool {
    visit.actor.name.eq_ignore_ascii_case(account)
}

/// In the answer itself, not after a redirect: the link is stored only as a hash.
async fn show_link(visit: &Visit, user: &str, link: &SecretString) -> Reply {
    let advice = match visit.workflow().sends_mail() {
        true => {
            "They are mailed a link of their own. Pass this one on only if that does not arrive."
        }
        false => "No SMTP server is set, so pass it on yourself.",
    };
    let mut advice = format!("{advice} It is not shown again.");
    advice.extend((!is_own(visit, user)).then(|| {
        format!(
            " Since you have seen it, once it is used {user} cannot decide on requests that you \
             write, nor you on theirs."
        )
    }));
    let (title, link) = (format!("A one-time link for {user}"), link.expose_secret().to_owned());
    visit
        .render("One-time link", || {
            view! {
                <Heading title=user above=above("Users", LIST) />
                <Callout tone=Tone::Good title>
                    <p>{advice}</p>
                    <input readonly aria-label="One-time link" value=link />
                </Callout>
                <div class="actions">
                    <a class="button primary" href=choice_of_team(user)>
                        "Add them to a team"
                    </a>
                    <a class="button" href=LIST>
                        "Back to users"
                    </a>
                </div>
            }
        })
        .await
}

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    visit.actor.must_be_superadmin()?;
    let user = visit.workflow().user(&visit.actor, &name).await?;
    let teams = visit.workflow().memberships(&user).await?;
    let sign_on = visit.workflow().sign_on();
    let link = sign_on.takes_passwords.then(|| {
        let label = match visit.workflow().sends_mail() {
            true => "Send a password link",
            false => "Show a password link",
        };
        view! {
            <form class="actions" method="post">
                <Button label does="link" />
            </form>
        }
    });
    visit
        .render(&user.name, || {
            view! {
                <Heading title=user.name.clone() above=above("Users", LIST) about=account_status(&user, sign_on) />
                <form class="stack narrow" method="post">
                    <Field name="email" label="Email" kind="email" value=user.email.clone() hint=ONE_ADDRESS />
                    {access_field(user.access)}
                    <Select
                        name="active"
                        label="State"
                        value=user.active.to_string()
                        choices=labelled([("true", "Active"), ("false", "Deactivated")])
                        hint="Deactivating ends their sessions and tokens at once. Users are \
                        never deleted."
                    />
                    <div class="actions">
                        <Button label="Save user" does="save" look="primary" />
                    </div>
                </form>
                {teams_card(&user, teams)}
                <Card title="Signing in">
                    <div class="stack">
                        {link}
                        <Confirm
                            label="Revoke sessions and tokens"
                            does="revoke"
                            warning="This signs the user out everywhere. Every token that they \
                            made stops working, also the service tokens that pipelines use."
                        />
                    </div>
                </Card>
            }
        })
        .await
}

pub async fn act(name: Path<String>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let outcome = match form.button() {
        "link" => match workflow.send_password_link(actor, &name).await {
            Ok(Some(link)) => return show_link(&visit, &name, &link).await,
            Ok(None) => Ok("The link is on its way by mail."),
            Err(error) => Err(error),
        },
        "revoke" => workflow
            .sign_out_everywhere(actor, &name)
            .await
            .map(|()| "The user's sessions and tokens are revoked."),
        _ => {
            let change = UserChange {
                email: form.get("email"),
                access: form.choice("access")?,
                active: form.choice("active")?,
            };
            let outcome = workflow.change_user(actor, &name, &change).await;
            // Whoever steps down can no longer open this page.
            if outcome.is_ok() && is_own(&visit, &name) && change.access != Access::Superadmin {
                return Ok(visit.done("/", "You are no longer a superadmin."));
            }
            outcome.map(|()| "The user is saved.")
        }
    };
    visit.settle(outcome, |visit| page(name, visit)).await
}
