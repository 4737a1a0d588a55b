//! The search box of every page. `/` goes to it, matches appear while typing, and the arrow keys walk
//! through them. Enter in the box opens the page of all matches, as it does without script.

use std::time::Duration;

use leptos::ev::{FocusEvent, KeyboardEvent, keydown};
use leptos::html::{Form, Input};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

const PAUSE: Duration = Duration::from_millis(120);

/// As HTML, from the code that renders the search page.
#[server(prefix = "/fn", endpoint = "quick-search")]
async fn first_matches(text: String) -> Result<String, ServerFnError> {
    let workflow = crate::web::workflow_of_caller()?;
    let found = crate::pages::first_matches(&workflow, &text).await;
    found.map_err(|fault| ServerFnError::new(crate::log_fault(&fault)))
}

#[island]
pub fn QuickSearch() -> impl IntoView {
    let (form, input) = (NodeRef::<Form>::new(), NodeRef::<Input>::new());
    let matches = RwSignal::new(String::new());
    let typed = move || input.get_untracked().map(|input| input.value()).unwrap_or_default();
    let look = move || {
        let text = typed();
        let ask = async move {
            if typed() == text {
                let found = first_matches(text.clone()).await.unwrap_or_default();
                // An answer about an older text is dropped.
                if typed() == text {
                    matches.set(found);
                }
            }
        };
        set_timeout(move || spawn_local(ask), PAUSE);
    };
    let enter = move || drop(input.get_untracked().map(|input| input.focus()));
    Effect::new(move || {
        if !typed().is_empty() {
            look();
        }
        window_event_listener(keydown, move |event| {
            if event.key() == "/"
                && !event.ctrl_key()
                && !event.meta_key()
                && !is_in_a_field(&event)
            {
                event.prevent_default();
                enter();
            }
        });
    });
    let on_key = move |event: KeyboardEvent| {
        match event.key().as_str() {
            "ArrowDown" => walk(form, 1),
            "ArrowUp" => walk(form, -1),
            "Escape" => {
                enter();
                matches.set(String::new());
            }
            _ => return,
        }
        event.prevent_default();
    };
    let on_leave = move |event: FocusEvent| {
        let next = event.related_target().and_then(|next| next.dyn_into::<Element>().ok());
        if !form.get_untracked().is_some_and(|form| form.contains(next.as_deref())) {
            matches.set(String::new());
        }
    };
    view! {
        <form
            class="quick-search"
            role="search"
            aria-label="Everything"
            action="/search"
            node_ref=form
            on:keydown=on_key
            on:focusout=on_leave
        >
            <input
                type="search"
                name="q"
                aria-label="Quick find"
                placeholder="Topic, field or #"
                aria-keyshortcuts="/"
                autocomplete="off"
                node_ref=input
                on:input=move |_| look()
            />
            <kbd aria-hidden="true">"/"</kbd>
            // It can take the focus, since Safari gives a clicked link none.
            <div class="matches" tabindex="-1" aria-live="polite" inner_html=matches></div>
        </form>
    }
}

fn is_in_a_field(event: &KeyboardEvent) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|target| target.matches("input, textarea, select") == Ok(true))
}

/// Moves the focus round the box and its matches.
fn walk(form: NodeRef<Form>, by: isize) {
    let Some(Ok(stops)) = form.get_untracked().map(|form| form.query_selector_all("input, a"))
    else {
        return;
    };
    let stops: Vec<HtmlElement> =
        (0..stops.length()).filter_map(|index| stops.item(index)?.dyn_into().ok()).collect();
    let here = stops.iter().position(|stop| stop.matches(":focus") == Ok(true)).unwrap_or(0);
    let next = (here + stops.len()).wrapping_add_signed(by).checked_rem(stops.len());
    next.and_then(|next| stops.get(next)?.focus().ok());
}
