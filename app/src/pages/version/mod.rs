//! One version of a subject, explained against any other.

mod chain;
pub mod download;
pub mod how_to_use;

use axum::extract::Path;
use countersign_schema::Format;
use countersign_workflow::VersionId;
use countersign_workflow::catalog::Subject;
use countersign_workflow::impact::Verdict;
use countersign_workflow::mirror::{Origin, Version};
use leptos::prelude::*;

use crate::components::{
    Callout, Card, FieldTree, Heading, Select, Tone, ago, badge, button_link, change_list,
    data_contract_card, diff_against_version, environment_badge, impact_card, impact_row, link,
    origin_badge, reference_list, rich, summary, with_any,
};
use crate::web::{Reply, Visit, paths};

fn key((environment, number): &(String, i64)) -> String {
    format!("{environment}/{number}")
}

pub async fn page(
    Path((subject, environment, number)): Path<(String, String, i64)>,
    visit: Visit,
) -> Reply {
    let subject = visit.workflow().subject(&subject).await?;
    let version = visit.workflow().version_even_if_deleted(&subject, &environment, number).await?;
    render(visit, subject, version).await
}

/// A number can come to stand for other content, and this address cannot.
pub async fn permalink(Path(id): Path<VersionId>, visit: Visit) -> Reply {
    let version = visit.workflow().version_by_id(id).await?;
    let subject = visit.workflow().subject(&version.subject).await?;
    render(visit, subject, version).await
}

async fn render(visit: Visit, subject: Subject, version: Version) -> Reply {
    let (workflow, number) = (visit.workflow(), version.number);
    let chain = workflow.chain(&version).await?;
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
    let tree = FieldTree::of(version.source(), version.data_contract.masked()).await?;
    // No review has shown whom an observed version breaks.
    let impact = match version.origin {
        Origin::Observed => workflow.impact_of_version(&subject, &version).await?,
        _ => Vec::new(),
    };
    let path = paths::version(&subject.name, &version.environment, number);
    let explanation = match old {
        Some(old) => workflow.compare_versions(&subject, old, &version).await?,
        None => None,
    };
    let diff = diff_against_version(old, &version.schema).await?;

    let may_propose = visit.actor.must_be_in_a_team().and(subject.must_take_requests()).is_ok()
        && version.gone_at.is_none();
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
    let delete = (may_propose && here.allows_force()).then(|| format!("{path}/delete"));
    let title = format!("{} version {number}", subject.name);
    let about = view! {
        {environment_badge(&version.environment)}
        {origin_badge(&version)}
        {version.gone_at.map(|_| badge(Tone::Bad, "Deleted"))}
        <span>
            {provenance(&version)}
            {format!(
                " · {} · {}",
                version
                    .revision_id
                    .as_ref()
                    .map_or(
                        format!("schema id {}", version.registry_id),
                        |id| format!("revision id {id}"),
                    ),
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
                    "Graded as if it followed version {} in {}, under the compatibility level \
                     there.",
                    old.number, old.environment
                );
                view! {
                    {summary(&Verdict::of(true, Some(explanation), &impact), about)}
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
                    {version
                        .gone_at
                        .is_none()
                        .then(|| (
                            button_link(format!("{path}/test"), "Test a message"),
                            button_link(format!("{path}/download"), "Download"),
                        ))}
                    {restore.map(|href| button_link(href, "Restore this version"))}
                    {delete
                        .map(|href| {
                            view! {
                                <a class="button danger" href=href>
                                    "Delete"
                                </a>
                            }
                        })}
                </Heading>
                {version.error.as_deref().map(kept_as_text)}
                {version.attach_command(&subject, &here).map(attaching)}
                {chain::card(&chain, &version)}
                <form class="filters">
                    <Select name="against" label="Compare with" choices value=chosen />
                    <button class="button">"Compare"</button>
                </form>
                {explained}
                {impact_card(impact.iter().map(|each| impact_row(each, None)))}
                {tree.view()}
                {how_to_use::card(&visit, &subject, &here, &version)}
                {reference_list(
                    &version.environment,
                    &version.references,
                    old
                        .filter(|old| old.environment == version.environment)
                        .map(|old| &old.references),
                )}
                {diff}
                {data_contract_card(&version.data_contract.masked())}
            }
        })
        .await
}

fn kept_as_text(error: &str) -> AnyView {
    let error = rich(error);
    view! {
        <Callout tone=Tone::Warning title="Kept as text, and not analysed">
            <p>{error}</p>
        </Callout>
    }
    .into_any()
}

fn attaching(command: String) -> AnyView {
    view! {
        <Card title="Attach it to the topic">
            <p class="muted">
                "Countersign changes no topic. To let one take this revision, an operator runs:"
            </p>
            <p class="quote prose">
                <code>{command}</code>
            </p>
        </Card>
    }
    .into_any()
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
            {link(drift_of(version), "Registered outside Countersign")}
            ", noticed "
            {when}
        }
        .into_any(),
        (None, Origin::Observed) => {
            ("Registered in an observed namespace, noticed ", when).into_any()
        }
        (None, _) => "Already in the registry".into_any(),
    }
}

fn drift_of(version: &Version) -> String {
    let state = if version.is_acknowledged { "acknowledged" } else { "open" };
    let (subject, environment) =
        (paths::encode(&version.subject), paths::encode(&version.environment));
    format!("/drift?subject={subject}&environment={environment}&state={state}")
}
