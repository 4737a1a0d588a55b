//! A database of its own for each test, on either engine.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use countersign_workflow::{Clock, Database, Retries, SecretKey, Settings, SignOn, Workflow};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

/// An empty database.
pub struct Installation {
    pub url: String,
    pub clock: Clock,
    _folder: tempfile::TempDir,
}

impl Installation {
    pub async fn new() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let folder = tempfile::tempdir().unwrap();
        let Ok(server) = std::env::var("COUNTERSIGN_TEST_DATABASE_URL") else {
            return Self {
                url: format!("sqlite://{}/test.db?mode=rwc", folder.path().display()),
                clock: Clock::default(),
                _folder: folder,
            };
        };
        let mut installation = Self { url: server, clock: Clock::default(), _folder: folder };
        let name = format!("test_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        installation.execute(&format!("CREATE DATABASE {name}")).await;
        let mut url: url::Url = installation.url.parse().unwrap();
        url.set_path(&name);
        installation.url = url.into();
        installation
    }

    /// Each has connections and a key of its own, as another process would.
    pub async fn start(&self) -> Workflow {
        self.start_allowing(&[]).await
    }

    pub async fn start_allowing(&self, webhook_ranges: &[&str]) -> Workflow {
        self.start_with(webhook_ranges, SignOn::default()).await
    }

    pub async fn start_with(&self, webhook_ranges: &[&str], sign_on: SignOn) -> Workflow {
        let settings = Settings {
            public_url: "https://countersign.example".parse().unwrap(),
            secret_key: SecretKey::parse(&SecretKey::generate().unwrap()).unwrap(),
            smtp: None,
            sign_on,
            sync_interval: Some(Duration::ZERO),
            retries: Retries { attempts: 3, first_wait: Duration::ZERO },
            webhook_ranges: webhook_ranges.iter().map(|range| range.parse().unwrap()).collect(),
        };
        Workflow::new(
            Database::open(&self.url).await.unwrap().with_clock(self.clock.clone()),
            settings,
        )
    }

    pub async fn backup(&self) -> String {
        let mut file = Vec::new();
        Database::back_up(&self.url, &mut file).await.unwrap();
        String::from_utf8(file).unwrap()
    }

    async fn connect(&self) -> AnyConnection {
        sqlx::any::install_default_drivers();
        AnyConnection::connect(&self.url).await.unwrap()
    }

    pub async fn migrate_to(&self, version: i64) {
        sqlx::migrate!("../../migrations")
            .run_to(version, &mut self.connect().await)
            .await
            .unwrap();
    }

    pub async fn execute(&self, sql: &str) {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut self.connect().await).await.unwrap();
    }

    pub async fn texts(&self, sql: &str) -> Vec<String> {
        sqlx::query_scalar(AssertSqlSafe(sql)).fetch_all(&mut self.connect().await).await.unwrap()
    }
}
