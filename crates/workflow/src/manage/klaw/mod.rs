//! Moving in from Klaw: its export files become teams, users, environments, topics, links and
//! closed requests. What exists already is left as it is. Versions come from the registries.

mod catalogue;
mod environments;
mod files;
mod history;
mod people;

pub use files::Export;

use std::collections::HashMap;

use crate::base::{COMMAND_LINE, Tx};
use crate::catalog::Environment;
use crate::requests::Reach;
use crate::{Context, Entry, Result, TeamId, requests};

/// How many of each were added.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Added {
    pub teams: usize,
    pub users: usize,
    pub environments: usize,
    pub topics: usize,
    pub links: usize,
    pub requests: usize,
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Report {
    pub added: Added,
    /// What was left out or changed on the way, and why.
    pub notes: Vec<String>,
}

struct Import {
    tx: Tx,
    report: Report,
    /// Keyed by Klaw's team ids.
    teams: HashMap<String, (TeamId, String)>,
    /// By the ids of both the Kafka environment and its schema environment.
    environments: HashMap<String, Environment>,
}

impl Import {
    fn note(&mut self, note: String) {
        self.report.notes.push(note);
    }

    async fn audit(
        &mut self,
        action: &str,
        detail: String,
        about: impl FnOnce(Entry) -> Entry,
    ) -> Result<()> {
        about(Entry::new(COMMAND_LINE, action, format!("From Klaw. {detail}").trim_end()))
            .write(&mut self.tx)
            .await
    }
}

impl std::fmt::Display for Added {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { teams, users, environments, topics, links, requests } = self;
        write!(
            f,
            "teams {teams}, users {users}, environments {environments}, topics {topics}, links \
             {links}, requests {requests}"
        )
    }
}

/// Imports in one transaction and notifies nobody. A dry run rolls the transaction back.
pub(crate) async fn operator_import_klaw(
    cx: &Context,
    export: Export,
    tenant: Option<&str>,
    is_dry_run: bool,
) -> Result<Report> {
    let export = export.of_tenant(tenant)?;
    let tx = cx.db.write().await?;
    let mut import = Import {
        tx,
        report: Report::default(),
        teams: HashMap::new(),
        environments: HashMap::new(),
    };
    import.teams(&export).await?;
    import.users(&export).await?;
    import.environments(&export).await?;
    import.topics(&export).await?;
    import.subscriptions(&export).await?;
    import.requests(&export).await?;
    let Import { mut tx, mut report, .. } = import;
    let mut seen = std::collections::HashSet::new();
    report.notes.retain(|note| seen.insert(note.clone()));
    if !is_dry_run && report.added != Added::default() {
        requests::reassess_open(&cx.settings, &mut tx, Reach::ALL).await?;
        tx.commit(Entry::new(COMMAND_LINE, "import.klaw", format!("Added {}", report.added)))
            .await?;
    }
    Ok(report)
}
