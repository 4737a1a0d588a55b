//! A version's `metadata` and `ruleSet`, which Confluent calls its data contract: tags, properties,
//! and rules such as validation and field encryption.

mod changes;
mod check;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

const MASK: &str = "***";

/// Confluent counts this property up by itself, so it belongs to one registry.
const VERSION_PROPERTY: &str = "confluent:version";

const RULE_LISTS: [&str; 3] = ["migrationRules", "domainRules", "encodingRules"];

/// A part that is left out is taken over from the previous version, and an empty one clears it.
/// Both are kept as JSON in one spelling, so that keys of newer registries are not lost.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "AsWritten", rename_all = "camelCase")]
pub struct DataContract {
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Box<Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rule_set: Option<Box<Value>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AsWritten {
    metadata: Value,
    rule_set: Value,
}

impl From<AsWritten> for DataContract {
    fn from(AsWritten { metadata, rule_set }: AsWritten) -> Self {
        Self::new(metadata, rule_set)
    }
}

impl std::fmt::Debug for DataContract {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&json!(self.masked()).to_string())
    }
}

impl DataContract {
    pub(crate) const NOT_KEPT: &str = "It would store the schema and drop its metadata and rules, \
        which Karapace, Apicurio and Pub/Sub do not keep. Request a version without them.";

    /// Anything but an object counts as left out.
    pub fn new(mut metadata: Value, mut rule_set: Value) -> Self {
        let properties = metadata.get_mut("properties").and_then(Value::as_object_mut);
        let was_counted = properties.and_then(|all| all.shift_remove(VERSION_PROPERTY)).is_some();
        let rules = (rule_set.as_object_mut().into_iter().flat_map(Map::values_mut))
            .filter_map(Value::as_array_mut)
            .flatten()
            .filter_map(Value::as_object_mut);
        for rule in rules {
            rule.retain(|key, value| !(value.is_null() || (key == "disabled" && *value == false)));
            rule.entry("kind").or_insert("TRANSFORM".into());
            rule.entry("mode").or_insert("WRITEREAD".into());
        }
        let part = |value: Value| value.is_object().then(|| Box::new(tidied(value)));
        Self {
            metadata: part(metadata).filter(|rest| !(was_counted && is_blank(rest))),
            rule_set: part(rule_set),
        }
    }

    /// With its sensitive properties in the clear. Show [`Self::masked`].
    pub fn metadata(&self) -> Option<&Value> {
        self.metadata.as_deref()
    }

    pub fn rule_set(&self) -> Option<&Value> {
        self.rule_set.as_deref()
    }

    fn parts(&self) -> [&Value; 2] {
        [&self.metadata, &self.rule_set].map(|part| part.as_deref().unwrap_or(&Value::Null))
    }

    pub fn is_empty(&self) -> bool {
        self.parts().into_iter().all(is_blank)
    }

    /// Equal for contracts that hold the same.
    pub fn identity(&self) -> String {
        json!(self.parts().map(|part| Some(part).filter(|part| !is_blank(part)))).to_string()
    }

    /// With each part that is left out taken from `previous`.
    #[must_use]
    pub fn or(&self, previous: &Self) -> Self {
        Self {
            metadata: self.metadata.as_ref().or(previous.metadata.as_ref()).cloned(),
            rule_set: self.rule_set.as_ref().or(previous.rule_set.as_ref()).cloned(),
        }
    }

    /// Without an empty part that has nothing to clear. Confluent would make a version of it.
    #[must_use]
    pub(crate) fn clearing_only(self, previous: &Self) -> Self {
        let [metadata, rule_set] = previous.parts().map(|part| !is_blank(part));
        Self {
            metadata: self.metadata.filter(|part| metadata || !is_blank(part)),
            rule_set: self.rule_set.filter(|part| rule_set || !is_blank(part)),
        }
    }

    /// Whether sending `other` after this one would change nothing.
    pub fn covers(&self, other: &Self) -> bool {
        other.or(self).identity() == self.identity()
    }

