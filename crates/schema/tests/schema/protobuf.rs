//! Protobuf: what is read, and how changes are graded.

use countersign_schema::{Explanation, Level, UpgradeOrder, text};

use crate::{explain, listed, stored, upload};

pub fn order(body: &str) -> String {
    format!("syntax = \"proto3\";\npackage shop;\n\nmessage Order {{\n  {body}\n}}\n")
}

fn graded(old: &str, new: &str) -> Vec<String> {
    listed(&explain(&order(old), &order(new), Level::Backward))
}

#[test]
fn a_path_follows_the_fields_from_the_first_message() {
    let lines =
        |ty| format!("repeated Line lines = 1; message Line {{ map<string, {ty}> tags = 1; }}");
    assert_eq!(graded(&lines("int32"), &lines("string")), ["breaking lines[].tags{} type changed"]);
}

#[test]
fn what_registries_pass_and_still_alters_values_is_risky() {
    assert_eq!(graded("int64 n = 1;", "int32 n = 1;"), ["risky n type changed"]);
    assert_eq!(graded("string a = 1;", "string b = 1;"), ["risky b field renamed"]);
    assert_eq!(
        graded("string a = 1;", "string b = 1 [json_name = \"a\"];"),
        ["safe b field renamed"]
    );
    assert_eq!(graded("string a = 1;", "repeated string a = 1;"), ["risky a presence changed"]);
    let status = |values| format!("S s = 1; enum S {{ NONE = 0; {values} }}");
    assert_eq!(graded(&status("A = 1;"), &status("A = 1; B = 2;")), ["safe s enum values added"]);
    assert_eq!(graded(&status("A = 1;"), &status("A = 2;")), ["risky s number changed"]);
}

#[test]
fn a_number_that_any_earlier_version_used_is_risky() {
    let history =
        ["string coupon = 2;", "", "string id = 1;"].map(|body| stored(&order(body)).unwrap());
    let history: Vec<_> = (1..).zip(history).collect();
    let reuse = |field| {
        let new = upload(order(&format!("string id = 1; {field}"))).unwrap();
        Explanation::of(&new, &history, Level::Backward).unwrap()
    };
    assert!(reuse("string note = 2;").to_string().contains(
        "[risky] `note`: field added (string \
        = 2). The number 2 is reused: it was `string coupon` in version 1"
    ));
    assert_eq!(listed(&reuse("string coupon = 2;")), ["safe coupon field added"]);
    assert_eq!(graded("reserved 2;", "string note = 2;")[0], "risky note field added");
}

#[test]
fn where_registries_differ_the_data_decides() {
    assert_eq!(graded("string a = 1;", "string a = 2;"), ["breaking a number changed *"]);
    assert_eq!(graded("int32 a = 1;", "optional int32 a = 1;"), ["safe a presence changed *"]);
    let moved = explain(&order(""), &order("").replace("shop", "store"), Level::Full);
    assert_eq!(listed(&moved), ["risky  namespace moved *"]);
}

#[test]
fn a_new_message_is_safe_unless_the_level_forbids_it() {
    let (old, new) = (order(""), order("Tax tax = 1; message Tax {}"));
    let explanation = explain(&old, &new, Level::Backward);
    assert_eq!(listed(&explanation), ["safe Order.Tax type added", "safe tax field added"]);
    assert_eq!(explanation.upgrade_order, UpgradeOrder::Any);
    assert_eq!(listed(&explain(&old, &new, Level::Full))[0], "breaking Order.Tax type added");
}

#[test]
fn comments_are_docs_and_options_are_not_passed_as_safe() {
    assert_eq!(graded("int32 n = 1; // Cents", "// Euros\nint32 n = 1;"), ["safe n doc changed"]);
    assert_eq!(graded("int32 n = 1;", "int32 n = 1 [deprecated = true];"), ["safe n deprecated"]);
    let measured = |unit| {
        order(&format!(
            "string s = 1 [(confluent.field_meta) = {{ params: {{ key: 'unit' value: '{unit}' }} }}];"
        )) + "import 'confluent/meta.proto';"
    };
    assert_eq!(
        listed(&explain(&measured("g"), &measured("kg"), Level::Full)),
        ["risky s not analysed"]
    );
}

