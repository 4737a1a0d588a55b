//! Commenting on a request, or on one of its changes.

use crate::base::input;
use crate::requests::model::{EventKind, Request, find, lock, stored_explanation};
use crate::requests::policy::conclude_at;
use crate::{Actor, Context, RequestId, Result};

const LONGEST_PATH: usize = 1000;

/// Anyone but an auditor may comment, even on a closed request, since a consumer may have a
/// question later. With a `path`, the comment is about the change at that path. It is recorded
/// on the revision that its writer `read`, which by default is the current one.
pub async fn comment(
    cx: &Context,
    actor: &Actor,
    id: RequestId,
    path: Option<&str>,
    body: &str,
    read: Option<i64>,
) -> Result<Request> {
    actor.must_not_be_auditor()?;
    let body = input::required_prose("body", body, "Write a comment first.")?;
    let mut tx = lock(&cx.db, id).await?;
    let request = find(&mut tx, id).await?;
    let revision = read.unwrap_or(request.revision);
    if !(1..=request.revision).contains(&revision) {
        refuse!(Invalid.at("revision"), "Request #{id} has no revision {revision}.");
    }
    // Only the changes of the current revision are kept.
    if let Some(path) =
        path.filter(|path| revision == request.revision || path.len() > LONGEST_PATH)
    {
        let changes = stored_explanation(&mut tx, &request).await?.map(|found| found.changes);
        if !changes.iter().flatten().any(|change| change.path == path) {
            refuse!(
                Invalid.at("path"),
                "The current revision changes nothing there. Comment on the whole request."
            );
        }
    }
    let mut as_read = request.clone();
    as_read.revision = revision;
    conclude_at(&cx.settings, tx, as_read, Some(actor), EventKind::Commented, (path, &body))
        .await?;
    Ok(request)
}
