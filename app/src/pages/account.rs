use countersign_workflow::accounts::{Session, SessionId};
use leptos::prelude::*;

use super::sign_in::new_password_field;
use crate::components::{Button, Card, Field, Heading, Tone, ago, badge, hidden, table};
use crate::web::{Reply, Visit};

pub async fn page(visit: Visit) -> Reply {
    let sessions = visit.workflow().sessions(&visit.actor, visit.session()).await?;
    let sessions = || table(&["Browser", "Signed in", "Action"], sessions.into_iter().map(row));
    let about = format!("{} · {}", visit.actor.name, visit.actor.email);
    visit
        .render("Your account", || {
            view! {
                <Heading title="Your account" about=about.into_any() />
                <Card title="Change your password">
                    <form class="stack narrow" method="post">
                        <Field
                            name="current"
                            label="Current password"
                            kind="password"
                            autocomplete="current-password"
                            required=true
                        />
                        {new_password_field()}
                        <div class="actions">
                            <Button label="Change password" does="password" />
                        </div>
                    </form>
                </Card>
                <Card title="Where you are signed in" flush=true>
                    {sessions()}
                </Card>
            }
        })
        .await
}

fn row(session: Session) -> impl IntoView {
    let action = match session.current {
        true => badge(Tone::Info, "This session"),
        false => view! {
            <form method="post">
                {hidden("session", session.id)}
                <Button label="Revoke" does="revoke" look="quiet danger" />
            </form>
        }
        .into_any(),
    };
    view! {
        <tr>
            <td class="wide">{session.browser}</td>
            <td class="muted">{ago(session.created_at)}</td>
            <td>{action}</td>
        </tr>
    }
}

pub async fn act(mut visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    if let Some(session) = form.number("session") {
        workflow.revoke_session(actor, SessionId(session)).await?;
        return Ok(visit.done("/account", "That session is signed out."));
    }
    match workflow
        .change_password(actor, &form.secret("current"), &form.secret("password"), &visit.caller)
        .await
    {
        Ok(session) => {
            let done = visit.done(
                "/account",
                "Your password is changed, and your other sessions are signed out.",
            );
            Ok(visit.with_session(Some(&session), done))
        }
        Err(error) => {
            visit.refuse(error)?;
            page(visit).await
        }
    }
}
