//! Testing a message against a schema.

use countersign_schema::Schema;
use countersign_schema::message::{Encoding, Message};

use crate::{json, order, protobuf, test, upload};

fn avro() -> Schema {
    let line = "{'type':'record','name':'Line','fields':[{'name':'qty','type':'int'}]}";
    let fields = format!(
        "{{'name':'id','type':'string'}},{{'name':'note','type':['null','string'],'default':null}},{{'name':'lines','type':{{'type':'array','items':{line}}}}}"
    );
    upload(order(&json(&fields))).unwrap()
}

fn proto() -> Schema {
    upload(protobuf::order(
        "string id = 1; string note = 2; repeated Line lines = 3; message Line { int32 qty = 1; }",
    ))
    .unwrap()
}

fn json_schema() -> Schema {
    let lines = "{'type':'array','items':{'properties':{'qty':{'type':'integer'}}}}";
    upload(json(&format!("{{'properties':{{'id':{{'type':'string'}},'note':{{'oneOf':[{{'type':'null'}},{{'type':'string'}}]}},'lines':{lines}}},'required':['id'],'additionalProperties':false}}"))).unwrap()
}

fn faults(schema: &Schema, message: impl Into<Vec<u8>>) -> Vec<String> {
    test(schema, message).faults.iter().map(ToString::to_string).collect()
}

#[test]
fn json_is_tested_in_every_format_and_a_fault_names_path_expected_and_found() {
    for (schema, int) in [(avro(), "int"), (proto(), "int32"), (json_schema(), "integer")] {
        let good = r#"{"id": "a", "note": "b", "lines": [{"qty": 1}]}"#;
        assert!(test(&schema, format!("\u{feff}{good}\r\n")).fits());
        let bad = good.replace("1}", r#"1}, {"qty": "two"}"#);
        assert_eq!(
            faults(&schema, bad.as_str()),
            [format!(r#"`lines[1].qty`: expected {int}, found the text "two"."#)]
        );
        assert_eq!(
            test(&schema, format!("{good}\n{bad}")).faults[0].path,
            "message 2 lines[1].qty"
        );
        assert_eq!(test(&schema, good.replace("note", "nose")).faults[0].path, "nose");
        assert_eq!(test(&schema, good.replace("\"b\"", "7")).faults[0].found, "the number 7");
        let broken = Message { bytes: b"{\n\"id\": }".into(), ..Message::default() };
        assert!(schema.test(&broken).unwrap_err().to_string().starts_with("Line 2, column 7"));
    }
    assert_eq!(
        faults(&avro(), r#"{"note": {"string": "b"}, "lines": []}"#),
        ["`id`: expected string, found nothing."]
    );
}

#[test]
fn binary_is_tested_with_and_without_confluents_header() {
    let header = [0, 0, 0, 1, 2];
    for (schema, index, body) in [
        (avro(), &[][..], &b"\x02a\x00\x02\x06\x00"[..]),
        (proto(), &[0], b"\x0a\x01a\x1a\x02\x08\x03"),
        (json_schema(), &[], b"{\"id\":\"a\"}"),
    ] {
        let (bare, framed) =
            (test(&schema, body), test(&schema, [&header[..], index, body].concat()));
        assert!(bare.fits() && framed.fits());
        assert_eq!((bare.schema_id, framed.schema_id), (None, Some(258)));
    }
    assert!(
        test(&proto(), b"\0\0\0\0\x01\x04\x00\x00\x08\x03").fits(),
        "the header names Order.Line"
    );
    for (encoding, text) in [(Encoding::Hex, "02 61 00 00\n"), (Encoding::Base64, "AmEAAA")] {
        assert!(
            avro().test(&Message { bytes: text.into(), encoding, type_name: None }).unwrap().fits()
        );
    }
}

#[test]
fn a_fault_in_binary_has_its_path_too() {
    assert_eq!(
        faults(&avro(), b"\x02a\x00\x04\x06"),
        ["`lines[1].qty`: expected int, found the end of the message."]
    );
    assert_eq!(
        faults(&avro(), b"\x02a\x00\x00\x01"),
        ["The message: expected its end, found 1 more byte."]
    );
    assert_eq!(
        faults(&proto(), b"\x1a\x00\x1a\x03\x0a\x01x"),
        ["`lines[1].qty`: expected int32, found text, bytes or a message."]
    );
    assert_eq!(
        test(&proto(), b"\x48\x01").notes,
        ["`number 9` is not in the schema, and readers skip it."]
    );
    let required = upload("syntax = 'proto2'; message A { required int32 n = 1; }").unwrap();
    for empty in ["{}", ""] {
        assert_eq!(faults(&required, empty), ["`n`: expected required int32, found nothing."]);
    }
}

#[test]
fn a_forged_length_or_endless_nesting_is_a_fault() {
    let huge = b"\xfe\xff\xff\xff\xff\xff\xff\xff\x7f";
    assert!(
        faults(&avro(), huge)[0]
            .starts_with("`id`: expected string, found a length of 4611686018427387903")
    );
    assert!(faults(&proto(), [&b"\x0a"[..], huge].concat())[0].contains("runs past the end"));
    assert!(
        faults(&upload(json("{'type':'array','items':'null'}")).unwrap(), huge)[0]
            .contains("at most 5000000 values")
    );
    assert!(
        faults(&upload(order(&json("{'name':'a','type':'Order'}"))).unwrap(), "")[0]
            .contains("256 levels")
    );
    let large = Message { bytes: vec![1; 1024 * 1024 + 1], ..Message::default() };
    assert!(avro().test(&large).unwrap_err().message.contains("1 MiB"));
}
