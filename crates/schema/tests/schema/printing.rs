use countersign_schema::diff::{self, Mark};
use countersign_schema::text::{fingerprint, layout, plain};

use crate::order;

#[test]
fn the_fingerprint_ignores_only_whitespace_comments_and_key_order() {
    let base = order(r#"{"name":"id","type":"int","doc":"a b","default":1}"#);
    let same =
        order("/* note */ {\"default\": 1,\n \"doc\":\"a b\", \"type\":\"int\",\"name\":\"id\"}");
    assert_eq!(fingerprint(&base), fingerprint(&same));
    assert_eq!(fingerprint(&base), fingerprint(&layout(&base)));
    for (from, to) in [("a b", "a  b"), (":1", ":2"), ("\"int\"", "{\"type\":\"int\"}")] {
        assert_ne!(fingerprint(&base), fingerprint(&base.replace(from, to)), "{to}");
    }
}

#[test]
fn printing_keeps_numbers_as_written_and_the_last_of_two_keys() {
    let text = r#"{"a":1,"big":9223372036854775807,"exact":0.10000000000000000001,"a":"\u00e9\n"}"#;
    assert_eq!(
        plain(text),
        r#"{"big":9223372036854775807,"exact":0.10000000000000000001,"a":"é\n"}"#
    );
}

#[test]
fn a_diff_shows_the_added_field_and_nothing_of_the_formatting() {
    let old = r#"{"fields":[{"name":"id","type":"int"}],"name":"Order","type":"record"}"#;
    let new = order(r#"{"type": "int", "name": "id"}, {"name":"note","type":["null","string"]}"#);
    let lines = diff::between(old, &new).hunks.concat();
    let changed: Vec<_> = lines
        .iter()
        .filter(|line| line.mark != Mark::Same)
        .map(|line| (line.mark, line.text.trim()))
        .collect();
    let added = ["{", r#""name": "note","#, r#""type": ["null", "string"]"#, "}"];
    assert_eq!(changed, added.map(|text| (Mark::Added, text)));
    assert!(diff::between(old, &layout(old)).hunks.is_empty());
}
