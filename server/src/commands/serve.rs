use std::time::Duration;

use anyhow::{Context, Result};
use countersign_workflow::webhooks::IpNet;
use countersign_workflow::{SecretKey, Settings, Smtp, Workflow};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::exit::say;
use crate::http::{self, Listener};
use crate::storage::Storage;

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on
    #[arg(long, env = "COUNTERSIGN_LISTEN", default_value = http::DEFAULT_ADDRESS, value_name = "ADDR")]
    listen: String,

    #[command(flatten)]
    storage: Storage,

    /// Where users reach Countersign, for links in mails [default: the listening address]
    #[arg(long, env = "COUNTERSIGN_PUBLIC_URL", value_name = "URL", value_parser = public_url)]
    public_url: Option<Url>,

    /// smtp://host:port is plain, smtps:// is TLS, and ?tls=required is STARTTLS
    #[arg(long, env = "COUNTERSIGN_SMTP_URL", hide_env_values = true, value_name = "URL")]
    smtp_url: Option<SecretString>,

    /// The sender of mails
    #[arg(
        long,
        env = "COUNTERSIGN_MAIL_FROM",
        default_value = "Countersign <countersign@localhost>",
        value_name = "ADDRESS"
    )]
    mail_from: String,

    /// 64 hex digits that encrypt stored credentials [default: secret.key in the data folder]
    #[arg(long, env = "COUNTERSIGN_SECRET_KEY", hide_env_values = true, value_name = "KEY")]
    secret_key: Option<SecretString>,

    /// Private ranges that webhooks may reach, such as 10.1.0.0/16, with commas between
    #[arg(long, env = "COUNTERSIGN_WEBHOOK_ALLOW", value_delimiter = ',', value_name = "CIDR")]
    webhook_allow: Vec<IpNet>,

    /// The minutes between one look for drift in an imported registry and the next. 0 is never
    #[arg(long, env = "COUNTERSIGN_SYNC_MINUTES", default_value_t = 15, value_name = "N")]
    sync_minutes: u16,
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    Url::parse(text)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()) && url.path() == "/")
        .ok_or("give a scheme and a host without a path, such as https://countersign.example.com")
}

pub async fn run(options: Options) -> Result<()> {
    let smtp_url = options.smtp_url.filter(|url| !url.expose_secret().is_empty());
    let smtp = smtp_url.map(|url| Smtp::new(&url, &options.mail_from)).transpose()?;
    let secret_key = match &options.secret_key {
        Some(key) => SecretKey::parse(key).context("--secret-key is not a key")?,
        None => options.storage.secret_key()?,
    };
    let database = options.storage.open_database().await?;
    let listener = Listener::bind(&options.listen).await?;
    let public_url = options.public_url.unwrap_or_else(|| listener.url.clone());
    let workflow = Workflow::new(
        database,
        Settings {
            smtp,
            webhook_ranges: options.webhook_allow,
            sync_interval: (options.sync_minutes > 0)
                .then(|| Duration::from_secs(60 * u64::from(options.sync_minutes))),
            ..Settings::new(public_url, secret_key)
        },
    );

    let setup_link = workflow.issue_setup_link().await?;
    say(format_args!("Countersign is listening on {}", listener.url));
    if let Some(link) = setup_link {
        say(format_args!(
            "Create the first account with this one-time link:\n{}",
            link.expose_secret()
        ));
    }
    http::run_site(listener, workflow, &[]).await
}
