//! A small form beside what it answers. A page can have many, and only the one that was sent gets
//! its text and its refusal back.

use std::sync::Arc;

use leptos::prelude::*;

use super::{hidden, rich};
use crate::web::Form;

/// The field that has its text.
pub const REPLY: &str = "reply";

#[component]
pub fn ReplyBox(
    #[prop(into)] summary: String,
    /// Of the text area, for screen readers.
    #[prop(into)]
    label: String,
    /// Hidden fields, which together tell it from the page's other boxes.
    about: Vec<(&'static str, String)>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(optional)] open: bool,
    /// Its buttons.
    children: Children,
) -> impl IntoView {
    let form: Arc<Form> = use_context().unwrap_or_default();
    let is_this_one = about.iter().all(|(name, value)| form.sent(name) == Some(value));
    let typed = form.sent(REPLY).filter(|_| is_this_one);
    let error = form
        .claim_refusal(|refusal| {
            typed.is_some() && matches!(refusal.field, Some("reason" | "body"))
        })
        .map(|refusal| {
            view! {
                <p class="error" role="alert">
                    {rich(&refusal.message)}
                </p>
            }
        });
    let (is_open, is_wrong) = (open || typed.is_some(), error.is_some());
    let text = format!("\n{}", html_escape::encode_text(typed.unwrap_or_default()));
    view! {
        <details class="reply" open=is_open>
            <summary>{summary}</summary>
            <form class="stack" method="post">
                {about.into_iter().map(|(name, value)| hidden(name, value)).collect_view()}
                <textarea
                    name=REPLY
                    rows="2"
                    aria-label=label
                    placeholder=placeholder
                    autofocus=is_wrong
                    aria-invalid=is_wrong.then_some("true")
                    inner_html=text
                ></textarea>
                {error}
                {children()}
            </form>
        </details>
    }
}
