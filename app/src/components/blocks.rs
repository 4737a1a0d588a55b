use std::sync::Arc;

use countersign_workflow::{Code, Error, Refusal, TeamId};
use leptos::prelude::*;

use super::{Tone, hidden, rich};
use crate::web::{Form, paths};

/// The top of a page. Its children are the page's main actions.
#[component]
pub fn Heading(
    #[prop(into)] title: String,
    /// The label and address of the page above.
    #[prop(optional)]
    above: Option<(String, String)>,
    #[prop(optional)] about: Option<AnyView>,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <header class="heading">
            <div>
                {above
                    .map(|(label, href)| {
                        view! {
                            <a class="above" href=href>
                                {label}
                            </a>
                        }
                    })} <h1>{title}</h1>
                {about.map(|about| view! { <div class="about">{about}</div> })}
            </div>
            {children.map(|children| view! { <div class="actions">{children()}</div> })}
        </header>
    }
}

#[component]
pub fn Card(
    #[prop(into)] title: String,
    #[prop(optional)] aside: Option<AnyView>,
    /// For a table or a listing, which reaches the edges.
    #[prop(optional)]
    flush: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="card">
            <header>
                <h2>{title}</h2>
                {aside}
            </header>
            <div class=if flush { "flush" } else { "body" }>{children()}</div>
        </section>
    }
}

/// A card that is closed until it is wanted.
#[component]
pub fn Fold(
    #[prop(into)] title: String,
    #[prop(optional)] open: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <details class="card" open=open>
            <summary>{title}</summary>
            <div class="body stack">{children()}</div>
        </details>
    }
}

#[component]
pub fn Callout(
    tone: Tone,
    #[prop(into)] title: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <section
            class=format!("callout {}", tone.class())
            role=(tone == Tone::Bad).then_some("alert")
        >
            {tone.icon().view()}
            <div>
                <h2>{title}</h2>
                {children.map(|children| children())}
            </div>
        </section>
    }
}

/// Stands in for an empty list. `advice` says what to do next.
pub fn empty(title: &'static str, advice: impl IntoView + 'static) -> AnyView {
    view! {
        <div class="empty">
            <h2>{title}</h2>
            <p>{advice}</p>
        </div>
    }
    .into_any()
}

/// The same, inside a card.
pub fn note(advice: &'static str) -> AnyView {
    view! { <p class="body muted">{advice}</p> }.into_any()
}

pub fn link(href: impl Into<String>, label: impl Into<String>) -> AnyView {
    view! { <a href=href.into()>{label.into()}</a> }.into_any()
}

pub fn button_link(href: impl Into<String>, label: impl Into<String>) -> AnyView {
    view! {
        <a class="button" href=href.into()>
            {label.into()}
        </a>
    }
    .into_any()
}

pub fn owned_by(id: TeamId, team: &str) -> AnyView {
    match id.is_nobody() {
        true => link("/unowned", "No owners yet"),
        false => view! { <span>"Owned by "{link(paths::team(team), team)}</span> }.into_any(),
    }
}

pub fn refusal_callout(refusal: &Refusal) -> AnyView {
    let reasons: Vec<_> =
        refusal.reasons.iter().map(|reason| view! { <li>{rich(reason)}</li> }).collect();
    if refusal.code == Code::ConfirmationRequired {
        let form: Arc<Form> = use_context().unwrap_or_default();
        let sent = form.all().map(|(name, value)| hidden(name, value)).collect_view();
        return view! {
            <Callout tone=Tone::Warning title=refusal.code.title()>
                <p>"Nothing is saved yet."</p>
                <ul>{reasons}</ul>
                <form class="actions" method="post" enctype="multipart/form-data">
                    {sent}
                    <button class="button danger" name="confirm" value="true">
                        "Yes, go ahead"
                    </button>
                    {button_link("?", "Cancel")}
                </form>
            </Callout>
        }
        .into_any();
    }
    let message = rich(&refusal.message);
    let tone = if refusal.code == Code::AlreadyRegistered { Tone::Warning } else { Tone::Bad };
    view! {
        <Callout tone title=refusal.code.title()>
            <p>{message}</p>
            {(!reasons.is_empty()).then(|| view! { <ul>{reasons}</ul> })}
        </Callout>
    }
    .into_any()
}

/// A link that looks like a button, or a button that is off and says why.
pub fn action_link(label: &'static str, href: String, allowed: Result<(), Error>) -> AnyView {
    match allowed {
        Ok(()) => view! {
            <a class="button primary" href=href>
                {label}
            </a>
        }
        .into_any(),
        Err(why) => view! {
            <span class="off">
                <button class="button" disabled>
                    {label}
                </button>
                <small>{rich(&why.to_string())}</small>
            </span>
        }
        .into_any(),
    }
}

/// Each tab is a label and an address, and `current` is one of the labels.
pub fn tabs(tabs: Vec<(&'static str, String)>, current: &str) -> AnyView {
    let tab = |(label, href): (&'static str, String)| {
        view! {
            <a href=href aria-current=(label == current).then_some("page")>
                {label}
            </a>
        }
    };
    view! {
        <nav class="tabs" aria-label="Sections">
            {tabs.into_iter().map(tab).collect_view()}
        </nav>
    }
    .into_any()
}

pub fn download_link(href: String, label: &'static str) -> AnyView {
    view! {
        <a class="button" href=href download="">
            {label}
        </a>
    }
    .into_any()
}

/// A row of links of which one is chosen. Each is a label, an address and whether it is that one.
pub fn switch(
    label: &'static str,
    choices: impl Iterator<Item = (String, String, bool)>,
) -> AnyView {
    let choice = |(name, href, is_chosen): (String, String, bool)| {
        view! {
            <a href=href aria-current=is_chosen.then_some("page")>
                {name}
            </a>
        }
    };
    view! {
        <nav class="switch" aria-label=label>
            {choices.map(choice).collect_view()}
        </nav>
    }
    .into_any()
}
