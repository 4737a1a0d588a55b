//! The inbox, mail and webhooks.

use super::*;

delegate! { [notify]
    inbox(actor: &Actor, paging: &Paging) -> Page<Notification>;
    mark_read(actor: &Actor, address: Option<&str>) -> bool;
    mails(actor: &Actor, state: Option<MailState>, paging: &Paging) -> Page<Mail>;
    mail(actor: &Actor, id: i64) -> Mail;
    send_mail_again(actor: &Actor, id: i64);
    preferences(actor: &Actor) -> Vec<(Category, Channel)>;
    set_preferences(actor: &Actor, chosen: &[(Category, Channel)]);
    is_watching(actor: &Actor, topic: &Topic) -> bool;
    watch(actor: &Actor, topic: &str, is_on: bool);
}

delegate! { [notify::webhooks]
    deliveries(actor: &Actor, team: &Team, paging: &Paging) -> Page<Delivery>;
    test_webhook(actor: &Actor, id: WebhookId);
    redeliver(actor: &Actor, id: i64);
    webhooks(actor: &Actor, team: &Team) -> Vec<Webhook>;
    add_webhook(actor: &Actor, team: &str, kind: WebhookKind, url: &SecretString)
        -> (Webhook, SecretString);
    remove_webhook(actor: &Actor, id: WebhookId);
}
