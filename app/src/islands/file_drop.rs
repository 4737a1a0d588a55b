use leptos::ev::DragEvent;
use leptos::html::Input;
use leptos::prelude::*;

/// The form's file field, which also takes a file dropped anywhere near it.
#[island]
pub fn FileDrop() -> impl IntoView {
    let input = NodeRef::<Input>::new();
    let hovering = RwSignal::new(false);
    let hint = RwSignal::new("A file replaces the text below.");
    Effect::new(move || hint.set("Or drop one here. It replaces the text below."));

    let hover = move |event: DragEvent| {
        event.prevent_default();
        hovering.set(true);
    };
    let take = move |event: DragEvent| {
        event.prevent_default();
        hovering.set(false);
        if let (Some(input), Some(dropped)) = (input.get(), event.data_transfer()) {
            input.set_files(dropped.files().as_ref());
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
            <input type="file" id="file" name="file" node_ref=input />
            <span class="muted">{hint}</span>
        </div>
    }
}
