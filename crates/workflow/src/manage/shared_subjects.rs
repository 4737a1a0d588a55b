//! Adding, describing, assigning and removing shared subjects.

use crate::base::{Explain, Tx, input};
use crate::catalog::subjects::{find, find_shared};
use crate::catalog::{Part, SharedSubject, Subject, Team, namespaces, subjects, teams};
use crate::manage::topics;
use crate::mirror::versions;
use crate::notify::{Audience, Category, Notice};
use crate::requests::Reach;
use crate::{
    Actor, Code, Context, Database, Entry, Result, Settings, SubjectId, TeamId, TopicId, notify,
    requests,
};

pub struct NewSharedSubject<'a> {
    pub name: &'a str,
    pub team: &'a str,
    pub description: &'a str,
}

pub(crate) fn checked_name(name: &str) -> Result<&str> {
    let name = input::name("name", name, "._-/", 249)?;
    if Part::ALL.iter().any(|part| name.ends_with(&part.of(""))) {
        refuse!(
            Invalid.at("name"),
            "A name that ends in `-value` or `-key` is a topic's. Add the topic, or choose \
             another."
        );
    }
    Ok(name)
}

/// A name of the form `<topic>-<record>` becomes a subject of that topic, if there is one.
pub async fn add_shared_subject(
    cx: &Context,
    actor: &Actor,
    new: &NewSharedSubject<'_>,
) -> Result<SharedSubject> {
    let team = teams::find(&mut cx.db.read(), new.team).await.named_in("team")?;
    actor.must_act_for(team.id, &team.name)?;
    let name = checked_name(new.name)?;
    let description = input::prose("description", new.description)?;
    if let Ok(known) = subjects::shared_subject(&cx.db, name).await
        && known.subject.team_id.is_nobody()
    {
        assign_shared_subject(cx, actor, name, &team.name)
            .await
            .map_err(|error| topics::in_a_registry(name, error))?;
        describe_shared_subject(&cx.db, actor, name, &description).await?;
        return subjects::shared_subject(&cx.db, name).await;
    }
    let readings = versions::first_readings(cx, name).await?;

    let mut tx = cx.db.write().await?;
    let topic = topic_of_record(&mut tx, name, &team).await?;
    if topic.is_none() {
        namespaces::must_be_open_to(&mut tx, name, &team).await?;
    }
    let id = tx.next_id("subjects").await?;
    insert!(&mut tx, subjects => {
        id, name, topic_id: topic, team_id: topic.is_none().then_some(team.id), description,
        assigned: actor.is_superadmin(),
    })
    .await
    .on_duplicate(|| {
        Code::Duplicate.because(format!("There is already a subject `{name}`.")).at("name")
    })?;
    let subject = find(&mut tx, name).await?;
    readings.record(&mut tx, actor, &subject).await?;
    let query = "SELECT format FROM versions WHERE subject_id = $1 ORDER BY id";
    let format = sql!(query, id).values(&mut tx).await?.pop();
    let entry = Entry::new(&actor.name, "subject.added", format!("Owned by {}", team.name));
    tx.commit(entry.subject(&subject)).await?;
    Ok(SharedSubject { subject, description, followers: 0, format })
}

/// Adds `<topic>-<record>`, for a topic that carries several kinds of record.
pub async fn add_record_subject(
    cx: &Context,
    actor: &Actor,
    topic: &str,
    record: &str,
) -> Result<Subject> {
    let (value, name) = (
        subjects::subject(&cx.db, &Part::Value.of(topic)).await?,
        format!("{topic}-{}", record.trim()),
    );
    actor.must_act_for(value.team_id, &value.team)?;
    value.must_take_requests()?;
    if subjects::topic_and_record(&name).is_none_or(|(named, _)| named != topic) {
        refuse!(
            Invalid.at("name"),
            "Give a name such as `shop.OrderPaid`, whose last part starts with a capital."
        );
    }
    let new = NewSharedSubject { name: &name, team: &value.team, description: "" };
    Ok(add_shared_subject(cx, actor, &new).await?.subject)
}

