use countersign_registry::{Proposal, Reference};
use countersign_schema::{Format, Grade};
use countersign_workflow::Code;
use countersign_workflow::repository::Cause;

use super::*;
use crate::support::Refused;

#[tokio::test]
async fn onboarding_takes_one_submission_and_one_approval_by_each_team() {
    let repository = Repository::new().await;
    let checked = repository.check().await;
    assert_eq!((checked.changed.len(), checked.is_compatible()), (5, true));
    assert_eq!(checked.changed.iter().filter(|each| each.is_new).count(), 4);
    assert!(repository.shop.app.topic("traces").await.is_err(), "a check adds nothing");

    let set = repository.submit().await;
    assert_eq!(repository.shop.app.topic("traces").await.unwrap().team, "Orders");
    assert_eq!(repository.shop.mailed("Review requested").await.len(), 6, "one for each address");
    repository.see_through(&set).await;

    assert_eq!(repository.held().await, [1; 5]);
    let stored = repository.shop.dev.get("/subjects/traces-value/versions/1").await;
    let reference = |path| serde_json::json!({ "name": path, "subject": path, "version": 1 });
    assert_eq!(stored["references"], serde_json::json!([reference(COMMON), reference(RESOURCE)]));
    assert!(matches!(repository.submit_to("DEV").await.unwrap(), SetSubmission::Published));
    assert!(repository.shop.drift().await.is_empty());
}

#[tokio::test]
async fn a_new_shared_type_is_checked_together_with_the_files_that_use_it() {
    let (mut repository, _) = Repository::onboarded().await;
    repository.edit(COMMON, "2; }", "2; }\nmessage Tenant { string id = 1; }");
    for file in ["traces.proto", "metrics.proto"] {
        repository.edit(file, "tag = 2;", "tag = 2; Tenant tenant = 3;");
    }
    let checked = repository.check().await;
    assert_eq!((checked.verdict().grade, checked.unchanged), (Grade::Safe, 1));
    let cause = |name| checked.changed.iter().find(|each| each.subject == name).unwrap().cause;
    assert_eq!((cause(COMMON), cause(RESOURCE)), (Cause::Edited, Cause::ImportChanged));

    repository.see_through(&repository.submit().await).await;
    assert_eq!(repository.held().await, [2, 2, 1, 2, 2], "logs uses nothing that changed");
    assert!(repository.check().await.changed.is_empty());
}

#[tokio::test]
async fn a_new_topic_is_checked_against_the_links_that_its_name_will_fall_under() {
    let repository = Repository::new().await;
    let (shop, role) = (&repository.shop, LinkRole::Consumer);
    let own = proto(&[], "message Span { string name = 7; }");
    let (scope, contract) = (Scope::Prefix("tra"), crate::support::schema(&own));
    let link = NewLink { scope, environment: "DEV", team: "Analytics", role, contract };
    shop.app.add_link(&repository.analyst, &link).await.unwrap();

    let checked = repository.check().await.verdict();
    assert_eq!(checked.grade, Grade::Breaking);
    let filed = shop.app.change_set_review(repository.submit().await.id).await.unwrap();
    assert_eq!(checked, filed.verdict);
}

#[tokio::test]
async fn a_comment_in_an_import_gives_no_other_file_a_version() {
    let (mut repository, _) = Repository::onboarded().await;
    repository.edit(COMMON, "message Tag", "// A key and its value.\nmessage Tag");
    let set = repository.see_through(&repository.submit().await).await;
    assert_eq!(subjects(&set), [COMMON]);
    assert!(repository.check().await.changed.is_empty());

    repository.edit("logs.proto", "tag = 2;", "tag = 2; string level = 3;");
    repository.see_through(&repository.submit().await).await;
    assert_eq!(repository.held().await, [2, 2, 2, 1, 1]);
}

#[tokio::test]
async fn a_topic_gets_a_version_when_a_type_that_it_uses_changes() {
    let (mut repository, _) = Repository::onboarded().await;
    repository.edit(COMMON, "value = 2;", "value = 2; string unit = 3;");
    repository.see_through(&repository.submit().await).await;
    assert_eq!(repository.held().await, [2; 5]);
}

#[tokio::test]
async fn submitting_again_revises_the_set_and_keeps_the_approvals_of_what_is_the_same() {
    let (mut repository, _) = Repository::onboarded().await;
    repository.add_a_feature();
    let first = repository.submit().await;
    repository.approve(&repository.shop.owner, &first).await.unwrap();
    assert!(matches!(repository.submit_to("DEV").await.unwrap(), SetSubmission::Unchanged(_)));

    repository.edit("logs.proto", "string tenant", "string tenant_id");
    repository.edit("metrics.proto", " string tenant = 3;", "");
    let second = repository.submit().await;
    assert_eq!((second.id, subjects(&second)), (first.id, vec!["logs-value", "traces-value"]));
    assert_eq!(repository.approve(&repository.analyst, &first).await.code(), Code::StaleRevision);

    repository.approve(&repository.analyst, &second).await.unwrap();
    assert_eq!(repository.work(&second).await.state(), State::Published);
    assert_eq!(repository.held().await, [1, 1, 2, 1, 2]);
}

