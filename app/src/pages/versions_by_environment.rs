//! Each environment's versions, side by side.

use countersign_workflow::catalog::{Environment, RegistryKind, Subject};
use countersign_workflow::mirror::Version;
use countersign_workflow::queries::{EnvironmentVersions, Promotion};
use countersign_workflow::{Actor, Error};

use leptos::prelude::*;

use crate::components::{
    FieldTree, Icon, empty, environment_badge, link, origin_badge, rich, state_badge, switch,
};
use crate::pages::version::{how_to_use, provenance};
use crate::web::{Visit, paths};

const VERSIONS_SHOWN: usize = 6;

pub fn board(
    subject: &Subject,
    versions_by_environment: &[EnvironmentVersions],
    actor: &Actor,
) -> AnyView {
    if versions_by_environment.is_empty() {
        return empty("There are no environments", "A superadmin adds them under Admin.");
    }
    let board = Board::new(subject, versions_by_environment, actor);
    view! {
        <div class="by-environment">{versions_by_environment.iter().map(|in_environment| board.column(in_environment)).collect_view()}</div>
    }
    .into_any()
}

pub struct Board<'a> {
    subject: &'a str,
    versions_by_environment: &'a [EnvironmentVersions],
    may_propose: bool,
}

impl<'a> Board<'a> {
    pub fn new(
        subject: &'a Subject,
        versions_by_environment: &'a [EnvironmentVersions],
        actor: &Actor,
    ) -> Self {
        let may_propose = actor.must_be_in_a_team().and(subject.must_take_requests()).is_ok();
        Self { subject: &subject.name, versions_by_environment, may_propose }
    }

    fn column(&self, in_environment: &EnvironmentVersions) -> AnyView {
        let EnvironmentVersions {
            environment,
            level,
            open_request,
            error,
            dispute,
            behind,
            versions,
        } = in_environment;
        let warnings = [
            error.as_ref().map(|error| format!("{error} This list may be out of date.")),
            dispute.as_ref().map(|dispute| format!("{dispute} They can do that in its settings.")),
            behind
                .as_ref()
                .map(|why| format!("It is behind the shared subject that it follows. {why}")),
        ];
        let warning = |text: String| view! { <p class="strip warning">{Icon::Warning.view()}<span class="grow">{rich(&text)}</span></p> };
        let mut rows: Vec<AnyView> =
            versions.iter().rev().map(|version| self.row(in_environment, version)).collect();
        let older = rows.split_off(rows.len().min(VERSIONS_SHOWN));
        let how_to_start = match &environment.promotes_from {
            Some(parent) if !environment.takes_direct_requests() => {
                format!("No versions. Promote one from {parent}.")
            }
            _ => "No versions. Choose Request schema to propose the first.".to_owned(),
        };
        view! {
            <section class="card" aria-label=environment.name.clone()>
                <header>
                    <h2>{environment_badge(&environment.name)}</h2>
                    <span class="muted" title="Compatibility level">
                        {level
                            .map(|level| match self.may_propose
                                && environment.registry_kind == RegistryKind::Confluent
                            {
                                true => {
                                    link(
                                        paths::level(self.subject, &environment.name),
                                        level.to_string(),
                                    )
                                }
                                false => level.to_string().into_any(),
                            })}
                    </span>
                </header>
                {warnings.into_iter().flatten().map(warning).collect_view()}
                {open_request
                    .as_ref()
                    .map(|request| {
                        view! {
                            <p class="strip neutral">
                                <a href=request.path()>{format!("Request #{}", request.id)}</a>
                                {state_badge(request.state)}
                            </p>
                        }
                    })}
                {(rows.is_empty() && error.is_none())
                    .then(|| view! { <p class="body muted">{how_to_start}</p> })}
                <ul class="rows">{rows}</ul>
                {(!older.is_empty())
                    .then(|| {
                        view! {
                            <details>
                                <summary>{format!("{} older", older.len())}</summary>
                                <ul class="rows">{older}</ul>
                            </details>
                        }
                    })}
            </section>
        }
        .into_any()
    }

    fn row(&self, in_environment: &EnvironmentVersions, version: &Version) -> AnyView {
        view! {
            <li>
                <div class="grow">
                    <div class="inline">
                        <a
                            class="strong"
                            href=paths::version(self.subject, &version.environment, version.number)
                        >
                            {format!("Version {}", version.number)}
                        </a>
                        {origin_badge(version)}
                    </div>
                    <p class="muted">{provenance(version)}</p>
                    <div class="actions onwards">
                        {self.promotions(in_environment, version, "button small")}
                    </div>
                </div>
            </li>
        }
        .into_any()
    }

    /// Where `version` stands in each next environment, or a button of `class` to get it there.
    pub fn promotions(
        &self,
        here: &EnvironmentVersions,
        version: &Version,
        class: &'static str,
    ) -> AnyView {
        let note = |text: String| view! { <span class="muted">{text}</span> }.into_any();
        let step = |next: &EnvironmentVersions| {
            let to = &next.environment.name;
            match next.promotion_of(version, here) {
                Promotion::Held(there) => note(format!("In {to} as version {}", there.number)),
                Promotion::Skipped => note(format!("Skipped: {to} has a later version")),
                Promotion::Barred(why) => note(why),
                Promotion::Requested(open) => link(open.path(), format!("On its way to {to}")),
                Promotion::Behind(open) => {
                    note(format!("Can be promoted once #{} is closed", open.id))
                }
                Promotion::Possible if self.may_propose => view! {
                    <a class=class href=paths::promote(self.subject, to, version.number)>
                        {format!("Promote to {to}")}
                    </a>
                }
                .into_any(),
                Promotion::Possible => note(format!("Not in {to}")),
            }
        };
        let all = self.versions_by_environment.iter();
        all.filter(|next| next.environment.is_next_after(&here.environment))
            .map(step)
            .collect_view()
            .into_any()
    }
}

/// The fields of the latest version and how to use it, by default in the last environment to have one.
pub async fn latest(
    visit: &Visit,
    subject: &Subject,
    all: &[EnvironmentVersions],
) -> Result<Option<AnyView>, Error> {
    let held = Vec::from_iter(
        all.iter().filter_map(|each| Some((&each.environment, each.versions.last()?))),
    );
    let chosen =
        held.iter().find(|(each, _)| each.name == visit.form.get("environment")).or(held.last());
    let Some(&(environment, version)) = chosen else { return Ok(None) };
    let tree = FieldTree::of(version.source(), version.data_contract.masked()).await?;
    let path = subject.path();
    let choice = |(each, _): &(&Environment, _)| {
        let joint = if path.contains('?') { '&' } else { '?' };
        let href = format!("{path}{joint}environment={}", paths::encode(&each.name));
        (each.name.clone(), href, each.id == environment.id)
    };
    let choices = switch("Environment of the latest version", held.iter().map(choice));
    let about = format!("The latest in {} is version {}.", environment.name, version.number);
    let top = view! { <div class="inline">{choices}<p class="muted">{about}</p></div> };
    Ok(Some((top, tree.view(), how_to_use::card(visit, subject, environment, version)).into_any()))
}
