use countersign_schema::{Explanation, Level};

use crate::{order, stored, upload};

fn passing_levels(history: &[&str], new: &str) -> Vec<&'static str> {
    let history: Vec<_> =
        (1..).zip(history.iter().map(|fields| stored(&order(fields)).unwrap())).collect();
    let new = upload(order(new)).unwrap();
    let all = [
        "NONE",
        "BACKWARD",
        "BACKWARD_TRANSITIVE",
        "FORWARD",
        "FORWARD_TRANSITIVE",
        "FULL",
        "FULL_TRANSITIVE",
    ];
    all.into_iter()
        .filter(|name| {
            Explanation::of(&new, &history, Level::named(name).unwrap())
                .is_none_or(|found| found.conflicts().is_empty())
        })
        .collect()
}

const REQUIRED: &str = r#"{"name":"qty","type":"int"}"#;
const OPTIONAL: &str = r#"{"name":"qty","type":"int","default":0}"#;

#[test]
fn dropping_a_default_conflicts_only_with_the_version_before_the_field() {
    assert_eq!(
        passing_levels(&["", OPTIONAL], REQUIRED),
        ["NONE", "BACKWARD", "FORWARD", "FORWARD_TRANSITIVE", "FULL"]
    );
}

#[test]
fn dropping_a_field_conflicts_only_with_the_version_before_its_default() {
    assert_eq!(
        passing_levels(&[REQUIRED, OPTIONAL], ""),
        ["NONE", "BACKWARD", "BACKWARD_TRANSITIVE", "FORWARD", "FULL"]
    );
}

#[test]
fn a_first_version_passes_every_level_and_a_new_type_only_none() {
    assert_eq!(passing_levels(&[], REQUIRED).len(), 7);
    assert_eq!(passing_levels(&[REQUIRED], r#"{"name":"qty","type":"string"}"#), ["NONE"]);
}
