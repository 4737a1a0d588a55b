//! One version of a subject in one environment.

use axum::extract::Path;
use countersign_workflow::versions::{Origin, Version};
use leptos::prelude::*;

use crate::components::{Changes, Heading, ago, environment_badge, origin_badge};
use crate::web::{Reply, Visit, paths};

pub async fn page(
    Path((subject, environment, number)): Path<(String, String, i64)>,
    visit: Visit,
) -> Reply {
    let workflow = visit.workflow();
    let subject = workflow.subject(&subject).await?;
    let version = workflow.version(&subject, &environment, number).await?;
    let before = workflow.version_before(&subject, &version).await?;
    let changes = Changes::against_version(before.as_ref(), &version.schema).await?;
    let title = format!("{} version {number}", subject.name);
    let about = view! {
        {environment_badge(&version.environment)}
        {origin_badge(version.origin)}
        <span>
            {provenance(&version)}
            {format!(" · schema id {} · {}", version.registry_id, version.format)}
        </span>
    };
    visit
        .render(&title, || {
            view! {
                <Heading
                    title=title.clone()
                    above=("Schemas".to_owned(), paths::schemas(&subject))
                    about=about.into_any()
                />
                {changes.view()}
            }
        })
        .await
}

pub fn provenance(version: &Version) -> AnyView {
    let when = ago(version.seen_at);
    match (version.request_id, version.origin) {
        (Some(id), _) => view! {
            <a href=format!("/requests/{id}")>{format!("Request #{id}")}</a>
            ", "
            {when}
        }
        .into_any(),
        (None, Origin::Drift) => view! {
            "Registered outside Countersign, noticed "
            {when}
        }
        .into_any(),
        (None, _) => "Already in the registry".into_any(),
    }
}
