//! Keeps the index of names and tags up to date. A change only marks its subject, so that imports
//! and pushes stay quick. The worker or the next search then indexes it.

pub(crate) mod words;

use std::collections::BTreeSet;

use countersign_schema::{Schema, declarations};

use crate::base::{Tx, Value};
use crate::catalog::subjects::value_subject;
use crate::catalog::{Subject, join_owner, subject_columns, tags};
use crate::mirror::{Version, select_versions};
use crate::{Database, EnvironmentId, Result, SubjectId, compute};

const SUBJECTS_AT_ONCE: usize = 32;

#[derive(Clone, sqlx::FromRow)]
struct Marked {
    #[sqlx(flatten)]
    subject: Subject,
    /// Tells whether it was marked again during the indexing.
    unindexed: i64,
}

/// Marks subjects for indexing, after their versions have changed.
pub async fn mark(tx: &mut Tx, subjects: impl IntoIterator<Item = SubjectId>) -> Result<()> {
    let subjects = Vec::from_iter(BTreeSet::from_iter(subjects));
    for some in subjects.chunks(500) {
        sql!("UPDATE subjects SET unindexed = ABS(unindexed) + 1 WHERE id IN ($*)")
            .among(some)
            .run(tx)
            .await?;
    }
    Ok(())
}

/// A row for each tag of each field, in each environment.
fn tag_rows(subject: &Subject, latest: &[(EnvironmentId, Schema)]) -> Vec<[Value; 4]> {
    let mut rows = BTreeSet::new();
    for (environment, schema) in latest {
        for (path, tags) in declarations::tagged_fields(schema) {
            rows.extend(
                tags.iter().map(|tag| (environment, tags::key(tag), path.replace('\0', ""))),
            );
        }
    }
    rows.into_iter()
        .map(|(environment, tag, path)| row![subject.id, environment, tag, path])
        .collect()
}

fn word_rows(subject: &Subject, latest: &[(EnvironmentId, Schema)]) -> Vec<[Value; 4]> {
    // A topic's name is indexed once, under its value subject.
    let name = match &subject.topic {
        Some(topic) => (subject.name == value_subject(topic)).then_some(topic),
        None => Some(&subject.name),
    };
    let names =
        name.into_iter().flat_map(|name| words::of(name)).map(|word| (false, word, String::new()));
    let fields = latest.iter().flat_map(|(_, schema)| schema.fields());
    let fields: BTreeSet<_> =
        fields.map(|field| (field.name, field.path.replace('\0', ""))).collect();
    let fields = fields.iter().flat_map(|(name, path)| {
        words::of(name).chain(words::of_path(path)).map(|word| (true, word, path.clone()))
    });
    names
        .chain(fields)
        .map(|(is_field, word, path)| row![subject.id, is_field, word, path])
        .collect()
}

/// Indexes one batch of marked subjects, and returns whether none is left.
pub async fn index_some(db: &Database) -> Result<bool> {
    let query = concat!(
        "SELECT s.unindexed, ",
        subject_columns!(),
        " FROM subjects s",
        join_owner!(),
        "WHERE s.unindexed > 0 ORDER BY s.id LIMIT $1"
    );
    let marked: Vec<Marked> = sql!(query, SUBJECTS_AT_ONCE as i64).all(&mut db.read()).await?;
    if marked.is_empty() {
        return Ok(true);
    }
    let (mut done, mut size) = (Vec::new(), 0);
    for Marked { subject, unindexed } in &marked {
        let latest = select_versions!(
            "WHERE v.subject_id = $1 AND v.gone_at IS NULL
               AND NOT EXISTS (SELECT 1 FROM versions n WHERE n.subject_id = v.subject_id
                               AND n.environment_id = v.environment_id AND n.gone_at IS NULL
                               AND n.number > v.number)"
        );
        let latest: Vec<Version> = sql!(latest, subject.id).all(&mut db.read()).await?;
        let (id, subject) = (subject.id, subject.clone());
        let (words, tags) = compute(move || {
            let parse = |each: &Version| Some((each.environment_id, each.parse_with_tags()?));
            let latest = Vec::from_iter(latest.iter().filter_map(parse));
            (word_rows(&subject, &latest), tag_rows(&subject, &latest))
        })
        .await?;
        size += words.len() + tags.len();
        done.push((id, unindexed, words, tags));
        // Keeps the transaction short.
        if size > 5_000 {
            break;
        }
    }
    let is_last = done.len() == marked.len() && marked.len() < SUBJECTS_AT_ONCE;
    let (mut tx, mut words, mut tags) = (db.write().await?, Vec::new(), Vec::new());
    for (id, marks, own_words, own_tags) in done {
        let query = "UPDATE subjects SET unindexed = -unindexed WHERE id = $1 AND unindexed = $2";
        let unmark = sql!(query, id, marks);
        if unmark.run(&mut tx).await? > 0 {
            sql!("DELETE FROM search_words WHERE subject_id = $1", id).run(&mut tx).await?;
            sql!("DELETE FROM tagged_fields WHERE subject_id = $1", id).run(&mut tx).await?;
            words.extend(own_words);
            tags.extend(own_tags);
        }
    }
    tx.insert_all("search_words (subject_id, is_field, word, path)", words).await?;
    tx.insert_all("tagged_fields (subject_id, environment_id, tag, path)", tags).await?;
    tx.commit_bookkeeping().await.map(|()| is_last)
}
