//! A schema as a tree of fields.

use crate::{json, order, protobuf, upload};

fn rows(schema: &str) -> Vec<String> {
    let fields = upload(json(schema)).unwrap().fields();
    fields.iter().map(|field| format!("{} {} {}", field.depth, field.path, field.ty)).collect()
}

#[test]
fn each_format_gives_the_paths_that_changes_have_and_stops_at_recursion() {
    let avro = order(
        "{'name':'lines','type':{'type':'array','items':{'type':'record','name':'Line','fields':[{'name':'sku','type':'string'},{'name':'of','type':['null','Order']}]}}}",
    );
    assert_eq!(
        rows(&avro),
        ["0 lines array<record Line>", "1 lines[].sku string", "1 lines[].of null or record Order"]
    );
    let schema = "{'type':'object','properties':{'lines':{'type':'array','items':{'properties':{'sku':{'type':'string'},'of':{'$ref':'#'}}}}}}";
    assert_eq!(
        rows(schema),
        ["0 lines array<object>", "1 lines[].sku string", "1 lines[].of object"]
    );
    let proto =
        protobuf::order("repeated Line lines = 1; message Line { string sku = 1; Order of = 2; }");
    assert_eq!(
        rows(&proto),
        ["0 lines repeated Order.Line", "1 lines[].sku string", "1 lines[].of Order"]
    );
}

#[test]
fn heavy_reuse_cuts_the_deepest_fields_and_keeps_the_top() {
    let messages: String =
        (0..30).map(|n| format!("message M{n} {{ M{0} a = 1; M{0} b = 2; }}", n + 1)).collect();
    let fields =
        upload(format!("syntax = 'proto3'; {messages} message M30 {{}}")).unwrap().fields();
    assert!(fields.len() <= 3000 && fields.iter().any(|field| field.is_cut));
    assert_eq!(fields.iter().filter(|field| field.depth == 0).count(), 2);
}