#[tokio::test]
async fn changes_that_were_asked_for_can_be_made_in_another_file() {
    let (mut repository, _) = Repository::onboarded().await;
    repository.add_a_feature();
    let (set, Shop { app, owner, .. }) = (repository.submit().await, &repository.shop);
    app.ask_for_changes_to_change_set(owner, set.id, "Rename it in traces.", None).await.unwrap();

    repository.edit("traces.proto", "string tenant", "string tenant_id");
    repository.see_through(&repository.submit().await).await;
}

#[tokio::test]
async fn nobody_else_s_open_set_is_revised_unless_it_is_named() {
    let (mut repository, _) = Repository::onboarded().await;
    repository.add_a_feature();
    let set = repository.submit().await;
    repository.edit("traces.proto", "string tenant", "string tenant_id");
    let new = NewChangeSet { environment: "DEV", ..Default::default() };
    let Shop { colleague, outsider, .. } = &repository.shop;
    assert_eq!(repository.submit_as(colleague, new).await.code(), Code::RequestAlreadyOpen);

    let named = NewChangeSet { revises: Some(set.id), ..new };
    assert_eq!(repository.submit_as(outsider, named).await.code(), Code::Forbidden);
    let revised = repository.submit_as(colleague, named).await.unwrap();
    let refusal = repository.approve(colleague, revised.change_set().unwrap()).await.refusal();
    assert!(refusal.message.contains("author"), "{}", refusal.message);
}

#[tokio::test]
async fn a_break_behind_an_unpublished_import_is_refused_before_anything_is_added() {
    let (mut repository, _) = Repository::onboarded().await;
    repository.edit(COMMON, "2; }", "2; }\nmessage Tenant { string id = 1; }");
    repository.edit("traces.proto", "Tag tag = 2;", "int64 tag = 2; Tenant tenant = 3;");
    let manifest = repository.files.get_mut("countersign.toml").unwrap();
    manifest.push_str("\"events-value\" = \"proto/logs.proto\"\n");
    assert!(!repository.check().await.is_compatible());
    let refusal = repository.submit_to("DEV").await.refusal();
    assert_eq!(refusal.code, Code::SchemaIncompatible);
    assert!(refusal.message.starts_with("`proto/traces.proto`"), "{}", refusal.message);
    assert!(repository.shop.app.topic("events").await.is_err());

    let forced =
        NewChangeSet { environment: "DEV", force: Some("Nobody reads it."), ..Default::default() };
    let set = repository.submit_as(&repository.shop.author, forced).await.unwrap();
    let set = repository.see_through(set.change_set().unwrap()).await;
    let forced = set.members().filter(|each| each.force_reason.is_some());
    assert_eq!(Vec::from_iter(forced.map(|each| each.subject.name.as_str())), ["traces-value"]);
}

#[tokio::test]
async fn a_member_adds_no_subject_for_another_team() {
    let repository = Repository::new().await;
    let new = NewChangeSet { environment: "DEV", ..Default::default() };
    assert_eq!(repository.submit_as(&repository.analyst, new).await.code(), Code::Forbidden);
}

#[tokio::test]
async fn files_that_a_registry_held_before_the_import_count_as_unchanged() {
    let mut repository = Repository::new().await;
    let Shop { app, admin, dev, .. } = &repository.shop;
    let references = [COMMON, RESOURCE].map(|path| Reference {
        name: path.into(),
        subject: path.into(),
        version: 1,
    });
    for (subject, file, imports) in [
        (COMMON, COMMON, 0),
        (RESOURCE, RESOURCE, 1),
        ("traces-value", "traces.proto", 2),
        ("metrics-value", "metrics.proto", 2),
    ] {
        let proposal = Proposal::new(Format::Protobuf, &repository.files[&format!("proto/{file}")]);
        let proposal = proposal.referring_to(&references[..imports]);
        dev.client.register(subject, &proposal).await.unwrap();
    }
    repository.shop.sync("DEV").await;
    for shared in [COMMON, RESOURCE] {
        app.assign_shared_subject(admin, shared, "Orders").await.unwrap();
    }
    app.assign_topic(admin, "traces", "Orders").await.unwrap();
    repository.edit("traces.proto", "tag = 2;", "tag = 2; string name = 3;");
    let set = repository.see_through(&repository.submit().await).await;
    assert_eq!(subjects(&set), ["logs-value", "traces-value"]);
}
