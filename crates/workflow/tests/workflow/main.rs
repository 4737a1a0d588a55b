//! User stories against a real database and real registries over HTTP. They run on SQLite, or on
//! the PostgreSQL server in `COUNTERSIGN_TEST_DATABASE_URL`. `scripts/test` does both.

#![allow(clippy::unwrap_used)]
#![recursion_limit = "256"]

mod accounts;
mod assigning;
mod auditing;
mod catalogue;
mod centre;
mod change_sets;
mod consumers;
mod conversation;
mod dashboard;
mod data_contracts;
mod dead_ends;
mod deprecating;
mod drift;
mod environments;
mod exceptions;
mod explaining;
mod formats;
mod house_rules;
mod identity_providers;
mod importing;
mod klaw;
mod layers;
mod linking;
mod main_job;
mod many_writers;
#[path = "../../../registry/tests/registry/mock_apicurio.rs"]
mod mock_apicurio;
mod modes;
mod namespaces;
mod one_person;
mod operating;
mod outages;
mod personal_data;
mod pipelines;
mod policy;
mod promoting;
mod pubsub;
mod releasing;
mod reorganising;
mod restoring;
mod rules;
mod searching;
mod setup_file;
mod sharing;
mod sign_offs;
mod sign_on;
mod stored_reads;
mod stored_samples;
mod support;
mod text_filters;
mod triage;
mod unassessable;
mod upgrading;
mod webhooks;
