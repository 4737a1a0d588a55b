//! Every mail is a row, kept with its delivery state, also when there is no server to send it.

use secrecy::ExposeSecret;

use super::Notice;
use super::smtp::Undelivered;
use crate::base::{Conn, Job, JobKind, Lock, Tx, outbox, unique_id};
use crate::{
    Actor, Code, Context, Database, Entry, Error, Page, Paging, Result, Settings, Timestamp,
};

string_enum! {
    pub enum MailState {
        Queued,
        Sent,
        Failed,
        /// No SMTP server was set.
        Unsent,
    }
}

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema, sqlx::FromRow)]
pub struct Mail {
    pub id: i64,
    /// The same on every try, so that a mail system can drop a duplicate.
    pub message_id: String,
    pub recipient: String,
    pub title: String,
    pub body: String,
    pub link_label: String,
    /// `None` where the link is a secret of its recipient.
    pub path: Option<String>,
    pub state: MailState,
    pub attempts: i64,
    pub last_error: Option<String>,
    pub created_at: Timestamp,
    pub sent_at: Option<Timestamp>,
    #[serde(skip)]
    sealed_path: Option<String>,
}

async fn find(conn: &mut Conn, id: i64) -> Result<Mail> {
    sql!("SELECT * FROM mails WHERE id = $1", id)
        .optional(conn)
        .await?
        .ok_or_else(|| Error::not_found("mail", id))
}

pub(super) async fn queue_mails(
    settings: &Settings,
    tx: &mut Tx,
    to: &[&str],
    notice: &Notice,
) -> Result<()> {
    insert_mails(settings, tx, to, notice, None).await
}

/// For a notice whose link is a credential.
pub async fn queue_secret_mail(
    settings: &Settings,
    tx: &mut Tx,
    to: &str,
    notice: &Notice,
) -> Result<()> {
    insert_mails(settings, tx, &[to], notice, Some(settings.secret_key.seal(&notice.path)?)).await
}

async fn insert_mails(
    settings: &Settings,
    tx: &mut Tx,
    recipients: &[&str],
    notice: &Notice,
    sealed_path: Option<String>,
) -> Result<()> {
    let ids = Vec::from_iter(tx.next_ids("mails", recipients.len()).await?.take(recipients.len()));
    let host = settings.public_url.domain().unwrap_or("countersign.invalid");
    let state = if settings.sends_mail() { MailState::Queued } else { MailState::Unsent };
    let (Notice { title, body, link_label, .. }, now) = (notice, tx.now());
    let (path, mut rows) = (sealed_path.is_none().then_some(&notice.path), Vec::new());
    for (id, to) in ids.iter().zip(recipients) {
        let message_id = format!("<{}@{host}>", unique_id()?);
        rows.push(row![
            id,
            message_id,
            to,
            title,
            body,
            link_label,
            path,
            sealed_path,
            state,
            0,
            now
        ]);
    }
    let into =
        "mails (id, message_id, recipient, title, body, link_label, path, sealed_path, state,
        attempts, created_at)";
    tx.insert_all(into, rows).await?;
    match state {
        MailState::Queued => outbox::enqueue_all(tx, JobKind::Mail, &ids).await,
        _ => Ok(()),
    }
}

pub async fn deliver(cx: &Context, job: &Job) -> Result<()> {
    let mail = find(&mut cx.db.read(), job.target_id).await?;
    let (state, error) = match send(&cx.settings, &mail).await {
        Ok(()) => (MailState::Sent, None),
        Err(Undelivered::NoServer) => (MailState::Unsent, None),
        Err(Undelivered::ForNow(why)) if cx.settings.retries.remain_for(job) => {
            (MailState::Queued, Some(why))
        }
        Err(Undelivered::ForNow(why) | Undelivered::ForGood(why)) => (MailState::Failed, Some(why)),
    };
    let error = error.map(|why| why.replace(char::is_control, " "));
    if let Some(error) = &error {
        tracing::warn!(mail = mail.id, attempt = job.attempts, %state, "{error}");
    }
    let mut tx = cx.db.write_on(Lock::Job(job.id)).await?;
    match state {
        MailState::Queued => job.postpone(&mut tx, cx.settings.retries.wait_for(job)).await?,
        _ => job.finish(&mut tx).await?,
    }
    let query =
        "UPDATE mails SET state = $2, last_error = $3, sent_at = $4, attempts = attempts + 1
        WHERE id = $1";
    sql!(query, mail.id, state, error, (state == MailState::Sent).then(|| tx.now()))
        .run(&mut tx)
        .await?;
    tx.commit_bookkeeping().await
}

async fn send(settings: &Settings, mail: &Mail) -> Result<(), Undelivered> {
    let smtp = settings.smtp.as_ref().ok_or(Undelivered::NoServer)?;
    let secret = mail.sealed_path.as_deref().and_then(|sealed| settings.secret_key.open(sealed));
    let path = (mail.path.as_deref().or(secret.as_ref().map(ExposeSecret::expose_secret)))
        .ok_or_else(|| {
            Undelivered::ForGood("Its link was encrypted with another key.".to_owned())
        })?;
    smtp.send(mail, &settings.link_to(path)).await
}

/// Newest first.
pub async fn mails(
    db: &Database,
    actor: &Actor,
    state: Option<MailState>,
    paging: &Paging,
) -> Result<Page<Mail>> {
    actor.must_be_admin_or_auditor()?;
    let query = "SELECT * FROM mails WHERE id < $1 /* and */ ORDER BY id DESC LIMIT $2";
    let mails = sql!(query, paging.id_or(i64::MAX)?, paging.rows())
        .and("state = $?", state)
        .all(&mut db.read())
        .await?;
    Ok(paging.page(mails, |mail: &Mail| mail.id.to_string()))
}

pub async fn mail(db: &Database, actor: &Actor, id: i64) -> Result<Mail> {
    actor.must_be_admin_or_auditor()?;
    find(&mut db.read(), id).await
}

/// Checks that `actor` may call [`send_mail_again`] on this mail.
pub fn check_send_again(settings: &Settings, actor: &Actor, mail: &Mail) -> Result<()> {
    actor.must_be_superadmin()?;
    let obstacle = match mail.state {
        MailState::Queued => "This mail is still being tried.",
        MailState::Sent => "This mail has been sent.",
        _ if !settings.sends_mail() => "No SMTP server is set. Start the server with `--smtp-url`.",
        MailState::Failed | MailState::Unsent => return Ok(()),
    };
    Err(Code::WrongState.because(obstacle).into())
}

pub async fn send_mail_again(cx: &Context, actor: &Actor, id: i64) -> Result<()> {
    let mut tx = cx.db.write().await?;
    let mail = find(&mut tx, id).await?;
    check_send_again(&cx.settings, actor, &mail)?;
    sql!("UPDATE mails SET state = $2 WHERE id = $1", id, MailState::Queued).run(&mut tx).await?;
    outbox::enqueue(&mut tx, JobKind::Mail, id).await?;
    let entry = Entry::new(
        &actor.name,
        "mail.sent_again",
        format!("To {}: {}", mail.recipient, mail.title),
    );
    tx.commit(entry).await
}
