//! Adding a topic with its key and value subjects.

use super::{assign_topic, describe_topic};
use crate::base::{Explain, input};
use crate::catalog::topics::{checked_name, find};
use crate::catalog::{Part, Topic, namespaces, subjects, teams, topics};
use crate::impact::findings::{self, Violation};
use crate::mirror::{sync, versions};
use crate::{Actor, Code, Context, Entry, Error, Refusal, Result};

pub struct NewTopic<'a> {
    pub name: &'a str,
    pub team: &'a str,
    pub description: &'a str,
}

fn taken(name: &str) -> Refusal {
    Code::Duplicate.because(format!("There is already a topic `{name}`.")).at("name")
}

/// Also reads its subjects from every registry, so that only later changes count as drift.
pub async fn add_topic(cx: &Context, actor: &Actor, new: &NewTopic<'_>) -> Result<Topic> {
    let team = teams::find(&mut cx.db.read(), new.team).await.named_in("team")?;
    actor.must_act_for(team.id, &team.name)?;
    let name = checked_name(new.name)?;
    let description = input::prose("description", new.description)?;
    match topics::topic(&cx.db, name).await {
        Ok(archived) if archived.archived_at.is_some() => {
            refuse!(Duplicate.at("name"), "`{name}` is archived. Restore it from its page.");
        }
        Ok(imported) if imported.team_id.is_nobody() => {
            assign_topic(cx, actor, name, &team.name)
                .await
                .map_err(|error| in_a_registry(name, error))?;
            if !description.is_empty() {
                describe_topic(&cx.db, actor, name, &description).await?;
            }
            return topics::topic(&cx.db, name).await;
        }
        Ok(_) => return Err(taken(name).into()),
        Err(_) => {}
    }

    let names = Part::ALL.map(|part| part.of(name));
    let readings = tokio::try_join!(
        versions::first_readings(cx, &names[0]),
        versions::first_readings(cx, &names[1])
    )?;

    let mut tx = cx.db.write().await?;
    namespaces::must_be_open_to(&mut tx, name, &team).await?;
    if let Some(broken) =
        findings::of_topic_name(&mut tx, name).await?.filter(Violation::is_blocking)
    {
        refuse!(AgainstPolicy.at("name"), "{} A house rule requires that it does.", broken.message);
    }
    let topic_id = tx.next_id("topics").await?;
    insert!(&mut tx, topics => {
        id: topic_id, name, team_id: team.id, description, created_at: tx.now(),
    })
    .await
    .on_duplicate(|| taken(name))?;
    for (subject, readings) in names.iter().zip([readings.0, readings.1]) {
        let id = tx.next_id("subjects").await?;
        insert!(&mut tx, subjects => {
            id, name: subject, topic_id, assigned: actor.is_superadmin(),
        })
        .await?;
        let subject = subjects::find(&mut tx, subject).await?;
        readings.record(&mut tx, actor, &subject).await?;
    }
    sync::attach_records(&mut tx).await?;
    let subject = subjects::find(&mut tx, &names[0]).await?;
    let topic = find(&mut tx, name).await?;
    let entry = Entry::new(&actor.name, "topic.added", format!("Owned by {}", team.name));
    tx.commit(entry.subject(&subject)).await?;
    Ok(topic)
}

/// Says why adding `name` takes a superadmin.
pub fn in_a_registry(name: &str, error: Error) -> Error {
    match error {
        Error::Refused(refusal) if refusal.code == Code::Forbidden => {
            let message =
                format!("`{name}` is in a registry already, so a superadmin must assign it.");
            Code::Forbidden.because(message).at("name").into()
        }
        other => other,
    }
}
