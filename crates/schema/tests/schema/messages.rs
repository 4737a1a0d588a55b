use crate::{order, upload};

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