async fn topic_of_record(tx: &mut Tx, name: &str, team: &Team) -> Result<Option<TopicId>> {
    let Some((topic, _)) = subjects::topic_and_record(name) else { return Ok(None) };
    match subjects::optional(tx, &Part::Value.of(topic)).await? {
        Some(value) if value.team_id != team.id => refuse!(
            Forbidden.at("name"),
            "This names a record of the topic `{topic}`, which {} owns. Ask them to add it.",
            value.team
        ),
        value => Ok(value.and_then(|value| value.topic_id)),
    }
}

pub async fn describe_shared_subject(
    db: &Database,
    actor: &Actor,
    name: &str,
    description: &str,
) -> Result<()> {
    let mut tx = db.write().await?;
    let subject = find_shared(&mut tx, name).await?.subject;
    actor.must_act_for(subject.team_id, &subject.team)?;
    let description = input::prose("description", description)?;
    sql!("UPDATE subjects SET description = $2 WHERE id = $1", subject.id, description)
        .run(&mut tx)
        .await?;
    tx.commit(Entry::new(&actor.name, "subject.described", description).subject(&subject)).await
}

/// Open requests go to the new owners, for whom the old owners' approvals do not count.
pub async fn assign_shared_subject(
    cx: &Context,
    actor: &Actor,
    name: &str,
    team: &str,
) -> Result<()> {
    actor.must_be_superadmin()?;
    let mut tx = cx.db.write().await?;
    let before = find_shared(&mut tx, name).await?.subject;
    let team = teams::find(&mut tx, team).await.named_in("team")?;
    hand_over_shared(&cx.settings, &mut tx, actor, &before, (team.id, &team.name)).await?;
    requests::reassess_open(&cx.settings, &mut tx, Reach::owners_under(&before.name)).await?;
    let detail = format!("Owned by {}; was {}", team.name, before.team);
    let subject = find(&mut tx, name).await?;
    tx.commit(Entry::new(&actor.name, "subject.assigned", detail).subject(&subject)).await?;
    versions::refresh_everywhere(cx, &subject).await
}

pub(super) async fn set_shared_owner(tx: &mut Tx, subject: SubjectId, team: TeamId) -> Result<()> {
    let query = "UPDATE subjects SET team_id = $2, assigned = 1 WHERE id = $1";
    sql!(query, subject, team).run(tx).await.map(drop)
}

pub async fn hand_over_shared(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    subject: &Subject,
    (team_id, team): (TeamId, &str),
) -> Result<()> {
    set_shared_owner(tx, subject.id, team_id).await?;
    if subject.team_id.is_nobody() || subject.team_id == team_id {
        return Ok(());
    }
    let notice = Notice {
        title: format!("New owners: {}", subject.name),
        body: format!(
            "{} handed it from {} to {team}, who now review its requests, open ones included.",
            actor.name, subject.team
        ),
        link_label: "See the subject",
        path: subject.path(),
    };
    let both = Audience::of(Category::Reviews, "subject.handed_over")
        .teams([subject.team_id, team_id])
        .except(actor);
    notify::notify(settings, tx, &both, &notice).await
}

pub async fn remove_shared_subject(db: &Database, actor: &Actor, name: &str) -> Result<()> {
    let mut tx = db.write().await?;
    let subject = find_shared(&mut tx, name).await?.subject;
    actor.must_act_for(subject.team_id, &subject.team)?;
    let query = "SELECT id FROM requests WHERE subject_id = $1
        UNION ALL SELECT id FROM versions WHERE subject_id = $1 AND gone_at IS NULL
        UNION ALL SELECT id FROM subjects WHERE standard_id = $1 LIMIT 1";
    let used = sql!(query, subject.id);
    if used.exists(&mut tx).await? {
        refuse!(
            InUse,
            "A subject cannot be removed if it has requests or versions, or a topic follows it. \
             Archive it instead."
        );
    }
    sql!("DELETE FROM subjects WHERE id = $1", subject.id).run(&mut tx).await?;
    tx.commit(Entry::new(&actor.name, "subject.removed", "").subject(&subject)).await
}
