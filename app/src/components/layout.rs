//! The document around every page.

use countersign_workflow::queries::Counts;
use countersign_workflow::{Actor, Pause, PauseCause, Refusal};
use leptos::prelude::*;

use super::{Callout, Icon, Tone, link, refusal_callout};
use crate::islands::QuickSearch;
use crate::web::Site;

#[derive(Clone, Copy)]
pub enum Chrome<'a> {
    Bare,
    SignedIn { actor: &'a Actor, counts: Counts, path: &'a str, pause: Option<Pause> },
}

/// `body` is HTML that Leptos has rendered already.
pub fn document(
    site: &Site,
    chrome: Chrome<'_>,
    title: &str,
    news: Option<&str>,
    refusal: Option<&Refusal>,
    body: String,
) -> String {
    // As a child it would get a hydration marker, which a browser shows in the tab.
    let title = format!("{} · Countersign", html_escape::encode_text(title));
    let assets = site.asset_folder;

    let (class, frame, banner) = match chrome {
        Chrome::Bare => ("bare", brand(), None),
        Chrome::SignedIn { actor, counts, path, pause } => {
            let banner = pause.map(|pause| pause_banner(pause, actor, path));
            ("shell", sidebar(site, actor, counts, path), banner)
        }
    };
    let html = view! {
        <html lang="en">
            <head>
                <meta charset="utf-8" />
                <meta name="viewport" content="width=device-width, initial-scale=1" />
                <title inner_html=title></title>
                <link rel="stylesheet" href=format!("{assets}/app.css") />
                <link rel="icon" type="image/svg+xml" href=format!("{assets}/icon.svg") />
                <script type="module" src=format!("{assets}/boot.js")></script>
            </head>
            <body class=class>
                <a class="skip" href="#main">
                    "Skip to the content"
                </a>
                {frame}
                <main id="main" tabindex="-1">
                    {banner}
                    {news
                        .map(|news| {
                            view! {
                                <p class="news" role="status">
                                    {Icon::Check.view()}
                                    {news.to_owned()}
                                </p>
                            }
                        })}
                    {refusal.map(refusal_callout)}
                    <div class="stack" inner_html=body></div>
                </main>
            </body>
        </html>
    };
    format!("<!DOCTYPE html>{}", html.to_html())
}

fn pause_banner(pause: Pause, actor: &Actor, path: &str) -> AnyView {
    let cause = match pause.cause {
        PauseCause::Restored => "This database was restored from a backup. ",
        PauseCause::Moved => {
            "This database was moved to another, where changes made here do not arrive. "
        }
    };
    let onwards = (actor.must_be_admin_or_auditor().is_ok() && path != "/admin/resume")
        .then(|| link("/admin/resume", "See what waits, and resume"));
    view! {
        <Callout tone=Tone::Warning title="Publishing, mail and webhooks are paused">
            <p>{cause}"Approved requests wait until a superadmin resumes. "{onwards}</p>
        </Callout>
    }
    .into_any()
}

fn brand() -> AnyView {
    view! {
        <a class="brand" href="/">
            {Icon::Logo.view()}
            <span>"Countersign"</span>
        </a>
    }
    .into_any()
}

fn sidebar(site: &Site, actor: &Actor, counts: Counts, path: &str) -> AnyView {
    let section = match path.split('/').nth(1).unwrap_or_default() {
        "subjects"
            if path
                .split('/')
                .nth(2)
                .is_some_and(|name| name.ends_with("-value") || name.ends_with("-key")) =>
        {
            "topics"
        }
        "add-topic" | "unowned" | "links" => "topics",
        "namespaces" | "tags" => "rules",
        "subjects" | "add-shared" => "shared",
        section => section,
    };
    let navigation = navigation(section, counts, actor.must_be_admin_or_auditor().is_ok());
    let leave = if site.demo_accounts.is_empty() { "Sign out" } else { "Switch role" };
    view! {
        <header class="sidebar">
            {brand()} <QuickSearch />
            // On a wide screen the menu is always shown, and its button is not.
            <button class="button menu" popovertarget="menu">
                {Icon::Menu.view()}
                "Menu"
                {count_badge(counts.approvals)}
            </button>
            <div id="menu" popover="auto">
                {navigation}
                <form class="account" method="post" action="/sign-out">
                    <a href="/account" title="Your account">
                        {actor.name.clone()}
                    </a>
                    <button class="button quiet">{leave}</button>
                </form>
            </div>
        </header>
    }
    .into_any()
}

fn count_badge(count: i64) -> Option<AnyView> {
    let shown =
        if count < Counts::MOST { count.to_string() } else { format!("{}+", Counts::MOST - 1) };
    (count > 0).then(|| view! { <span class="count">{shown}</span> }.into_any())
}

fn navigation(section: &str, counts: Counts, oversees: bool) -> AnyView {
    let mut items = vec![
        ("Dashboard", "/", Icon::Dashboard, 0),
        ("Topics", "/topics", Icon::Topics, 0),
        ("Shared subjects", "/shared", Icon::Shared, 0),
        ("Approvals", "/approvals", Icon::Check, counts.approvals),
        ("My requests", "/my-requests", Icon::Request, 0),
        ("Promotions", "/promotions", Icon::Promote, 0),
        ("Drift", "/drift", Icon::Warning, counts.drift),
        ("Inbox", "/inbox", Icon::Inbox, counts.unread),
        ("Rules and tags", "/rules", Icon::Rules, 0),
        ("Teams", "/teams", Icon::Teams, 0),
    ];
    if oversees {
        items.extend([("Audit log", "/audit", Icon::Log, 0), ("Admin", "/admin", Icon::Admin, 0)]);
    }
    let item = |(label, href, icon, count): (&'static str, &'static str, Icon, i64)| {
        view! {
            <a href=href aria-current=(href.strip_prefix('/') == Some(section)).then_some("page")>
                {icon.view()}
                {label}
                {count_badge(count)}
            </a>
        }
    };
    view! { <nav aria-label="Main">{items.into_iter().map(item).collect_view()}</nav> }.into_any()
}
