//! A team's webhooks, and what was sent to them.

use axum::extract::Path;
use countersign_workflow::WebhookId;
use countersign_workflow::notify::{Delivery, DeliveryState, Webhook, WebhookKind};
use leptos::prelude::*;
use secrecy::{ExposeSecret, SecretString};

use crate::components::{
    Button, Callout, Card, Confirm, Field, Heading, Select, Tone, ago, badge, count, empty, hidden,
    labelled, note, pager, rich, table,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(team): Path<String>, visit: Visit) -> Reply {
    render(&team, visit, None).await
}

async fn render(team: &str, visit: Visit, new_secret: Option<SecretString>) -> Reply {
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let team = workflow.team(team).await?;
    let webhooks = workflow.webhooks(actor, &team).await?;
    let log = workflow.deliveries(actor, &team, &visit.paging()).await?;
    let (title, manages) =
        (format!("Webhooks of {}", team.name), actor.must_lead(team.id, &team.name).is_ok());
    visit
        .render(&title, || {
            let secret = new_secret.map(|secret| {
                view! {
                    <Callout tone=Tone::Good title="The webhook is added">
                        <p>
                            "Its messages are signed with this secret, as Standard Webhooks \
                             specifies. It is shown only now, so copy it if your receiver checks \
                             signatures. A chat does not need it."
                        </p>
                        <p>
                            <code class="prose">{secret.expose_secret().to_owned()}</code>
                        </p>
                    </Callout>
                }
            });
            let list = table(
                &["Sends to", "Kind", "Actions"],
                webhooks.iter().map(|each| webhook_row(each, manages)),
            )
            .unwrap_or_else(|| {
                let advice = match manages {
                    true => "Add one below, to have the team's news in its chat.",
                    false => "A lead can add one, to have the team's news in its chat.",
                };
                empty("No webhooks", advice)
            });
            let deliveries = table(
                &["Message", "Sent to", "State", "When", "Action"],
                log.items.iter().map(|each| delivery_row(each, &webhooks, manages)),
            )
            .unwrap_or_else(|| note("Nothing has been sent yet."));
            view! {
                <Heading
                    title=title.clone()
                    above=(team.name.clone(), paths::team(&team.name))
                    about="A webhook receives all of the team's notifications.".into_any()
                />
                {secret}
                {list}
                {manages.then(add_form)}
                <Card title="Deliveries" flush=true>
                    {deliveries}
                </Card>
                {pager(&visit, log.next.as_deref())}
            }
        })
        .await
}

fn add_form() -> AnyView {
    let kinds = labelled([
        ("slack", "Slack, or a chat that takes its format"),
        ("teams", "Microsoft Teams"),
        ("generic", "Generic JSON"),
    ]);
    view! {
        <Card title="Add a webhook">
            <form class="stack narrow" method="post">
                <Select name="kind" label="Kind" choices=kinds />
                <Field
                    name="url"
                    label="Address"
                    kind="password"
                    required=true
                    hint="It is kept as a secret. Only its host is shown again."
                />
                <div class="actions">
                    <Button label="Add webhook" does="add" look="primary" />
                </div>
            </form>
        </Card>
    }
    .into_any()
}

/// Two webhooks often have one host, so the number tells them apart, as in the audit log.
fn destination(webhook: &Webhook) -> AnyView {
    view! {
        <span class="strong">{webhook.host.clone()}</span>
        <div class="muted">{format!("Webhook {}", webhook.id)}</div>
    }
    .into_any()
}

fn webhook_row(webhook: &Webhook, manages: bool) -> AnyView {
    let kind = match webhook.kind {
        WebhookKind::Slack => "Slack",
        WebhookKind::Teams => "Microsoft Teams",
        WebhookKind::Generic => "Generic",
    };
    let id = webhook.id;
    let actions = manages.then(|| {
        view! {
            <div class="actions">
                <form method="post">
                    {hidden("id", id)} <Button label="Send a test" does="test" />
                </form>
                <Confirm
                    label="Remove"
                    does="remove"
                    warning="Its address, its secret and its deliveries are lost."
                >
                    {hidden("id", id)}
                </Confirm>
            </div>
        }
    });
    view! {
        <tr>
            <td class="wide">{destination(webhook)}</td>
            <td class="fixed">{kind}</td>
            <td class="fixed">{actions}</td>
        </tr>
    }
    .into_any()
}

fn delivery_row(delivery: &Delivery, webhooks: &[Webhook], manages: bool) -> AnyView {
    let state = match delivery.state {
        DeliveryState::Queued if delivery.answer.is_some() => badge(Tone::Warning, "Retrying"),
        DeliveryState::Queued => badge(Tone::Info, "Queued"),
        DeliveryState::Delivered => badge(Tone::Good, "Delivered"),
        DeliveryState::Failed => badge(Tone::Bad, "Failed"),
    };
    let host = webhooks.iter().find(|each| each.id == delivery.webhook_id).map(destination);
    let answer = delivery
        .answer
        .as_ref()
        .map(|answer| rich(&format!("{}: {answer}", count(delivery.attempts, "attempt"))));
    let again = (manages && delivery.state != DeliveryState::Queued).then(|| {
        view! {
            <form method="post">
                {hidden("id", delivery.id)}<Button label="Send again" does="again" look="quiet" />
            </form>
        }
    });
    view! {
        <tr>
            <td class="wide">{delivery.title.clone()}<div class="muted">{answer}</div></td>
            <td class="fixed">{host}</td>
            <td class="fixed">{state}</td>
            <td class="fixed muted">{ago(delivery.created_at)}</td>
            <td class="fixed">{again}</td>
        </tr>
    }
    .into_any()
}

pub async fn act(team: Path<String>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let id = form.number("id").unwrap_or_default();
    let outcome = match form.button() {
        "test" => workflow
            .test_webhook(actor, WebhookId(id))
            .await
            .map(|()| "A test is on its way. Reload to see the answer under Deliveries."),
        "remove" => {
            workflow.remove_webhook(actor, WebhookId(id)).await.map(|()| "The webhook is removed.")
        }
        "again" => workflow
            .redeliver(actor, id)
            .await
            .map(|()| "It is on its way again. Reload to see the answer."),
        _ => match workflow
            .add_webhook(actor, &team, form.choice("kind")?, &form.secret("url"))
            .await
        {
            Ok((_, secret)) => return render(&team, visit, Some(secret)).await,
            Err(error) => Err(error),
        },
    };
    visit.settle(outcome, |visit| page(team, visit)).await
}
