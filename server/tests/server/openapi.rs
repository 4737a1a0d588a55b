//! The API is a promise, so a change to its description must be a deliberate one.

use serde_json::Value;

use crate::support::{Process, http};

const SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/server/openapi.snapshot");

pub async fn document(server: &Process) -> Value {
    http()
        .get(format!("{}/api/v1/openapi.json", server.url))
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap()
}

/// Each as a method and a path, such as `GET /topics`.
pub fn operations(document: &Value) -> impl Iterator<Item = (String, &Value)> {
    let paths = document["paths"].as_object().unwrap().iter();
    paths.flat_map(|(path, methods)| {
        methods
            .as_object()
            .unwrap()
            .iter()
            .map(move |(method, each)| (format!("{} {path}", method.to_uppercase()), each))
    })
}

#[tokio::test]
async fn the_document_is_as_in_its_snapshot() {
    let folder = tempfile::tempdir().unwrap();
    let document = document(&Process::start(folder.path(), "serve")).await;
    assert_eq!(document["openapi"], "3.1.0");
    // A line for each, so that a diff names what changed.
    let schemas = document["components"]["schemas"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, each)| (name.clone(), each));
    let lines: Vec<String> =
        operations(&document).chain(schemas).map(|(name, each)| format!("{name} {each}")).collect();
    if std::env::var_os("COUNTERSIGN_UPDATE_SNAPSHOT").is_some() {
        std::fs::write(SNAPSHOT, lines.join("\n") + "\n").unwrap();
    }
    let snapshot = std::fs::read_to_string(SNAPSHOT).unwrap();
    let changed = lines.iter().find(|line| !snapshot.lines().any(|old| old == *line));
    assert_eq!(
        (changed, lines.len()),
        (None, snapshot.lines().count()),
        "if that is meant, set COUNTERSIGN_UPDATE_SNAPSHOT"
    );
}
