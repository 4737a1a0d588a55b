use axum::extract::Path;
use countersign_workflow::notify::{Mail, MailState};
use leptos::prelude::*;

use super::{above, header};
use crate::components::{
    Button, Callout, Card, Filters, Heading, Select, Tone, ago, badge, count, labelled, moment,
    pager, rich, table,
};
use crate::web::{Reply, Visit};

fn state_badge(mail: &Mail) -> AnyView {
    match mail.state {
        MailState::Queued if mail.last_error.is_some() => badge(Tone::Warning, "Retrying"),
        MailState::Queued => badge(Tone::Info, "Queued"),
        MailState::Sent => badge(Tone::Good, "Sent"),
        MailState::Failed => badge(Tone::Bad, "Failed"),
        MailState::Unsent => badge(Tone::Neutral, "Not sent"),
    }
}

pub async fn list(visit: Visit) -> Reply {
    let mails = visit
        .workflow()
        .mails(&visit.actor, visit.form.get("state").parse().ok(), &visit.paging())
        .await?;
    let row = |mail: &Mail| {
        view! {
            <tr>
                <td class="wide">
                    <a class="strong" href=format!("/admin/mail/{}", mail.id)>
                        {mail.title.clone()}
                    </a>
                    <div class="muted">{mail.last_error.clone()}</div>
                </td>
                <td>
                    <div class="named address">{mail.recipient.clone()}</div>
                </td>
                <td>{state_badge(mail)}</td>
                <td class="muted">{ago(mail.created_at)}</td>
            </tr>
        }
    };
    visit
        .render("Mail", || {
            let list = table(&["Subject", "To", "State", "Written"], mails.items.iter().map(row))
                .unwrap_or_else(|| {
                    visit.empty_list(
                        "No mail here",
                        "Invitations, reviews and new versions each write one.",
                    )
                });
            let states = labelled([
                ("", "Any"),
                ("queued", "Queued or retrying"),
                ("sent", "Sent"),
                ("failed", "Failed"),
                ("unsent", "Not sent"),
            ]);
            view! {
                {header("Mail")}
                {(!visit.workflow().sends_mail())
                    .then(|| {
                        view! {
                            <Callout tone=Tone::Info title="No SMTP server is set">
                                <p>
                                    {rich(
                                        "Mail is written and kept here, but not sent. Start \
                                         `countersign serve` with `--smtp-url` to send it.",
                                    )}
                                </p>
                            </Callout>
                        }
                    })}
                <Filters>
                    <Select name="state" label="State" choices=states />
                </Filters>
                {list}
                {pager(&visit, mails.next.as_deref())}
            }
        })
        .await
}

pub async fn page(Path(id): Path<i64>, visit: Visit) -> Reply {
    let mail = visit.workflow().mail(&visit.actor, id).await?;
    let obstacle = visit.workflow().check_send_again(&visit.actor, &mail).err();
    let link = match &mail.path {
        Some(path) => view! { <a href=path.clone()>{mail.link_label.clone()}</a> }.into_any(),
        None => {
            view! { <span class="muted">"Its one-time link is for the recipient alone."</span> }
                .into_any()
        }
    };
    let facts = view! {
        <dl class="facts">
            <dt>"To"</dt>
            <dd>{mail.recipient.clone()}</dd>
            <dt>"Written"</dt>
            <dd>{moment(mail.created_at)}</dd>
            <dt>"Sent"</dt>
            <dd>
                {mail.sent_at.map_or("No".into_any(), moment)}
                {(mail.attempts > 0).then(|| format!(", after {}", count(mail.attempts, "attempt")))}
            </dd>
            {mail
                .last_error
                .clone()
                .map(|error| {
                    view! {
                        <dt>"Last error"</dt>
                        <dd>{error}</dd>
                    }
                })}
            <dt>"Message id"</dt>
            <dd>
                <code>{mail.message_id.clone()}</code>
            </dd>
        </dl>
    };
    let body = mail.body.clone();
    visit
        .render(&mail.title, || {
            view! {
                <Heading
                    title=mail.title.clone()
                    above=above("Mail", "/admin/mail")
                    about=state_badge(&mail)
                />
                <Card title="Message">
                    <div class="stack">
                        <p class="prose">{body}</p>
                        <p>{link}</p>
                    </div>
                </Card>
                <Card title="Delivery">{facts}</Card>
                <form class="actions" method="post">
                    <Button label="Send again" disabled=obstacle.is_some() />
                    {obstacle
                        .map(|why| view! { <span class="muted">{rich(&why.to_string())}</span> })}
                </form>
            }
        })
        .await
}

pub async fn send_again(id: Path<i64>, visit: Visit) -> Reply {
    let outcome = visit.workflow().send_mail_again(&visit.actor, *id).await;
    visit.settle(outcome.map(|()| "The mail is queued."), |visit| page(id, visit)).await
}
