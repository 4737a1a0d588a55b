//! Where a version came from, who agreed to it, and where it went.

use countersign_workflow::mirror::{Origin, Version};
use countersign_workflow::queries::Chain;
use countersign_workflow::queries::lineage::{Decision, Onward, Step};
use leptos::prelude::*;

use crate::components::{Card, Icon, Tone, ago, badge, environment_badge, link, state_badge};

fn entry(tone: Tone, icon: Icon, title: impl IntoView + 'static, lines: Vec<AnyView>) -> AnyView {
    view! {
        <li>
            <span class=format!("dot {}", tone.class())>{icon.view()}</span>
            <div class="grow">
                <div class="inline">{title}</div>
                {lines.into_iter().map(|line| view! { <p class="muted">{line}</p> }).collect_view()}
            </div>
        </li>
    }
    .into_any()
}

fn title(version: &Version, shown: &Version) -> AnyView {
    let name = format!("Version {}", version.number);
    view! {
        {environment_badge(&version.environment)}
        <strong>
            {if version.id == shown.id { name.into_any() } else { link(version.path(), name) }}
        </strong>
        {(version.id == shown.id).then(|| badge(Tone::Info, "This one"))}
        {version.gone_at.map(|_| badge(Tone::Bad, "Deleted"))}
    }
    .into_any()
}

fn decision(Decision { user, team, answer, at }: &Decision) -> AnyView {
    let team = team.as_deref().unwrap_or_default();
    let did = match answer.as_str() {
        "approved" => format!("approved it for {team}"),
        "signed_off" => format!("signed off for {team}"),
        "overridden" => format!("overrode the sign-off of {team}"),
        _ => "acknowledged it".to_owned(),
    };
    (format!("{user} {did} "), at.map(ago)).into_any()
}

fn step(Step { version, request, authors, decisions }: &Step, shown: &Version) -> AnyView {
    let (tone, icon, first) = match (request, version.origin) {
        (Some(request), _) => {
            let revision = format!("{}/revisions/{}", request.path(), request.revision);
            let line = view! {
                {format!("{} asked for a {} in ", request.requester, request.what())}
                {link(request.path(), format!("#{}", request.id))}
                ". Its text is "
                {link(revision, format!("revision {}", request.revision))}
                ", fingerprint "
                <code title=version
                    .fingerprint
                    .clone()>{version.fingerprint.chars().take(12).collect::<String>()}</code>
            };
            (Tone::Good, Icon::Check, line.into_any())
        }
        (None, Origin::Drift) => (
            Tone::Warning,
            Icon::Warning,
            ("Registered without a request, and noticed ", ago(version.seen_at)).into_any(),
        ),
        (None, Origin::Observed) => (
            Tone::Info,
            Icon::Info,
            ("Registered in an observed namespace, and noticed ", ago(version.seen_at)).into_any(),
        ),
        (None, _) => (
            Tone::Neutral,
            Icon::Info,
            ("Already in the registry when it was read ", ago(version.seen_at)).into_any(),
        ),
    };
    let mut lines = vec![first];
    if let Some(request) = request {
        let others =
            Vec::from_iter(authors.iter().filter(|name| **name != request.requester).cloned());
        let others =
            (!others.is_empty()).then(|| format!("It was also written by {}.", others.join(", ")));
        let emergency =
            request.emergency_reason.as_ref().map(|why| format!("It was an emergency: {why}"));
        let force = request.force_reason.as_ref().map(|why| format!("It was forced: {why}"));
        lines.extend([others, emergency, force].into_iter().flatten().map(IntoAny::into_any));
    }
    lines.extend(decisions.iter().map(decision));
    if request.is_some() && decisions.is_empty() {
        lines.push("The policy asked for no approval.".into_any());
    }
    entry(tone, icon, title(version, shown), lines)
}

pub fn card(Chain { steps, onwards, twins }: &Chain, shown: &Version) -> AnyView {
    let onward = |onward: &Onward| match onward {
        Onward::Published(published) => step(published, shown),
        Onward::Requested(request) => {
            let line = (
                format!("{} asked for its promotion in ", request.requester),
                link(request.path(), format!("#{}", request.id)),
            );
            let title = (environment_badge(&request.environment), state_badge(request.state));
            entry(Tone::Info, Icon::Clock, title, vec![line.into_any()])
        }
    };
    let twin = |twin: &Version| {
        entry(
            Tone::Neutral,
            Icon::Shared,
            title(twin, shown),
            vec!["It has the same content, but was not promoted from here.".into_any()],
        )
    };
    let entries: Vec<AnyView> = (steps.iter().map(|each| step(each, shown)))
        .chain(onwards.iter().map(onward))
        .chain(twins.iter().map(twin))
        .collect();
    let aside = link(shown.path(), "Permalink");
    view! {
        <Card title="Where it came from and went" aside>
            <ol class="timeline chain">{entries}</ol>
        </Card>
    }
    .into_any()
}
