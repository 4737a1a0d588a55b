//! A small registry with Confluent's API and Pub/Sub's, for trials and tests. It has no authentication.

mod config;
mod content;
mod journal;
mod pubsub;
mod routes;
mod store;

use std::io;
use std::path::Path;

use self::journal::Journal;
use self::store::Store;

/// A registry that keeps its data in `folder`, or with `None` only in memory.
pub fn router(folder: Option<&Path>) -> io::Result<axum::Router> {
    let store = match folder {
        Some(folder) => {
            let (journal, changes) = Journal::open(folder)?;
            Store::replay(journal, changes)
        }
        None => Store::default(),
    };
    Ok(routes::router(store).merge(pubsub::router()))
}
