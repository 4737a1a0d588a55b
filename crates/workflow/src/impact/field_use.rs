//! Which consumers read each field of a topic.

use std::collections::HashSet;

use countersign_schema::Field;
use countersign_schema::contract::is_within;

use super::assess::with_contracts_for;
use crate::catalog::subjects::value_subject;
use crate::catalog::{Contract, Environment, LinkRole, Subject, Topic, subjects};
use crate::mirror::{Version, versions};
use crate::{Database, EnvironmentId, Result, compute};

#[derive(Clone, Debug, Default)]
pub struct FieldUse {
    /// The fields of the latest version, each with the teams whose contracts include it.
    pub fields: Vec<(Field, Vec<String>)>,
    /// The consumers without a contract, who may read any field.
    pub unknown: Vec<String>,
}

pub async fn field_use(
    db: &Database,
    topic: &Topic,
    environment: &Environment,
) -> Result<FieldUse> {
    let subject = subjects::subject(db, &value_subject(&topic.name)).await?;
    let latest = versions::latest(&mut db.read(), subject.id, environment.id).await?;
    use_of(db, &subject, environment.id, latest).await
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
