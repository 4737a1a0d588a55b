//! The real binary, through its command line and its API.

#![allow(clippy::unwrap_used)]

mod access;
mod api;
mod check;
mod check_folders;
mod gateway;
mod importing;
mod limits;
mod messages;
mod observing;
mod openapi;
mod operating;
mod outages;
mod pages;
mod pipeline;
mod pipeline_examples;
mod postgres;
mod pull_trees;
mod repositories;
mod sign_off;
mod soak;
mod support;
mod upgrading;
