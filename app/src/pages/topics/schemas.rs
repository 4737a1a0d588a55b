//! The Schemas tab: the topic's value subject, its key subject, or that of one of its records.

use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use countersign_workflow::Paging;
use countersign_workflow::catalog::{Part, Subject};
use leptos::prelude::*;

use super::render_tab;
use crate::components::{Button, Choices, Field, Fold, Select, choices, link, switch, with_any};
use crate::pages::{emergencies, versions_by_environment};
use crate::web::{Form, Reply, Visit, paths};

pub(super) fn subject_shown(form: &Form, topic: &str) -> String {
    format!("{topic}-{}", form.filled("part").unwrap_or(Part::Value.into()))
}

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let workflow = visit.workflow();
    let topic = workflow.topic(&name).await?;
    let (subjects, shown) =
        (workflow.subjects_of_topic(&topic).await?, subject_shown(&visit.form, &name));
    let subject = match subjects.iter().find(|each| each.name == shown) {
        Some(subject) => subject.clone(),
        None => return Ok(Redirect::to(visit.path()).into_response()),
    };
    let may_edit = visit.actor.must_act_for(topic.team_id, &topic.team).is_ok();
    let all = workflow.recent_versions_by_environment(&subject).await?;
    let latest = versions_by_environment::latest(&visit, &subject, &all).await?;
    let open = workflow.open_emergencies(Some(&subject.name)).await?;
    let standard = workflow.standard_of(&subject).await?;
    let mut standards = Vec::new();
    if may_edit {
        let shared = workflow.shared_subjects("", &Paging::first(500)).await?.items;
        standards = choices(shared.into_iter().map(|each| each.subject.name));
    }
    render_tab(&visit, &topic, "Schemas", || {
        let part = |each: &Subject| {
            let label = each.record().unwrap_or(if each.is_key() { "Key" } else { "Value" });
            (label.to_owned(), each.path(), each.name == shown)
        };
        let follows = standard.as_deref().map(|name| {
            view! {
                " It follows the shared subject "
                {link(paths::shared(name), name)}
                "."
            }
        });
        view! {
            <div class="inline">
                {switch("Part of the message", subjects.iter().map(part))}
                <p class="muted">
                    "Versions of "<code>{subject.name.clone()}</code>
                    ". Each registry has its own numbers."{follows}
                </p>
            </div>
            {emergencies::flags(open)}
            {versions_by_environment::board(&subject, &all, &visit.actor)}
            {latest}
            {(!standards.is_empty()).then(|| standard_form(&subject, standards, standard.clone()))}
            {may_edit.then(|| record_form(visit.form.button() == "record"))}
        }
    })
    .await
}

fn record_form(open: bool) -> AnyView {
    let hint = "For serializers that use `TopicRecordNameStrategy`. Give the record's full name, \
        such as `shop.OrderPaid`.";
    view! {
        <Fold title="Add a subject for a record" open>
            <form class="stack narrow" method="post">
                <Field name="name" label="Record name" hint />
                <div class="actions">
                    <Button label="Add subject" does="record" />
                </div>
            </form>
        </Fold>
    }
    .into_any()
}

fn standard_form(subject: &Subject, standards: Choices, standard: Option<String>) -> AnyView {
    let about = format!(
        "Several topics can follow one shared subject, and so have the same schema. Each version is \
         filed as a request on {}, which {} still decides.",
        subject.name, subject.team
    );
    view! {
        <details class="card">
            <summary>"Follow a shared subject"</summary>
            <form class="body stack narrow" method="post">
                <p class="muted">{about}</p>
                <Select
                    name="standard"
                    label="Shared subject"
                    choices=with_any("None", standards)
                    value=standard.unwrap_or_default()
                />
                <div class="actions">
                    <Button label="Save" />
                </div>
            </form>
        </details>
    }
    .into_any()
}

pub async fn act(topic: Path<String>, mut visit: Visit) -> Reply {
    if visit.form.button() == "record" {
        return match visit
            .workflow()
            .add_record_subject(&visit.actor, &topic, visit.form.get("name"))
            .await
        {
            Ok(subject) => Ok(visit.done(&subject.path(), "The subject is added.")),
            Err(error) => visit.settle(Err(error), |visit| page(topic, visit)).await,
        };
    }
    let subject = visit.workflow().subject(&subject_shown(&visit.form, &topic)).await?;
    let standard = visit.form.filled("standard");
    match visit.workflow().follow_standard(&visit.actor, &subject.name, standard).await {
        Ok(()) if standard.is_none() => {
            Ok(visit.done(&subject.path(), "It follows no shared subject."))
        }
        Ok(()) => Ok(visit.done(
            &subject.path(),
            "It follows the shared subject. A request is filed where it lacks the latest version.",
        )),
        Err(error) => {
            visit.refuse(error)?;
            page(topic, visit).await
        }
    }
}
