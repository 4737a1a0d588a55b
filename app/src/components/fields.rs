//! Form fields. Each fills itself with what was sent, and shows the refusal that blames it.

use std::sync::Arc;

use leptos::prelude::*;

use super::rich;
use crate::web::{Form, PageId};

/// Values and their labels.
pub type Choices = Vec<(String, String)>;

/// Choices whose labels are their values.
pub fn choices(names: impl IntoIterator<Item = impl Into<String>>) -> Choices {
    names.into_iter().map(Into::into).map(|name| (name.clone(), name)).collect()
}

pub fn labelled<const N: usize>(choices: [(&str, &str); N]) -> Choices {
    choices.map(|(value, label)| (value.to_owned(), label.to_owned())).into()
}

/// Puts an empty choice first.
pub fn with_any(label: &str, mut choices: Choices) -> Choices {
    choices.insert(0, (String::new(), label.to_owned()));
    choices
}

/// What all kinds of field have in common.
struct Frame {
    name: &'static str,
    value: String,
    error: Option<String>,
}

impl Frame {
    fn new(name: &'static str, also_blamed_as: &[&str], initial: String) -> Self {
        let form: Arc<Form> = use_context().unwrap_or_default();
        let blames = |field: &str| field == name || also_blamed_as.contains(&field);
        let refusal = form.claim_refusal(|refusal| refusal.field.is_some_and(blames));
        Self {
            name,
            value: form.sent(name).map_or(initial, str::to_owned),
            error: refusal.map(|refusal| refusal.message.clone()),
        }
    }

    fn invalid(&self) -> Option<&'static str> {
        self.error.as_ref().map(|_| "true")
    }

    fn note_id(&self) -> String {
        format!("{}-note", self.name)
    }

    fn around(self, label: &'static str, hint: &'static str, control: AnyView) -> AnyView {
        view! {
            <div class="field">
                <label for=self.name>{label}</label>
                {control}
                <div id=self
                    .note_id()>
                    {self
                        .error
                        .as_deref()
                        .map(|error| {
                            view! {
                                <p class="error" role="alert">
                                    {rich(error)}
                                </p>
                            }
                        })} {(!hint.is_empty()).then(|| view! { <p class="hint">{rich(hint)}</p> })}
                </div>
            </div>
        }
        .into_any()
    }
}

#[component]
pub fn Field(
    name: &'static str,
    label: &'static str,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional, into)] value: String,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] required: bool,
) -> impl IntoView {
    let frame = Frame::new(name, &[], value);
    let control = view! {
        <input
            type=kind
            id=name
            name=name
            // A secret is never sent back.
            value=(kind != "password").then(|| frame.value.clone())
            placeholder=placeholder
            autocomplete=autocomplete
            required=required
            autofocus=frame.error.is_some()
            aria-invalid=frame.invalid()
            aria-describedby=frame.note_id()
        />
    };
    frame.around(label, hint, control.into_any())
}

#[component]
pub fn TextArea(
    name: &'static str,
    label: &'static str,
    #[prop(optional, into)] value: String,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] also_blamed_as: &'static [&'static str],
    #[prop(optional)] code: bool,
    #[prop(optional)] rows: Option<u8>,
    /// It is then never sent back.
    #[prop(optional)]
    secret: bool,
    /// What lies behind the text.
    #[prop(optional)]
    behind: Option<AnyView>,
) -> impl IntoView {
    let frame = Frame::new(name, also_blamed_as, value);
    // Leptos does not escape a text area's children, and browsers drop its first line break.
    let text = format!("\n{}", html_escape::encode_text(if secret { "" } else { &frame.value }));
    let control = view! {
        <textarea
            id=name
            name=name
            class=code.then_some("code")
            rows=rows.unwrap_or(if code { 20 } else { 3 })
            spellcheck=code.then_some("false")
            data-secret=secret
            autofocus=frame.error.is_some()
            aria-invalid=frame.invalid()
            aria-describedby=frame.note_id()
            inner_html=text
        />
    };
    let control = match behind {
        Some(behind) => view! { <div class="editor">{behind}{control}</div> }.into_any(),
        None => control.into_any(),
    };
    frame.around(label, hint, control)
}

/// Takes several files, or a folder with all that is in it.
#[component]
pub fn FileField(
    name: &'static str,
    label: &'static str,
    hint: &'static str,
    #[prop(optional)] folder: bool,
) -> impl IntoView {
    let frame = Frame::new(name, &[], String::new());
    let control = view! {
        <input
            type="file"
            id=name
            name=name
            multiple
            autofocus=frame.error.is_some()
            aria-invalid=frame.invalid()
            aria-describedby=frame.note_id()
        />
    };
    frame.around(label, hint, control.attr("webkitdirectory", folder).into_any())
}

#[component]
pub fn Select(
    name: &'static str,
    label: &'static str,
    choices: Choices,
    #[prop(optional, into)] value: String,
    #[prop(optional)] hint: &'static str,
    /// Whether the page shows a preview of the choice, which a new choice must renew.
    #[prop(optional)]
    previewed: bool,
) -> impl IntoView {
    let frame = Frame::new(name, &[], value);
    let option = |(value, label): (String, String)| {
        let selected = value == frame.value;
        view! {
            <option value=value selected=selected>
                {label}
            </option>
        }
    };
    let options = choices.into_iter().map(option).collect_view();
    let control = view! {
        <select
            id=name
            name=name
            data-previewed=previewed
            aria-invalid=frame.invalid()
            aria-describedby=frame.note_id()
        >
            {options}
        </select>
    };
    frame.around(label, hint, control.into_any())
}

pub fn checkbox(name: impl Into<String>, label: impl IntoView + 'static, checked: bool) -> AnyView {
    view! {
        <label class="tick">
            <input type="checkbox" name=name.into() checked=checked />
            <span>{label}</span>
        </label>
    }
    .into_any()
}

/// Submits its form, and tells the handler `does`.
#[component]
pub fn Button(
    #[prop(into)] label: String,
    #[prop(optional)] does: &'static str,
    /// `primary`, `danger` or `quiet`.
    #[prop(optional)]
    look: &'static str,
    #[prop(optional)] disabled: bool,
) -> impl IntoView {
    view! {
        {use_context().map(|PageId(id)| hidden(PageId::FIELD, id))}
        <button class=format!("button {look}") name="do" value=does disabled=disabled>
            {label}
        </button>
    }
}

/// A button for what cannot be undone. It opens to say what will happen, and asks again.
#[component]
pub fn Confirm(
    label: &'static str,
    does: &'static str,
    warning: &'static str,
    /// Hidden fields.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    view! {
        <details class="confirm">
            <summary class="button danger">{label}</summary>
            <form class="stack" method="post">
                {children.map(|children| children())}
                <p>{warning}</p>
                <Button label="Yes, do it" does look="danger" />
            </form>
        </details>
    }
}

pub fn hidden(name: impl Into<String>, value: impl ToString) -> AnyView {
    view! { <input type="hidden" name=name.into() value=value.to_string() /> }.into_any()
}

/// The fields that narrow a list. They live in the URL.
#[component]
pub fn Filters(
    #[prop(default = "Filter")] button: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <form class="filters" role="search">
            {children()}
            <button class="button">{button}</button>
        </form>
    }
}
