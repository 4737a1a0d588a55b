//! The set-up as one document.

use countersign_workflow::catalog::{Access, NamespaceMode, Policy};
use countersign_workflow::manage::{Applied, NewUser, Setup};
use countersign_workflow::queries::AuditFilter;
use countersign_workflow::{Code, Result};
use serde_json::{Value, json};

use crate::support::{Installation, Refused, Shop, order};

async fn apply(shop: &Shop, setup: &Value, is_dry_run: bool) -> Result<Applied> {
    let setup: Setup = serde_json::from_value(setup.clone()).unwrap();
    shop.app.apply_setup(&shop.admin, &setup, is_dry_run, false).await
}

fn changes(applied: Result<Applied>) -> Vec<String> {
    let changes = applied.unwrap().changes.into_iter();
    changes.map(|it| format!("{} {} {}", it.action, it.what, it.details.join("; "))).collect()
}

#[tokio::test]
async fn an_export_sets_up_an_empty_installation() {
    let shop = Shop::open().await;
    shop.namespace("orders.", "Orders", NamespaceMode::Observed).await;
    let additional_reviewers = Some("Analytics".to_owned());
    shop.set_policy("PRD", Policy { approvals: 2, additional_reviewers, ..Policy::default() })
        .await;
    let mut exported = shop.app.export_setup(&shop.auditor).await.unwrap();
    exported.environments.as_mut().unwrap().reverse();

    let empty = Installation::new().await;
    let app = empty.start().await;
    let admin = NewUser { name: "owner", email: "owner@shop.example", access: Access::Superadmin };
    app.operator_create_user(&admin, None).await.unwrap();
    let admin = app.operator_act_as("owner").await.unwrap();
    let applied = app.apply_setup(&admin, &exported, false, false).await.unwrap();
    assert_eq!(applied.changes.len(), 6);
    assert!(
        applied
            .notes
            .contains(&"`author` has no account yet, and so was not added to Orders.".to_owned())
    );
    let copy = app.export_setup(&admin).await.unwrap();
    exported.environments.as_mut().unwrap().reverse();
    assert_eq!(
        (copy.environments, copy.namespaces),
        (exported.environments.clone(), exported.namespaces.clone())
    );
    assert_eq!(app.apply_setup(&admin, &exported, false, false).await.unwrap().changes, []);
}

#[tokio::test]
async fn a_dry_run_says_what_the_real_run_does_and_a_second_run_does_nothing() {
    let shop = Shop::open().await;
    shop.namespace("old.", "Orders", NamespaceMode::Reviewed).await;
    let file = json!({
        "teams": [{ "name": "analytics", "leads": ["Outsider", "owner"] }],
        "environments": [{ "name": "dev", "url": format!("{}/", shop.dev.url), "policy": { "approvals": 2 } }],
        "namespaces": [{ "prefix": "orders*", "team": "orders" }],
        "rules": [{ "namespace": "orders*", "kind": "formats", "value": "Protobuf AVRO", "enforcement": "advice" }],
        "tags": [{ "tag": "pii", "team": "analytics" }],
    });
    let expected = [
        r#"change team `Analytics` email "analytics@shop.example" → none; leads none → ["outsider","owner"]; members ["outsider"] → none"#,
        "change environment `DEV` policy.approvals 1 → 2",
        r#"add namespace `orders*` mode "reviewed"; team "Orders""#,
        r#"add rule `formats` for `orders*` enforcement "advice"; value "avro, protobuf""#,
        r#"add tag `PII` team "Analytics""#,
        "remove namespace `old.*` ",
    ];
    let before = shop.installation.backup().await;
    assert_eq!(changes(apply(&shop, &file, true).await), expected);
    assert_eq!(shop.installation.backup().await, before);
    assert_eq!(changes(apply(&shop, &file, false).await), expected);

    let log = shop.audit(AuditFilter::default()).await;
    let again = apply(&shop, &file, false).await.unwrap();
    assert_eq!(again.changes, []);
    assert!(again.notes[0].ends_with("stay until you remove them: Orders."));
    assert_eq!(shop.audit(AuditFilter::default()).await, log);
}

#[tokio::test]
async fn one_mistake_or_one_unconfirmed_release_stops_the_whole_file() {
    let shop = Shop::open().await;
    let team = json!({ "name": "New" });
    let wrong = json!({ "teams": [team], "namespaces": [{ "prefix": "a.", "team": "Nobody" }] });
    assert_eq!(
        apply(&shop, &wrong, false).await.refusal().message,
        "`a.`: There is no team `Nobody`."
    );
    let twice = json!({ "teams": [team, { "name": "new" }] });
    assert!(apply(&shop, &twice, false).await.refusal().message.contains("twice"));

    let waiting = shop.pending(&order(0)).await;
    let lax = json!({ "teams": [team], "environments": [{ "name": "DEV", "url": shop.dev.url, "policy": { "approvals": 0 } }] });
    assert!(
        apply(&shop, &lax, true).await.unwrap().notes[0]
            .starts_with(&format!("Request #{}", waiting.id))
    );
    assert_eq!(apply(&shop, &lax, false).await.code(), Code::ConfirmationRequired);
    assert_eq!(shop.app.team("New").await.code(), Code::NotFound);
}

#[tokio::test]
async fn the_file_says_which_environments_have_only_the_gateway() {
    let shop = Shop::open().await;
    let mut file = json!(shop.app.export_setup(&shop.admin).await.unwrap());
    let unmarked = file.clone();
    file["environments"][0]["gateway_only"] = true.into();
    let marking = ["change environment `DEV` gateway_only none → true"];
    assert_eq!(changes(apply(&shop, &file, false).await), marking);
    assert_eq!(json!(shop.app.export_setup(&shop.admin).await.unwrap()), file);
    apply(&shop, &unmarked, false).await.unwrap();
    assert!(!shop.app.environment("DEV").await.unwrap().is_gateway_only);
}
