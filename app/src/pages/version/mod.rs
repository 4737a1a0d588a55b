//! One version of a subject, explained against any other.

pub mod download;

use axum::extract::Path;
use countersign_schema::Format;
use countersign_workflow::versions::{Origin, Version};
use leptos::prelude::*;

use crate::components::{
    FieldTree, Heading, Select, TextDiff, ago, change_list, environment_badge, origin_badge,
    reference_list, summary, with_any,
};
use crate::web::{Reply, Visit, paths};

fn key((environment, number): &(String, i64)) -> String {
    format!("{environment}/{number}")
}

pub async fn page(
    Path((subject, environment, number)): Path<(String, String, i64)>,
    visit: Visit,
) -> Reply {
    let workflow = visit.workflow();
    let subject = workflow.subject(&subject).await?;
    let version = workflow.version(&subject, &environment, number).await?;
    let mut others = workflow.known_versions(&subject).await?;
    others.retain(|(environment, other)| (environment, *other) != (&version.environment, number));
    let chosen = match visit.form.sent("against") {
        Some(chosen) => others.iter().find(|other| key(other) == chosen),
        None => others
            .iter()
            .rfind(|(environment, other)| *environment == version.environment && *other < number),
    };
    let old = match chosen {
        Some((environment, number)) => {
            Some(workflow.version(&subject, environment, *number).await?)
        }
        None => None,
    };
    let old = old.as_ref();
    let tree = FieldTree::of(version.source()).await?;
    let path = paths::version(&subject.name, &version.environment, number);
    let explanation = match old {
        Some(old) => workflow.compare_versions(&subject, old, &version).await?,
        None => None,
    };
    let diff = TextDiff::against_version(old, &version.schema).await?;

    let may_propose = visit.actor.must_be_in_a_team().is_ok() && version.gone_at.is_none();
    let here = workflow.environment(&version.environment).await?;
    let is_superseded =
        others.iter().any(|(environment, other)| *environment == here.name && *other > number);
    let restore = (may_propose
        && is_superseded
        && (here.takes_direct_requests() || here.policy.allows_emergencies))
        .then(|| {
            format!(
                "{}?environment={}&restore={number}",
                paths::request_schema(&subject.name),
                paths::encode(&here.name)
            )
        });
    let delete = (may_propose && here.policy.allows_force).then(|| format!("{path}/delete"));
    let title = format!("{} version {number}", subject.name);
    let about = view! {
        {environment_badge(&version.environment)}
        {origin_badge(version.origin)}
        <span>
            {provenance(&version)}
            {format!(
                " · schema id {} · {}",
                version.registry_id,
                version
                    .format
                    .parse()
                    .map_or(version.format.as_str(), |known: Format| known.in_words()),
            )}
        </span>
    };
    let choices =
        others.iter().map(|other| (key(other), format!("Version {} in {}", other.1, other.0)));
    visit
        .render(&title, || {
            let explained = explanation.as_ref().zip(old).map(|(explanation, old)| {
                let about = format!(
                    "If it follows version {} in {}, under the level there.",
                    old.number, old.environment
                );
                view! {
                    {summary(explanation, about)}
                    {change_list(explanation, |_| None)}
                }
            });
            let (choices, chosen) =
                (with_any("Nothing", choices.collect()), chosen.map(key).unwrap_or_default());
            view! {
                <Heading
                    title=title.clone()
                    above=("Schemas".to_owned(), subject.path())
                    about=about.into_any()
                >
                    <a class="button" href=format!("{path}/test")>
                        "Test a message"
                    </a>
                    <a class="button" href=format!("{path}/download")>
                        "Download"
                    </a>
                    {restore
                        .map(|href| {
                            view! {
                                <a class="button" href=href>
                                    "Restore this version"
                                </a>
                            }
                        })}
                    {delete
                        .map(|href| {
                            view! {
                                <a class="button danger" href=href>
                                    "Delete"
                                </a>
                            }
                        })}
                </Heading>
                <form class="filters">
                    <Select name="against" label="Compare with" choices value=chosen />
                    <button class="button">"Compare"</button>
                </form>
                {explained}
                {tree.view()}
                {reference_list(
                    &version.environment,
                    &version.references,
                    old
                        .filter(|old| old.environment == version.environment)
                        .map(|old| &old.references),
                )}
                {diff.view()}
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
