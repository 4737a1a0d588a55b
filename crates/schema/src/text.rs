//! Ways to print a schema's text without changing what it says.
//!
//! Each takes any text, since a registry may hold what we cannot parse. Text that is neither
//! JSON nor Protobuf is taken as it stands.

use std::collections::HashSet;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use sha2::{Digest, Sha256};

use crate::{intake, json, protobuf};

/// Equal for two texts that differ only in whitespace, and in JSON's comments and order of keys.
pub fn fingerprint(text: &str) -> String {
    hex::encode(Sha256::digest(print(text, Style::Sorted)))
}

/// What a registry is sent: JSON without comments or repeated keys, in the author's key order.
pub fn plain(text: &str) -> String {
    print(text, Style::Plain)
}

/// One indentation and one key order, so that a diff shows only what changed.
pub fn layout(text: &str) -> String {
    // A registry can hold far more than we read.
    if text.len() > intake::MAX_FILE_BYTES {
        return text.to_owned();
    }
    let descriptor = protobuf::as_text(text).and_then(Result::ok);
    print(descriptor.as_deref().unwrap_or(text), Style::Layout)
}

/// One indentation, for an author: the order of keys stays. So does JSON that has comments,
/// since they would be lost.
pub fn formatted(text: &str) -> String {
    let has_comments = json::parse(text).is_ok() && json::without_comments(text) != text;
    if has_comments { text.to_owned() } else { print(text, Style::Formatted) }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    Formatted,
    Sorted,
    Layout,
}

impl Style {
    fn is_spaced(self) -> bool {
        matches!(self, Self::Formatted | Self::Layout)
    }
}

fn print(text: &str, style: Style) -> String {
    match json::parse(text) {
        Ok(value) => print_value(&value, style),
        Err(_) if style.is_spaced() && protobuf::text::has_hash_comment(text) => text.to_owned(),
        Err(_) if style != Style::Plain && protobuf::text::is_protobuf(text) => {
            protobuf::text::layout(text)
        }
        // A registry decodes base64 only in one piece.
        Err(_) if protobuf::is_descriptor(text) => text.replace(char::is_whitespace, ""),
        Err(_) => text.to_owned(),
    }
}

/// A value in the form that [`fingerprint`] hashes.
pub(crate) fn sorted(value: &Value<'_>) -> String {
    print_value(value, Style::Sorted)
}

/// A value in the form of [`plain`].
pub(crate) fn compact(value: &Value<'_>) -> String {
    print_value(value, Style::Plain)
}

fn print_value(value: &Value<'_>, style: Style) -> String {
    let mut printer = Printer { style, out: String::new() };
    printer.value(value, 0);
    printer.out
}

struct Printer {
    style: Style,
    out: String,
}

impl Printer {
    fn value(&mut self, value: &Value<'_>, depth: usize) {
        match value {
            Value::NullKeyword(_) => self.out.push_str("null"),
            Value::BooleanLit(flag) => self.out.push_str(if flag.value { "true" } else { "false" }),
            // As written: a trip through a float would alter a long default.
            Value::NumberLit(number) => self.out.push_str(number.value),
            Value::StringLit(string) => self.string(&string.value),
            Value::Array(array) => {
                let items = &array.elements;
                // A short union, or a default that is a list of numbers.
                let short = (items.len() <= 3
                    && items.iter().all(|item| item.as_string_lit().is_some()))
                    || items.iter().all(|item| item.as_number_lit().is_some());
                self.list(['[', ']'], items, short, depth, |printer, item| {
                    printer.value(item, depth + 1);
                });
            }
            Value::Object(object) => {
                let properties = self.properties(object);
                self.list(
                    ['{', '}'],
                    &properties,
                    properties.is_empty(),
                    depth,
                    |printer, item| {
                        printer.string(item.name.as_str());
                        printer.out.push_str(if printer.style.is_spaced() { ": " } else { ":" });
                        printer.value(&item.value, depth + 1);
                    },
                );
            }
        }
    }

    fn string(&mut self, string: &str) {
        match string.bytes().any(|byte| byte < b' ' || byte == b'"' || byte == b'\\') {
            true => self.out.push_str(&serde_json::Value::from(string).to_string()),
            false => self.out.extend(["\"", string, "\""]),
        }
    }

    fn list<T>(
        &mut self,
        [open, close]: [char; 2],
        items: &[T],
        one_line: bool,
        depth: usize,
        print_item: impl Fn(&mut Self, &T),
    ) {
        let spaced = self.style.is_spaced();
        self.out.push(open);
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.out.push_str(if spaced && one_line { ", " } else { "," });
            }
            if spaced && !one_line {
                self.new_line(depth + 1);
            }
            print_item(self, item);
        }
        if spaced && !one_line {
            self.new_line(depth);
        }
        self.out.push(close);
    }

    fn new_line(&mut self, depth: usize) {
        // Capped, or deep nesting would make the output hundreds of times the input.
        const DEEPEST: usize = 24;
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", depth.min(DEEPEST)));
    }

    fn properties<'a, 't>(&self, object: &'a Object<'t>) -> Vec<&'a ObjectProp<'t>> {
        // Most objects have a few keys, which are quicker to compare than to hash.
        const FEW: usize = 16;
        let (all, mut seen) = (&object.properties, HashSet::new());
        let is_last = |&(at, property): &(usize, &'a ObjectProp<'t>)| match all.len() <= FEW {
            true => all[at + 1..].iter().all(|later| later.name.as_str() != property.name.as_str()),
            false => seen.insert(property.name.as_str()),
        };
        let mut properties =
            Vec::from_iter(all.iter().enumerate().rev().filter(is_last).map(|(_, it)| it));
        match self.style {
            Style::Plain | Style::Formatted => properties.reverse(),
            Style::Sorted => properties.sort_by_key(|property| property.name.as_str()),
            Style::Layout => {
                let names_a_type =
                    all.iter().any(|it| matches!(it.name.as_str(), "fields" | "symbols" | "size"));
                properties.sort_by_key(|property| {
                    let key = property.name.as_str();
                    (reading_order(key, names_a_type), key)
                });
            }
        }
        properties
    }
}

/// The order in which people usually write Avro and JSON Schema.
fn reading_order(key: &str, names_a_type: bool) -> u8 {
    match key {
        "type" if names_a_type => 0,
        "$schema" | "$id" => 0,
        "name" | "title" => 1,
        "namespace" => 2,
        "type" => 3,
        "logicalType" | "items" | "values" | "size" => 4,
        "default" => 5,
        "fields" | "symbols" | "properties" => 7,
        "required" | "additionalProperties" => 8,
        "definitions" | "$defs" => 9,
        _ => 6,
    }
}
