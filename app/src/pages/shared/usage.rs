use countersign_workflow::Actor;
use countersign_workflow::queries::{Usage, UsageIn};
use leptos::prelude::*;

use crate::components::{Button, Tone, badge, environment_badge, hidden, link, note, rich};

pub fn table(all: &[Usage], actor: &Actor) -> AnyView {
    let Some(first) = all.first() else {
        return note(
            "Nobody yet. A schema can refer to it, and a topic can follow it from its Schemas tab.",
        );
    };
    let columns = first
        .environments
        .iter()
        .map(|each| view! { <th scope="col">{environment_badge(&each.environment)}</th> });
    let row = |Usage { subject, follows, environments }: &Usage| {
        let is_stuck = environments.iter().any(UsageIn::is_behind)
            && environments.iter().all(|each| each.open_request.is_none());
        let again =
            (*follows && is_stuck && actor.must_act_for(subject.team_id, &subject.team).is_ok())
                .then(|| {
                    view! {
                        <form method="post">
                            {hidden("follower", &subject.name)}
                            <Button label="Request the latest" does="follow" look="small" />
                        </form>
                    }
                });
        let how =
            format!("{} · {}", if *follows { "Follows it" } else { "Refers to it" }, subject.team);
        view! {
            <tr>
                <td class="wide">
                    <a class="strong" href=subject.path()>
                        {subject.name.clone()}
                    </a>
                    <div class="muted">{how}</div>
                    {again}
                </td>
                {environments.iter().map(|each| cell(each, *follows)).collect_view()}
            </tr>
        }
    };
    view! {
        <div class="table usage">
            <table>
                <thead>
                    <tr>
                        <th scope="col">"Subject"</th>
                        {columns.collect_view()}
                    </tr>
                </thead>
                <tbody>{all.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}

fn cell(usage: &UsageIn, follows: bool) -> AnyView {
    let is_behind = usage.is_behind() && (follows || usage.version.is_some());
    let version = usage.version.map_or("None".to_owned(), |number| format!("Version {number}"));
    view! {
        <td data-label=usage.environment.clone()>
            <div class="inline">{version}{is_behind.then(|| badge(Tone::Warning, "Behind"))}</div>
            {usage
                .open_request
                .map(|id| {
                    view! { <div>{link(format!("/requests/{id}"), format!("Request #{id}"))}</div> }
                })}
            {usage
                .error
                .as_deref()
                .map(|error| view! { <div class="muted">{rich(error)}</div> })}
        </td>
    }
    .into_any()
}
