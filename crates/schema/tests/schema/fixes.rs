//! Mechanical fixes and advice.

use countersign_schema::{Grade, Level, text};

use crate::{explain, json, order, protobuf, upload};

fn fixed(old: &str, new: &str) -> String {
    let change = explain(old, new, Level::Backward).changes.remove(0);
    change.harm.unwrap().edit.unwrap().apply(new).unwrap()
}

#[test]
fn a_fix_keeps_the_authors_layout_and_comments() {
    let field = |more| {
        order(&json(&format!("{{\n    'name': 'n', // Why\n    'type': 'long'{more}\n  }}")))
    };
    assert_eq!(fixed(&order(""), &field("")), field(",\n    'default': 0"));
    let [old, new, aliased] =
        ["'zip_code'", "'zipCode','aliases':['zip']", "'zipCode','aliases':['zip_code', 'zip']"]
            .map(|name| order(&json(&format!("{{'name':{name},'type':'int'}}"))));
    assert_eq!(fixed(&old, &new), aliased);
    let late_null = order(&json("{'name':'n','type':['string','null']}"));
    assert_eq!(
        fixed(&order(""), &late_null),
        order(&json("{'name':'n','type':['null', 'string'], 'default': null}"))
    );
}

#[test]
fn a_removed_protobuf_field_gets_its_number_reserved() {
    let old = protobuf::order("string id = 1;\n  string coupon = 2;");
    let new = fixed(&old, &protobuf::order("string id = 1; // größe"));
    assert_eq!(new, protobuf::order("string id = 1; // größe\n  reserved 2;"));
    assert_eq!(explain(&old, &new, Level::Backward).grade(), Grade::Safe);
}

#[test]
fn advice_names_what_will_hurt_later() {
    let fields = "{'name':'a','type':['null','int']},{'name':'b','doc':'B','type':{'type':'enum','name':'E','symbols':['X','UNKNOWN']}}";
    let advice = upload(order(&json(fields))).unwrap().advice(false);
    let labels: Vec<_> =
        advice.iter().map(|each| each.edit.as_ref().map(|edit| edit.label.as_str())).collect();
    assert_eq!(labels, [Some(r#"Add "default": null"#), Some(r#"Add "default": "UNKNOWN""#), None]);
    assert!(advice[2].text.starts_with("`a` has no `doc`."));

    let open = json("{'type':'object','properties':{'a':{'description':'A'}}}");
    assert_eq!(upload(&open).unwrap().advice(false), []);
    let closed = upload(&open).unwrap().advice(true).remove(0).edit.unwrap().apply(&open).unwrap();
    assert_eq!(upload(closed).unwrap().advice(true), []);
}

#[test]
fn formatting_keeps_the_order_of_keys_and_never_drops_a_comment() {
    assert_eq!(text::formatted(r#"{"b":1,"a":2}"#), "{\n  \"b\": 1,\n  \"a\": 2\n}");
    let commented = "{\"b\":1 // Why\n}";
    assert_eq!(text::formatted(commented), commented);
}
