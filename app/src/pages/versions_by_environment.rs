//! Each environment's versions, side by side.

use countersign_workflow::Actor;
use countersign_workflow::catalog::{RegistryKind, Subject};
use countersign_workflow::mirror::Version;
use countersign_workflow::queries::EnvironmentVersions;
use countersign_workflow::requests::why_not_promotable;
use leptos::prelude::*;

use crate::components::{Icon, empty, environment_badge, link, origin_badge, rich, state_badge};
use crate::pages::version::provenance;
use crate::web::paths;

const VERSIONS_SHOWN: usize = 6;

pub fn board(
    subject: &Subject,
    versions_by_environment: &[EnvironmentVersions],
    actor: &Actor,
) -> AnyView {
    if versions_by_environment.is_empty() {
        return empty("There are no environments", "A superadmin adds them under Admin.");
    }
    let board = Board {
        subject: &subject.name,
        versions_by_environment,
        may_propose: actor.must_be_in_a_team().and(subject.must_take_requests()).is_ok(),
    };
    view! {
        <div class="by-environment">{versions_by_environment.iter().map(|in_environment| board.column(in_environment)).collect_view()}</div>
    }
    .into_any()
}

struct Board<'a> {
    subject: &'a str,
    versions_by_environment: &'a [EnvironmentVersions],
    may_propose: bool,
}

impl Board<'_> {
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
            behind.as_ref().map(|why| format!("This subject is behind its standard. {why}")),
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
        let next = self
            .versions_by_environment
            .iter()
            .filter(|next| next.environment.is_next_after(&in_environment.environment));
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
                        {next.map(|next| self.onwards(in_environment, version, next)).collect_view()}
                    </div>
                </div>
            </li>
        }
        .into_any()
    }

    /// Where `version` stands in the next environment, or the way to get it there.
    fn onwards(
        &self,
        in_environment: &EnvironmentVersions,
        version: &Version,
        next: &EnvironmentVersions,
    ) -> AnyView {
        let to = &next.environment.name;
        let note = |text: String| view! { <span class="muted">{text}</span> }.into_any();
        if let Some(there) = next.holding(version) {
            return note(format!("In {to} as version {}", there.number));
        }
        let mut later =
            in_environment.versions.iter().filter(|other| other.number > version.number);
        if later.any(|later| next.holding(later).is_some()) {
            return note(format!("Skipped: {to} has a later version"));
        }
        if let Some(why) = why_not_promotable(version) {
            return note(why);
        }
        match &next.open_request {
            Some(open) if open.source_version == Some(version.number) => {
                note(format!("On its way to {to}"))
            }
            Some(open) => note(format!("Can be promoted once #{} is closed", open.id)),
            None if self.may_propose => view! {
                <a class="button small" href=paths::promote(self.subject, to, version.number)>
                    {format!("Promote to {to}")}
                </a>
            }
            .into_any(),
            None => note(format!("Not in {to}")),
        }
    }
}
