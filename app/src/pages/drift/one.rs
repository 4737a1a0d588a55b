//! One piece of drift: what changed, whom it breaks, and the owners' answer.

use axum::extract::Path;
use countersign_workflow::DriftId;
use countersign_workflow::catalog::{Environment, RegistryKind};
use countersign_workflow::impact::Explained;
use countersign_workflow::mirror::Drift;
use countersign_workflow::mirror::drift::{Kind, State};
use leptos::prelude::*;

use crate::components::{
    Button, Callout, Card, Heading, TextArea, Tone, ago, button_link, change_list, checkbox, count,
    data_contract_card, diff_against_version, environment_badge, impact_card, impact_row, link,
    owned_by, rich, summary,
};
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(id): Path<DriftId>, visit: Visit) -> Reply {
    let (workflow, actor) = (visit.workflow(), &visit.actor);
    let drift = workflow.drift(id).await?;
    let environment = workflow.environment(&drift.environment).await?;
    let explained = workflow.explain_drift(&drift).await?;
    let alike = workflow.count_drift_alike(actor, &drift).await?;
    let diff = match &explained.version {
        Some(version) => {
            Some(diff_against_version(explained.before.as_ref(), &version.schema).await?)
        }
        None => None,
    };
    let title = format!("Drift of {}", drift.subject.name);
    let about = view! {
        {environment_badge(&drift.environment)}
        {owned_by(drift.subject.team_id, &drift.subject.team)}
        <span>"· found "{ago(drift.found_at)}</span>
    };
    let may_propose = actor.must_be_in_a_team().and(drift.subject.must_take_requests()).is_ok();
    let fixes = if may_propose { fixes(&drift, &explained, &environment) } else { Vec::new() };
    let mut links = vec![button_link(drift.subject.path(), "All versions")];
    links.extend(
        explained.version.as_ref().map(|version| button_link(version.path(), "See the version")),
    );
    visit
        .render(&title, || {
            let before = explained.before.as_ref().map(|before| before.number);
            let compared =
                before.map_or(String::new(), |number| format!("Compared with version {number}."));
            let change = (
                explained.verdict().map(|verdict| summary(&verdict, compared)),
                explained.explanation.as_ref().and_then(|found| change_list(found, |_| None)),
            );
            let refusal = drift.check(actor).err().map(|why| why.to_string());
            view! {
                <Heading
                    title=title.clone()
                    above=("Drift".to_owned(), "/drift".to_owned())
                    about=about.into_any()
                >
                    {links}
                </Heading>
                {status(&drift)}
                {change}
                {impact_card(explained.impact.iter().map(|impact| impact_row(impact, None)))}
                {diff}
                {explained.version.as_ref().and_then(|it| data_contract_card(&it.data_contract.masked()))}
                {(drift.state == State::Open).then(|| answer(&explained, refusal, alike, fixes))}
            }
        })
        .await
}

fn status(drift: &Drift) -> AnyView {
    let by = drift.closed_by.as_ref().map_or(String::new(), |user| format!(" by {user}"));
    let (tone, words) = match (drift.state, drift.kind) {
        (State::Open, Kind::Added) => (
            Tone::Warning,
            "It is live, and nobody reviewed it. It \
            cannot be promoted or referred to until its owners acknowledge it."
                .to_owned(),
        ),
        (State::Open, Kind::Deleted) => (
            Tone::Warning,
            "The registry no longer checks new \
            schemas against it, though its data may still be on the topic."
                .to_owned(),
        ),
        (State::Open, Kind::Level) => (
            Tone::Warning,
            "The compatibility level decides which schemas the registry refuses. Either the \
             subject's own level or the one that it inherits has changed."
                .to_owned(),
        ),
        (State::Acknowledged, _) => (Tone::Neutral, format!("Acknowledged{by} ")),
        (State::Fixed, _) => (Tone::Good, format!("Fixed{by} ")),
    };
    let (when, note) =
        (drift.closed_at.map(ago), drift.note.clone().filter(|note| !note.is_empty()));
    view! {
        <Callout tone title=format!("{} without a request", drift.what())>
            <p>{words}{when}</p>
            {note.map(|note| view! { <p class="prose">{note}</p> })}
        </Callout>
    }
    .into_any()
}

/// The requests that would undo it.
fn fixes(drift: &Drift, explained: &Explained, environment: &Environment) -> Vec<AnyView> {
    let (subject, name) = (&drift.subject.name, &environment.name);
    let request = format!("{}?environment={}", paths::request_schema(subject), paths::encode(name));
    let is_direct = environment.takes_direct_requests() || environment.policy.allows_emergencies;
    let mut fixes = Vec::new();
    match (drift.kind, &explained.version) {
        (Kind::Added, Some(version)) => {
            fixes.extend(is_direct.then(|| {
                match explained.before.as_ref().filter(|before| before.gone_at.is_none()) {
                    Some(before) => button_link(
                        format!("{request}&restore={}", before.number),
                        format!("Request to restore version {}", before.number),
                    ),
                    None => button_link(request, "Request a schema"),
                }
            }));
            let deletion = format!("{}/delete", paths::version(subject, name, version.number));
            fixes.extend(
                environment.allows_force().then(|| button_link(deletion, "Request its deletion")),
            );
        }
        (Kind::Deleted, Some(version)) if is_direct => {
            fixes
                .push(button_link(format!("{request}&deleted={}", version.id), "Request it again"));
        }
        (Kind::Level, _) if environment.registry_kind == RegistryKind::Confluent => {
            let before = drift.level_before.as_deref().unwrap_or_default();
            fixes.push(button_link(
                format!("{}?level={before}", paths::level(subject, name)),
                format!("Request {before} again"),
            ));
        }
        _ => {}
    }
    if drift.kind != Kind::Level && !environment.takes_direct_requests() {
        fixes.push(button_link(drift.subject.path(), "Promote a reviewed version"));
    }
    fixes
}

fn answer(
    explained: &Explained,
    refusal: Option<String>,
    alike: usize,
    fixes: Vec<AnyView>,
) -> AnyView {
    let is_off = refusal.is_some();
    let fixed = explained.followed_by.as_ref().map(|later| {
        let hint = view! {
            <p class="muted">
                "The reviewed "{link(later.path(), format!("version {}", later.number))}
                " has followed it."
            </p>
        };
        (hint, view! { <Button label="Mark as fixed" does="fixed" disabled=is_off /> })
    });
    let (hint, fixed) = fixed.unzip();
    view! {
        <Card title="Accept it, or fix it">
            <form class="stack" method="post">
                {hint}
                {(!is_off)
                    .then(|| {
                        view! {
                            <TextArea name="note" label="Note" hint="Kept in the audit log." />
                        }
                    })}
                {(alike > 0)
                    .then(|| checkbox(
                        "alike",
                        format!("Also {} of the same change", count(alike, "other finding")),
                        false,
                    ))}
                <div class="actions">
                    <Button label="Acknowledge" does="acknowledge" look="primary" disabled=is_off />
                    {fixed}
                    {fixes}
                </div>
                {refusal.map(|why| view! { <p class="muted">{rich(&why)}</p> })}
            </form>
        </Card>
    }
    .into_any()
}

pub async fn act(id: Path<DriftId>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let outcome = match form.button() {
        "fixed" => workflow
            .mark_drift_fixed(actor, *id, form.get("note"))
            .await
            .map(|_| "It is marked as fixed."),
        _ => workflow
            .acknowledge_drift(actor, *id, form.get("note"), form.sent("alike").is_some())
            .await
            .map(|_| "You acknowledged it."),
    };
    visit.settle(outcome, |visit| page(id, visit)).await
}