    /// As Confluent merges a config's defaults and overrides: by key, and rules by name.
    #[must_use]
    pub(crate) fn overlaid(&self, top: &Self) -> Self {
        let [metadata, rule_set] = [0, 1].map(|index| {
            let mut merged = self.parts()[index].clone();
            for (key, upper) in top.parts()[index].as_object().into_iter().flatten() {
                match (&mut merged[key], upper) {
                    (Value::Object(lower), Value::Object(upper)) => lower.extend(upper.clone()),
                    (Value::Array(lower), Value::Array(upper)) => {
                        lower.retain(|old| !upper.iter().any(|new| name_of(new) == name_of(old)));
                        lower.extend(upper.iter().cloned());
                    }
                    (lower, upper) => *lower = upper.clone(),
                }
            }
            merged
        });
        Self::new(metadata, rule_set).or(top)
    }

    /// Without the entries that `given` has too. A part that had no others is left out.
    #[must_use]
    pub(crate) fn without(&self, given: &Self) -> Self {
        let [metadata, rule_set] = [0, 1].map(|index| {
            let (all, given) = (self.parts()[index], given.parts()[index]);
            let mut rest = all.clone();
            for (key, own) in rest.as_object_mut().into_iter().flatten() {
                match (own, &given[key]) {
                    (Value::Object(own), given) => own.retain(|key, value| given[key] != *value),
                    // A property that stays must stay sensitive.
                    (Value::Array(own), Value::Array(listed)) if key == "sensitive" => {
                        own.retain(|name| {
                            let property = name.as_str().unwrap_or_default();
                            all["properties"][property] != given["properties"][property]
                                || !listed.contains(name)
                        });
                    }
                    (Value::Array(own), Value::Array(given)) => {
                        own.retain(|rule| !given.contains(rule));
                    }
                    (own, given) if own == given => *own = Value::Null,
                    _ => {}
                }
            }
            let rest = tidied(rest);
            if is_blank(&rest) && !is_blank(all) { Value::Null } else { rest }
        });
        Self::new(metadata, rule_set)
    }

    fn sensitive(&self) -> impl Iterator<Item = &str> {
        self.parts()[0]["sensitive"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    fn property_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.metadata.as_mut()?.get_mut("properties")?.get_mut(name)
    }

    /// Masked and laid out, as [`Self::from_text`] reads it. Empty if it holds nothing.
    pub fn to_text(&self) -> String {
        if self.is_empty() { String::new() } else { format!("{:#}", json!(self.masked())) }
    }

    /// With `***` for the value of each property that is listed as sensitive.
    #[must_use]
    pub fn masked(&self) -> Self {
        let mut shown = self.clone();
        for name in self.sensitive() {
            if let Some(value) = shown.property_mut(name) {
                *value = MASK.into();
            }
        }
        shown
    }

    /// A sensitive property that comes back as `***` keeps the value that it has in `known`.
    #[must_use]
    pub fn unmasked(&self, known: &Self) -> Self {
        let mut whole = self.clone();
        for name in self.sensitive() {
            let kept = &known.parts()[0]["properties"][name];
            if let Some(value) = whole.property_mut(name).filter(|value| **value == MASK)
                && !kept.is_null()
            {
                *value = kept.clone();
            }
        }
        whole
    }
}

/// A rule's name, or a plain value itself.
fn name_of(entry: &Value) -> &Value {
    entry.get("name").unwrap_or(entry)
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        _ => false,
    }
}

/// Confluent leaves out what is empty, and keeps lists of names as sorted sets.
fn tidied(value: Value) -> Value {
    match value {
        Value::Object(entries) => {
            let entries = entries.into_iter().map(|(key, value)| (key, tidied(value)));
            let mut kept: Map<_, _> = entries.filter(|(_, value)| !is_blank(value)).collect();
            kept.sort_keys();
            kept.into()
        }
        Value::Array(mut names) if names.iter().all(Value::is_string) => {
            names.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
            names.dedup();
            names.into()
        }
        Value::Array(items) => items.into_iter().map(tidied).collect(),
        other => other,
    }
}
