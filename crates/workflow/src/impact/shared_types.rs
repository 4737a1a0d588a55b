//! What a change to a shared subject would do to the topics that import it, once they take it up.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use countersign_schema::{Import, Source};

use super::assess::{After, Impact, assess, assess_apart_from};
use super::judge::Excused;
use crate::base::Conn;
use crate::catalog::{Subject, subjects};
use crate::mirror::references::{ImportGraph, Importer};
use crate::mirror::{Proposals, Version, versions};
use crate::{Database, EnvironmentId, Result, TeamId};

/// The subjects whose latest version imports `subject`, directly or through others.
pub async fn used_by(
    db: &Database,
    subject: &Subject,
    environment: EnvironmentId,
) -> Result<Vec<Subject>> {
    let conn = &mut db.read();
    let importers = ImportGraph::default().importers(conn, subject, environment).await?;
    subjects_of(conn, &importers).await
}

pub async fn subjects_of(conn: &mut Conn, importers: &[Arc<Importer>]) -> Result<Vec<Subject>> {
    let mut all = Vec::new();
    for importer in importers {
        all.push(subjects::find(conn, &importer.subject).await?);
    }
    Ok(all)
}

/// [`assess_proposal`] for a schema that is in no change set.
pub async fn assess_draft(
    conn: &mut Conn,
    place @ (subject, environment): (&Subject, EnvironmentId),
    before: Option<&Version>,
    proposed: Option<Source>,
) -> Result<Vec<Impact>> {
    let importers = ImportGraph::default().importers(conn, subject, environment).await?;
    assess_proposal(conn, place, before, proposed, &importers, &Proposals::new()).await
}

/// What a new version would do to the teams of its own topic, or for a shared subject to those of
/// its `importers`. `beside` is what its change set proposes for those and for their imports.
pub async fn assess_proposal(
    conn: &mut Conn,
    (subject, environment): (&Subject, EnvironmentId),
    before: Option<&Version>,
    proposed: Option<Source>,
    importers: &[Arc<Importer>],
    beside: &Proposals,
) -> Result<Vec<Impact>> {
    let Some(proposed) = proposed.as_ref().filter(|_| subject.topic.is_none()) else {
        return assess(conn, subject, environment, before, After::Schema(proposed)).await;
    };
    let mut teams: BTreeMap<TeamId, Impact> = BTreeMap::new();
    for importer in importers {
        let own = beside.get(&importer.subject);
        if own.is_some_and(|own| answers_for_itself(own, importer, (subject, proposed))) {
            continue;
        }
        let user = subjects::find(conn, &importer.subject).await?;
        let latest = versions::latest(conn, user.id, environment).await?;
        let Some((topic, latest)) = user.topic.as_ref().zip(latest) else { continue };
        let without_it = own.cloned().or_else(|| latest.source());
        let mut after = without_it.clone();
        // Its own text goes in last, since another member may bring an old copy of it.
        let (itself, others): (Vec<_>, Vec<_>) =
            importer.imports.iter().partition(|(_, imported)| *imported == subject.name);
        for (name, imported) in others.into_iter().chain(itself) {
            let new = if *imported == subject.name { Some(proposed) } else { beside.get(imported) };
            if let Some((after, new)) = after.as_mut().zip(new) {
                replace_import(after, name, new);
            }
        }
        let (place, excused) = ((&user, environment), Some(Excused::CausedBy(without_it)));
        let after = After::Schema(after);
        for impact in assess_apart_from(conn, place, Some(&latest), after, excused).await? {
            let impact = impact.on_topic(topic);
            let merged = match teams.remove(&impact.team_id) {
                Some(known) => known.and(impact),
                None => impact,
            };
            teams.insert(merged.team_id, merged);
        }
    }
    let mut impacts: Vec<Impact> = teams.into_values().collect();
    impacts.sort_by(|a, b| (a.status, &a.team).cmp(&(b.status, &b.team)));
    Ok(impacts)
}

/// Whether what the set proposes for `importer` takes the change up, or drops the import. Its own
/// request then asks the teams that it breaks.
fn answers_for_itself(
    own: &Source,
    importer: &Importer,
    (shared, proposed): (&Subject, &Source),
) -> bool {
    let is_outdated = |import: &Import| {
        import.text != proposed.text
            && importer.imports.contains(&(import.name.clone(), shared.name.clone()))
    };
    !own.imports.iter().any(is_outdated)
}

/// The new text and its own imports go first, since each import must follow what it needs.
fn replace_import(source: &mut Source, name: &str, new: &Source) {
    let named = Import { name: name.to_owned(), text: new.text.clone() };
    let old = std::mem::take(&mut source.imports);
    let mut seen = HashSet::new();
    let all = new.imports.iter().cloned().chain([named]).chain(old);
    source.imports = all.filter(|import| seen.insert(import.name.clone())).collect();
}

impl Impact {
    fn on_topic(mut self, topic: &str) -> Self {
        for breach in &mut self.breaches {
            breach.why += &format!(" This is on the topic `{topic}`.");
        }
        self
    }

    /// One team's results on two topics. The worse one counts.
    fn and(self, other: Self) -> Self {
        let rank = |each: &Self| (!each.is_exposed, each.status);
        let (mut worse, milder) =
            if rank(&other) < rank(&self) { (other, self) } else { (self, other) };
        worse.breaches.extend(milder.breaches);
        worse.binds |= milder.binds;
        worse
    }
}
