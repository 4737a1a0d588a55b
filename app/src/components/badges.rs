use countersign_workflow::catalog::Link;
use countersign_workflow::mirror::sync::Sync;
use countersign_workflow::mirror::{Origin, SyncState, Version};
use countersign_workflow::requests::{Kind, Request, State};
use leptos::prelude::*;

use super::{Icon, count};
use crate::web::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Info,
    Good,
    Warning,
    Bad,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Info => "info",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        }
    }

    pub fn icon(self) -> Icon {
        match self {
            Self::Neutral | Self::Info => Icon::Info,
            Self::Good => Icon::Check,
            Self::Warning => Icon::Warning,
            Self::Bad => Icon::Cross,
        }
    }
}

pub fn badge(tone: Tone, label: &str) -> AnyView {
    view! { <span class=format!("badge {}", tone.class())>{label.to_owned()}</span> }.into_any()
}

pub fn state_badge(state: State) -> AnyView {
    let (tone, icon, label) = match state {
        State::Pending => (Tone::Info, Icon::Clock, "Pending"),
        State::ChangesRequested => (Tone::Warning, Icon::Comment, "Changes requested"),
        State::Publishing => (Tone::Info, Icon::Promote, "Publishing"),
        State::Failed => (Tone::Bad, Icon::Warning, "Failed"),
        State::Published => (Tone::Good, Icon::Check, "Published"),
        State::Declined => (Tone::Bad, Icon::Cross, "Declined"),
        State::Withdrawn => (Tone::Neutral, Icon::Cross, "Withdrawn"),
    };
    badge_with_icon(tone, icon, label)
}

/// Its state. Only a schema is said to be published.
pub fn request_badge(request: &Request) -> AnyView {
    match (request.state, request.kind) {
        (State::Published, Kind::Delete) => badge_with_icon(Tone::Good, Icon::Check, "Deleted"),
        (State::Published, Kind::ChangeLevel) => {
            badge_with_icon(Tone::Good, Icon::Check, "Applied")
        }
        (State::Publishing, Kind::Delete | Kind::ChangeLevel) => {
            badge_with_icon(Tone::Info, Icon::Promote, "Applying")
        }
        (state, _) => state_badge(state),
    }
}

/// What the owners of `link.topic` have answered.
pub fn link_badge(link: &Link) -> AnyView {
    match (link.is_accepted, &link.decline_reason) {
        _ if link.topic.is_none() => badge(Tone::Neutral, "For each topic"),
        (true, _) => badge(Tone::Good, "Accepted"),
        (_, Some(_)) => badge(Tone::Warning, "Declined"),
        _ => badge(Tone::Neutral, "Not accepted"),
    }
}

fn badge_with_icon(tone: Tone, icon: Icon, label: &'static str) -> AnyView {
    view! { <span class=format!("badge state {}", tone.class())>{icon.view()}{label}</span> }
        .into_any()
}

pub fn origin_badge(version: &Version) -> AnyView {
    match version.origin {
        Origin::Request => badge(Tone::Good, "Reviewed"),
        Origin::Import => badge(Tone::Neutral, "Imported"),
        Origin::Observed => badge(Tone::Info, "Observed"),
        Origin::Drift if version.is_acknowledged => badge(Tone::Neutral, "Acknowledged"),
        Origin::Drift => badge(Tone::Warning, "Not reviewed"),
    }
}

/// A registry's health, as its latest sync found it.
pub fn sync_badge(sync: &Sync) -> AnyView {
    match sync.state {
        SyncState::Never => badge(Tone::Neutral, "Not imported"),
        SyncState::Running => badge(Tone::Info, "Syncing"),
        SyncState::Done if sync.problems > 0 => {
            badge(Tone::Warning, &count(sync.problems, "problem"))
        }
        SyncState::Done => badge(Tone::Good, "Healthy"),
        SyncState::Failed => badge(Tone::Bad, "Failing"),
    }
}

/// The colour follows from the name, so that it is the same on every page and in every company.
pub fn environment_badge(name: &str) -> AnyView {
    const USUAL: [&[&str]; 4] =
        [&["dev"], &["tst", "test", "qa"], &["stg", "stag", "uat", "acc", "pre"], &["prd", "prod"]];
    let lower = name.to_lowercase();
    let usual = USUAL.iter().position(|words| words.iter().any(|word| lower.contains(word)));
    let hue = usual.unwrap_or_else(|| lower.bytes().map(usize::from).sum::<usize>() % 6);
    view! { <span class=format!("environment hue-{hue}")>{name.to_owned()}</span> }.into_any()
}

/// It leads to the other fields that have the tag.
pub fn tag_badge(tag: &str) -> AnyView {
    view! {
        <a class="badge tag" href=paths::tag(tag)>
            {tag.to_owned()}
        </a>
    }
    .into_any()
}
