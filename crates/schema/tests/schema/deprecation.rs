//! An owner deprecates a field, and its readers hear just that.

use countersign_schema::Level;

use crate::{explain, json, listed, order, upload};

fn avro(keys: &str) -> String {
    order(&json(&format!("{{'name':'fax','type':'string'{keys}}}")))
}

#[test]
fn a_deprecated_field_is_a_change_of_its_own_in_each_format() {
    let object = |keys: &str| json(&format!("{{'properties':{{'fax':{{{keys}}}}}}}"));
    let defined = |keys: &str| {
        json(&format!(
            "{{'properties':{{'fax':{{'$ref':'#/$defs/F'}}}},'$defs':{{'F':{{{keys}}}}}}}"
        ))
    };
    let proto = |option| format!("syntax = 'proto3'; message Order {{ string fax = 1 {option}; }}");
    let idl = |field| format!("protocol P {{ record Order {{ {field} fax; }} }}");
    for (old, new) in [
        (avro(""), avro(",'deprecated':true")),
        (avro(",'deprecated':'false'"), avro(",'deprecated':'Use email'")),
        (avro(""), idl("string @deprecated(true)")),
        (avro(""), idl("@deprecated(\"Use email\") string")),
        (object(""), object("'deprecated':true")),
        (defined(""), defined("'deprecated':true")),
        (proto(""), proto("[deprecated = true]")),
    ] {
        let new = countersign_schema::intake::read(new.as_bytes()).unwrap();
        let explanation = explain(&old, &new, Level::Full);
        assert_eq!(listed(&explanation), ["safe fax deprecated"], "{new}");
        assert!(explanation.summary().starts_with("1 field deprecated. Producers"));
        assert_eq!(listed(&explain(&new, &old, Level::Full)), ["safe fax deprecation removed"]);
        assert_eq!(
            [old, new].map(|text| upload(text).unwrap().fields()[0].is_deprecated),
            [false, true]
        );
    }
}

#[test]
fn an_avro_doc_can_deprecate_a_field() {
    for doc in ["@Deprecated use email", " DEPRECATED: use email"] {
        let summary = explain(&avro(""), &avro(&format!(",'doc':'{doc}'")), Level::Full).summary();
        assert!(summary.starts_with("2 safe changes, with 1 field deprecated."), "{summary}");
    }
    assert!(!upload(avro(",'doc':'Not deprecated: keep'")).unwrap().fields()[0].is_deprecated);
}

#[test]
fn messages_enums_and_their_values_can_be_deprecated() {
    let file = "syntax = 'proto3';
        message Order { $ Fax fax = 1; State state = 2; }
        message Fax { $ }
        enum State { NEW = 0; LOST = 1 %; }
        enum Spare { $ NONE = 0; }";
    let new = file.replace('$', "option deprecated = true;").replace('%', "[deprecated = true]");
    let explanation = explain(&file.replace(['$', '%'], ""), &new, Level::Full);
    assert_eq!(
        explanation.changes.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "deprecated (type Order).",
            "`fax`: deprecated.",
            "`state`: deprecated (enum value LOST).",
            "`Spare`: deprecated (type Spare).",
        ]
    );
    assert!(explanation.summary().starts_with("1 field and 2 types and 1 enum value deprecated."));
}
