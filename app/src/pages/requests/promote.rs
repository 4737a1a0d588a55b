//! Promote a version to the next environment.

use axum::extract::Path;
use countersign_workflow::Error;
use countersign_workflow::catalog::{Environment, Subject};
use countersign_workflow::requests::{ChangeSet, NewPromotion};
use leptos::prelude::*;

use super::editor::{self, Preview};
use crate::components::{
    Callout, Choices, Heading, Icon, Select, Tone, checkbox, environment_badge, hidden, link,
    listed,
};
use crate::web::{Form, Reply, Visit, paths};

fn promotion<'a>(subject: &'a str, to: &'a Environment, form: &'a Form) -> NewPromotion<'a> {
    NewPromotion {
        subject,
        from: to.promotes_from.as_deref().unwrap_or(&to.name),
        to: &to.name,
        version: form.number("version"),
        remarks: form.get("remarks"),
        force: form.filled("force"),
        alone: form.filled("alone").is_some(),
    }
}

/// The versions of `subject` in the environment `from`, newest first.
pub(super) async fn version_choices(
    visit: &Visit,
    subject: &Subject,
    from: &str,
) -> Result<Choices, Error> {
    let in_environment =
        visit.workflow().versions_in(subject, visit.workflow().environment(from).await?).await?;
    let numbers = in_environment.versions.iter().rev().map(|version| version.number);
    Ok(numbers.map(|number| (number.to_string(), format!("Version {number} of {from}"))).collect())
}

/// The way on, when something that the version refers to is missing in `to`.
fn promote_first(form: &Form, to: &str) -> Option<AnyView> {
    let refusal = form.refusal()?;
    let (subject, version) = refusal.subject.as_ref().zip(refusal.version)?;
    let label = format!("Promote {subject} version {version} first");
    Some(
        view! {
            <div class="actions">
                <a class="button primary" href=paths::promote(subject, to, version)>
                    {label}
                </a>
            </div>
        }
        .into_any(),
    )
}

/// The change set that published the version, if it has other subjects too.
async fn its_change_set(
    visit: &Visit,
    subject: &Subject,
    new: &NewPromotion<'_>,
) -> Result<Option<ChangeSet>, Error> {
    let workflow = visit.workflow();
    let held = workflow.versions_in(subject, workflow.environment(new.from).await?).await?;
    let version = held.versions.iter().rfind(|it| new.version.is_none_or(|one| one == it.number));
    let Some(id) = version.and_then(|version| version.request_id) else { return Ok(None) };
    let set = workflow.change_set(workflow.request(id).await?.change_set_id).await?;
    Ok(Some(set).filter(|set| set.members().count() > 1))
}

fn goes_along(set: &ChangeSet, subject: &Subject, to: &str) -> AnyView {
    let others = set.members().filter(|each| each.subject.id != subject.id);
    let others = listed(others.map(|each| &each.subject.name));
    let text = (
        "This version was published by ",
        link(set.id.path(), format!("#{} {}", set.id, set.title)),
        format!(", together with {others}. What {to} has already is left out. "),
        link(paths::promote_change_set(set.id, to), "See all that would change"),
    );
    view! {
        <Callout tone=Tone::Info title="Its change set is promoted with it">
            <p>{text}</p>
        </Callout>
    }
    .into_any()
}

/// It validates as it opens, so that nobody promotes without seeing what changes.
pub async fn page(Path((subject, to)): Path<(String, String)>, mut visit: Visit) -> Reply {
    visit.actor.must_be_in_a_team()?;
    let subject = visit.workflow().subject(&subject).await?;
    let to = visit.workflow().environment(&to).await?;
    let new = promotion(&subject.name, &to, &visit.form);
    let from = new.from.to_owned();
    let versions = version_choices(&visit, &subject, &from).await?;
    let latest = versions.first().map(|(number, _)| number.as_str());
    let previewed = visit.form.filled("version").or(latest).unwrap_or_default().to_owned();
    let (set, is_alone) = (its_change_set(&visit, &subject, &new).await?, new.alone);
    let mut preview = None;
    if visit.form.refusal().is_none() || visit.form.get("previewed") != previewed {
        let outcome = visit.workflow().validate_promotion(&visit.actor, &new).await;
        preview = Preview::of(&mut visit, outcome).await?;
    }

    let shortage = visit.workflow().reviewer_shortage(&visit.actor, &subject, &to).await?;
    let title = format!("Promote {}", subject.name);
    let about = view! {
        {environment_badge(&from)}
        {Icon::Promote.view()}
        {environment_badge(&to.name)}
        <span>{format!("{} reviews it.", subject.team)}</span>
    };
    visit
        .render(&title, || {
            view! {
                <Heading
                    title=title.clone()
                    above=("Schemas".to_owned(), subject.path())
                    about=about.into_any()
                />
                {editor::shortage(shortage)}
                {set.as_ref().filter(|_| !is_alone).map(|set| goes_along(set, &subject, &to.name))}
                {editor::outcome(preview)}
                {promote_first(&visit.form, &to.name)}
                <form class="stack narrow" method="post">
                    {hidden("previewed", &previewed)}
                    <Select name="version" label="Version" choices=versions previewed=true />
                    {set
                        .is_some()
                        .then(|| {
                            checkbox("alone", "Promote this subject without its change set", is_alone)
                        })}
                    {editor::remarks_field()}
                    {to.allows_force().then(editor::force_field)}
                    {editor::buttons("Submit promotion")}
                </form>
            }
        })
        .await
}

pub async fn act(path: Path<(String, String)>, mut visit: Visit) -> Reply {
    let is_previewed = visit.form.sent("previewed") == visit.form.sent("version");
    if visit.form.button() == "submit" && !is_previewed {
        visit.refuse(Error::invalid(
            "version",
            "Read what this version changes, and then submit again.",
        ))?;
    } else if visit.form.button() == "submit" {
        let to = visit.workflow().environment(&path.0.1).await?;
        match visit.workflow().promote(&visit.actor, &promotion(&path.0.0, &to, &visit.form)).await
        {
            Ok(request) => {
                let onwards =
                    if request.is_lone() { request.path() } else { request.change_set_id.path() };
                return Ok(visit.done(&onwards, "Your promotion is submitted."));
            }
            Err(error) => visit.refuse(error)?,
        }
    }
    page(path, visit).await
}
