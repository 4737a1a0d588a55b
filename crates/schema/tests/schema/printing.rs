use countersign_schema::diff::{self, Row};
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
    let rows = diff::between(old, &new).rows;
    let added: Vec<_> = rows
        .iter()
        .filter_map(|row| match row {
            Row::Changed { old: None, new } => Some(new.as_ref().unwrap().text.trim()),
            Row::Changed { .. } => panic!("nothing was removed"),
            _ => None,
        })
        .collect();
    assert_eq!(added, ["{", r#""name": "note","#, r#""type": ["null", "string"]"#, "}"]);
    assert!(diff::between(old, &layout(old)).rows.is_empty());
}

#[test]
fn a_diff_folds_what_is_unchanged_and_sets_a_changed_line_beside_its_old_self() {
    let fields: Vec<_> = (0..20).map(|n| format!(r#"{{"name":"f{n}","type":"int"}}"#)).collect();
    let old = order(&fields.join(","));
    let rows = diff::between(&old, &old.replace(r#""f10""#, r#""ten""#)).rows;
    assert_eq!((rows.len(), &rows[0], &rows[10]), (11, &Row::Folded(41), &Row::Folded(36)));
    let Row::Changed { old: Some(old), new: Some(new) } = &rows[5] else { panic!("{rows:?}") };
    assert_eq!((old.number, new.text.trim()), (46, r#""name": "ten","#));
}
