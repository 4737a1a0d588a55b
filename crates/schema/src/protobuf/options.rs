//! Options as text. Registries do not resolve them, and hold many that no compiler would take.

use std::collections::BTreeMap;

use prost_reflect::prost_types::UninterpretedOption;

use super::prepare::{DEFAULT, MINUS};
use super::text::tokens;
use crate::limits::{Expansion, check_name};

/// From a name such as `(confluent.field_meta).tags` to its values. `(a).b = 1` and `(a) = { b: 1 }`
/// come out the same, since a registry may reprint one as the other.
pub type Options = BTreeMap<String, String>;

/// Those of `descriptor.proto`, for every kind of place.
const BUILT_IN: &str = "allow_alias cc_enable_arenas cc_generic_services csharp_namespace ctype \
    debug_redact deprecated deprecated_legacy_json_field_conflicts edition_defaults feature_support \
    features go_package idempotency_level java_generate_equals_and_hash java_generic_services \
    java_multiple_files java_outer_classname java_package java_string_check_utf8 jstype lazy \
    map_entry message_set_wire_format no_standard_descriptor_accessor objc_class_prefix \
    optimize_for packed php_class_prefix php_generic_services php_metadata_namespace php_namespace \
    py_generic_services retention ruby_package swift_prefix target targets unverified_lazy weak";

pub fn is_built_in(name: &str) -> bool {
    name == DEFAULT || BUILT_IN.split(' ').any(|known| known == name)
}

/// The parts of Confluent's options that say nothing of the data's shape.
#[derive(Clone, Copy, PartialEq)]
pub enum Meta {
    Doc,
    Tags,
}

impl Meta {
    pub fn of(name: &str) -> Option<Self> {
        let (option, part) = name.strip_prefix('(')?.split_once("_meta).")?;
        let place = option.strip_prefix("confluent.").unwrap_or(option);
        match (place, part) {
            ("field" | "message" | "enum" | "enum_value", "doc") => Some(Self::Doc),
            ("field" | "message" | "enum" | "enum_value", "tags") => Some(Self::Tags),
            _ => None,
        }
    }
}

pub fn is_deprecated(options: &Options) -> bool {
    options.get("deprecated").is_some_and(|flag| flag == "true")
}

/// The values of an option that is a list of strings, without their escapes.
pub fn strings(values: &str) -> impl Iterator<Item = String> {
    values.split(", ").map(|value| String::from_utf8_lossy(&unescaped(value)).into_owned())
}

pub fn unescaped(text: &str) -> Vec<u8> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let number = |from, radix| u8::from_str_radix(escape.get(from..3)?, radix).ok();
        let (byte, length) = match escape.bytes().next() {
            Some(b'x') if let Some(byte) = number(1, 16) => (Some(byte), 3),
            Some(b'0'..=b'3') if let Some(byte) = number(0, 8) => (Some(byte), 3),
            Some(b'n') => (Some(b'\n'), 1),
            Some(b'r') => (Some(b'\r'), 1),
            Some(b't') => (Some(b'\t'), 1),
            Some(mark @ (b'\\' | b'"' | b'\'')) => (Some(mark), 1),
            _ => (None, 0),
        };
        bytes.extend(byte);
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    bytes
}

pub fn read(
    written: Vec<UninterpretedOption>,
    package: &str,
    expansion: &mut Expansion,
) -> Result<Options, String> {
    let mut options = Options::new();
    let mut set = |name: &str, value: &str| {
        check_name(name)?;
        let values = options.entry(name.to_owned()).or_default();
        values.extend([if values.is_empty() { "" } else { ", " }, value]);
        expansion.add(name.len())
    };
    for option in written {
        let parts = option.name.iter().map(|part| match part.name_part.trim_start_matches('.') {
            DEFAULT => "default".to_owned(),
            name if part.is_extension => {
                let local = name.strip_prefix(package).and_then(|rest| rest.strip_prefix('.'));
                format!("({})", local.unwrap_or(name))
            }
            name => name.to_owned(),
        });
        let name = parts.collect::<Vec<_>>().join(".");
        match &option.aggregate_value {
            Some(message) => leaves(name, message, &mut set)?,
            None => set(&name, &scalar(&option))?,
        }
    }
    Ok(options)
}

pub fn scalar(option: &UninterpretedOption) -> String {
    (option.identifier_value.as_ref().map(|word| word.replace(MINUS, "-")))
        .or(option.positive_int_value.map(|number| number.to_string()))
        .or(option.negative_int_value.map(|number| number.to_string()))
        .or(option.double_value.map(|number| number.to_string()))
        .unwrap_or_else(|| option.string_value().escape_ascii().to_string())
}

/// Each value in a message in Protobuf's text format, under its path.
fn leaves(
    mut path: String,
    message: &str,
    set: &mut impl FnMut(&str, &str) -> Result<(), String>,
) -> Result<(), String> {
    let mut words = tokens(message).map(|token| token.text).peekable();
    // For each open bracket: the length of the path that leads to it, and whether it is a list.
    let mut open = vec![(path.len(), false)];
    let mut previous = "{";
    while let Some(&(length, is_list)) = open.last() {
        let word = words.next().unwrap_or("}");
        let wants_a_value = is_list || path.len() > length;
        match word {
            ":" | "," | ";" => {}
            "{" | "<" => open.push((path.len(), false)),
            "[" if wants_a_value => open.push((path.len(), true)),
            "}" | ">" | "]" => {
                if ["{", "<"].contains(&previous) {
                    set(&path, "{}")?;
                }
                open.pop();
                path.truncate(open.last().map_or(0, |&(length, _)| length));
            }
            "[" => {
                let name: String = words.by_ref().take_while(|&word| word != "]").collect();
                path.extend([".(", &name, ")"]);
            }
            _ if !wants_a_value => path.extend([".", word]),
            _ => {
                let mut value = unquoted(word).to_owned();
                value.extend(words.next_if(|_| word == "-"));
                while let Some(more) = words.next_if(|next| next.starts_with('"')) {
                    value.push_str(unquoted(more));
                }
                set(
                    &path,
                    value.strip_suffix(".0").filter(|_| !word.starts_with('"')).unwrap_or(&value),
                )?;
                path.truncate(length);
            }
        }
        previous = word;
    }
    Ok(())
}

fn unquoted(word: &str) -> &str {
    word.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(word)
}
