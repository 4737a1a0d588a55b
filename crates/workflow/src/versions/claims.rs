//! A member may take a subject only if no registry holds it yet. When a registry is down at that
//! moment the topic is added all the same, and the question is settled at the first read.

use crate::db::{Conn, Tx};
use crate::environments::Environment;
use crate::subjects::Subject;
use crate::topics::TopicId;
use crate::{Code, Refusal, Result};

pub fn exists_already(subject: &Subject, environment: &Environment) -> Refusal {
    Code::Forbidden.because(format!(
        "`{}` already exists in the registry of {}. Ask a superadmin to assign it to {}.",
        subject.name, environment.name, subject.team
    ))
}

pub async fn leave_unchecked(
    tx: &mut Tx,
    subject: &Subject,
    environment: &Environment,
) -> Result<()> {
    sql!(
        "INSERT INTO unchecked_claims (subject_id, environment_id) VALUES ($1, $2)",
        subject.id,
        environment.id
    )
    .run(tx)
    .await
    .map(drop)
}

/// The first read found the subject free.
pub(super) async fn settle(
    tx: &mut Tx,
    subject: &Subject,
    environment: &Environment,
) -> Result<()> {
    sql!(
        "DELETE FROM unchecked_claims WHERE subject_id = $1 AND environment_id = $2",
        subject.id,
        environment.id
    )
    .run(tx)
    .await
    .map(drop)
}

/// A superadmin has assigned the topic.
pub async fn confirm(tx: &mut Tx, topic: TopicId) -> Result<()> {
    sql!("DELETE FROM unchecked_claims WHERE subject_id IN (SELECT id FROM subjects WHERE topic_id = $1)", topic)
        .run(tx)
        .await
        .map(drop)
}

/// To be called after a read, when a claim that is still open has lost.
pub async fn must_hold(
    conn: &mut Conn,
    subject: &Subject,
    environment: &Environment,
) -> Result<()> {
    let open = sql!(
        "SELECT subject_id FROM unchecked_claims WHERE subject_id = $1 AND environment_id = $2",
        subject.id,
        environment.id,
    );
    if open.exists(conn).await? { Err(exists_already(subject, environment).into()) } else { Ok(()) }
}
