use std::time::Duration;

use anyhow::{Context, anyhow};
use lettre::message::{Mailbox, MultiPart};
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use secrecy::{ExposeSecret, SecretString};

use super::{Mail, letter};

/// For the whole exchange.
const TIMEOUT: Duration = Duration::from_secs(30);

pub struct Smtp {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    from: Mailbox,
}

pub(super) enum Undelivered {
    NoServer,
    ForNow(String),
    ForGood(String),
}

impl Smtp {
    pub fn new(url: &SecretString, from: &str) -> anyhow::Result<Self> {
        // The library's error is left out, since it may quote the URL and its password.
        let transport = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.expose_secret())
            .map_err(|_| {
                anyhow!(
                    "--smtp-url must be smtp://host:port or smtps://host:port, with an optional \
                user:password@ and ?tls=required"
                )
            })?;
        let from = from
            .parse()
            .context("--mail-from must be an address, such as countersign@example.com")?;
        Ok(Self { transport: transport.build(), from })
    }

    pub(super) async fn send(&self, mail: &Mail, link: &str) -> Result<(), Undelivered> {
        let message =
            self.compose(mail, link).map_err(|error| Undelivered::ForGood(error.to_string()))?;
        match tokio::time::timeout(TIMEOUT, self.transport.send(message)).await {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) if error.is_permanent() && !is_about_our_login(&error) => {
                Err(Undelivered::ForGood(error.to_string()))
            }
            Ok(Err(error)) => Err(Undelivered::ForNow(error.to_string())),
            Err(_) => {
                Err(Undelivered::ForNow("The mail server did not answer in time.".to_owned()))
            }
        }
    }

    fn compose(&self, mail: &Mail, link: &str) -> anyhow::Result<Message> {
        let body =
            MultiPart::alternative_plain_html(letter::text(mail, link), letter::html(mail, link));
        let message = Message::builder()
            .from(self.from.clone())
            .to(Mailbox::new(None, mail.recipient.parse()?))
            .subject(&mail.title)
            .message_id(Some(mail.message_id.clone()));
        Ok(message.multipart(body)?)
    }
}

/// The server calls these permanent, yet they end when the operator mends the setting.
fn is_about_our_login(error: &lettre::transport::smtp::Error) -> bool {
    error.status().is_some_and(|code| (530..540).contains(&u16::from(code)))
}
