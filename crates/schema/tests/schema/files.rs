//! A schema reads the same however it was saved.

use countersign_schema::{intake, text};
use serde_json::json;

use crate::upload;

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
    assert_eq!(upload(reply("PROTOBUF")).unwrap().format(), countersign_schema::Format::Protobuf);
    assert!(upload(reply("XML")).unwrap_err().message.contains("`XML` is not supported"));
}

#[test]
fn an_unknown_encoding_is_refused_rather_than_guessed() {
    let latin1 = b"{\"type\":\"string\",\"doc\":\"caf\xe9\"}";
    assert!(upload(latin1).unwrap_err().message.contains("Save it as UTF-8"));
    let unmarked = &utf16("\"int\"", u16::to_le_bytes)[2..];
    assert!(upload(unmarked).unwrap_err().message.contains("Save it as UTF-8"));
}
