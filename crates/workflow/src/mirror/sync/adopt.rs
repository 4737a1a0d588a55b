//! Taking what a registry holds into the catalogue. Only what lies in a namespace gets owners.

use std::collections::{BTreeSet, HashMap, HashSet};

use countersign_registry::Reference;

use crate::base::{Json, Tx};
use crate::catalog::subjects::{topic_and_record, topic_of};
use crate::catalog::{Part, Subject, join_owner, namespaces, subject_columns};
use crate::mirror::search_index;
use crate::{Result, SubjectId};

/// Adds the topics in `names` that are new, each with its key and value subjects.
pub async fn adopt_topics(tx: &mut Tx, mut names: BTreeSet<&str>) -> Result<usize> {
    for batch in Vec::from_iter(names.clone()).chunks(500) {
        let known = sql!("SELECT name FROM topics WHERE name IN ($*)").among(batch);
        for name in known.values::<String>(tx).await? {
            names.remove(name.as_str());
        }
    }
    let all = namespaces::all(tx).await?;
    let topics: Vec<(&str, i64)> =
        names.iter().copied().zip(tx.next_ids("topics", names.len()).await?).collect();
    let rows = topics.iter().map(|(name, id)| {
        row![id, name, namespaces::among(&all, name).map(|it| it.team_id), "", tx.now()]
    });
    tx.insert_all("topics (id, name, team_id, description, created_at)", rows.collect()).await?;
    let subjects =
        topics.iter().flat_map(|(name, topic)| Part::ALL.map(|part| (part.of(name), *topic)));
    let rows = subjects.zip(tx.next_ids("subjects", 2 * topics.len()).await?);
    let rows = rows.map(|((name, topic), id)| row![id, name, topic, true]).collect();
    tx.insert_all("subjects (id, name, topic_id, assigned)", rows).await?;
    Ok(topics.len())
}

/// The topic that a subject's name proves to exist. `orders-Paid` could be any type's name, so a
/// record counts only with its namespace.
fn implied_topic(subject: &str) -> Option<&str> {
    let qualified = topic_and_record(subject).filter(|(_, record)| record.contains('.'));
    topic_of(subject).or(qualified.map(|(topic, _)| topic))
}

/// Looks up the subjects in `names`, and adds those that are new.
pub async fn adopt_all(tx: &mut Tx, names: &[&str]) -> Result<HashMap<String, Subject>> {
    adopt_topics(tx, names.iter().filter_map(|name| topic_of(name)).collect()).await?;
    let found = find_all(tx, names).await?;
    let new: Vec<&str> = names.iter().copied().filter(|name| !found.contains_key(*name)).collect();
    if new.is_empty() {
        return Ok(found);
    }
    adopt_topics(tx, new.iter().filter_map(|name| implied_topic(name)).collect()).await?;
    let all = namespaces::all(tx).await?;
    let mut rows = Vec::new();
    for (name, id) in new.iter().zip(tx.next_ids("subjects", new.len()).await?) {
        let topic: Option<i64> = match topic_and_record(name) {
            Some((topic, _)) => {
                sql!("SELECT id FROM topics WHERE name = $1", topic).values(tx).await?.pop()
            }
            None => None,
        };
        let team = namespaces::among(&all, name).filter(|_| topic.is_none()).map(|it| it.team_id);
        rows.push(row![id, name, topic, team, true]);
    }
    tx.insert_all("subjects (id, name, topic_id, team_id, assigned)", rows).await?;
    find_all(tx, names).await
}

/// Moves shared subjects that are named `<topic>-<record>` to their topics, as when the topic came
/// later. One stays if other schemas use it as a type, or if it would change hands.
pub async fn attach_records(tx: &mut Tx) -> Result<()> {
    let query = concat!(
        "SELECT ",
        subject_columns!(),
        " FROM subjects s",
        join_owner!(),
        "WHERE s.topic_id IS NULL AND s.archived_at IS NULL AND s.name LIKE '%-%'
           AND NOT EXISTS (SELECT 1 FROM subjects f WHERE f.standard_id = s.id)"
    );
    let mut shared: Vec<Subject> = sql!(query).all(tx).await?;
    shared.retain(|each| topic_and_record(&each.name).is_some());
    if shared.is_empty() {
        return Ok(());
    }
    let query =
        "SELECT references_json FROM versions WHERE references_json <> '[]' AND gone_at IS NULL";
    let references: Vec<Json<Vec<Reference>>> = sql!(query).values(tx).await?;
    let types: HashSet<String> =
        references.into_iter().flat_map(|all| all.0).map(|it| it.subject).collect();
    shared.retain(|each| !types.contains(&each.name));
    let unowned = shared.iter().filter(|each| each.team_id.is_nobody());
    adopt_topics(tx, unowned.filter_map(|each| implied_topic(&each.name)).collect()).await?;
    let query =
        "UPDATE subjects SET team_id = NULL, topic_id = (SELECT id FROM topics WHERE name = $2)
        WHERE id = $1 AND EXISTS (SELECT 1 FROM topics t
            WHERE t.name = $2 AND (subjects.team_id IS NULL OR t.team_id = subjects.team_id))
        RETURNING id";
    for each in &shared {
        let topic = topic_and_record(&each.name).map(|(topic, _)| topic);
        let moved: Vec<SubjectId> = sql!(query, each.id, topic).values(tx).await?;
        search_index::mark(tx, moved).await?;
    }
    Ok(())
}

async fn find_all(tx: &mut Tx, names: &[&str]) -> Result<HashMap<String, Subject>> {
    let query = concat!(
        "SELECT ",
        subject_columns!(),
        " FROM subjects s",
        join_owner!(),
        "WHERE s.name IN ($*)"
    );
    let found: Vec<Subject> = sql!(query).among(names).all(tx).await?;
    Ok(found.into_iter().map(|subject| (subject.name.clone(), subject)).collect())
}
