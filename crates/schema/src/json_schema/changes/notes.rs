//! Keywords that registries pass over.

use std::collections::{BTreeMap, BTreeSet};

use super::{NEW_PROPERTY, Pair, Walk};
use crate::ChangeKind;
use crate::change::not_analysed;
use crate::graph::TAGS;
use crate::json_schema::graph::tags;
use crate::json_schema::imports::UNRESOLVED;
use crate::json_schema::model::{Model, NodeId};

/// The drafts' annotations, and the version numbers and docs that Iglu, Connect and editors add.
const HARMLESS: [&str; 16] = [
    TAGS,
    "$schema",
    "$id",
    "id",
    "$anchor",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "self",
    "$supersedes",
    "$supersededBy",
    "connect.version",
    "connect.doc",
    "example",
    "markdownDescription",
];

/// What is said at the place of use wins over what the target of a `$ref` says.
fn notes_on(model: &Model, id: NodeId, with_target: bool) -> BTreeMap<&str, &str> {
    let target = model.resolve(id);
    let mut notes = BTreeMap::new();
    for each in model.chain(id).filter(|&each| with_target || each != target) {
        for (keyword, text) in &model[each].notes {
            notes.entry(keyword.as_str()).or_insert(text.as_str());
        }
    }
    notes
}

impl Walk<'_> {
    /// A target that is used in many places has its own notes reported at the first.
    pub(super) fn notes(&mut self, path: &str, (old, new): Pair, with_target: bool) {
        let (old, new) =
            (notes_on(self.old, old, with_target), notes_on(self.new, new, with_target));
        for &keyword in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
            let (before, after) = (old.get(keyword).copied(), new.get(keyword).copied());
            self.steps += 1;
            self.read(keyword.len() + before.map_or(0, str::len));
            // A column that Connect adds moves each one after it, so the first stands for all.
            if before == after
                || (keyword == "connect.index"
                    && std::mem::replace(&mut self.run.has_moved_a_column, true))
            {
                continue;
            }
            let [named_before, named_after] =
                [before, after].map(|text| Some(format!("{keyword}: {}", text?)));
            let (named_before, named_after) = (named_before.as_deref(), named_after.as_deref());
            match keyword {
                // These two are compared for all formats at once.
                TAGS if tags(before) != tags(after) => self.read(after.map_or(0, str::len)),
                "deprecated" if [before, after].contains(&Some("true")) => {}
                "description" => drop(self.report(path, ChangeKind::DocChanged, before, after)),
                "title" | "$comment" => {
                    _ = self.report(path, ChangeKind::DocChanged, named_before, named_after)
                }
                "default" => {
                    let changed = self.report(path, ChangeKind::DefaultChanged, before, after);
                    if before.is_some() && after.is_some() {
                        changed.risks(
                            "Messages that leave it out now mean another value.",
                            "Keep the default, and have producers send the value.",
                        );
                    }
                }
                "format" => {
                    let why =
                        "Registries ignore `format`, but clients check or parse values by it.";
                    self.report(path, ChangeKind::LogicalTypeChanged, before, after)
                        .risks(why, NEW_PROPERTY);
                }
                UNRESOLVED => {
                    self.report(path, ChangeKind::NotAnalysed, named_before, named_after).risks(
                        "This `$ref` leads nowhere, so what it stands for was not compared.",
                        "Compare the two by hand.",
                    );
                }
                _ if keyword == "connect.index" || HARMLESS.contains(&keyword) => {
                    self.report(path, ChangeKind::PropertiesChanged, named_before, named_after);
                }
                _ => {
                    self.report(path, ChangeKind::NotAnalysed, named_before, named_after).meaning =
                        Some(not_analysed(keyword))
                }
            }
        }
    }
}