#[test]
fn the_types_that_registries_know_need_no_reference_and_no_file_is_read() {
    let common = "calendar_period color date datetime dayofweek decimal expr fraction interval \
        latlng money month phone_number postal_address quaternion timeofday";
    let imports: String =
        common.split(' ').map(|name| format!("import 'google/type/{name}.proto';")).collect();
    let body = "google.type.Money price = 1; confluent.type.Decimal rate = 2;";
    upload(order(body) + &imports + "import 'confluent/type/decimal.proto';").unwrap();
    let refusal = upload(order("") + "import 'Cargo.toml';").unwrap_err().to_string();
    assert_eq!(
        refusal,
        "Line 7, column 1: Import `Cargo.toml` not found. Add a reference with that name. No \
         file is ever read."
    );
}

#[test]
fn a_mistake_is_shown_at_its_line_and_deep_nesting_is_refused() {
    let refusal = |body: &str| upload(order(body)).unwrap_err().to_string();
    assert_eq!(refusal("string id = ;"), "Line 5, column 15: Expected an integer, but found `;`.");
    assert!(
        refusal("Money price = 1;").starts_with("Line 5, column 3: Name `Money` is not defined.")
    );
    assert!(refusal("int32 a = 1;\nint32 b = 1;").starts_with("Line 6"));
    assert!(refusal(&"message M {".repeat(50_000)).contains("nested too deeply"));
    assert!(
        refusal(&format!("option (a) = {}", "{ a: ".repeat(50_000))).contains("nested too deeply")
    );
}

#[test]
fn one_layout_serves_the_diff_and_the_editor() {
    let cramped = "syntax=\"proto3\";import\"a\";import\"b\";\n// An order\nmessage \
        A{map<string,int32>m=1[(x).y={a:1}];// Why\n\n\n oneof o{int32 n=2;}}";
    let laid_out = "syntax = \"proto3\";\n\nimport \"a\";\nimport \"b\";\n\n// An \
        order\nmessage A {\n  map<string, int32> m = 1 [(x).y = { a: 1 }]; // Why\n  oneof o \
        {\n    int32 n = 2;\n  }\n}\n";
    assert_eq!(text::formatted(cramped), laid_out);
    assert_eq!(text::fingerprint(cramped), text::fingerprint(laid_out));
    assert_ne!(text::fingerprint(cramped), text::fingerprint(&cramped.replace("Why", "How")));
    assert_eq!(text::plain(cramped), cramped);
}

#[test]
fn a_comment_in_the_value_of_an_option_does_not_swallow_the_next_line() {
    let text = "syntax = \"proto3\";\nmessage A { int32 n = 1 [(x) = { # It's why\n a: 1 }]; }\n";
    assert_eq!([text::formatted(text), text::layout(text)], [text, text]);
}

#[test]
fn proto2_enums_and_the_first_message_carry_meaning() {
    let file = |values| format!("message M {{ required E e = 1; }} enum E {{ {values} }}");
    let graded = |new: String| explain(&file("A = 1; B = 2;"), &new, Level::Full);
    assert_eq!(listed(&graded(file("B = 2; A = 1;"))), ["risky e default changed"]);
    assert_eq!(
        graded(file("A = 1; B = 2; C = 3;")).summary(),
        "1 risky change. Consumers must upgrade first."
    );
    assert_eq!(
        listed(&graded("message N {}".to_owned() + &file("A = 1; B = 2;")))[1],
        "risky  order changed"
    );
    assert!(upload("edition = '2031';").unwrap_err().message.contains("not supported"));
    assert!(
        crate::test(&upload(order("string a = 1;")).unwrap(), format!("\n1{}", "2".repeat(49)))
            .binary
    );
}
