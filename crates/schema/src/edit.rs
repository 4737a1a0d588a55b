//! A fix that needs no judgement, as a change to the author's own text.

use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;

use crate::json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// For a button.
    pub label: String,
    /// An offset in the text: for JSON, where the object to change starts.
    at: usize,
    action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// A key, and its value as JSON.
    Set(&'static str, String),
    AddAlias(String),
    /// Puts `null` first among an Avro field's types, and defaults to it.
    MakeOptional,
    /// A statement before the closing brace of a Protobuf message or enum.
    Statement(String),
}

impl Edit {
    /// `None` without a place, as for a type that another schema defines.
    pub(crate) fn new(at: Option<usize>, action: Action) -> Option<Self> {
        let label = match &action {
            Action::Set(key, value) => format!("Add \"{key}\": {value}"),
            Action::AddAlias(name) => format!("Add the alias {name}"),
            Action::MakeOptional => "Default to null".to_owned(),
            Action::Statement(statement) => format!("Add {}", statement.trim_end_matches(';')),
        };
        Some(Self { label, at: at?, action })
    }

    /// Tells it from the other edits of one text.
    pub fn key(&self) -> String {
        format!("{} {}", self.at, self.label)
    }

    /// `text` is the one that the edit was found in. Its comments and layout stay.
    pub fn apply(&self, text: &str) -> Option<String> {
        if let Action::Statement(statement) = &self.action {
            let (before, after) = text.split_at_checked(self.at)?;
            let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
            return Some(match before.trim_end_matches([' ', '\t']).ends_with('\n') {
                true => format!("{before}  {statement}\n{indent}{after}"),
                false => format!("{before}{statement} {after}"),
            });
        }
        let root = json::parse(text).ok()?;
        let object = object_at(&root, self.at)?;
        let mut text = text.to_owned();
        match (&self.action, json::get(object, "aliases")) {
            (Action::Set(key, value), _) => add_key(&mut text, object, key, value)?,
            (Action::AddAlias(name), Some(Value::Array(list))) => {
                let comma = if list.elements.is_empty() { "" } else { ", " };
                text.insert_str(list.start() + 1, &format!("\"{name}\"{comma}"));
            }
            (Action::AddAlias(name), _) => {
                add_key(&mut text, object, "aliases", &format!("[\"{name}\"]"))?;
            }
            _ => {
                let ty = json::get(object, "type")?;
                let branches =
                    ty.as_array().map_or(std::slice::from_ref(ty), |list| &list.elements);
                let others = branches.iter().filter(|each| json::as_str(each) != Some("null"));
                let others: String =
                    others.map(|each| format!(", {}", &text[each.start()..each.end()])).collect();
                // The later place first, so that the earlier one has not moved.
                add_key(&mut text, object, "default", "null")?;
                text.replace_range(ty.start()..ty.end(), &format!("[\"null\"{others}]"));
            }
        }
        Some(text)
    }
}

fn object_at<'a, 't>(value: &'a Value<'t>, at: usize) -> Option<&'a Object<'t>> {
    let holds = |inner: &&Value<'_>| (inner.start()..inner.end()).contains(&at);
    let inner = match value {
        Value::Object(object) if object.start() == at => return Some(object),
        Value::Object(object) => object.properties.iter().map(|each| &each.value).find(holds),
        Value::Array(array) => array.elements.iter().find(holds),
        _ => None,
    };
    object_at(inner?, at)
}

/// After the last key, and on a line of its own if that one is.
pub(crate) fn add_key(
    text: &mut String,
    object: &Object<'_>,
    key: &str,
    value: &str,
) -> Option<()> {
    let last = object.properties.last()?;
    let before = &text[..last.start()];
    let gap = &before[before.trim_end_matches([' ', '\t']).len()..];
    let starts_a_line = before[..before.len() - gap.len()].ends_with('\n');
    let space = if starts_a_line { format!("\n{gap}") } else { " ".to_owned() };
    text.insert_str(last.end(), &format!(",{space}\"{key}\": {value}"));
    Some(())
}
