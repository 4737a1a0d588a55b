//! JSON Schema: what is read, and how changes are graded.

use countersign_schema::message::Message;
use countersign_schema::{ChangeKind, Format, Grade, Level, Reading, Schema};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::{explain, json, listed, test, upload};

const MODERN: &str = "'$schema':'https://json-schema.org/draft/2020-12/schema'";

fn graded(old: &str, new: &str) -> Vec<String> {
    listed(&explain(&json(old), &json(new), Level::Backward))
}

fn closed(properties: &str, more: &str) -> String {
    format!("{{'type':'object','additionalProperties':false,'properties':{{{properties}}}{more}}}")
}

#[test]
fn a_recursive_schema_is_compared_by_content() {
    let tree = |ty| {
        closed(
            &format!("'n':{{'type':'{ty}'}},'kids':{{'type':'array','items':{{'$ref':'#'}}}}"),
            "",
        )
    };
    assert_eq!(graded(&tree("integer"), &tree("number")), ["risky n type changed"]);
    assert_eq!(graded(&tree("integer"), &tree("string")), ["breaking n type changed"]);
}

#[test]
fn a_change_inside_a_union_names_its_branch_and_a_rename_is_recognised() {
    let event = |kind, field| {
        closed(&format!("'kind':{{'const':'{kind}'}},'{field}':{{'type':'string'}}"), "")
    };
    let events =
        |field| format!("{{'oneOf':[{},{}]}}", event("put", "key"), event("delete", field));
    assert_eq!(
        graded(&events("row_id"), &events("rowId")),
        ["breaking delete.rowId field renamed"]
    );
}

#[test]
fn a_list_of_types_is_the_same_as_any_of_them() {
    let old = closed("'n':{'type':['integer','null'],'minimum':0}", "");
    assert_eq!(
        graded(&old, &closed("'n':{'anyOf':[{'type':'null'},{'type':'integer','minimum':0}]}", "")),
        [""; 0]
    );
}

#[test]
fn where_registries_differ_the_data_decides() {
    let required = |names| closed("'a':{},'b':{}", &format!(",'required':[{names}]"));
    assert_eq!(graded(&required("'a'"), &required("'a','b'")), ["breaking b presence changed *"]);
    let step = |step| closed(&format!("'n':{{'type':'number','multipleOf':{step}}}"), "");
    assert_eq!(graded(&step(0.5), &step(0.25)), ["risky n constraint changed *"]);
    assert_eq!(graded(&step(0.25), &step(0.5)), ["breaking n constraint changed *"]);
}

#[test]
fn a_keyword_that_is_not_analysed_is_never_passed_as_safe() {
    let with = |keyword: &str, ty: &str| {
        format!("{{{MODERN},'$defs':{{'t':{{'type':'{ty}'}}}},'properties':{{'x':{{{keyword}}}}}}}")
    };
    for keyword in [
        "'if':{'$ref':'#/$defs/t'},'then':false",
        "'contains':{'$ref':'#/$defs/t'}",
        "'propertyNames':{'$ref':'#/$defs/t'}",
        "'dependentSchemas':{'a':{'$ref':'#/$defs/t'}}",
        "'unevaluatedItems':{'$ref':'#/$defs/t'}",
        "'$dynamicRef':'#/$defs/t'",
    ] {
        assert_eq!(graded(&with(keyword, "string"), &with(keyword, "string")), [""; 0]);
        assert_eq!(
            graded(&with(keyword, "string"), &with(keyword, "null")),
            ["risky x not analysed"],
            "{keyword}"
        );
    }
    assert_eq!(
        graded(&with("'x-unit':'s'", "null"), &with("'x-unit':'ms'", "null")),
        ["risky x not analysed"]
    );
}

#[test]
fn a_definition_that_only_other_schemas_use_is_compared_too() {
    let library = |ty| format!("{{'definitions':{{'Id':{{'type':'{ty}'}}}}}}");
    assert_eq!(graded(&library("string"), &library("integer")), ["risky $defs.Id type changed"]);
}

