//! Noting what clients fetched. A version that we do not know yet may have gone round the review.

use std::collections::BTreeSet;

use super::upstreams;
use crate::catalog::subjects;
use crate::mirror::versions;
use crate::usage::{Fetch, Fetched, store_fetches};
use crate::{Context, Result};

/// The rest are left to the next sync.
const MOST_LOOKED_INTO: usize = 50;

pub async fn note_fetches(cx: &Context, fetches: &[Fetch]) -> Result<()> {
    let mut unknown = store_fetches(&cx.db, fetches).await?;
    if unknown.is_empty() {
        return Ok(());
    }
    unknown.truncate(MOST_LOOKED_INTO);
    for upstream in upstreams(cx).await? {
        let mut names = BTreeSet::new();
        for fetch in unknown.iter().filter(|each| each.environment == upstream.environment.id) {
            match &fetch.what {
                Fetched::Version { subject, .. } => names.extend([subject.clone()]),
                Fetched::Id { id, .. } => {
                    let Ok(Ok(all)) = upstream.versions_with_id(*id, false).await else { break };
                    let own = all.iter().filter_map(|(name, _)| upstream.subject_stored_as(name));
                    names.extend(own.map(str::to_owned));
                }
            }
        }
        for name in names.iter().take(MOST_LOOKED_INTO) {
            let Some(subject) = subjects::optional(&mut cx.db.read(), name).await? else {
                continue;
            };
            if versions::refresh(cx, &subject, &upstream.environment).await?.is_err() {
                break;
            }
        }
    }
    store_fetches(&cx.db, &unknown).await.map(drop)
}
