//! A topic changes hands: a team claims it and its owners decide, or a superadmin assigns it.

use crate::base::{Conn, Explain, Flag, Tx, input};
use crate::catalog::topics::find;
use crate::catalog::{Part, Team, Topic, subjects, teams};
use crate::mirror::versions;
use crate::notify::{Audience, Category, Notice, superadmins};
use crate::requests::{Depth, Reach, is_open};
use crate::{
    Actor, ClaimId, Code, Context, Database, Entry, Error, Result, Settings, TeamId, Timestamp,
    TopicId, UserId, notify, requests,
};

/// An open claim. Decided claims are deleted, and remain only in the topic's history.
#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Claim {
    pub id: ClaimId,
    pub topic: String,
    pub team: String,
    #[sqlx(rename = "user_name")]
    pub user: String,
    pub reason: String,
    pub created_at: Timestamp,
    team_id: TeamId,
    user_id: UserId,
    owner_id: TeamId,
    owner: String,
    /// Whether any member of the owning team could decide it.
    #[sqlx(try_from = "Flag")]
    has_owners: bool,
}

macro_rules! select_claims {
    ($rest:literal) => {
        concat!(
            "SELECT c.*, t.name AS topic, m.name AS team, u.name AS user_name, 
                    COALESCE(o.id, 0) AS owner_id, COALESCE(o.name, 'nobody') AS owner,
                    (SELECT COUNT(*) FROM members n JOIN users p ON p.id = n.user_id
                     WHERE n.team_id = o.id AND p.active = 1 AND p.access <> 'auditor'
                       AND p.id <> c.user_id) AS has_owners
             FROM claims c JOIN topics t ON t.id = c.topic_id
             LEFT JOIN teams o ON o.id = t.team_id
             JOIN teams m ON m.id = c.team_id JOIN users u ON u.id = c.user_id ",
            $rest
        )
    };
}

async fn find_claim(conn: &mut Conn, id: ClaimId) -> Result<Claim> {
    sql!(select_claims!("WHERE c.id = $1"), id).optional(conn).await?.ok_or_else(|| {
        Code::NotFound
            .because(format!("Claim {id} is not open. It may have been decided or withdrawn."))
            .into()
    })
}

impl Claim {
    /// Checks that `actor` may grant the claim.
    pub fn check(&self, actor: &Actor) -> Result<()> {
        let refusal = match self.has_owners {
            false if actor.is_superadmin() => return Ok(()),
            false => "It has no owner who could decide this, so a superadmin does.".to_owned(),
            true if actor.role_in(self.owner_id).is_none() => {
                format!("Only members of {} can decide this.", self.owner)
            }
            true if actor.id == self.user_id => {
                format!("You made this claim, so another member of {} must decide.", self.owner)
            }
            true => return Ok(()),
        };
        Err(Error::forbidden(refusal))
    }

    /// Whether `actor` is in the claiming team, and so can only take it back.
    pub fn is_own(&self, actor: &Actor) -> bool {
        actor.role_in(self.team_id).is_some() && self.check(actor).is_err()
    }

    fn notice(&self, title: &str, body: String) -> Notice {
        Notice {
            title: format!("{title}: {}", self.topic),
            body,
            link_label: "See the topic",
            path: format!("/topics/{}", self.topic),
        }
    }

    fn audit(&self, actor: &Actor, action: &str, reason: &str) -> Entry {
        Entry::new(&actor.name, action, format!("For {}. {reason}", self.team).trim_end())
            .topic(&self.topic)
            .team(&self.team)
    }
}

pub async fn claims(db: &Database, topic: Option<&str>) -> Result<Vec<Claim>> {
    sql!(select_claims!("WHERE TRUE /* and */ ORDER BY c.id"))
        .and("t.name = $?", topic)
        .all(&mut db.read())
        .await
}

pub async fn claim_topic(
    cx: &Context,
    actor: &Actor,
    topic: &str,
    team: &str,
    reason: &str,
) -> Result<Claim> {
    let mut tx = cx.db.write().await?;
    let topic = find(&mut tx, topic).await?;
    let team = teams::find(&mut tx, team).await.named_in("team")?;
    actor.must_act_for(team.id, &team.name)?;
    if team.id == topic.team_id {
        refuse!(Invalid.at("team"), "{} owns it already.", team.name);
    }
    let reason = input::required_prose("reason", reason, "Say why your team should own it.")?;
    let id = ClaimId(tx.next_id("claims").await?);
    insert!(&mut tx, claims => {
        id, topic_id: topic.id, team_id: team.id, user_id: actor.id, reason, created_at: tx.now(),
    })
    .await
    .on_duplicate(|| {
        Code::Duplicate.because(format!("{} has claimed it already.", team.name)).at("team")
    })?;
    let claim = find_claim(&mut tx, id).await?;
    let mut deciders =
        Audience::of(Category::Reviews, "topic.claimed").teams([topic.team_id]).except(actor);
    if !claim.has_owners {
        deciders.users = superadmins(&mut tx).await?;
    }
    let body = format!(
        "{} asks that {} take it over from {}.\n\n{reason}",
        actor.name, team.name, topic.team
    );
    notify::notify(&cx.settings, &mut tx, &deciders, &claim.notice("Topic claimed", body)).await?;
    tx.commit(claim.audit(actor, "topic.claimed", &reason)).await?;
    Ok(claim)
}

