//! A privacy team wants to know where tagged data is, and to hear of all that happens to it.

use std::collections::BTreeMap;

use countersign_schema::declarations::{tag_changes, tagged_fields};
use countersign_schema::{Format, Import, Level, Reading, Schema, Source};

use crate::{explain, json, listed, order, upload};

const PII: &str = "'confluent:tags':['PII']";
const OPTION: &str = "[(confluent.field_meta).tags = 'PII']";

/// `@` stands for the tag.
fn avro(fields: &str) -> String {
    order(&json(&fields.replace('@', PII)))
}

fn object(properties: &str) -> String {
    json(&format!("{{'type':'object','properties':{{{properties}}}}}").replace('@', PII))
}

fn proto(messages: &str) -> String {
    format!("syntax = 'proto3'; package shop; {}", messages.replace('@', OPTION))
}

fn tagged(schema: &Schema) -> Vec<String> {
    let fields = tagged_fields(schema).into_iter();
    fields.map(|(path, tags)| format!("{path} {}", tags.join("+"))).collect()
}

fn events(old: &str, new: &str) -> Vec<String> {
    let changes = tag_changes(&upload(new).unwrap(), Some(&upload(old).unwrap()));
    changes.iter().map(|each| format!("{:?} {} {}", each.event, each.path, each.tag)).collect()
}

/// An order with an id and an `ssn`, in each format, with or without the tag.
fn in_each_format(is_tagged: bool) -> [String; 3] {
    let (key, option) = if is_tagged { (",@", "@") } else { ("", "") };
    [
        avro(&format!("{{'name':'id','type':'int'}},{{'name':'ssn','type':'string'{key}}}")),
        object(&format!("'id':{{'type':'integer'}},'ssn':{{'type':'string'{key}}}")),
        proto(&format!("message Order {{ int32 id = 1; string ssn = 2 {option}; }}")),
    ]
}

#[test]
fn a_tag_shows_in_the_tree_and_as_a_safe_change() {
    for (bare, with) in in_each_format(false).iter().zip(&in_each_format(true)) {
        let schema = upload(with).unwrap();
        let tags: Vec<_> = schema.fields().into_iter().map(|field| field.tags).collect();
        assert_eq!(tags, [vec![], vec!["PII"]]);
        assert_eq!(tagged(&schema), ["ssn PII"]);
        assert_eq!(tag_changes(&schema, None).len(), 1);

        let gained = explain(bare, with, Level::Full).changes;
        assert_eq!(gained.len(), 1, "{gained:?}");
        assert_eq!(gained[0].to_string(), "`ssn`: tags changed (none → PII).");
        let lost = explain(with, bare, Level::Full);
        assert_eq!(listed(&lost), ["safe ssn tags changed"]);
        assert_eq!(lost.changes[0].tags, ["PII"]);
        assert_eq!(events(bare, with), ["Added ssn PII"]);
        assert_eq!(events(with, bare), ["Untagged ssn PII"]);
        assert_eq!(events(with, with), [""; 0]);
    }
}

#[test]
fn protobuf_tags_are_read_in_each_spelling() {
    let text = proto(
        "import 'confluent/meta.proto'; message Order {
           string a = 1 [(confluent.field_meta) = { tags: ['PII', 'Größe', 'PII'] }];
           string b = 2 [(.confluent.field_meta).tags = 'Größe', (confluent.field_meta).tags = 'A'];
         }",
    );
    assert_eq!(tagged(&upload(text).unwrap()), ["a Größe+PII", "b A+Größe"]);
}

#[test]
fn a_tag_on_a_type_counts_for_the_fields_that_hold_it_and_for_its_own() {
    for text in [
        avro(
            "{'name':'homes','type':{'type':'array','items':
               {'type':'record','name':'Home',@,'fields':[{'name':'zip','type':'int'}]}}}",
        ),
        json(&format!(
            "{{'properties':{{'homes':{{'type':'array','items':{{'$ref':'#/$defs/Home'}}}}}},
              '$defs':{{'Home':{{{PII},'type':['object','null'],'properties':{{'zip':{{}}}}}}}}}}"
        )),
        proto(
            "message Order { repeated Home homes = 1; }
             message Home { option (confluent.message_meta).tags = 'PII'; int32 zip = 1; }",
        ),
    ] {
        assert_eq!(tagged(&upload(&text).unwrap()), ["homes PII", "homes[].zip PII"], "{text}");
    }
    let key = upload(json(&format!("{{'type':'string',{PII}}}"))).unwrap();
    assert_eq!(tagged(&key), [" PII"]);
}

#[test]
fn metadata_tags_fields_by_name_and_by_wildcard() {
    let with = |text: &str, key: &str| {
        let tags = BTreeMap::from([(key.to_owned(), vec!["PII".to_owned()])]);
        upload(text).unwrap().with_tags(&tags)
    };
    let names = ["Order.ssn", "$.ssn", "shop.Order.ssn"];
    for (text, name) in in_each_format(false).iter().zip(names) {
        for key in [name, "**.ssn", "**.s?n", "**.s*"] {
            assert_eq!(tagged(&with(text, key)), ["ssn PII"], "{key}");
        }
        assert_eq!(tagged(&with(text, "*n")), [""; 0]);
        assert_eq!(with(text, name).fields()[1].tags, ["PII"]);
        assert_eq!(tag_changes(&upload(text).unwrap(), Some(&with(text, name))).len(), 1);
    }
    let lines = object("'lines':{'items':{'properties':{'to':{}}}}");
    assert_eq!(tagged(&with(&lines, "$.lines[*].to")), ["lines[].to PII"]);
}

