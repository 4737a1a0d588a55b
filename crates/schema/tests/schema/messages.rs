use countersign_schema::Level;

use crate::{order, stored, upload};

#[test]
fn an_error_points_at_its_line_and_column() {
    let error = |text: &str| upload(text).unwrap_err().to_string();
    assert_eq!(
        error(&order("\n{\"doc\":\"é\",\"name\":\"id\",\"type\":\"String\"}")),
        "Line 2, column 31: Unknown type `String`. Write it as `string`."
    );
    assert_eq!(
        error(&order("\n{\"name\":\"id\",\"type\":\"int\",\n \"default\":null}")),
        "Line 3, column 12: The default `null` does not fit the field `id`, whose type is int. \
         Change the default or the type."
    );
    assert!(
        error("[\"int\",\n]").starts_with("Line 1, column 7: This is not valid JSON. Trailing")
    );
}

#[test]
fn a_conflict_names_the_field_inside_a_union_and_the_version() {
    let customer = |fields: &str| {
        order(&format!(
            r#"{{"name":"customer","type":["null",{{"type":"record","name":"C","fields":[{fields}]}}]}}"#
        ))
    };
    let old = stored(&customer(r#"{"name":"age","type":["null","int"]}"#)).unwrap();
    let new =
        upload(customer(r#"{"name":"age","type":"int"},{"name":"zip","type":"string"}"#)).unwrap();
    let reasons: Vec<_> =
        Level::Full.conflicts(&new, &[(4, old)]).iter().map(ToString::to_string).collect();
    assert_eq!(
        reasons,
        [
            "`customer.zip`: The field was added without a default, so the new schema cannot read \
             data written with version 4. Give it a default, or an alias if it was renamed.",
            "`customer.age`: It can no longer be `null`, so the new schema cannot read data \
             written with version 4. Keep that type in its union.",
        ]
    );
}