pub async fn grant_claim(cx: &Context, actor: &Actor, id: ClaimId) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let claim = find_claim(&mut tx, id).await?;
    claim.check(actor)?;
    let (topic, team) =
        (find(&mut tx, &claim.topic).await?, teams::find(&mut tx, &claim.team).await?);
    hand_over(&cx.settings, &mut tx, actor, &topic, &team).await?;
    tx.commit(claim.audit(
        actor,
        "topic.claim_granted",
        &format!("It was owned by {}.", topic.team),
    ))
    .await
}

/// For the claiming team this withdraws it, and needs no reason.
pub async fn decline_claim(cx: &Context, actor: &Actor, id: ClaimId, reason: &str) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let claim = find_claim(&mut tx, id).await?;
    if claim.is_own(actor) {
        actor.must_not_be_auditor()?;
        let reason = input::prose("reason", reason)?;
        sql!("DELETE FROM claims WHERE id = $1", id).run(&mut tx).await?;
        let owners = Audience::of(Category::Reviews, "topic.claim_withdrawn")
            .teams([claim.owner_id])
            .except(actor);
        let body = format!("{} withdrew the claim of {}.\n\n{reason}", actor.name, claim.team);
        notify::notify(
            &cx.settings,
            &mut tx,
            &owners,
            &claim.notice("Claim withdrawn", body.trim_end().to_owned()),
        )
        .await?;
        return tx.commit(claim.audit(actor, "topic.claim_withdrawn", &reason)).await;
    }
    claim.check(actor)?;
    let reason = input::required_prose("reason", reason, "Say why not. The reason is kept.")?;
    sql!("DELETE FROM claims WHERE id = $1", id).run(&mut tx).await?;
    let claimants = Audience::of(Category::MyRequests, "topic.claim_declined")
        .teams([claim.team_id])
        .except(actor);
    let body = format!("{} declined the claim of {}.\n\n{reason}", actor.name, claim.team);
    notify::notify(&cx.settings, &mut tx, &claimants, &claim.notice("Claim declined", body))
        .await?;
    tx.commit(claim.audit(actor, "topic.claim_declined", &reason)).await
}

pub async fn assign_topic(cx: &Context, actor: &Actor, topic: &str, team: &str) -> Result<()> {
    actor.must_be_superadmin()?;
    let mut tx = cx.db.write().await?;
    let topic = find(&mut tx, topic).await?;
    let team = teams::find(&mut tx, team).await.named_in("team")?;
    sql!("UPDATE subjects SET assigned = 1 WHERE topic_id = $1", topic.id).run(&mut tx).await?;
    hand_over(&cx.settings, &mut tx, actor, &topic, &team).await?;
    let detail = format!("Owned by {}; was {}", team.name, topic.team);
    let entry =
        Entry::new(&actor.name, "topic.assigned", detail).topic(&topic.name).team(&team.name);
    tx.commit(entry).await?;
    for part in Part::ALL {
        versions::refresh_everywhere(cx, &subjects::subject(&cx.db, &part.of(&topic.name)).await?)
            .await?;
    }
    Ok(())
}

/// Open requests go to the new owners, and the old owners' approvals and overrides stop counting.
pub async fn hand_over(
    settings: &Settings,
    tx: &mut Tx,
    actor: &Actor,
    topic: &Topic,
    team: &Team,
) -> Result<()> {
    if team.id == topic.team_id {
        return Ok(());
    }
    set_owner(tx, topic.id, team.id).await?;
    requests::reassess_open(
        settings,
        tx,
        Reach { depth: Depth::Policy, ..Reach::of_topic(&topic.name) },
    )
    .await?;
    let notice = Notice {
        title: format!("New owners: {}", topic.name),
        body: format!(
            "{} handed it from {} to {}, who now review its requests, open ones included.",
            actor.name, topic.team, team.name
        ),
        link_label: "See the topic",
        path: format!("/topics/{}", topic.name),
    };
    let both = Audience::of(Category::Reviews, "topic.handed_over")
        .teams([topic.team_id, team.id])
        .except(actor);
    notify::notify(settings, tx, &both, &notice).await
}

/// The caller reassesses the topic's open requests.
pub async fn set_owner(tx: &mut Tx, topic: TopicId, team: TeamId) -> Result<()> {
    sql!("UPDATE topics SET team_id = $2 WHERE id = $1", topic, team).run(tx).await?;
    sql!("DELETE FROM claims WHERE topic_id = $1 AND team_id = $2", topic, team).run(tx).await?;
    let overrides = concat!(
        "DELETE FROM sign_offs WHERE word = 'overridden' AND request_id IN (
            SELECT r.id FROM requests r JOIN subjects s ON s.id = r.subject_id
            WHERE s.topic_id = $1 AND ",
        is_open!(),
        ")"
    );
    sql!(overrides, topic).run(tx).await?;
    sql!("DELETE FROM centre_changes WHERE topic_id = $1", topic).run(tx).await.map(drop)
}
