//! The log as a file, written a page at a time.

use futures_util::Stream;

use super::{AuditFilter, audit_log};
use crate::queries::export;
use crate::{Actor, Database, Logged, Result};

const COLUMNS: [&str; 10] = [
    "id",
    "created_at",
    "actor",
    "action",
    "team",
    "topic",
    "subject",
    "environment",
    "request_id",
    "detail",
];

string_enum! {
    pub enum ExportFormat {
        Csv,
        /// JSON Lines.
        Jsonl,
    }
}

impl ExportFormat {
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Csv => export::CSV,
            Self::Jsonl => "application/jsonl",
        }
    }

    fn write(self, entries: Vec<Logged>, is_first: bool) -> anyhow::Result<Vec<u8>> {
        if self == Self::Csv {
            return export::csv(is_first.then_some(COLUMNS), entries.into_iter().map(cells));
        }
        let mut bytes = Vec::new();
        for entry in entries {
            serde_json::to_writer(&mut bytes, &entry)?;
            bytes.push(b'\n');
        }
        Ok(bytes)
    }
}

fn cells(Logged { id, created_at, entry }: Logged) -> [String; 10] {
    let [team, topic, subject, environment] =
        [entry.team, entry.topic, entry.subject, entry.environment].map(Option::unwrap_or_default);
    let request = entry.request_id.map(|id| id.to_string()).unwrap_or_default();
    let [id, time] = [id.to_string(), created_at.to_string()];
    [id, time, entry.actor, entry.action, team, topic, subject, environment, request, entry.detail]
}

/// Newest first.
pub async fn export_audit_log(
    db: &Database,
    actor: &Actor,
    filter: AuditFilter,
    format: ExportFormat,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let asked = (db.clone(), actor.clone(), filter);
    let read = move |paging| {
        let (db, actor, filter) = asked.clone();
        async move { audit_log(&db, &actor, &filter, &paging).await }
    };
    export::in_pages(read, move |entries, is_first| format.write(entries, is_first)).await
}
