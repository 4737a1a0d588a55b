//! A serializer sends its own print of an approved schema, and must be told that it is the same.

use countersign_schema::declarations::tagged_fields;
use countersign_schema::wire::{meaning, serialized, source_text};
use countersign_schema::{Format, Import, Reading, Source};

use crate::json;

const MONEY: &str = include_str!("../data/wire/money.proto");
const ORDER: &str = include_str!("../data/wire/order.proto");
const FILES: [(&str, &str); 4] = [
    ("money.proto", MONEY),
    ("order.proto", ORDER),
    ("legacy.proto", include_str!("../data/wire/legacy.proto")),
    ("edition.proto", include_str!("../data/wire/edition.proto")),
];

/// As a Python program holds it, and as `protoc` writes it.
fn descriptors(name: &str) -> Vec<&'static str> {
    let lines = include_str!("../data/wire/descriptors.txt").lines();
    lines.filter(|line| line.starts_with(name)).filter_map(|line| line.rsplit(' ').next()).collect()
}

fn source(format: Format, text: &str, (name, import): (&str, &str)) -> Source {
    let import = Import { name: name.to_owned(), text: import.to_owned() };
    let imports = text.contains(name).then_some(import).into_iter().collect();
    Source { format, text: text.to_owned(), imports }
}

fn proto(text: &str, money: &str) -> Source {
    let imports = vec![Import { name: "money.proto".to_owned(), text: money.to_owned() }];
    Source { format: Format::Protobuf, text: text.to_owned(), imports }
}

#[test]
fn a_file_means_the_same_as_its_descriptor_and_as_our_prints_of_both() {
    for (name, text) in FILES {
        let approved = meaning(&proto(text, MONEY)).unwrap();
        let ours = serialized(&proto(text, MONEY), name).unwrap();
        assert_eq!(descriptors(name).len(), 2);
        for descriptor in descriptors(name).into_iter().chain([&*ours]) {
            let printed = source_text(Format::Protobuf, descriptor).unwrap();
            let sent = proto(descriptor, descriptors("money.proto")[0]);
            assert_eq!(meaning(&sent).unwrap(), approved, "{printed}");
            assert_eq!(meaning(&proto(&printed, MONEY)).unwrap(), approved, "{printed}");
            proto(&printed, MONEY).parse(Reading::New).unwrap();
            let renamed = serialized(&sent, "other.proto").unwrap();
            assert_eq!(meaning(&proto(&renamed, MONEY)).unwrap(), approved);
        }
    }
}

#[test]
fn reviewers_read_a_descriptor_as_source() {
    let descriptor = descriptors("order.proto")[0];
    let printed = source_text(Format::Protobuf, descriptor).unwrap();
    for line in [
        "  map<string, Line> lines = 2;",
        "    shop.orders.Line outer = 3;",
        "    common.Money cash = 4;",
        "  optional string gift_note = 3;",
        "  Order.Line inner = 1;",
    ] {
        assert!(printed.lines().any(|each| each == line), "{line} in {printed}");
    }
    assert_eq!(source_text(Format::Protobuf, ORDER).unwrap(), ORDER);
    let tags = tagged_fields(&proto(descriptor, MONEY).parse(Reading::New).unwrap());
    assert_eq!(tags, [("email".to_owned(), vec!["Größe".to_owned(), "PII".to_owned()])]);
}

#[test]
fn what_changes_protobuf_data_names_defaults_or_tags_changes_the_meaning() {
    let of = |text: &str, money: &str| meaning(&proto(text, money)).unwrap();
    for (file, before, after) in [
        (1, "voucher = 5", "voucher = 8"),
        (1, "voucher", "coupon"),
        (1, "\"PII\", ", ""),
        (1, "optional string", "string"),
        (1, "map<string", "map<int32"),
        (1, "\"SKU\"", "\"sku\""),
        (1, ".shop.orders.Line outer", "Line outer"),
        (1, "PAID = 1", "PAID = 3"),
        (1, "packed = false", "packed = true"),
        (2, "0.10", "0.2"),
        (2, "required", "optional"),
        (3, "= IMPLICIT", "= EXPLICIT"),
    ] {
        let text = FILES[file].1;
        assert_ne!(of(text, MONEY), of(&text.replace(before, after), MONEY), "{after}");
    }
    assert_ne!(of(ORDER, MONEY), of(ORDER, &MONEY.replace("int64", "sint64")));
    assert_ne!(of("message A {} message B {}", ""), of("message B {} message A {}", ""));
    assert_eq!(of(ORDER, MONEY), of(&ORDER.replace("import \"confluent/meta.proto\";", ""), MONEY));
}

#[test]
fn avro_means_the_same_as_java_prints_it() {
    let money = json("{'type':'fixed','name':'common.Money','size':8}");
    let of = |text: &str| meaning(&source(Format::Avro, &json(text), ("Money", &money))).unwrap();
    let written = "{'name':'shop.Order','type':'record','aliases':['shop.Sale','Buy'],'fields':[
        {'name':'id','type':'string','order':'ascending','doc':'Unique','confluent:tags':['PII']},
        {'name':'rate','type':{'type':'double'},'default':1},
        {'name':'next','type':['null','shop.Order']},
        {'name':'total','type':'common.Money'}]}";
    let printed = "{'type':'record','name':'Order','namespace':'shop','fields':[
        {'name':'id','type':{'type':'string','avro.java.string':'String'},'doc':'Unique',
         'confluent:tags':['PII']},
        {'name':'rate','type':'double','default':1.0},
        {'name':'next','type':['null','Order']},
        {'name':'total','type':{'type':'fixed','name':'Money','namespace':'common','size':8}}],
        'aliases':['Buy','Sale']}";
    assert_eq!(of(written), of(printed));
    for (before, after) in
        [("Unique", "Own"), ("PII", "OPEN"), (":1}", ":2}"), ("'rate'", "'fee'"), ("Buy", "Bid")]
    {
        assert_ne!(of(written), of(&written.replace(before, after)), "{after}");
    }
    let wider = source(Format::Avro, &json(written), ("Money", &money.replace('8', "9")));
    assert_ne!(of(written), meaning(&wider).unwrap());
    assert_eq!(of("'string'"), of("{'type':'string'}"));
}

#[test]
fn json_schema_means_the_same_in_any_order_of_keys() {
    let of = |text: &str, id: &str| {
        meaning(&source(Format::Json, &json(text), ("id.json", &json(id)))).unwrap()
    };
    let (order, id) = ("{'title':'A','items':{'$ref':'id.json'}}", "{'type':'string'}");
    assert_eq!(
        of(order, id),
        of("{ 'items': {'$ref':'id.json'}, 'title': 'A' }", "{ 'type':'string' }")
    );
    assert_ne!(of(order, id), of(&order.replace('A', "B"), id));
    assert_ne!(of(order, id), of(order, "{'type':'integer'}"));
    assert!(serialized(&source(Format::Json, "{}", ("id.json", "")), "a.proto").is_err());
    assert!(meaning(&source(Format::Json, "{", ("id.json", ""))).is_err());
}
