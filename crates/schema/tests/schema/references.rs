//! Schemas that refer to others.

use countersign_schema::{Explanation, Format, Import, Level, Reading, Source};

use crate::{json, listed, test};

/// An order that refers to a price whose amount has the type `amount`.
fn order(format: Format, amount: &str) -> Source {
    let (text, name, price) = match format {
        Format::Avro => (
            "{'type':'record','name':'Order','fields':[{'name':'price','type':'shop.Money'}]}",
            "shop.Money",
            "{'type':'record','name':'shop.Money','fields':[{'name':'amount','type':'AMOUNT'}]}",
        ),
        Format::Json => (
            "{'$id':'https://shop.example/order','properties':{'price':{'$ref':'money.json#/definitions/M'}}}",
            "money.json",
            "{'definitions':{'M':{'properties':{'amount':{'$ref':'#/definitions/A'}}},'A':{'type':'AMOUNT'}}}",
        ),
        _ => (
            "syntax = 'proto3'; import 'money.proto'; message Order { shop.Money price = 1; }",
            "money.proto",
            "syntax = 'proto3'; package shop; message Money { AMOUNT amount = 1; }",
        ),
    };
    let imports =
        vec![Import { name: name.to_owned(), text: json(price).replace("AMOUNT", amount) }];
    Source { format, text: json(text), imports }
}

#[test]
fn a_change_in_what_is_referred_to_is_a_change_of_the_schema() {
    for (format, number) in
        [(Format::Avro, "long"), (Format::Json, "integer"), (Format::Protobuf, "int64")]
    {
        let (old, new) = (order(format, number), order(format, "string"));
        assert_ne!(old.fingerprint(), new.fingerprint());
        let [old, new] = [old, new].map(|source| source.parse(Reading::New).unwrap());
        assert_eq!(test(&old, r#"{"price": {"amount": true}}"#).faults[0].path, "price.amount");
        let explanation = Explanation::of(&new, &[(1, old)], Level::Backward).unwrap();
        assert_eq!(listed(&explanation), ["breaking price.amount type changed"], "{format}");
    }
}

#[test]
fn a_missing_or_broken_reference_is_named() {
    for format in Format::ALL {
        let mut source = order(format, "string");
        source.imports[0].text.truncate(30);
        let refusal = source.parse(Reading::New).unwrap_err();
        assert!(
            refusal.message.starts_with("The reference `") && refusal.position.is_none(),
            "{refusal}"
        );
        source.imports.clear();
        let refusal = source.parse(Reading::New).unwrap_err();
        assert!(
            refusal.message.contains("dd a reference") && refusal.position.is_some(),
            "{refusal}"
        );
    }
}

#[test]
fn another_format_breaks_both_ways() {
    let [old, new] = [Format::Avro, Format::Protobuf]
        .map(|format| order(format, "string").parse(Reading::New).unwrap());
    assert_eq!(
        listed(&Explanation::of(&new, &[(1, old)], Level::Forward).unwrap()),
        ["breaking  format changed"]
    );
}
