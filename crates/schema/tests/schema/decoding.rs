//! Our grades against real bytes: what we call safe, another library must be able to decode.

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Datum;
use apache_avro::writer::datum::GenericDatumWriter;
use countersign_schema::{Grade, Level};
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
