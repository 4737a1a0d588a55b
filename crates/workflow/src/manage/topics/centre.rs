//! Switching which side of a topic sets its schema. The contracts of that side stop counting, so
//! the switch waits for those teams as a breaking change would.

use super::change::audit;
use crate::base::{Conn, Explain, Tx};
use crate::catalog::topics::find;
use crate::catalog::{LinkRole, Topic, covers, links, teams};
use crate::notify::{Audience, Category, Notice};
use crate::requests::{Author, Authors, Edited, Reach, SignOffAnswer, is_open};
use crate::{
    Actor, Code, Context, Database, Error, Result, Settings, TeamId, Timestamp, UserId, notify,
    requests,
};

/// A switch that waits for sign-off.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct CentreChange {
    pub centre: LinkRole,
    pub requester: String,
    pub created_at: Timestamp,
    pub teams: Vec<CentreSignOff>,
    #[serde(skip)]
    authors: Authors,
}

/// A team whose accepted contract would stop counting, and the latest answer on it.
#[derive(Clone, Debug, sqlx::FromRow, serde::Serialize, schemars::JsonSchema)]
pub struct CentreSignOff {
    pub team: String,
    #[sqlx(rename = "word")]
    pub answer: Option<SignOffAnswer>,
    #[sqlx(rename = "user_name")]
    pub user: Option<String>,
    pub reason: Option<String>,
    #[serde(skip)]
    team_id: TeamId,
}

impl CentreSignOff {
    pub fn is_awaited(&self) -> bool {
        !matches!(self.answer, Some(SignOffAnswer::SignedOff | SignOffAnswer::Overridden))
    }
}

