//! What differs between two data contracts, as changes that stand beside the schema's own.

use std::collections::{BTreeMap, BTreeSet};

use countersign_schema::{Change, ChangeKind, Grade, Harm};
use serde_json::Value;

use super::{DataContract, MASK, is_blank, name_of};

const CHARACTERS_SHOWN: usize = 200;

/// Why, and what to do.
type Risk = (&'static str, &'static str);

const ENCRYPTION_ENDS: Risk = (
    "Producers will write in the clear what this rule encrypts now.",
    "Keep the rule, unless that data may be read by anyone with access to the topic.",
);
const RULE_ENDS: Risk = (
    "Clients will no longer run it, so consumers may get data that it stops or alters now.",
    "Check that no consumer counts on it.",
);
const RULE_BEGINS: Risk = (
    "Clients run it on every message, and fail if they lack its executor or its key.",
    "Check that producers and consumers are set up for it.",
);
const RULE_DIFFERS: Risk = (
    "Clients will refuse, alter or encrypt messages differently.",
    "Check it with producers and consumers, and that any key that it names is this environment's.",
);
const TAG_DIFFERS: Risk = (
    "A rule goes by this tag, so it will apply to other fields than now.",
    "Check that each field that must be encrypted or validated still is.",
);

impl DataContract {
    pub fn changes_from(&self, old: &Self) -> Vec<Change> {
        let mut changes = self.rule_changes(old);
        let ruled: BTreeSet<&str> = (self.rules().into_values().chain(old.rules().into_values()))
            .flat_map(|rule| names(&rule["tags"]))
            .collect();
        let hidden: BTreeSet<String> = (self.sensitive().chain(old.sensitive()))
            .map(|name| format!("metadata.properties.{name}"))
            .collect();
        for (path, before, after) in differences("metadata", old.parts()[0], self.parts()[0]) {
            let (was, is) = (names(before), names(after));
            let risk = match path.as_str() {
                "metadata.sensitive" if !was.is_subset(&is) => Some((
                    "The property's value will be stored and shown in the clear.",
                    "Keep it sensitive, or remove the property.",
                )),
                "metadata.sensitive" => None,
                _ => was
                    .symmetric_difference(&is)
                    .any(|tag| ruled.contains(tag))
                    .then_some(TAG_DIFFERS),
            };
            let values = [before, after].map(|value| {
                shown(value).map(|text| if hidden.contains(&path) { MASK.into() } else { text })
            });
            changes.push(change(path, ChangeKind::MetadataChanged, values, risk));
        }
        changes
    }

    /// The rules, tags and properties of `sent` that this one does not have at all.
    pub fn missing_from(&self, sent: &Self) -> Vec<String> {
        let held = self.rules();
        let rules = sent.rules().into_keys().filter(|path| !held.contains_key(path));
        let metadata = differences("metadata", sent.parts()[0], self.parts()[0]);
        let metadata = metadata.into_iter().filter(|(_, _, held)| is_blank(held));
        rules.chain(metadata.map(|(path, ..)| path)).collect()
    }

    /// By path, such as `ruleSet.domainRules.encryptPII`.
    fn rules(&self) -> BTreeMap<String, &Value> {
        let lists = self.parts()[1].as_object().into_iter().flatten();
        let rules = lists.flat_map(|(list, rules)| {
            rules.as_array().into_iter().flatten().map(move |rule| {
                (format!("ruleSet.{list}.{}", name_of(rule).as_str().unwrap_or_default()), rule)
            })
        });
        rules.collect()
    }

