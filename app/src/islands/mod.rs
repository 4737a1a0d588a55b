//! The parts of a page that run in the browser. Each improves on something that works without it.

mod editor;
mod file_drop;
mod live_status;
mod quick_search;
mod sync_progress;

pub use editor::{Checked, Editor};
pub use file_drop::FileDrop;
pub use live_status::LiveStatus;
pub use quick_search::QuickSearch;
pub use sync_progress::SyncProgress;

/// A text area of the plain form around an island.
fn text_area(id: &str) -> Option<web_sys::HtmlTextAreaElement> {
    wasm_bindgen::JsCast::dyn_into(leptos::prelude::document().get_element_by_id(id)?).ok()
}

/// Loads the page again, unless someone is typing on it. Returns whether it did.
fn reload_if_idle() -> bool {
    use leptos::prelude::{document, location};

    let is_typing = document()
        .query_selector("main :is(textarea, input):focus")
        .is_ok_and(|box_| box_.is_some());
    if !is_typing {
        let address = [location().pathname(), location().search()].map(Result::unwrap_or_default);
        // Not a reload, which would send a refused form again.
        let _ = location().replace(&address.concat());
    }
    !is_typing
}
