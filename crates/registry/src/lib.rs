//! Talks to schema registries that speak Confluent's API, and holds a small one for trials.

mod client;
mod error;
pub mod sandbox;

pub use client::{Client, Connector, Credentials, DryRun, Proposal, Reference, StoredVersion};
pub use error::RegistryError;

const MEDIA_TYPE: &str = "application/vnd.schemaregistry.v1+json";