    fn rule_changes(&self, old: &Self) -> Vec<Change> {
        let (before, after, mut changes) = (old.rules(), self.rules(), Vec::new());
        for (path, was) in &before {
            let encrypts = was["type"].as_str().is_some_and(|kind| kind.starts_with("ENCRYPT"));
            let ends = if encrypts { ENCRYPTION_ENDS } else { RULE_ENDS };
            let Some(is) = after.get(path) else {
                let values = [shown(&was["type"]), None];
                changes.push(change(path.clone(), ChangeKind::RuleRemoved, values, Some(ends)));
                continue;
            };
            for (inner, before, after) in differences(path, was, is) {
                let risk = match &inner[path.len()..] {
                    ".doc" => None,
                    ".disabled" if *after == true => Some(ends),
                    _ => Some(RULE_DIFFERS),
                };
                changes.push(change(
                    inner,
                    ChangeKind::RuleChanged,
                    [before, after].map(shown),
                    risk,
                ));
            }
        }
        for (path, is) in after.iter().filter(|(path, _)| !before.contains_key(*path)) {
            let values = [None, shown(&is["type"])];
            changes.push(change(path.clone(), ChangeKind::RuleAdded, values, Some(RULE_BEGINS)));
        }
        // What is left: the order in which the rules run, and settings of the whole set.
        for (path, was, is) in differences("ruleSet", old.parts()[1], self.parts()[1]) {
            let is_kept = |name: &&Value| {
                let path = format!("{path}.{}", name.as_str().unwrap_or_default());
                before.contains_key(&path) && after.contains_key(&path)
            };
            let values = [was, is].map(|value| match value {
                Value::Array(rules) => {
                    shown(&rules.iter().map(name_of).filter(is_kept).cloned().collect())
                }
                other => shown(other),
            });
            if values[0] != values[1] {
                changes.push(change(path, ChangeKind::RuleChanged, values, Some(RULE_DIFFERS)));
            }
        }
        changes
    }
}

fn names(list: &Value) -> BTreeSet<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

/// Each value that differs, with its path through the objects. A missing one is null.
fn differences<'a>(
    path: &str,
    old: &'a Value,
    new: &'a Value,
) -> Vec<(String, &'a Value, &'a Value)> {
    if old == new {
        return Vec::new();
    }
    if ![old, new].iter().all(|value| value.is_object() || value.is_null()) {
        return vec![(path.to_owned(), old, new)];
    }
    let objects = [old, new].into_iter().filter_map(Value::as_object);
    let keys: BTreeSet<&String> = objects.flat_map(|object| object.keys()).collect();
    (keys.into_iter())
        .flat_map(|key| differences(&format!("{path}.{key}"), &old[key], &new[key]))
        .collect()
}

fn shown(value: &Value) -> Option<String> {
    let text = match value {
        blank if is_blank(blank) => return None,
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().filter_map(shown).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    };
    Some(text)
}

/// Of two long values, the part where they begin to differ.
fn excerpts(values: [Option<String>; 2]) -> [Option<String>; 2] {
    let [a, b] = values.each_ref().map(|text| text.as_deref().unwrap_or_default().chars());
    let shared = a.zip(b).take_while(|(a, b)| a == b).count();
    let skipped = shared.saturating_sub(CHARACTERS_SHOWN / 2);
    values.map(|text| {
        let text = text?;
        let mut rest = text.chars().skip(skipped).map(|c| if c.is_control() { ' ' } else { c });
        let part: String = rest.by_ref().take(CHARACTERS_SHOWN).collect();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        Some(format!("{}{part}{}", dots(skipped > 0), dots(rest.next().is_some())))
    })
}

fn change(
    path: String,
    kind: ChangeKind,
    values: [Option<String>; 2],
    risk: Option<Risk>,
) -> Change {
    let [before, after] = excerpts(values);
    Change {
        path: path.replace(char::is_control, " "),
        kind,
        before,
        after,
        grade: if risk.is_some() { Grade::Risky } else { Grade::Safe },
        conflicts_with: None,
        registries_differ: false,
        tags: Vec::new(),
        harm: risk.map(|(why, fix)| Harm { why: why.to_owned(), fix: fix.to_owned(), edit: None }),
    }
}
