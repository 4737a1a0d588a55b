//! How one set-up differs from another.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::Setup;
use crate::Result;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct SetupChange {
    /// `add`, `change` or `remove`.
    pub action: &'static str,
    /// Such as "team `Orders`".
    pub what: String,
    /// Each setting that differs.
    pub details: Vec<String>,
}

/// The keys that an item's name is made of.
const NAMING: [&str; 5] = ["name", "prefix", "namespace", "kind", "tag"];

/// The settings of one item, with those of its policy as `policy.approvals`.
fn settings(item: &Value) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for (key, value) in item.as_object().into_iter().flatten() {
        match value {
            Value::Object(_) => all
                .extend(settings(value).into_iter().map(|(own, it)| (format!("{key}.{own}"), it))),
            Value::Array(list) if list.is_empty() => {}
            Value::Null => {}
            value => drop(all.insert(key.clone(), value.to_string())),
        }
    }
    all
}

impl Setup {
    /// Each item under the name that tells it from the others.
    fn items(&self) -> Vec<(String, Value)> {
        fn named<T: Serialize>(
            list: &Option<Vec<T>>,
            name: impl Fn(&T) -> String,
        ) -> Vec<(String, Value)> {
            list.iter().flatten().map(|item| (name(item), json!(item))).collect()
        }
        [
            named(&self.teams, |it| format!("team `{}`", it.name.trim())),
            named(&self.environments, |it| format!("environment `{}`", it.name.trim())),
            named(&self.namespaces, |it| {
                format!("namespace `{}*`", it.prefix.trim().trim_end_matches('*'))
            }),
            named(&self.rules, |it| {
                format!("rule `{}` for `{}`", it.kind, it.scope().replace("**", "*"))
            }),
            named(&self.tags, |it| format!("tag `{}`", it.tag.trim())),
        ]
        .concat()
    }

    pub(super) fn must_name_each_once(&self) -> Result<()> {
        let mut seen = HashSet::new();
        // Only prefixes tell letter case apart.
        let key =
            |name: &String| if name.contains('*') { name.clone() } else { name.to_lowercase() };
        match self.items().into_iter().find(|(name, _)| !seen.insert(key(name))) {
            Some((name, _)) => refuse!(Invalid, "The file has the {name} twice. Keep one."),
            None => Ok(()),
        }
    }

    pub(super) fn changes_from(&self, before: &Self) -> Vec<SetupChange> {
        let (mut old, mut changes) = (BTreeMap::from_iter(before.items()), Vec::new());
        for (what, item) in self.items() {
            let (new, was) = (settings(&item), old.remove(&what).map(|item| settings(&item)));
            let action = if was.is_some() { "change" } else { "add" };
            let keys = BTreeSet::from_iter(new.keys().chain(was.iter().flat_map(BTreeMap::keys)));
            let detail = |key: &String| {
                let now = new.get(key).map_or("none", String::as_str);
                match was.as_ref().map(|was| was.get(key).map_or("none", String::as_str)) {
                    Some(was) => (was != now).then(|| format!("{key} {was} → {now}")),
                    None => (!NAMING.contains(&key.as_str())).then(|| format!("{key} {now}")),
                }
            };
            let details = Vec::from_iter(keys.into_iter().filter_map(detail));
            if was.is_none() || !details.is_empty() {
                changes.push(SetupChange { action, what, details });
            }
        }
        let removal = |what| SetupChange { action: "remove", what, details: Vec::new() };
        changes.into_iter().chain(old.into_keys().map(removal)).collect()
    }
}
