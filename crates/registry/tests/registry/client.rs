//! The client against a working registry: the one in `COUNTERSIGN_TEST_REGISTRY_URL`, or else
//! the sandbox. Each test makes a subject of its own.

use std::time::SystemTime;

use countersign_registry::{Client, DryRun, Proposal, RegistryError};
use countersign_schema::{Format, Level};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use crate::{client, http, start_sandbox, stock};

const OPTIONAL: &str = r#",{"name":"qty","type":"int","default":0}"#;
const REQUIRED: &str = r#",{"name":"qty","type":"int"}"#;

async fn subject_at(name: &str, level: Option<Level>) -> (String, Client, String) {
    let url = match std::env::var("COUNTERSIGN_TEST_REGISTRY_URL") {
        Ok(url) => url.trim_end_matches('/').to_owned(),
        Err(_) => start_sandbox(None).await,
    };
    let subject =
        format!("countersign-test-{}-{name}", SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos());
    if let Some(level) = level {
        let config = format!("{url}/config/{}", utf8_percent_encode(&subject, NON_ALPHANUMERIC));
        let reply =
            http().put(config).json(&json!({ "compatibility": level })).send().await.unwrap();
        reply.error_for_status().unwrap();
    }
    (url.clone(), client(&url), subject)
}

#[tokio::test]
async fn a_first_version_passes_is_registered_and_reads_back() {
    let (_, registry, subject) = subject_at("first", None).await;
    assert!(registry.version_numbers(&subject).await.unwrap().is_empty());
    assert_eq!(registry.lookup(&subject, &stock("")).await.unwrap(), None);
    let level = registry.level(&subject).await.unwrap();
    assert!(level.is_some(), "the global level stands in");
    assert_eq!(registry.dry_run(&subject, &stock(""), level, &[]).await, Ok(DryRun::Passes));

    let stored = registry.register(&subject, &stock("")).await.unwrap();
    assert_eq!((stored.version, stored.format().as_str()), (1, "avro"));
    assert_eq!(registry.versions(&subject, &[1]).await.unwrap(), [stored]);
    assert!(registry.subjects().await.unwrap().contains(&subject));
}

#[tokio::test]
async fn a_breaking_change_fails_the_dry_run_and_the_push() {
    let (_, registry, subject) = subject_at("breaking", Some(Level::Backward)).await;
    registry.register(&subject, &stock("")).await.unwrap();
    let answer = registry.dry_run(&subject, &stock(REQUIRED), Some(Level::Backward), &[1]).await;
    assert!(matches!(answer, Ok(DryRun::Fails(_))), "{answer:?}");
    let push = registry.register(&subject, &stock(REQUIRED)).await;
    assert!(matches!(push, Err(RegistryError::Incompatible(_))), "{push:?}");
}

#[tokio::test]
async fn a_transitive_level_reaches_past_the_latest_version() {
    for (level, passes) in [(Level::Backward, true), (Level::BackwardTransitive, false)] {
        let (_, registry, subject) = subject_at("transitive", Some(level)).await;
        registry.register(&subject, &stock("")).await.unwrap();
        registry.register(&subject, &stock(OPTIONAL)).await.unwrap();
        assert_eq!(registry.level(&subject).await, Ok(Some(level)));
        let answer = registry.dry_run(&subject, &stock(REQUIRED), Some(level), &[1, 2]).await;
        assert_eq!(answer.unwrap() == DryRun::Passes, passes, "{level}");
    }
}

#[tokio::test]
async fn registering_an_old_schema_again_adds_nothing() {
    let (_, registry, subject) = subject_at("again", None).await;
    registry.register(&subject, &stock("")).await.unwrap();
    registry.register(&subject, &stock(OPTIONAL)).await.unwrap();
    assert_eq!(registry.register(&subject, &stock("")).await.unwrap().version, 1);
    assert_eq!(registry.version_numbers(&subject).await.unwrap(), [1, 2]);
}

#[tokio::test]
async fn awkward_subject_names_round_trip() {
    let (_, registry, subject) = subject_at("a/b c+d%25?größe#", None).await;
    registry.register(&subject, &stock("")).await.unwrap();
    assert!(registry.subjects().await.unwrap().contains(&subject));
}

#[tokio::test]
async fn comments_stay_behind_and_an_invalid_schema_is_called_so() {
    let (_, registry, subject) = subject_at("invalid", None).await;
    let push = registry.register(&subject, &Proposal::new(Format::Avro, "\"strng\"")).await;
    assert!(matches!(push, Err(RegistryError::Invalid(_))), "{push:?}");
    let commented = Proposal::new(Format::Avro, "/* licence */ \"string\"");
    assert_eq!(registry.register(&subject, &commented).await.unwrap().schema, "\"string\"");
}

#[tokio::test]
async fn a_deleted_subject_is_not_taken_for_a_denial() {
    let (url, registry, subject) = subject_at("deleted", None).await;
    registry.register(&subject, &stock("")).await.unwrap();
    for query in ["", "?permanent=true"] {
        let reply = http().delete(format!("{url}/subjects/{subject}{query}")).send().await.unwrap();
        reply.error_for_status().unwrap();
        assert!(registry.version_numbers(&subject).await.unwrap().is_empty());
        assert_eq!(registry.confirm_deleted(&subject).await, Ok(()));
    }
}

#[tokio::test]
async fn a_subject_s_own_level_is_set_and_then_inherited_again() {
    let (_, registry, subject) = subject_at("own-level", None).await;
    registry.register(&subject, &stock("")).await.unwrap();
    // Taking away a level that is not there is no error, since a restore may be repeated.
    for level in [Some(Level::None), None, None] {
        registry.set_level(&subject, level).await.unwrap();
        assert_eq!(registry.own_level(&subject).await.unwrap(), level);
    }
    assert_eq!(registry.level(&subject).await, registry.global_level().await);
}

#[tokio::test]
async fn deleting_a_version_is_soft_and_can_be_repeated() {
    let (_, registry, subject) = subject_at("delete", None).await;
    let first = registry.register(&subject, &stock("")).await.unwrap().version;
    assert!(registry.referring_to(&subject, first).await.unwrap().is_empty());
    for _ in 0..2 {
        registry.delete_version(&subject, first).await.unwrap();
    }
    assert!(registry.version_numbers(&subject).await.unwrap().is_empty());
    assert_eq!(registry.register(&subject, &stock(OPTIONAL)).await.unwrap().version, 2);
}
