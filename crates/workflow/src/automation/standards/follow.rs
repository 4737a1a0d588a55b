//! Making a topic's subject follow a standard, or stop following it.

use super::rollout;
use crate::base::Explain;
use crate::catalog::subjects::find_shared;
use crate::catalog::{Subject, environments, subjects};
use crate::mirror::versions;
use crate::{Actor, Database, Entry, Result};

/// The name of the shared subject that `subject` follows.
pub async fn standard_of(db: &Database, subject: &Subject) -> Result<Option<String>> {
    let query =
        "SELECT d.name FROM subjects s JOIN subjects d ON d.id = s.standard_id WHERE s.id = $1";
    Ok(sql!(query, subject.id).values(&mut db.read()).await?.pop())
}

/// Also asks, in `actor`'s name, for the standard's latest version wherever the subject lacks
/// it. With `None` it follows nothing, and keeps its versions.
pub async fn follow_standard(
    db: &Database,
    actor: &Actor,
    subject: &str,
    standard: Option<&str>,
) -> Result<()> {
    let mut tx = db.write().await?;
    let subject = subjects::find(&mut tx, subject).await?;
    actor.must_act_for(subject.team_id, &subject.team)?;
    if subject.topic.is_none() {
        refuse!(
            Invalid.at("standard"),
            "Only a topic can follow a shared subject. Use a reference instead."
        );
    }
    let standard = match standard {
        Some(name) => Some(find_shared(&mut tx, name).await.named_in("standard")?.subject),
        None => None,
    };
    let query = "UPDATE subjects SET standard_id = $2 WHERE id = $1";
    sql!(query, subject.id, standard.as_ref().map(|standard| standard.id)).run(&mut tx).await?;
    sql!("DELETE FROM rollouts WHERE subject_id = $1", subject.id).run(&mut tx).await?;
    let Some(standard) = standard else {
        return tx
            .commit(
                Entry::new(&actor.name, "subject.unfollowed", "Follows no shared subject")
                    .subject(&subject),
            )
            .await;
    };
    for environment in environments::all(&mut tx).await? {
        if let Some(latest) = versions::latest(&mut tx, standard.id, environment.id).await? {
            rollout::plan(&mut tx, (subject.id, environment.id), latest.id, actor.id).await?;
        }
    }
    let detail = format!("Follows {}", standard.name);
    tx.commit(Entry::new(&actor.name, "subject.followed", detail).subject(&subject)).await
}