#[test]
fn a_mistake_is_shown_at_its_line_and_nothing_outside_is_read() {
    let refusal = |property: &str| {
        upload(json(&format!("{{'properties':{{\n'a':{property}}}}}"))).unwrap_err().to_string()
    };
    assert!(
        refusal("{'type':'text'}")
            .starts_with("Line 2, column 13: `type` is not valid here. Use object")
    );
    assert!(
        refusal("{'$ref':'#/definitions/A'}")
            .starts_with("Line 2, column 15: The `$ref` to `/definitions/A` leads nowhere")
    );
    let manifest = concat!("file://", env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
    for target in [manifest, "https://schemas.example/a.json", "../a.json"] {
        assert!(
            refusal(&format!("{{'$ref':'{target}'}}")).contains("no file or URL is ever read"),
            "{target}"
        );
    }
    assert!(refusal("{'$ref':'#/properties/a'}").contains("leads back to itself"));
    assert!(upload(json("{'$schema':'https://schemas.example/own','type':'object'}")).is_ok());
}

#[test]
fn long_chains_and_heavy_reuse_are_compared_and_tested_or_refused() {
    let chain = |length: usize, leaf: &str, link: fn(Value) -> Value| {
        let links = (0..length).map(|n| {
            (format!("d{n}"), link(json!({ "$ref": format!("#/definitions/d{}", n + 1) })))
        });
        let definitions: Value =
            links.chain([(format!("d{length}"), json!({ "type": leaf }))]).collect();
        json!({ "$ref": "#/definitions/d0", "definitions": definitions }).to_string()
    };
    let twice = |next| json!({ "properties": { "a": next, "b": next } });
    let changes =
        explain(&chain(3000, "string", twice), &chain(3000, "null", twice), Level::Full).changes;
    assert_eq!(
        changes.iter().map(|change| change.kind).collect::<Vec<_>>(),
        [ChangeKind::TypeChanged]
    );
    assert!(test(&upload(chain(3000, "string", twice)).unwrap(), "{}").fits());

    let either = |next| json!({ "anyOf": [{ "items": next }, { "items": next, "minItems": 0 }] });
    assert_ne!(
        explain(&chain(40, "string", either), &chain(40, "null", either), Level::Full).grade(),
        Grade::Safe
    );
    let nested = Message {
        bytes: format!("{}1{}", "[".repeat(40), "]".repeat(40)).into(),
        ..Message::default()
    };
    assert!(
        upload(chain(40, "string", either))
            .unwrap()
            .test(&nested)
            .unwrap_err()
            .message
            .contains("too much work")
    );

    let nest =
        |levels| format!("{}{{}}{}", r#"{"properties":{"a":"#.repeat(levels), "}}".repeat(levels));
    assert!(test(&upload(nest(63)).unwrap(), "{}").fits());
    assert!(upload(nest(64)).unwrap_err().message.contains("127 levels"));
}

/// The same choices give the same schema, except where `slip` draws again.
fn generate(random: &mut TestRng, slip: &mut impl FnMut() -> Option<usize>, depth: usize) -> Value {
    let mut draw = |count: usize| (random.random_range(0..count) + slip().unwrap_or(0)) % count;
    let [kind, a, b, c] = [if depth == 0 { 6 } else { 13 }, 3, 3, 3].map(&mut draw);
    if kind < 6 && depth == 0 {
        return leaf(kind, a, b);
    }
    let [x, y] = [(); 2].map(|()| generate(random, slip, depth - 1));
    match kind {
        ..6 => leaf(kind, a, b),
        6 => json!({ "type": "array", "items": x, "maxItems": a }),
        7 => json!({ "type": "array", "items": [x], "additionalItems": y }),
        8 => json!({ ["anyOf", "allOf", "oneOf"][a]: [x, y] }),
        9 => json!({ "not": x }),
        _ => json!({
            "type": "object",
            "properties": { ["a", "b", "c"][a]: x },
            "required": &["a", "b"][..b],
            "additionalProperties": ([json!(true), json!(false), y][c]),
        }),
    }
}

fn leaf(kind: usize, a: usize, b: usize) -> Value {
    match kind {
        0 => json!({ "type": (["integer", "number", "string"][a]), "minimum": b }),
        1 => json!({ "type": [(["integer", "number", "string"][a]), "null"], "maxLength": b }),
        2 => json!({ "enum": &[json!(1), json!("a"), json!(null)][..=a] }),
        3 => json!({ "type": "number", "multipleOf": ([0.5, 1.0, 2.0][a]) }),
        4 => json!({ "type": "string", "description": (["x", "y", "z"][a]) }),
        _ => json!({}),
    }
}

#[test]
fn whatever_passes_without_a_warning_accepts_the_old_data() {
    let scalars = json!([null, 0, 1, 2, 1.5, "", "a", "abc", true]);
    let holders = scalars.as_array().unwrap().iter().flat_map(|x| {
        [
            json!(x),
            json!([x]),
            json!([1, x]),
            json!({ "a": x }),
            json!({ "a": 1, "b": x }),
            json!({ "a": { "a": x }, "c": 1 }),
        ]
    });
    let values: Vec<Value> = holders.chain([json!({}), json!([])]).collect();
    let (mut random, mut slips) = (
        TestRng::deterministic_rng(RngAlgorithm::ChaCha),
        TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]),
    );
    let mut checked = 0;
    for _ in 0..2500 {
        let old = generate(&mut random.clone(), &mut || None, 2);
        let new = generate(
            &mut random,
            &mut || slips.random_ratio(1, 6).then(|| slips.random_range(0..13)),
            2,
        );
        let [before, after] = [&old, &new]
            .map(|each| Schema::parse(Format::Json, &each.to_string(), Reading::Stored).unwrap());
        let explanation =
            countersign_schema::Explanation::of(&after, &[(1, before)], Level::Backward).unwrap();
        let is_about_old_readers = |why: &str| why.starts_with("Consumers on the old schema");
        if old == new
            || !explanation.changes.iter().all(|change| {
                change.harm.as_ref().is_none_or(|harm| is_about_old_readers(&harm.why))
            })
        {
            continue;
        }
        checked += 1;
        let [writer, reader] = [&old, &new].map(|schema| jsonschema::draft7::new(schema).unwrap());
        for value in values.iter().filter(|value| writer.is_valid(value)) {
            assert!(reader.is_valid(value), "{value} fits {old} and not {new}. {explanation}");
        }
    }
    assert!(checked > 200, "only {checked} changes passed");
}

#[test]
fn what_registries_overlook_still_decides_who_upgrades_first() {
    let object = |more| json(&format!("{{'type':'object'{more}}}"));
    for narrower in [",'required':['a']", ",'patternProperties':{'^x':{'type':'string'}}"] {
        let explanation = explain(&object(""), &object(narrower), Level::Full);
        assert_eq!(explanation.summary(), "1 risky change. Producers must upgrade first.");
    }
    let [both, one] = [",'not':{'required':['a','b']}", ",'not':{'required':['a']}"].map(object);
    assert_eq!(graded(&both, &one), ["breaking  constraint changed *"]);
    assert!(upload(object(r",'propertyNames':{'pattern':'^[\\w-.]+$'}")).is_ok());
}
