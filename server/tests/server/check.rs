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
    assert!(
        text(&check("breaking --against v1").stdout)
            .contains("Against version 1 (v1):\n  - `qty`: The field was added")
    );
    assert!(
        text(&check("lenient").stderr)
            .starts_with("error: lenient: Line 1, column 82: The default `null`")
    );

    let json = |arguments| serde_json::from_slice::<Value>(&check(arguments).stdout).unwrap();
    let conflict = &json("breaking --against v1 --json")["conflicts"][0];
    assert_eq!(
        [&conflict["path"], &conflict["kind"], &conflict["version"]],
        [&json!("qty"), &json!("missing_default"), &json!(1)]
    );
    assert_eq!(json("lenient --json")["error"]["line"], 1);
    assert_eq!(json("windows --json"), json("v2 --json"));
}
