use countersign_workflow::requests::State;
use countersign_workflow::versions::Origin;
use leptos::prelude::*;

use super::Icon;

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
    view! { <span class=format!("badge state {}", tone.class())>{icon.view()}{label}</span> }
        .into_any()
}

pub fn origin_badge(origin: Origin) -> AnyView {
    match origin {
        Origin::Request => badge(Tone::Good, "Reviewed"),
        Origin::Import => badge(Tone::Neutral, "Imported"),
        Origin::Drift => badge(Tone::Warning, "Not reviewed"),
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
