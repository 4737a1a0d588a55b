//! A schema reads the same however it was saved.

use countersign_schema::{Format, intake, sample, text};
use serde_json::json;

use crate::{test, upload};

const CLEAN: &str = "{\n  \"type\": \"record\", // café\n  \"name\": \"Order\",\n  \"doc\": \
    \"Größe\",\n  \"fields\": []\n}\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_way_of_saving_gives_the_same_text() {
    let reply =
        json!({"subject": "orders-value", "version": 3, "id": 7, "schema": CLEAN}).to_string();
    let files = [
        format!("\u{feff}{CLEAN}").into_bytes(),
        CLEAN.replace('\n', "\r\n").into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        utf16(&CLEAN.replace('\n', "\r\n"), u16::to_le_bytes),
        utf16(CLEAN, u16::to_be_bytes),
        utf16(&reply, u16::to_le_bytes),
        reply.into_bytes(),
    ];
    for file in files {
        assert_eq!(intake::read(&file).unwrap(), CLEAN);
    }
    assert_eq!(text::plain(CLEAN), r#"{"type":"record","name":"Order","doc":"Größe","fields":[]}"#);
}

#[test]
fn a_code_fence_is_dropped_and_its_line_still_counts() {
    let pasted = format!("```json\n{CLEAN}```\n");
    assert_eq!(intake::read(pasted.as_bytes()).unwrap(), format!("\n{CLEAN}"));
}

#[test]
fn a_record_with_a_property_called_schema_is_not_unwrapped() {
    let record = r#"{"type":"record","name":"Order","schema":"\"int\"","fields":[]}"#;
    assert_eq!(intake::read(record.as_bytes()).unwrap(), record);
}

#[test]
fn a_reply_is_read_in_its_own_format_and_an_unknown_one_is_named() {
    let reply = |format| json!({"schemaType": format, "schema": "message A {}"}).to_string();
    assert_eq!(upload(reply("PROTOBUF")).unwrap().format(), Format::Protobuf);
    assert!(upload(reply("XML")).unwrap_err().message.contains("`XML` is not supported"));
}

#[test]
fn an_unknown_encoding_is_refused_rather_than_guessed() {
    let latin1 = b"{\"type\":\"string\",\"doc\":\"caf\xe9\"}";
    assert!(upload(latin1).unwrap_err().message.contains("Save it as UTF-8"));
    let unmarked = &utf16("\"int\"", u16::to_le_bytes)[2..];
    assert!(upload(unmarked).unwrap_err().message.contains("Save it as UTF-8"));
}

#[test]
fn protobuf_from_a_web_page_loses_its_no_break_spaces_and_another_odd_character_is_named() {
    let clean = "message A {\n  optional int32 n = 1; // 5\u{a0}kg\n}\n";
    assert_eq!(intake::read(clean.replace("  ", "\u{a0}\u{a0}").as_bytes()).unwrap(), clean);
    assert!(
        upload(clean.replace("  ", "\u{200b}"))
            .unwrap_err()
            .message
            .ends_with("Remove the character U+200B.")
    );
}

#[test]
fn samples_may_have_comments_and_a_list_of_them_is_pointed_out() {
    let draft = |samples: &str| sample::draft(samples.as_bytes(), Format::Avro, "a").unwrap();
    let clean = draft(r#"{"n": 1, "url": "a//b"}"#);
    assert_eq!(draft("// größe\n{\"n\": 1, /* x */ \"url\": \"a//b\"}"), clean);
    assert!(test(&upload(&clean).unwrap(), r#"{"n": 1.0, "url": ""}"#).fits());
    let exported = r#"[{"n": 1, "url": ""}]"#;
    assert!(draft(exported).contains("If it held several samples"));
    assert!(test(&upload(clean).unwrap(), exported).notes[0].contains("several messages"));
}
