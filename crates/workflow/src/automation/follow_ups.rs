//! The worker's job for a closed request, which other requests may be waiting for or depend on.

use crate::automation::{promotions, standards};
use crate::base::Job;
use crate::requests::{Reach, Revision, State};
use crate::{Context, RequestId, Result, requests};

pub async fn start_follow_ups(cx: &Context, job: &Job) -> Result<()> {
    transaction!(cx.db.write(), |tx| {
        job.finish(&mut tx).await?;
        let request = requests::find(&mut tx, RequestId(job.target_id)).await?;
        let revision = Revision::find(&mut tx, request.id, request.revision).await?;
        standards::resume(&mut tx, &request, &revision).await?;
        standards::start(&mut tx, &request).await?;
        promotions::resume(&mut tx, request.id).await?;
        // An open request on what it imports now reaches its teams too.
        if request.state == State::Published && !revision.references.direct.is_empty() {
            let environment = Some(request.environment_id);
            let reach = Reach { environment, ..Reach::of_topic(request.subject.topic_or_name()) };
            requests::reassess_open(&cx.settings, &mut tx, reach).await?;
        }
        tx.commit_waking_workers().await
    })
}
