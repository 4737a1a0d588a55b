//! Testing messages and drafting schemas, at the command line and through the API.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::*;

const MONEY: &str = "syntax = 'proto3'; package shop; message Money { int64 cents = 1; }";
const ORDER: &str =
    "syntax = 'proto3'; import 'money.proto'; message Order { shop.Money price = 1; }";

#[test]
fn validate_tells_a_fitting_message_from_a_wrong_one_from_an_unreadable_one() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [
        ("money.proto", MONEY),
        ("order.proto", ORDER),
        ("order.avsc", V1),
        ("order.bin", "\0\0\0\0\x07\x02a"),
    ] {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    let proto = "validate order.proto - --reference money.proto";
    for (code, line, input) in [
        (0, "validate order.avsc order.bin", ""),
        (0, "validate order.avsc - --encoding hex", "0261"),
        (1, "validate order.avsc -", r#"{"id": 7}"#),
        (2, "validate order.avsc -", r#"{"id": "#),
        (0, proto, r#"{"price": {"cents": "5"}}"#),
        (2, "validate order.proto -", "{}"),
        (0, "check order.proto --against order.proto --reference money.proto=money.proto", ""),
        (2, "check money.proto --format avro", ""),
    ] {
        assert_eq!(run(folder.path(), line, input).status.code(), Some(code), "{line} {input}");
    }
    let output = run(folder.path(), &format!("{proto} --json"), r#"{"price": {"cents": true}}"#);
    let outcome: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (&outcome["valid"], &outcome["faults"]),
        (&json!(false), &json!([{ "path": "price.cents", "expected": "int64", "found": "true" }]))
    );
}

#[test]
fn a_sample_is_no_schema_and_fits_its_draft() {
    let (folder, sample) = (tempfile::tempdir().unwrap(), r#"{"id": 7, "roles": [{"type": "y"}]}"#);
    assert!(text(&run(folder.path(), "check -", sample).stderr).contains("looks like a message"));
    for format in ["avro", "json"] {
        std::fs::write(
            folder.path().join("draft"),
            run(folder.path(), &format!("draft - --format {format}"), sample).stdout,
        )
        .unwrap();
        assert_eq!(
            text(&run(folder.path(), "validate draft -", sample).stdout),
            "The message fits the schema. It was read as JSON.\n"
        );
    }
}

#[tokio::test]
async fn a_pipeline_refers_to_a_shared_subject_and_tests_a_message_before_and_after_the_review() {
    let registry = Process::start(Path::new("."), "sandbox-registry");
    let shop = Shop::open(&registry.url).await;
    let author = &shop.author;
    author.ok("POST /shared-subjects", json!({ "name": "money", "team": "Order Team" })).await;
    let money = author
        .ok("POST /requests", json!({ "subject": "money", "environment": "DEV", "schema": MONEY }))
        .await;
    shop.approve(&money).await;
    author.await_state(&money["id"], "published").await;

    let order = json!({ "subject": "orders-value", "environment": "DEV", "schema": ORDER, "references": [{ "subject": "money" }] });
    let request = author.ok("POST /requests", order).await;
    let test = format!("POST /requests/{}/test", request["id"]);
    assert_eq!(
        author.ok(&test, json!({ "message": r#"{"price": 1}"# })).await["faults"][0]["path"],
        "price"
    );
    assert_eq!(
        author.problem(&test, json!({ "message": "zz", "encoding": "hex" })).await,
        "422 invalid"
    );
    shop.approve(&request).await;
    let references = json!([{ "name": "money.proto", "subject": "money", "version": 1 }]);
    assert_eq!(author.await_state(&request["id"], "published").await["references"], references);

    let version = "/subjects/orders-value/versions/DEV/1";
    assert_eq!(author.get(version).await["fields"][1]["path"], "price.cents");
    assert_eq!(
        author
            .ok(
                &format!("POST {version}/test"),
                json!({ "message": "CgIIBQ==", "encoding": "base64" })
            )
            .await["valid"],
        true
    );
    assert_eq!(
        author.get("/shared-subjects/money").await["used_by"][0]["environments"][0]["version"],
        1
    );
    let follows = json!({ "standard": "money" });
    assert_eq!(author.ok("PUT /subjects/orders-key/standard", follows.clone()).await, follows);
    let draft =
        author.ok("POST /drafts", json!({ "samples": "{\"a\": 1}", "format": "json" })).await;
    assert!(draft["schema"].as_str().unwrap().contains("\"integer\""));
}
