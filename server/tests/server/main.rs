//! The real binary, through its command line and its API.

#![allow(clippy::unwrap_used)]

mod api;
mod check;
mod importing;
mod messages;
mod observing;
mod openapi;
mod operating;
mod pipeline;
mod postgres;
mod sign_off;
mod support;