async fn sign_offs(conn: &mut Conn, topic: &Topic) -> Result<Vec<CentreSignOff>> {
    let query = concat!(
        "SELECT m.id AS team_id, m.name AS team, w.word, u.name AS user_name, w.reason FROM teams m
         LEFT JOIN centre_sign_offs w ON w.topic_id = $1 AND w.team_id = m.id
         LEFT JOIN users u ON u.id = w.user_id
         WHERE m.id <> $3 AND m.id IN (
             SELECT l.team_id FROM topics t JOIN acceptances a ON a.topic_id = t.id
             JOIN links l ON l.id = a.link_id JOIN environments e ON e.id = l.environment_id
             WHERE t.id = $1 AND l.role = $2 AND l.contract_json <> 'null' AND e.sign_off = 1 AND ",
        covers!(),
        ") ORDER BY m.name_key"
    );
    sql!(query, topic.id, topic.centre.other(), topic.team_id).all(conn).await
}

impl CentreChange {
    async fn of(conn: &mut Conn, topic: &Topic) -> Result<Option<Self>> {
        let query = "SELECT u.id, u.name, c.created_at FROM centre_changes c
            JOIN users u ON u.id = c.user_id WHERE c.topic_id = $1";
        let found: Option<(UserId, String, Timestamp)> =
            sql!(query, topic.id).optional(conn).await?;
        let Some((id, requester, created_at)) = found else { return Ok(None) };
        let named = vec![Author { id, made_token: false }];
        Ok(Some(Self {
            centre: topic.centre.other(),
            requester,
            created_at,
            teams: sign_offs(conn, topic).await?,
            authors: Authors::including(conn, named, created_at).await?,
        }))
    }

    /// Checks that `actor` may give `answer` for the team in `on`.
    pub fn check(
        &self,
        actor: &Actor,
        topic: &Topic,
        on: &CentreSignOff,
        answer: SignOffAnswer,
    ) -> Result<()> {
        let owners = (topic.team_id, topic.team.as_str());
        answer.must_be_given_by(actor, (on.team_id, &on.team), owners, &self.authors)?;
        let takes_back =
            answer == SignOffAnswer::Objected && on.answer == Some(SignOffAnswer::SignedOff);
        match on.is_awaited() || takes_back {
            true => Ok(()),
            false => {
                Err(Code::WrongState.because(format!("It no longer waits for {}.", on.team)).into())
            }
        }
    }
}

/// The switch would otherwise release a waiting request without the sign-off that it needs.
async fn must_have_no_waiting_request(tx: &mut Tx, topic: &Topic) -> Result<()> {
    let query = concat!(
        "SELECT r.id FROM impacts i JOIN requests r ON r.id = i.request_id
         JOIN subjects s ON s.id = r.subject_id WHERE s.topic_id = $1 AND i.awaits = 1 AND ",
        is_open!()
    );
    let Some(request) = sql!(query, topic.id).values::<i64>(tx).await?.pop() else { return Ok(()) };
    let message = format!("Request #{request} waits for a sign-off. Settle that first.");
    Err(Code::InUse.because(message).at("centre").into())
}

fn notice(topic: &Topic, title: &str, body: String) -> Notice {
    let (title, path) = (format!("{title}: {}", topic.name), format!("/topics/{}", topic.name));
    Notice { title, body, link_label: "See the topic", path }
}

pub async fn centre_change(db: &Database, topic: &Topic) -> Result<Option<CentreChange>> {
    CentreChange::of(&mut db.read(), topic).await
}

/// Returns true if the topic now has `centre`, and false if the switch waits for sign-off. Asking
/// for the current centre withdraws a waiting switch.
pub async fn set_centre(
    cx: &Context,
    actor: &Actor,
    topic: &str,
    centre: LinkRole,
) -> Result<bool> {
    transaction!(cx.db.write(), |tx| {
        let topic = find(&mut tx, topic).await?;
        actor.must_lead(topic.team_id, &topic.team)?;
        if centre == topic.centre {
            let withdrawal = sql!("DELETE FROM centre_changes WHERE topic_id = $1", topic.id);
            if withdrawal.run(&mut tx).await? > 0 {
                tx.commit(audit(actor, "topic.centre_withdrawn", &topic, String::new())).await?;
            }
            return Ok(true);
        }
        must_have_no_waiting_request(&mut tx, &topic).await?;
        let teams = sign_offs(&mut tx, &topic).await?;
        if !teams.iter().any(CentreSignOff::is_awaited) {
            return switch_centre(&cx.settings, tx, actor, &topic).await.map(|()| true);
        }
        let query = "INSERT INTO centre_changes (topic_id, user_id, created_at) VALUES ($1, $2, $3)
            ON CONFLICT DO NOTHING";
        if sql!(query, topic.id, actor.id, tx.now()).run(&mut tx).await? > 0 {
            let body = format!(
                "{} asks to make the topic {centre}-centric. Changes would then no longer wait for \
                 its {centre}s' contracts. It waits until one of you signs off.",
                actor.name
            );
            let asked = Audience::of(Category::SignOffs, "topic.centre_proposed")
                .teams(teams.iter().map(|each| each.team_id));
            notify::notify(&cx.settings, &mut tx, &asked, &notice(&topic, "Sign-off needed", body))
                .await?;
            let detail = format!("The {centre} would define the schema");
            tx.commit(audit(actor, "topic.centre_proposed", &topic, detail)).await?;
        }
        Ok(false)
    })
}

/// Signs off on the switch that waits, objects or overrides. The last sign-off makes the switch.
pub async fn answer_centre_change(
    cx: &Context,
    actor: &Actor,
    topic: &str,
    team: &str,
    answer: SignOffAnswer,
    reason: &str,
) -> Result<()> {
    transaction!(cx.db.write(), |tx| {
        let topic = find(&mut tx, topic).await?;
        let team = teams::find(&mut tx, team).await.named_in("team")?;
        let change = CentreChange::of(&mut tx, &topic).await?;
        let change = change.ok_or_else(|| Error::not_found("waiting switch of", &topic.name))?;
        let on = change.teams.iter().find(|each| each.team_id == team.id).ok_or_else(|| {
            Error::invalid("team", format!("It does not wait for {}.", team.name))
        })?;
        change.check(actor, &topic, on, answer)?;
        let reason = answer.reason(reason)?;
        let query = "INSERT INTO centre_sign_offs (topic_id, team_id, word, user_id, reason)
            VALUES ($1, $2, $3, $4, $5) ON CONFLICT (topic_id, team_id)
            DO UPDATE SET word = $3, user_id = $4, reason = $5";
        sql!(query, topic.id, team.id, answer, actor.id, reason).run(&mut tx).await?;

        let said = format!("For {}. {} {reason}", team.name, answer.by(&actor.name));
        let body = format!("On making the topic {}-centric. {}", change.centre, said.trim_end());
        let both = Audience::of(Category::Alerts, format!("topic.centre_{answer}"))
            .teams([topic.team_id, team.id])
            .except(actor);
        notify::notify(&cx.settings, &mut tx, &both, &notice(&topic, answer.title(), body)).await?;
        let entry =
            audit(actor, &format!("topic.centre_{answer}"), &topic, said.trim_end().to_owned());
        if sign_offs(&mut tx, &topic).await?.iter().any(CentreSignOff::is_awaited) {
            return tx.commit(entry).await;
        }
        must_have_no_waiting_request(&mut tx, &topic).await?;
        entry.write(&mut tx).await?;
        switch_centre(&cx.settings, tx, actor, &topic).await
    })
}

async fn switch_centre(
    settings: &Settings,
    mut tx: Tx,
    actor: &Actor,
    topic: &Topic,
) -> Result<()> {
    let centre = topic.centre.other();
    sql!("UPDATE topics SET centre = $2 WHERE id = $1", topic.id, centre).run(&mut tx).await?;
    sql!("DELETE FROM centre_changes WHERE topic_id = $1", topic.id).run(&mut tx).await?;
    let what = format!(
        "The topic is now {centre}-centric, so changes no longer wait for its {centre}s' \
         contracts."
    );
    let edited = Edited { by: actor, what: &what, for_team: None };
    requests::reassess_after(settings, &mut tx, edited, Reach::of_topic(&topic.name)).await?;
    let mut dropped = links::of_topic(&mut tx, Some(topic.id), None).await?;
    dropped.retain(|link| link.role == centre && link.contract.is_some());
    let told = Audience::of(Category::Alerts, "topic.centre_set")
        .teams(dropped.iter().map(|link| link.team_id));
    notify::notify(
        settings,
        &mut tx,
        &told,
        &notice(topic, "Your contract no longer counts", what),
    )
    .await?;
    let detail = format!("The {centre} defines the schema");
    tx.commit(audit(actor, "topic.centre_set", topic, detail)).await
}
