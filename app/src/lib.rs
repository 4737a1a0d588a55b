//! The pages. They are rendered on the server, and every action is a plain form. Only
//! [`islands`] is also compiled for the browser.

#![recursion_limit = "256"]

#[cfg(feature = "ssr")]
mod components;
pub mod islands;
#[cfg(feature = "ssr")]
mod pages;
#[cfg(feature = "ssr")]
mod web;

#[cfg(feature = "ssr")]
pub use {
    pages::router,
    web::{DemoAccount, MAX_BODY_BYTES, REQUEST_ID, Site, log_fault},
};

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
