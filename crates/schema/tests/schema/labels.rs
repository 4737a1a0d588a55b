//! Our verdicts against those of Avro's Java library.

use std::collections::BTreeSet;

use countersign_schema::{ChangeKind, Format, Grade, Level, registry_identity};
use serde_json::Value;

use crate::{explain, stored, upload};

fn cases(lines: &str) -> impl Iterator<Item = Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap())
}

/// Kinds are compared as sets, since Java repeats a reused type's faults and we do not.
fn disagreements(name: &str, old: &str, new: &str, labels: &Value) -> Vec<String> {
    let mut wrong = Vec::new();
    for (key, level) in [("backward", Level::Backward), ("forward", Level::Forward)] {
        let ours =
            upload(new).unwrap().registry_codes(&stored(old).unwrap(), level.directions()[0]);
        let reasons = labels[format!("{key}_reasons")].as_array().unwrap();
        let javas: BTreeSet<_> = reasons.iter().map(|reason| reason.as_str().unwrap()).collect();
        let explanation = explain(old, new, level);
        let is_vague = explanation.changes.iter().any(|change| change.kind == ChangeKind::Other);
        if ours != javas || labels[key] != (explanation.grade() != Grade::Breaking) || is_vague {
            wrong.push(format!("{name} {key}: ours {ours:?}, Java's {javas:?}. {explanation}"));
        }
    }
    wrong
}

#[test]
fn every_pair_gets_javas_verdict_and_kinds_of_fault() {
    let mut wrong = Vec::new();
    for case in cases(include_str!("../data/avro-compat.jsonl")) {
        let [name, old, new] = ["name", "old", "new"].map(|key| case[key].as_str().unwrap());
        if name == "recursive/stale-assumption" {
            // Java's cache says yes, though `owner.note[].total` went from int to string.
            assert_eq!(explain(old, new, Level::Backward).grade(), Grade::Breaking);
        } else {
            wrong.extend(disagreements(name, old, new, &case));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_schema_is_as_valid_as_java_finds_it() {
    for case in cases(include_str!("../data/avro-validity.jsonl")) {
        let [name, schema] = ["name", "schema"].map(|key| case[key].as_str().unwrap());
        if ["json/bom", "toplevel/request-envelope"].contains(&name) {
            assert!(upload(schema).is_ok(), "{name} is an ordinary way to save a schema");
        } else {
            assert_eq!(case["valid"], upload(schema).is_ok(), "{name}");
            assert_eq!(case["valid_as_stored"], stored(schema).is_ok(), "{name} as stored");
        }
    }
}

#[test]
fn reported_bugs_of_other_tools_are_not_ours() {
    for case in cases(include_str!("../data/avro-reports.jsonl")) {
        let [url, new] = ["url", "new"].map(|key| case[key].as_str().unwrap());
        let expected = &case["expected"];
        assert_eq!(expected["valid"], upload(new).is_ok(), "{url}");
        if let Some(valid) = expected["valid_as_stored"].as_bool() {
            assert_eq!(valid, stored(new).is_ok(), "{url}");
        }
        if let Some(old) = case["old"].as_str() {
            assert_eq!(disagreements(url, old, new, expected), [""; 0]);
            let [old, new] = [old, new].map(|text| registry_identity(Format::Avro, text).unwrap());
            assert_eq!(expected["same_stored_text"], old == new, "{url}");
        }
    }
}
