//! Each change, its grade and its words.

use countersign_schema::{Explanation, Level, UpgradeOrder};

use crate::{explain, order, stored, upload};

/// The fields are written with single quotes.
fn record(fields: &str) -> String {
    order(&fields.replace('\'', "\""))
}

fn graded(old: &str, new: &str, level: Level) -> Vec<String> {
    let changes = explain(&record(old), &record(new), level).changes;
    assert!(
        changes.iter().all(|change| change.harm.is_some() == (change.grade.to_string() != "safe"))
    );
    changes
        .iter()
        .map(|change| format!("{} {} {}", change.grade, change.path, change.kind.in_words()))
        .collect()
}

/// The changes under BACKWARD when the field `x` goes from one type to another.
fn retyped(old: &str, new: &str) -> Vec<String> {
    let field = |ty| format!("{{'name':'x','type':{ty}}}");
    graded(&field(old), &field(new), Level::Backward)
}

#[test]
fn the_level_decides_between_risky_and_breaking() {
    let (required, optional) =
        ("{'name':'x','type':'int'}", "{'name':'x','type':'int','default':0}");
    assert_eq!(graded("", optional, Level::Full), ["safe x field added"]);
    assert_eq!(graded(optional, "", Level::Full), ["safe x field removed"]);
    assert_eq!(graded("", required, Level::Backward), ["breaking x field added"]);
    assert_eq!(graded("", required, Level::Forward), ["risky x field added"]);
    assert_eq!(graded(required, "", Level::Backward), ["risky x field removed"]);
    assert_eq!(graded(required, "", Level::Full), ["breaking x field removed"]);
    assert_eq!(graded(required, "", Level::None), ["risky x field removed"]);
}

#[test]
fn what_registries_pass_and_still_changes_the_meaning_is_risky() {
    let decimal = |precision, scale| {
        format!(
            "['null',{{'type':'bytes','logicalType':'decimal','precision':{precision},'scale':{scale}}}]"
        )
    };
    let time = |ty, unit| format!("{{'type':'{ty}','logicalType':'{unit}'}}");
    for (old, new) in [
        (decimal(8, 2), decimal(8, 4)),
        (decimal(8, 2), decimal(6, 2)),
        (time("long", "timestamp-millis"), time("long", "timestamp-micros")),
        (time("long", "timestamp-millis"), "'long'".to_owned()),
    ] {
        assert_eq!(retyped(&old, &new), ["risky x logical type changed"], "{new}");
    }
    assert_eq!(retyped(&decimal(8, 2), &decimal(10, 2)), ["safe x logical type changed"]);
    assert_eq!(retyped("'bytes'", "'string'"), ["risky x type changed"]);

    let date_or_time = format!("[{},{}]", time("int", "date"), time("long", "timestamp-millis"));
    assert_eq!(retyped(&date_or_time, &time("long", "timestamp-millis")), ["risky x type changed"]);
    let connect = |name| format!("{{'type':'long','connect.name':'{name}'}}");
    assert_eq!(
        retyped(&connect("Timestamp"), &connect("MicroTimestamp")),
        ["risky x properties changed"]
    );

    let fixed = |name| format!("{{'type':'fixed','name':'{name}','size':4}}");
    assert_eq!(retyped(&fixed("a.Id"), &fixed("b.Id")), ["risky x namespace moved"]);

    let field = |ty: String| record(&format!("{{'name':'at','type':{ty}}}"));
    let widened = explain(
        &field(time("int", "time-millis")),
        &field(time("long", "time-micros")),
        Level::Backward,
    );
    assert!(widened.to_string().contains("wrong by a factor of 1,000."), "{widened}");
}

#[test]
fn enum_symbols_are_graded_by_the_readers_default() {
    let status =
        |symbols, default| format!("{{'type':'enum','name':'S','symbols':[{symbols}]{default}}}");
    for (default, added, removed) in
        [("", "risky", "breaking"), (",'default':'A'", "safe", "risky")]
    {
        let (one, two) = (status("'A'", default), status("'A','B'", default));
        assert_eq!(retyped(&one, &two), [format!("{added} x enum values added")]);
        assert_eq!(retyped(&two, &one), [format!("{removed} x enum values removed")]);
    }
}

