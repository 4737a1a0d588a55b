//! Drafting a schema from samples.

use countersign_schema::{Format, Reading, Schema, sample, text};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::{json, test, upload};

const USER: &str = r#"{"id": 7, "name": "x", "roles": [{"id": 1, "type": "y"}]}"#;

#[test]
fn a_message_is_recognised_in_any_format_and_a_mistaken_schema_is_not() {
    for message in [
        USER,
        r#"{"type":"click","x":1}"#,
        "{\"a\":1}\n{\"a\":2}",
        r#"[{"a":1}]"#,
        r#"{"name":"x","properties":{"a":1}}"#,
    ] {
        for format in Format::ALL {
            let refusal = Schema::parse(format, message, Reading::New).unwrap_err();
            assert!(refusal.message.contains("looks like a message"), "{message}: {refusal}");
        }
    }
    for schema in [
        "{'type':'recrod','name':'A','fields':[]}",
        "{'type':'enum','name':'A'}",
        "{'type':'a.B'}",
        "{'x-a':1,'type':'object'}",
        "{}",
    ] {
        assert!(!sample::is_sample(&json(schema)), "{schema}");
    }
}

#[test]
fn a_field_is_optional_where_the_samples_differ() {
    let samples = format!("{USER}\r\n\r\n{}", r#"{"id": 8.5, "roles": [], "e-mail": null}"#);
    let draft =
        |format| text::plain(&sample::draft(samples.as_bytes(), format, "users.created").unwrap());
    let role = "{'type':'record','name':'RolesItem','fields':[{'name':'id','type':'long'},{'name':'type','type':'string'}]}";
    let fields = format!(
        "{{'name':'id','type':'double'}},{{'name':'name','type':['null','string'],'default':null}},{{'name':'roles','type':{{'type':'array','items':{role}}}}},{{'name':'e_mail','type':['null','string'],'default':null,'aliases':['e-mail']}}"
    );
    assert_eq!(
        draft(Format::Avro),
        json(&format!("{{'type':'record','name':'UsersCreated','fields':[{fields}]}}"))
    );
    assert!(
        draft(Format::Json).ends_with(r#""required":["id","roles"],"additionalProperties":false}"#)
    );
}

#[test]
fn every_sample_passes_its_draft() {
    let keys = ["a", "A", "a-b", "a_b", "a b", "1", "", "größe", "string", "type", "$ref", "array"];
    let scalars = json!([null, true, 1, -1.5, u64::MAX, "", "é"]).as_array().unwrap().clone();
    let values = prop::sample::select(scalars).prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            1 => prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => prop::collection::vec((prop::sample::select(keys.to_vec()), inner), 0..4).prop_map(Value::from_iter),
        ]
    });
    let (mut runner, all) = (TestRunner::deterministic(), prop::collection::vec(values, 1..5));
    for _ in 0..300 {
        let samples = all.new_tree(&mut runner).unwrap().current();
        let lines: String = samples.iter().map(|sample| format!("{sample}\n")).collect();
        for format in [Format::Avro, Format::Json] {
            let draft = sample::draft(lines.as_bytes(), format, "a").unwrap();
            assert_eq!(test(&upload(&draft).unwrap(), lines.as_str()).faults, [], "{lines}{draft}");
        }
    }
}

#[test]
fn a_broken_or_too_deep_sample_is_refused_with_the_cause() {
    let draft = |samples: &str, format| sample::draft(samples.as_bytes(), format, "a");
    assert!(
        draft("{\"a\":1}\n{\"a\":}", Format::Avro)
            .unwrap_err()
            .to_string()
            .starts_with("Line 2, column 6")
    );
    let nest = |levels| format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels));
    for format in [Format::Avro, Format::Json] {
        assert!(test(&upload(draft(&nest(30), format).unwrap()).unwrap(), nest(30)).fits());
        assert!(draft(&nest(31), format).unwrap_err().message.contains("30 levels"));
    }
}
