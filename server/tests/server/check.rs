use std::process::Output;

use serde_json::{Value, json};

use crate::support::*;

fn check(arguments: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let windows: Vec<u8> =
        format!("\u{feff}// saved\r\n{V2}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let lenient = V1.replace(r#""string""#, r#""string","default":null"#);
    let files = [
        ("v1", V1.as_bytes()),
        ("v2", V2.as_bytes()),
        ("breaking", BREAKING.as_bytes()),
        ("windows", &windows),
        ("lenient", lenient.as_bytes()),
    ];
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    run(folder.path(), &format!("check {arguments}"), V2)
}

#[test]
fn the_exit_code_tells_fine_from_incompatible_from_invalid() {
    let cases = [
        (0, "v1"),
        (0, "- --against v1 --level full"),
        (1, "breaking --against v1"),
        (0, "breaking --against v1 --against v2"),
        (1, "breaking --against v1 --against v2 --level BACKWARD_TRANSITIVE"),
        (0, "v2 --against lenient"),
        (2, "lenient"),
        (2, "missing"),
        (2, "v1 --against missing"),
        (2, "v1 --level SIDEWAYS"),
        (2, "v1 --format xml"),
    ];
    for (code, arguments) in cases {
        assert_eq!(check(arguments).status.code(), Some(code), "{arguments}");
    }
}

#[test]
fn the_output_names_the_field_and_the_file() {
    assert_eq!(
        text(&check("breaking --against v1").stdout),
        "Schema is not compatible under BACKWARD.\n\
         1 breaking change. Producers must upgrade first.\n\
         - [breaking] `qty`: field added (int). The new schema cannot read existing data, since \
         that data lacks this field and there is no default. Give it a default, such as \
         `\"default\": 0`. It conflicts with version 1.\n\
         Version 1 is v1.\n"
    );
    assert!(
        text(&check("lenient").stderr)
            .starts_with("error: lenient: Line 1, column 82: The default `null`")
    );

    let json = |arguments| serde_json::from_slice::<Value>(&check(arguments).stdout).unwrap();
    let explanation = &json("v2 --against v1 --json")["explanation"];
    assert_eq!(
        [&explanation["grade"], &explanation["upgrade_order"]],
        [&json!("safe"), &json!("any")]
    );
    let change = &json("breaking --against v1 --json")["explanation"]["changes"][0];
    assert_eq!(
        [&change["path"], &change["kind"], &change["conflicts_with"]],
        [&json!("qty"), &json!("field_added"), &json!(1)]
    );
    assert!(change["why"].is_string() && change["fix"].is_string());
    assert_eq!(json("lenient --json")["error"]["line"], 1);
    assert_eq!(json("windows --json"), json("v2 --json"));
}
