use leptos::ev::DragEvent;
use leptos::html::Input;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Event, FileReader, HtmlInputElement};

use super::text_area;

/// The form's file field. It takes a dropped file too, and opens the file in the text area.
#[island]
pub fn FileDrop(max_bytes: f64, max_text_bytes: usize) -> impl IntoView {
    let input = NodeRef::<Input>::new();
    let hovering = RwSignal::new(false);
    let hint = RwSignal::new("A file is used instead of the text below.".to_owned());
    Effect::new(move || {
        hint.set("Or drop one here. Choose Avro IDL together with its imports.".to_owned())
    });

    let open_chosen =
        move || input.get().and_then(|input| open(input, (max_bytes, max_text_bytes), hint));
    let hover = move |event: DragEvent| {
        event.prevent_default();
        hovering.set(true);
    };
    let take = move |event: DragEvent| {
        event.prevent_default();
        hovering.set(false);
        if let (Some(input), Some(dropped)) = (input.get(), event.data_transfer()) {
            input.set_files(dropped.files().as_ref());
            open_chosen();
        }
    };
    view! {
        <div
            class="file-drop"
            class:hovering=hovering
            on:dragover=hover
            on:dragleave=move |_| hovering.set(false)
            on:drop=take
        >
            <label for="file">"Upload a file"</label>
            <input
                type="file"
                id="file"
                name="file"
                multiple
                node_ref=input
                on:change=move |_| {
                    open_chosen();
                }
            />
            <span class="muted" aria-live="polite">
                {hint}
            </span>
        </div>
    }
}

/// Moves the chosen file into the text area. One that is too long or not clean text stays in the
/// field, so that the server says what is wrong with it. So do several, which the server compiles.
fn open(
    input: HtmlInputElement,
    (max_bytes, max_text_bytes): (f64, usize),
    hint: RwSignal<String>,
) -> Option<()> {
    let files = input.files()?;
    if files.length() > 1 {
        hint.set(format!("These {} files are used instead of the text below.", files.length()));
        return None;
    }
    let file = files.get(0)?;
    let name = file.name();
    if file.size() > max_bytes {
        input.set_value("");
        hint.set(format!("{name} is too large. A schema is limited to 1 MiB."));
        return None;
    }
    hint.set(format!("{name} is used instead of the text below."));
    let reader = FileReader::new().ok()?;
    let finished = reader.clone();
    let show = Closure::once_into_js(move || {
        let text = finished.result().ok().and_then(|result| result.as_string());
        if let (Some(text), Some(area)) = (
            text.filter(|text| text.len() <= max_text_bytes && !text.contains(['\0', '\u{fffd}'])),
            text_area("schema"),
        ) {
            area.set_value(&text);
            let _ = Event::new("input").map(|typed| area.dispatch_event(&typed));
            input.set_value("");
            hint.set(format!("{name} is open below."));
        }
    });
    reader.set_onload(Some(show.unchecked_ref()));
    // It reads a byte-order mark, as the server does.
    reader.read_as_text(&file).ok()
}