#[test]
fn anything_but_a_new_doc_changes_a_tagged_field() {
    let ssn = |rest: &str| avro(&format!("{{'name':'ssn',@,{rest}}}"));
    let old = ssn("'type':'string'");
    assert_eq!(events(&old, &ssn("'type':'string','doc':'Nine digits'")), [""; 0]);
    assert_eq!(events(&old, &ssn("'type':'string','default':''")), ["Changed ssn PII"]);
    assert_eq!(events(&old, &ssn("'type':'bytes'")), ["Changed ssn PII"]);
    assert_eq!(events(&old, &avro("")), ["Removed ssn PII"]);

    let home = |inner: &str| object(&format!("'home':{{@,'items':{{'properties':{{{inner}}}}}}}"));
    assert_eq!(events(&home("'zip':{}"), &home("'zip':{'description':'Five'}")), [""; 0]);
    assert_eq!(events(&home("'zip':{}"), &home("'zip':{},'door':{}")), ["Changed home PII"]);
    let beside = |more: &str| object(&format!("{more}'ssn':{{@,'type':'string'}}"));
    assert_eq!(events(&beside(""), &beside("'id':{},")), [""; 0]);
}

#[test]
fn a_rename_a_move_or_another_format_hides_nothing() {
    let [old_avro, old_json, old_proto] = in_each_format(true);
    let renamed = avro("{'name':'ref','type':'bytes','aliases':['ssn']}");
    assert_eq!(events(&old_avro, &renamed), ["Untagged ref PII"]);
    let renamed = |tag| proto(&format!("message Order {{ string ref = 2 {tag}; }}"));
    assert_eq!(events(&old_proto, &renamed("")), ["Untagged ref PII"]);
    assert_eq!(events(&old_proto, &renamed("@")), ["Changed ref PII"]);
    let moved = |tag| object(&format!("'buyer':{{'properties':{{'ssn':{{{tag}}}}}}}"));
    assert_eq!(events(&old_json, &moved("@")), ["Changed buyer.ssn PII"]);
    assert_eq!(events(&old_json, &moved("")), ["Untagged ssn PII"]);
    assert_eq!(events(&old_avro, &old_json), ["Changed ssn PII"]);
    assert_eq!(events(&old_json, &in_each_format(false)[2]), ["Untagged ssn PII"]);
}

#[test]
fn a_new_use_an_import_and_a_second_message_add_tagged_fields() {
    let file = |fields: &str, more: &str| {
        proto(&format!(
            "message Order {{ {fields} }} message Person {{ string ssn = 1 @; }} {more}"
        ))
    };
    let (old, new) = (file("Person to = 1;", ""), file("Person to = 1; Person by = 2;", ""));
    assert_eq!(events(&old, &new), ["Added by.ssn PII"]);
    assert_eq!(explain(&old, &new, Level::Backward).changes[0].tags, ["PII"]);
    assert_eq!(tagged(&upload(&new).unwrap()), ["to.ssn PII", "by.ssn PII"]);
    let second = file("Person to = 1;", "message Refund { string iban = 1 @; }");
    assert_eq!(events(&old, &second), ["Added Refund.iban PII"]);

    let person = proto("message Person { string ssn = 1 @; }");
    let source = Source {
        format: Format::Protobuf,
        text: proto("import 'person.proto'; message Order { map<string, Person> to = 1; }"),
        imports: vec![Import { name: "person.proto".to_owned(), text: person }],
    };
    assert_eq!(tagged(&source.parse(Reading::New).unwrap()), ["to{}.ssn PII"]);
}

#[test]
fn a_tag_is_found_where_the_tree_is_cut() {
    let deep = |last: &str| {
        let level = |n| format!("message M{n} {{ M{0} a = 1; M{0} b = 2; }}", n + 1);
        proto(&format!("{} message M60 {{ {last} }}", (0..60).map(level).collect::<String>()))
    };
    let new = deep("string ssn = 1 @;");
    assert!(upload(&new).unwrap().fields().iter().all(|field| field.tags.is_empty()));
    let found = events(&deep(""), &new);
    assert_eq!(found[0], format!("Added {}ssn PII", "a.".repeat(60)));
    assert!(found.len() < 10_000);
}

#[test]
fn every_tagged_field_counts_as_changed_in_schemas_too_complex_to_compare() {
    // Each message of one ring meets each of the other.
    let ring = |size: usize| {
        let link = |n| format!("message M{n} {{ M{} next = 1; }}", (n + 1) % size);
        let links: String = (0..size).map(link).collect();
        proto(&format!("message Order {{ M0 ring = 1; string ssn = 2 @; }} {links}"))
    };
    assert_eq!(events(&ring(3), &ring(4)), [""; 0]);
    assert_eq!(events(&ring(700), &ring(701)), ["Changed ssn PII"]);
}

#[test]
fn a_field_with_too_many_tags_is_refused() {
    let tags: Vec<String> = (0..101).map(|number| format!("'T{number}'")).collect();
    let text = avro(&format!("{{'name':'a','type':'int','confluent:tags':[{}]}}", tags.join(",")));
    assert!(upload(text).unwrap_err().message.contains("limited to 100 tags"));
}
