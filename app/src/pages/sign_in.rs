//! The pages for someone who is not signed in.

use axum::extract::Path;
use axum::response::Redirect;
use countersign_workflow::Code;
use leptos::prelude::*;

use crate::components::{Button, Callout, Field, Tone, hidden, link};
use crate::web::{DemoAccount, Guest, Reply, Visit, paths};

pub async fn page(guest: Guest) -> Reply {
    let sign_on = guest.workflow().sign_on();
    if !sign_on.is_external() && guest.workflow().needs_setup().await? {
        return Ok(guest.render("Set up", || {
            view! {
                <h1>"Not set up yet"</h1>
                <p>
                    "Open the setup link that the server printed when it started. It leads \
                     through the first account, environment and team. If you have lost the link, \
                     restart the server for a new one."
                </p>
            }
        }));
    }
    let next = guest.form.get("next").to_owned();
    let demo = guest.site.demo_accounts;
    Ok(guest.render("Sign in", || {
        let password_form = view! {
            <form class="stack" method="post" action="/sign-in">
                {hidden("next", &next)}
                <Field name="name" label="User name" autocomplete="username" required=true />
                <Field
                    name="password"
                    label="Password"
                    kind="password"
                    autocomplete="current-password"
                    required=true
                />
                <div class="actions spread">
                    <Button
                        label="Sign in"
                        look=if sign_on.oidc.is_some() { "" } else { "primary" }
                    />
                    {sign_on
                        .takes_passwords
                        .then(|| link("/forgot-password", "Forgot your password?"))}
                </div>
            </form>
        };
        if demo.is_empty() {
            return view! {
                <h1>"Sign in"</h1>
                {sign_on
                    .oidc
                    .as_ref()
                    .map(|_| {
                        view! {
                            <a
                                class="button primary"
                                href=format!("/sso?next={}", paths::encode(&next))
                            >
                                "Use single sign-on"
                            </a>
                        }
                    })}
                {(sign_on.takes_passwords || sign_on.ldap.is_some()).then_some(password_form)}
            }
            .into_any();
        }
        view! {
            <h1>"Try the demo"</h1>
            <p class="muted">
                "A web shop with three environments. Pick a role, and switch at any time."
            </p>
            <form class="roles" method="post" action="/demo-sign-in">
                {hidden("next", &next)}
                {demo.iter().map(role).collect_view()}
            </form>
            <details open=guest.form.refusal().is_some()>
                <summary>"Use a password"</summary>
                {password_form}
            </details>
        }
        .into_any()
    }))
}

fn role(account: &DemoAccount) -> impl IntoView + use<> {
    view! {
        <button name="user" value=account.user>
            <span class="strong">{account.role}</span>
            <span class="muted">{account.about}</span>
        </button>
    }
}

fn onwards(guest: &Guest) -> Redirect {
    Redirect::to(paths::local_or_home(guest.form.get("next")))
}

pub async fn act(mut guest: Guest) -> Reply {
    let form = &guest.form;
    match guest.workflow().sign_in(form.get("name"), &form.secret("password"), &guest.caller).await
    {
        Ok(session) => Ok(guest.with_session(Some(&session), onwards(&guest))),
        Err(error) => {
            guest.refuse(error)?;
            page(guest).await
        }
    }
}

pub async fn enter_demo(guest: Guest) -> Reply {
    let account =
        guest.site.demo_accounts.iter().find(|account| account.user == guest.form.get("user"));
    let account = account.ok_or_else(|| {
        countersign_workflow::Error::from(Code::NotFound.because("Pick one of the demo's roles."))
    })?;
    let session = guest.workflow().operator_sign_in_as(account.user, &guest.caller).await?;
    Ok(guest.with_session(Some(&session), onwards(&guest)))
}

pub async fn sign_out(visit: Visit) -> Reply {
    visit.workflow().sign_out(&visit.actor, visit.session()).await?;
    Ok(visit.with_session(None, Redirect::to("/sign-in")))
}

pub async fn forgot_page(guest: Guest) -> Reply {
    let way = match guest.workflow().sends_mail() {
        true => || {
            view! {
                <form class="stack" method="post">
                    <Field
                        name="name"
                        label="User name or email"
                        autocomplete="username"
                        required=true
                    />
                    <Button label="Mail me a link" look="primary" />
                </form>
            }
            .into_any()
        },
        false => || {
            view! {
                <Callout tone=Tone::Info title="This installation sends no mail">
                    <p>"Ask a superadmin for a link to choose a new password."</p>
                </Callout>
            }
            .into_any()
        },
    };
    Ok(guest.render("Reset your password", || {
        view! {
            <h1>"Reset your password"</h1>
            {way()}
            <a href="/sign-in">"Back to sign-in"</a>
        }
    }))
}

pub async fn forgot(mut guest: Guest) -> Reply {
    match guest.workflow().request_password_reset(guest.form.get("name"), &guest.caller).await {
        Ok(()) => Ok(guest.done("/sign-in", "If that account exists, a link is on its way.")),
        Err(error) => {
            guest.refuse(error)?;
            forgot_page(guest).await
        }
    }
}

pub fn new_password_field() -> impl IntoView {
    view! {
        <Field
            name="password"
            label="New password"
            kind="password"
            autocomplete="new-password"
            hint="At least 8 characters."
            required=true
        />
    }
}

pub async fn password_page(Path(token): Path<String>, guest: Guest) -> Reply {
    let user = guest.workflow().password_link_holder(&token).await?;
    Ok(guest.render("Choose a password", || {
        view! {
            <h1>"Choose a password"</h1>
            <p>"Your user name is "<strong>{user}</strong>"."</p>
            <form class="stack" method="post">
                {new_password_field()}
                <Button label="Set password and sign in" look="primary" />
            </form>
        }
    }))
}

pub async fn set_password(token: Path<String>, mut guest: Guest) -> Reply {
    match guest.workflow().set_password(&token, &guest.form.secret("password"), &guest.caller).await
    {
        Ok(session) => {
            Ok(guest.with_session(Some(&session), guest.done("/", "Your password is set.")))
        }
        Err(error) => {
            guest.refuse(error)?;
            password_page(token, guest).await
        }
    }
}
