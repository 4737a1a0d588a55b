//! Talks to schema registries, and holds a small one for trials.
//!
//! A [`Connector`] turns a [`Connection`] into a [`Client`], which is the same for every kind of
//! registry.

mod access;
mod client;
mod confluent;
mod connector;
mod data_contract;
mod error;
pub mod google;
mod http;
pub mod pubsub;
pub mod sandbox;
mod schemas;
pub mod wire;

pub use access::{Credentials, Transport};
pub use client::Client;
pub use confluent::{Config, Mode, context_of};
pub use connector::{Api, Connection, Connector, http_client, is_local, tls_provider};
pub use data_contract::DataContract;
pub use error::RegistryError;
pub use schemas::{DryRun, Proposal, Reference, StoredVersion};

type Result<T> = std::result::Result<T, RegistryError>;