#[test]
fn a_likely_rename_is_one_change_whose_fix_removes_the_conflict() {
    let old = record("{'name':'zip_code','type':'string'},{'name':'n','type':'int'}");
    let new = record("{'name':'n','type':'int'},{'name':'zipCode','type':'string'}");
    let explanation = explain(&old, &new, Level::Backward);
    let [conflict] = &explanation.conflicts()[..] else { panic!("{explanation}") };
    assert!(conflict.starts_with("`zipCode`: field renamed (zip_code → zipCode)."));
    assert!(conflict.contains(r#"If it is the same field, add `"aliases": ["zip_code"]` to it."#));
    let fixed = new.replace(r#""zipCode""#, r#""zipCode","aliases": ["zip_code"]"#);
    assert_eq!(explain(&old, &fixed, Level::Backward).upgrade_order, UpgradeOrder::ConsumersFirst);
}

#[test]
fn a_rename_that_defaults_would_hide_is_risky_and_unlike_fields_are_no_rename() {
    let field =
        |name, ty, doc| format!("{{'name':'{name}','type':['null','{ty}'],'default':null{doc}}}");
    assert_eq!(
        graded(&field("a", "int", ""), &field("b", "int", ""), Level::Full),
        ["risky b field renamed"]
    );
    let apart = ["safe a field removed", "safe b field added"];
    assert_eq!(graded(&field("a", "int", ""), &field("b", "string", ""), Level::Full), apart);
    assert_eq!(
        graded(
            &field("a", "int", ",'doc':'Age'"),
            &field("b", "int", ",'doc':'Size'"),
            Level::Full
        ),
        apart
    );
}

#[test]
fn a_rename_is_recognised_by_a_doc_that_was_only_touched_up() {
    let field = |name, noun| {
        format!(
            "{{'name':'{name}','type':'int','default':0,'doc':'The id of the {noun} that sent \
             it'}}"
        )
    };
    assert_eq!(
        graded(&field("host", "host"), &field("node", "node"), Level::Full),
        ["risky node field renamed", "safe node doc changed"]
    );
}

#[test]
fn a_strong_clue_beats_a_weak_one_and_a_kept_field_is_not_renamed() {
    let new = "{'name':'email','type':'string','default':''},{'name':'userName','type':'string'}";
    assert_eq!(
        graded("{'name':'user_name','type':'string'}", new, Level::Backward),
        ["breaking userName field renamed", "safe email field added"]
    );
    let kept = "{'name':'a','type':'int'}";
    assert_eq!(
        graded(
            kept,
            &format!("{kept},{{'name':'b','type':'int','aliases':['a']}}"),
            Level::Backward
        ),
        ["risky b field added"]
    );
}

#[test]
fn a_namespace_that_moves_with_its_nested_types_is_reported_once() {
    let nested = |namespace| {
        format!(
            "{{'type':'record','name':'{namespace}.A','fields':[{{'name':'f','type':{{'type':'fixed','name':'B','size':1}}}}]}}"
        )
    };
    assert_eq!(retyped(&nested("a"), &nested("b")), ["risky x namespace moved"]);
}

#[test]
fn a_long_doc_is_shown_from_where_it_differs() {
    let field =
        |end| record(&format!("{{'name':'x','type':'int','doc':'{}{end}'}}", "é".repeat(300)));
    let change = explain(&field("cents"), &field("euros"), Level::Full).changes.remove(0);
    assert!(change.before.unwrap().ends_with("écents") && change.after.unwrap().starts_with('…'));
}

#[test]
fn a_change_inside_a_union_or_a_list_has_its_full_path() {
    let nested = |fields| {
        format!(
            "['null',{{'type':'array','items':{{'type':'record','name':'L','fields':[{fields}]}}}}]"
        )
    };
    let (old, new) = (
        nested("{'name':'age','type':['null','int']}"),
        nested("{'name':'age','type':'int'},{'name':'zip','type':'string'}"),
    );
    assert_eq!(
        retyped(&old, &new),
        ["breaking x[].zip field added", "breaking x[].age type changed"]
    );
}

#[test]
fn among_several_records_in_a_union_the_path_names_the_branch() {
    let branch = |name, ty| {
        format!("{{'type':'record','name':'{name}','fields':[{{'name':'n','type':'{ty}'}}]}}")
    };
    let events = |ty| format!("[{},{}]", branch("Put", "int"), branch("Delete", ty));
    assert_eq!(retyped(&events("int"), &events("long")), ["risky x.Delete.n type changed"]);
}

#[test]
fn harmless_edits_are_listed_and_respelling_is_no_change() {
    let new =
        "{'name':'b','type':'int','pii':true},{'name':'a','type':'int','doc':'New','default':1}";
    assert_eq!(
        graded("{'name':'a','type':'int'},{'name':'b','type':'int'}", new, Level::Full),
        [
            "safe b properties changed",
            "safe a default changed",
            "safe a doc changed",
            "safe  order changed"
        ]
    );
    assert_eq!(retyped("'int'", "{'type':'int'}"), [""; 0]);
}

#[test]
fn a_transitive_level_names_the_newest_version_that_conflicts() {
    let history = ["", "", "{'name':'x','type':'int','default':0}"]
        .map(|fields| stored(&record(fields)).unwrap());
    let history: Vec<_> = (1..).zip(history).collect();
    let new = upload(record("{'name':'x','type':'int'}")).unwrap();
    let explanation = Explanation::of(&new, &history, Level::BackwardTransitive).unwrap();
    assert_eq!(explanation.changes[0].conflicts_with, Some(2));
    assert_eq!(
        explanation.summary(),
        "1 breaking and 1 safe change. Producers must upgrade first."
    );
    let stored = serde_json::to_string(&explanation).unwrap();
    let read: Explanation =
        serde_json::from_str(&stored.replace(r#""registries_differ":false,"#, "")).unwrap();
    assert_eq!(read.to_string(), explanation.to_string());
}
