//! A platform team's rules apply to what a request adds or changes, and point at the line.

use countersign_schema::declarations::{added_or_changed, looks_personal};
use countersign_schema::{Format, Import, Reading, Source};

use crate::{json, upload};

fn declared(old: Option<&str>, new: &str, imports: &[(&str, &str)]) -> Vec<String> {
    let import = |(name, text): &(&str, &str)| Import { name: (*name).into(), text: json(text) };
    let source = |text: &str| Source {
        format: Format::of(&json(text)).unwrap(),
        text: json(text),
        imports: imports.iter().map(import).collect(),
    };
    let old = old.map(|old| source(old).parse(Reading::Stored).unwrap());
    let schema = source(new).parse(Reading::New).unwrap();
    let all = added_or_changed(&source(new), &schema, old.as_ref()).into_iter();
    let described = all.map(|each| {
        let flags = [(each.is_new, " new"), (each.has_doc, " doc"), (each.holds_fields, " record")];
        let flags: String = flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect();
        format!("{} {:?} {}{flags}", each.line.unwrap(), each.kind, each.path)
    });
    described.collect()
}

#[test]
fn avro_lists_its_own_declarations() {
    let money =
        [("Money", "{'type':'record','name':'Money','fields':[{'name':'c','type':'int'}]}")];
    let old = "{'type':'record','name':'shop.Order','fields':[
        {'name':'total','type':'Money','doc':'With tax'},
        {'name':'lines','type':{'type':'array','items':
          {'type':'record','name':'Line','fields':[
            {'name':'sku','type':'int'}]}}}]}";
    assert_eq!(
        declared(None, old, &money),
        [
            "1 Type shop.Order new record",
            "2 Field total new doc record",
            "3 Field lines new record",
            "4 Type shop.Line new record",
            "5 Field lines[].sku new",
        ]
    );
    let new = old.replace("'int'}", "'long'},\n{'name':'Customer_EMAIL','type':'string'}");
    assert_eq!(
        declared(Some(old), &new, &money),
        ["5 Field lines[].sku", "6 Field lines[].Customer_EMAIL new"]
    );
}

#[test]
fn json_schema_lists_its_own_declarations() {
    let money = [("money.json", "{'title':'Money','properties':{'cents':{}}}")];
    let old = "{'title':'Order','type':'object','properties':{
        'total':{'$ref':'money.json'},
        'codes':{'type':['array','null'],'title':'Codes','items':{'type':'string'}},
        'line':{'$ref':'#/$defs/Line'}},
      'if':{'properties':{'codes':{'const':null}}},
      '$defs':{'Line':{'description':'One item','properties':{
        'sku':{'type':'integer'}}},
        'Spare':{'properties':{'x':true}}}}";
    assert_eq!(
        declared(None, old, &money),
        [
            "1 Type Order new record",
            "2 Field total new record",
            "3 Field codes new",
            "4 Field line new doc record",
            "6 Type Line new doc record",
            "7 Field line.sku new",
            "8 Type Spare new record",
            "8 Field $defs.Spare.x new",
        ]
    );
    let new = old.replace("'string'", "'number'").replace("'sku':", "'SKU':");
    assert_eq!(declared(Some(old), &new, &money), ["3 Field codes", "7 Field line.SKU new"]);
}

#[test]
fn protobuf_lists_every_message_of_its_file() {
    let old = "syntax = 'proto3'; package shop; import 'google/protobuf/timestamp.proto';
        message Order {
          google.protobuf.Timestamp at = 1; // When it was paid
        }
        enum State { NEW = 0; }
        message Refund {
          map<string, int32> cents = 1;
        }";
    assert_eq!(
        declared(None, old, &[]),
        [
            "2 Type shop.Order new record",
            "3 Field at new doc",
            "5 Type shop.State new",
            "6 Type shop.Refund new record",
            "7 Field Refund.cents new",
        ]
    );
    let new = old.replace("// When it was paid", "").replace("int32", "int64");
    assert_eq!(declared(Some(old), &new, &[]), ["3 Field at", "7 Field Refund.cents"]);
}

#[test]
fn idl_has_its_own_lines() {
    let text = "protocol P {\n\n record Order {\n int id;\n }\n}".to_owned();
    let schema = upload(&text).unwrap();
    let all =
        added_or_changed(&Source { format: Format::Avro, text, imports: vec![] }, &schema, None);
    assert_eq!(all.iter().map(|each| each.line).collect::<Vec<_>>(), [Some(3), Some(4)]);
}

#[test]
fn personal_data_is_guessed_by_whole_words() {
    let personal = "ssn Customer_EMAIL emailAddress e-mail phone_numbers phonenumber dateOfBirth \
        DOB passport_no IBAN cardNumber firstname last_name buyerFullName street_address \
        address_line1 IPAddress client_ip ssn_last4 emails";
    for name in personal.split(' ') {
        assert!(looks_personal(name), "{name}");
    }
    let other = "product_name email_template_id is_email_verified address_type has_phone name \
        headphones lessons email_sent_at phone_type product_full_name card_type zip_file _ ";
    for name in other.split(' ') {
        assert!(!looks_personal(name), "{name}");
    }
}
