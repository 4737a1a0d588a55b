//! `countersign demo`: the real product on SQLite, with sandbox registries and a shop's data.

mod change_sets;
mod clients;
mod estate;
mod house_rules;
mod schemas;
mod seed;
mod sharing;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use axum::Router;
use countersign_app::DemoAccount;
use countersign_workflow::manage::EnvironmentInput;
use countersign_workflow::{Clock, Settings, Workflow};
use url::Url;

use crate::exit::say;
use crate::http::{self, Listener};
use crate::storage::Storage;

const ENVIRONMENTS: [&str; 3] = ["DEV", "TST", "PRD"];

static ACCOUNTS: [DemoAccount; 5] = [
    DemoAccount {
        user: "owner",
        role: "Topic owner",
        about: "Leads Orders and Payments. Has requests to review.",
    },
    DemoAccount {
        user: "developer",
        role: "Team member",
        about: "Works in Orders. Requests and promotes schemas.",
    },
    DemoAccount {
        user: "consumer",
        role: "Consumer",
        about: "Works in Analytics. A change waits for their sign-off.",
    },
    DemoAccount {
        user: "admin",
        role: "Superadmin",
        about: "Manages environments, teams and users.",
    },
    DemoAccount {
        user: "auditor",
        role: "Auditor",
        about: "Reads everything and changes nothing.",
    },
];

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on. Anyone who reaches it can sign in as any role
    #[arg(long, env = "COUNTERSIGN_LISTEN", default_value = http::DEFAULT_ADDRESS, value_name = "ADDR")]
    listen: String,

    /// The folder for the demo's data. Delete it to start afresh
    #[arg(long, env = "COUNTERSIGN_DATA_DIR", default_value = "demo-data", value_name = "DIR")]
    data_dir: PathBuf,
}

pub async fn run(Options { listen, data_dir }: Options) -> Result<()> {
    let listener = Listener::bind(&listen).await?;
    let storage = Storage::in_folder(data_dir);
    let settings = Settings::new(listener.url.clone(), storage.secret_key()?);
    let clock = Clock::default();
    let database = storage.open_database().await?.with_clock(clock.clone());
    let workflow = Workflow::new(database, settings);

    // Written once the demo is filled. Without it, one-click sign-in would open real data to all.
    let marker = storage.data_dir.join("demo-registry-url");
    let earlier_url: Option<Url> =
        fs::read_to_string(&marker).ok().and_then(|url| url.parse().ok());
    ensure!(
        earlier_url.is_some() || workflow.needs_setup().await?,
        "{} holds data that is not a complete demo; give the demo a --data-dir of its own",
        storage.data_dir.display()
    );
    let url = start_registries(&storage.data_dir, earlier_url.as_ref()).await?;
    match &earlier_url {
        None => seed::shop(&workflow, &clock, &url).await.context("cannot fill the demo")?,
        Some(earlier) if *earlier != url => follow_registries(&workflow, earlier, &url).await?,
        Some(_) => {}
    }
    fs::write(marker, url.as_str())?;

    say(format_args!("The Countersign demo is listening on {}", listener.url));
    http::run_site(
        listener,
        workflow,
        http::Setup { demo_accounts: &ACCOUNTS, ..Default::default() },
    )
    .await
}

/// One listener for all three, on the port of the last run if that is free: a registry that moves
/// sends approved requests back for review.
async fn start_registries(data_dir: &Path, earlier_url: Option<&Url>) -> Result<Url> {
    let mut router = Router::new();
    for name in ENVIRONMENTS.map(str::to_lowercase) {
        let registry =
            countersign_registry::sandbox::router(Some(&data_dir.join("registries").join(&name)));
        router = router.nest(&format!("/{name}"), registry.context("cannot use --data-dir")?);
    }
    let port = earlier_url.and_then(Url::port).unwrap_or(0);
    let listener = match Listener::bind(&format!("127.0.0.1:{port}")).await {
        Ok(listener) => listener,
        Err(_) => Listener::bind("127.0.0.1:0").await?,
    };
    let url = listener.url.clone();
    tokio::spawn(listener.serve_until_stopped(router));
    Ok(url)
}

async fn follow_registries(workflow: &Workflow, from: &Url, to: &Url) -> Result<()> {
    let admin = workflow.operator_act_as("admin").await?;
    for environment in workflow.environments().await? {
        if let Some(path) = environment.registry_url.strip_prefix(from.as_str()) {
            let input = EnvironmentInput {
                registry_url: &format!("{to}{path}"),
                subject_prefix: &environment.subject_prefix,
                promotes_from: environment.promotes_from.as_deref(),
                direct_requests: environment.direct_requests_setting(),
                ..EnvironmentInput::default()
            };
            workflow.change_environment(&admin, &environment.name, &input).await?;
        }
    }
    Ok(())
}
