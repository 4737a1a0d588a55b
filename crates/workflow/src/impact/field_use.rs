//! Which consumers read each field of a topic.

use std::collections::HashSet;

use countersign_schema::Field;
use countersign_schema::contract::is_within;
use futures_util::TryFutureExt;

use super::assess::with_contracts_for;
use crate::base::{Json, Lock, Sql};
use crate::catalog::subjects::value_subject;
use crate::catalog::{Contract, Environment, LinkRole, Subject, Topic, covers, subjects};
use crate::mirror::{Version, versions};
use crate::{Database, EnvironmentId, Error, Result, SubjectId, compute};

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct FieldUse {
    /// The fields of the latest version, each with the teams whose contracts include it.
    pub fields: Vec<(Field, Vec<String>)>,
    /// The consumers without a contract, who may read any field.
    pub unknown: Vec<String>,
}

/// It is stored with a description of what it came from, and worked out again when that has changed.
pub async fn field_use(
    db: &Database,
    topic: &Topic,
    environment: &Environment,
) -> Result<FieldUse> {
    // `unindexed` counts the changes to the subject's versions.
    let query = concat!(
        "SELECT s.id, f.source, f.use_json, ABS(s.unindexed) || ' ' || COALESCE(
            (SELECT STRING_AGG(l.id || ' ' || l.revision || ' ' || m.name, '\n' ORDER BY l.id)
             FROM links l JOIN teams m ON m.id = l.team_id
             WHERE (l.topic_id = t.id OR l.topic_id IS NULL) AND l.environment_id = $2 AND ",
        covers!(),
        "), '')
         FROM subjects s JOIN topics t ON t.id = s.topic_id
         LEFT JOIN field_uses f ON f.subject_id = s.id AND f.environment_id = $2 WHERE s.name = $1"
    );
    let name = value_subject(&topic.name);
    let row: Option<(SubjectId, Option<String>, Option<String>, String)> =
        sql!(query, name, environment.id).optional(&mut db.read()).await?;
    let (id, stored_source, json, source) =
        row.ok_or_else(|| Error::not_found("topic", &topic.name))?;
    // Another release may read a schema differently.
    let source = format!("{} {source}", env!("CARGO_PKG_VERSION"));
    let stored = json.filter(|_| stored_source.as_ref() == Some(&source));
    if let Some(used) = stored.and_then(|json| serde_json::from_str(&json).ok()) {
        return Ok(used);
    }
    let subject = subjects::subject(db, &name).await?;
    let latest = versions::latest(&mut db.read(), id, environment.id).await?;
    let used = use_of(db, &subject, environment.id, latest).await?;
    let query = "INSERT INTO field_uses (subject_id, environment_id, source, use_json) VALUES ($1, $2, $3, $4)
        ON CONFLICT (subject_id, environment_id) DO UPDATE SET source = $3, use_json = $4";
    // The page neither waits for this write nor fails with it.
    tokio::spawn(
        store(db.clone(), id, sql!(query, id, environment.id, source, Json(&used))).map_err(
            |fault| {
                tracing::warn!(%fault, "could not store who reads which field");
            },
        ),
    );
    Ok(used)
}

async fn store(db: Database, subject: SubjectId, statement: Sql) -> Result<()> {
    let mut tx = db.write_on(Lock::Subject(subject)).await?;
    statement.run(&mut tx).await?;
    tx.commit_bookkeeping().await
}

/// Who reads each field of `version`.
pub async fn use_of(
    db: &Database,
    subject: &Subject,
    environment: EnvironmentId,
    version: Option<Version>,
) -> Result<FieldUse> {
    let mut links = with_contracts_for(&mut db.read(), subject, environment).await?;
    links.retain(|link| link.role == LinkRole::Consumer);
    compute(move || {
        let fields = version
            .and_then(|it| it.parse_with_tags())
            .map_or(Vec::new(), |schema| schema.fields());
        let mut used = FieldUse {
            fields: fields.into_iter().map(|field| (field, Vec::new())).collect(),
            unknown: Vec::new(),
        };
        for link in &links {
            let Some(contract) = &link.contract else {
                let is_known = links
                    .iter()
                    .any(|other| other.team_id == link.team_id && other.contract.is_some());
                used.unknown.extend((!is_known).then(|| link.team.clone()));
                continue;
            };
            let declared: HashSet<String> = (contract.parse().iter())
                .flat_map(|schema| schema.fields())
                .map(|field| field.path)
                .collect();
            let reads = |path: &str| match contract {
                Contract::Fields { paths } => {
                    paths.iter().any(|ticked| is_within(path, ticked) || is_within(ticked, path))
                }
                _ => declared.contains(path),
            };
            for (_, teams) in used
                .fields
                .iter_mut()
                .filter(|(field, teams)| reads(&field.path) && teams.last() != Some(&link.team))
            {
                teams.push(link.team.clone());
            }
        }
        used.unknown.dedup();
        used
    })
    .await
}
