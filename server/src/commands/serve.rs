use std::time::Duration;

use anyhow::{Context, Result, ensure};
use countersign_workflow::notify::IpNet;
use countersign_workflow::{SecretKey, Settings, Smtp, Workflow};
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use super::sign_on;
use crate::exit::say;
use crate::http::{self, Listener};
use crate::secret::given_or_in_file;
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

    /// smtps://host is TLS. smtp://host is STARTTLS with a password or ?tls=required, and else plain
    #[arg(long, env = "COUNTERSIGN_SMTP_URL", hide_env_values = true, value_name = "URL")]
    smtp_url: Option<SecretString>,

    /// The sender of mails [default: countersign@ and the public URL's host]
    #[arg(long, env = "COUNTERSIGN_MAIL_FROM", value_name = "ADDRESS")]
    mail_from: Option<String>,

    /// 64 hex digits that encrypt stored credentials [default: secret.key in the data folder]
    #[arg(long, env = "COUNTERSIGN_SECRET_KEY", hide_env_values = true, value_name = "KEY")]
    secret_key: Option<SecretString>,

    /// Start although the key does not open every stored secret, in order to enter them again
    #[arg(long, env = "COUNTERSIGN_SECRET_KEY_LOST")]
    secret_key_lost: bool,

    /// Private ranges that webhooks may reach, such as 10.1.0.0/16, with commas between
    #[arg(long, env = "COUNTERSIGN_WEBHOOK_ALLOW", value_delimiter = ',', value_name = "CIDR")]
    webhook_allow: Vec<IpNet>,

    /// The minutes between one look for drift in an imported registry and the next. 0 is never
    #[arg(long, env = "COUNTERSIGN_SYNC_MINUTES", default_value_t = 15, value_name = "N")]
    sync_minutes: u16,

    /// The proxies whose X-Forwarded-For is believed, such as 10.0.0.0/8, with commas between
    #[arg(long, env = "COUNTERSIGN_TRUSTED_PROXIES", value_delimiter = ',', value_name = "CIDR", value_parser = range)]
    trusted_proxies: Vec<IpNet>,

    /// The bearer token that opens /metrics [default: it is closed]
    #[arg(long, env = "COUNTERSIGN_METRICS_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    metrics_token: Option<SecretString>,

    #[command(flatten)]
    sign_on: sign_on::Options,
}

fn public_url(text: &str) -> Result<Url, &'static str> {
    Url::parse(text)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()) && url.path() == "/")
        .ok_or("give a scheme and a host without a path, such as https://countersign.example.com")
}

fn range(text: &str) -> Result<IpNet, &'static str> {
    let one = || text.trim().parse::<std::net::IpAddr>().map(IpNet::from);
    text.trim()
        .parse()
        .or_else(|_| one())
        .map_err(|_| "give an address or a range, such as 10.0.0.0/8")
}

/// The keys that are set, as opposed to those in the data folder.
pub fn given_key(given: Option<&SecretString>) -> Result<Option<SecretKey>> {
    let keys = given_or_in_file(given, "COUNTERSIGN_SECRET_KEY")?;
    keys.map(|keys| SecretKey::parse(&keys).context("--secret-key is not a key")).transpose()
}

/// What `serve` and `gateway` both begin with.
pub struct Started {
    pub listener: Listener,
    pub workflow: Workflow,
    pub setup: http::Setup,
    _key_file_in_use: Option<std::fs::File>,
}

pub async fn start(options: Options) -> Result<Started> {
    let smtp_url = given_or_in_file(options.smtp_url.as_ref(), "COUNTERSIGN_SMTP_URL")?;
    let sign_on = options.sign_on.read()?;
    let metrics_token =
        given_or_in_file(options.metrics_token.as_ref(), "COUNTERSIGN_METRICS_TOKEN")?;
    let (secret_key, _key_file_in_use) = match given_key(options.secret_key.as_ref())? {
        Some(key) => (key, None),
        None => {
            let in_use = options.storage.mark_key_in_use();
            (options.storage.secret_key()?, in_use)
        }
    };
    let database = options.storage.open_database().await?;
    let listener = Listener::bind(&options.listen).await?;
    let public_url = options.public_url.unwrap_or_else(|| listener.url.clone());
    let mail_from = options.mail_from.as_deref();
    let smtp = smtp_url.map(|url| Smtp::new(&url, mail_from, &public_url)).transpose()?;
    let workflow = Workflow::new(
        database,
        Settings {
            smtp,
            sign_on,
            webhook_ranges: options.webhook_allow,
            sync_interval: (options.sync_minutes > 0)
                .then(|| Duration::from_secs(60 * u64::from(options.sync_minutes))),
            ..Settings::new(public_url, secret_key)
        },
    );

    let unreadable = workflow.count_unreadable_secrets().await?;
    ensure!(
        unreadable == 0 || options.secret_key_lost,
        "the secret key does not open {unreadable} of the stored secrets; set COUNTERSIGN_SECRET_KEY to \
         the key that sealed them, or start with --secret-key-lost and enter them again"
    );
    let setup =
        http::Setup { demo_accounts: &[], trusted_proxies: options.trusted_proxies, metrics_token };
    Ok(Started { listener, workflow, setup, _key_file_in_use })
}

pub async fn run(options: Options) -> Result<()> {
    let started = start(options).await?;
    let setup_link = started.workflow.issue_setup_link().await?;
    say(format_args!("Countersign is listening on {}", started.listener.url));
    if let Some(link) = setup_link {
        say(format_args!(
            "Create the first account with this one-time link:\n{}",
            link.expose_secret()
        ));
    }
    http::run_site(started.listener, started.workflow, started.setup).await
}
