//! Our grades against real bytes: what we call safe, another library must be able to decode.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Datum;
use apache_avro::writer::datum::GenericDatumWriter;
use countersign_schema::message::{Encoding, Message};
use countersign_schema::{Change, Grade, Level};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::explain;

/// A type in its old and its new form.
#[derive(Clone, Debug)]
enum Plan {
    /// Indexes into [`leaf`].
    Leaf(usize, usize),
    List(Box<Plan>),
    Record(Vec<(Plan, Fate)>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Kept,
    Removed,
    Added,
    AddedWithDefault,
    Renamed,
}

const LEAVES: usize = 10;

/// A type, and the most awkward values that it can hold.
fn leaf(index: usize, name: &str) -> (Value, Vec<Datum>) {
    let union = |branch, value| Datum::Union(branch, Box::new(value));
    let symbols = |symbols: &[&str], default: Option<&str>| {
        let mut ty = json!({ "type": "enum", "name": name, "symbols": symbols });
        default.into_iter().for_each(|default| ty["default"] = default.into());
        (ty, (0..).zip(symbols).map(|(n, symbol)| Datum::Enum(n, symbol.to_string())).collect())
    };
    match index {
        0 => (json!("int"), vec![Datum::Int(i32::MIN)]),
        1 => (json!("long"), vec![Datum::Long(i64::MAX)]),
        2 => (json!("string"), vec![Datum::String("größe".into())]),
        3 => (json!("bytes"), vec![Datum::Bytes(vec![0xff, 0])]),
        4 => (json!(["null", "int"]), vec![union(0, Datum::Null), union(1, Datum::Int(7))]),
        5 => (json!(["int", "null"]), vec![union(1, Datum::Null), union(0, Datum::Int(7))]),
        6 => symbols(&["A", "B"], None),
        7 => symbols(&["B", "A"], None),
        8 => symbols(&["A", "B"], Some("A")),
        _ => symbols(&["C", "A", "B"], Some("A")),
    }
}

/// The old type, the new type, and a value of the old one, chosen by `pick`.
fn build(plan: &Plan, name: &str, pick: usize) -> (Value, Value, Datum) {
    match plan {
        Plan::Leaf(old, new) => {
            let (ty, mut values) = leaf(*old, name);
            (ty, leaf(*new, name).0, values.swap_remove(pick % values.len()))
        }
        Plan::List(items) => {
            let (old, new, value) = build(items, name, pick);
            let list = |items| json!({ "type": "array", "items": items });
            (list(old), list(new), Datum::Array(vec![value]))
        }
        Plan::Record(fields) => {
            let (mut old, mut new, mut values) = (Vec::new(), Vec::new(), Vec::new());
            for (n, (plan, fate)) in fields.iter().enumerate() {
                let field = format!("f{n}");
                let (old_type, new_type, value) = build(plan, &format!("{name}_{n}"), pick);
                if matches!(fate, Fate::Kept | Fate::Removed | Fate::Renamed) {
                    old.push(json!({ "name": field, "type": old_type }));
                    values.push((field.clone(), value));
                }
                new.extend(match fate {
                    Fate::Kept | Fate::Added => Some(json!({ "name": field, "type": new_type })),
                    Fate::Renamed => Some(json!({ "name": format!("g{n}"), "type": new_type })),
                    Fate::AddedWithDefault => {
                        Some(json!({ "name": field, "type": ["null", new_type], "default": null }))
                    }
                    Fate::Removed => None,
                });
            }
            let record = |fields| json!({ "type": "record", "name": name, "fields": fields });
            (record(old), record(new), Datum::Record(values))
        }
    }
}

fn plans() -> impl Strategy<Value = Plan> {
    let leaves = prop_oneof![
        (0..LEAVES).prop_map(|same| Plan::Leaf(same, same)),
        (0..LEAVES, 0..LEAVES).prop_map(|(old, new)| Plan::Leaf(old, new)),
    ];
    leaves.prop_recursive(3, 12, 3, |inner| {
        let fate = prop_oneof![
            6 => Just(Fate::Kept),
            3 => Just(Fate::AddedWithDefault),
            2 => prop::sample::select(vec![Fate::Removed, Fate::Added, Fate::Renamed]),
        ];
        prop_oneof![
            1 => inner.clone().prop_map(|items| Plan::List(Box::new(items))),
            3 => prop::collection::vec((inner, fate), 1..4).prop_map(Plan::Record),
        ]
    })
}

#[test]
fn old_data_decodes_after_any_change_that_is_graded_safe() {
    let (mut runner, plans, mut safe_changes) = (TestRunner::deterministic(), plans(), 0);
    for _ in 0..1500 {
        let plan = plans.new_tree(&mut runner).unwrap().current();
        let (old, new, _) = build(&plan, "T", 0);
        // A union cannot hold another, so such a plan is no schema.
        let [Ok(writer), Ok(reader)] = [old.clone(), new.clone()].map(apache_avro::Schema::parse)
        else {
            continue;
        };
        let explanation = explain(&old.to_string(), &new.to_string(), Level::Backward);
        assert_eq!(explanation.changes.is_empty(), old == new, "{old} to {new}");
        if explanation.grade() != Grade::Safe || old == new {
            continue;
        }
        safe_changes += 1;
        let encoder = GenericDatumWriter::builder(&writer).build().unwrap();
        let decoder = GenericDatumReader::builder(&writer).reader_schema(&reader).build().unwrap();
        for pick in 0..3 {
            let bytes = encoder.write_value_to_vec(build(&plan, "T", pick).2).unwrap();
            let decoded = decoder.read_value(&mut bytes.as_slice());
            assert!(decoded.is_ok(), "{old} to {new}: {decoded:?}");
        }
    }
    assert!(safe_changes > 100, "only {safe_changes} cases were safe changes");
}

/// Every byte is changed in turn, and the two decoders must agree on what is still a message.
#[test]
fn binary_is_read_as_apache_avro_reads_it() {
    let (mut runner, plans, mut refused) = (TestRunner::deterministic(), plans(), 0);
    for pick in 0..150 {
        let (schema, _, value) = build(&plans.new_tree(&mut runner).unwrap().current(), "T", pick);
        let (ours, theirs) = (
            crate::upload(schema.to_string()).unwrap(),
            apache_avro::Schema::parse(schema.clone()).unwrap(),
        );
        let fits = |bytes: &[u8]| {
            let message = Message {
                bytes: [&[0, 0, 0, 0, 7], bytes].concat(),
                encoding: Encoding::Binary,
                type_name: None,
            };
            let outcome = ours.test(&message).unwrap();
            outcome.fits() && outcome.schema_id == Some(7)
        };
        let bytes = GenericDatumWriter::builder(&theirs)
            .build()
            .unwrap()
            .write_value_to_vec(value)
            .unwrap();
        assert!(fits(&bytes), "{schema}");
        let decoder = GenericDatumReader::builder(&theirs).build().unwrap();
        // A long's tenth byte is left alone: `apache-avro` drops the bits that overflow.
        for at in (0..bytes.len()).filter(|&at| !bytes[..=at].ends_with(&[0xff, 1])) {
            let mut damaged = bytes.clone();
            damaged[at] ^= 6;
            let mut rest = damaged.as_slice();
            let decodes = decoder.read_value(&mut rest).is_ok() && rest.is_empty();
            assert_eq!(fits(&damaged), decodes, "{schema} {damaged:?}");
            refused += usize::from(!decodes);
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn an_applied_fix_removes_its_finding() {
    let (mut runner, plans, mut applied) = (TestRunner::deterministic(), plans(), 0);
    for round in 0..600 {
        let (old, new, _) = build(&plans.new_tree(&mut runner).unwrap().current(), "T", 0);
        let (old, new) =
            (old.to_string(), if round % 2 == 0 { new.to_string() } else { format!("{new:#}") });
        let Ok(schema) = crate::upload(&new) else { continue };
        for change in explain(&old, &new, Level::Backward).changes {
            let Some(edit) = change.harm.as_ref().and_then(|harm| harm.edit.as_ref()) else {
                continue;
            };
            let left = explain(&old, &edit.apply(&new).unwrap(), Level::Backward).changes;
            let is_still_there = |other: &Change| {
                (&other.path, other.kind) == (&change.path, change.kind)
                    && other.grade == Grade::Breaking
            };
            assert!(!left.iter().any(is_still_there), "{} on {new}", edit.label);
            applied += 1;
        }
        let advice = schema.advice(false);
        for edit in advice.iter().filter_map(|each| each.edit.as_ref()) {
            let left = crate::upload(edit.apply(&new).unwrap()).unwrap().advice(false);
            assert_eq!(left.len(), advice.len() - 1, "{} on {new}", edit.label);
            applied += 1;
        }
    }
    assert!(applied > 150, "only {applied} fixes were offered");
}
