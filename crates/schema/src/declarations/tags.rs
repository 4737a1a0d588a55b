//! Where the tagged fields are, and what a new version does to them.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::Schema;
use crate::graph::{Node, Pair, Pairs, ROOT};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TagEvent {
    /// The field is new here, or gains the tag.
    Added,
    /// In anything but its doc. So is one that is renamed or moved, or whose inside changes.
    Changed,
    Removed,
    /// The field stays, and loses the tag.
    Untagged,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
pub struct TagChange {
    pub tag: String,
    pub path: String,
    pub event: TagEvent,
}

/// Every tagged field, with its tags. One in a reused type is listed for each use, and in a huge
/// tree for one at least.
pub fn tagged_fields(schema: &Schema) -> Vec<(String, Vec<String>)> {
    if !schema.has_tags() {
        return Vec::new();
    }
    let graph = schema.graph();
    let pairs = Pairs::of(&graph, None);
    let tags = |index: usize| tags_of(&pairs.all[index])[1];
    let mut seen = HashSet::default();
    let uses = pairs.uses(|index| !tags(index).is_empty()).into_iter();
    let uses = uses.filter(|(path, index)| seen.insert((path.clone(), tags(*index))));
    uses.map(|(path, index)| (path, tags(index).to_vec())).collect()
}

/// What `new` does to each tagged field, with the same reach as [`tagged_fields`].
pub fn tag_changes(new: &Schema, old: Option<&Schema>) -> Vec<TagChange> {
    if !new.has_tags() && !old.is_some_and(Schema::has_tags) {
        return Vec::new();
    }
    let (after, before) = (new.graph(), old.map(Schema::graph));
    let pairs = Pairs::of(&after, before.as_deref());
    let mut changes = if pairs.is_complete { compared(&pairs) } else { all_changed(new, old) };
    let mut seen = HashSet::default();
    changes.retain(|change| seen.insert(change.clone()));
    changes
}

/// For schemas that are too complex to compare, where no change can be ruled out.
fn all_changed(new: &Schema, old: Option<&Schema>) -> Vec<TagChange> {
    let fields = [new].into_iter().chain(old).flat_map(tagged_fields);
    let changes = fields.flat_map(|(path, tags)| {
        let event = TagEvent::Changed;
        tags.into_iter().map(move |tag| TagChange { tag, path: path.clone(), event })
    });
    changes.collect()
}

/// Before and after. A type's own count through its fields.
fn tags_of<'a>(pair: &Pair<'a>) -> [&'a [String]; 2] {
    let counts = |node: &&Node| node.is_field() || pair.indexes[1] == Some(ROOT);
    [pair.old, pair.new].map(|node| node.filter(counts).map_or(&[][..], |node| &node.tags))
}

fn compared(pairs: &Pairs<'_>) -> Vec<TagChange> {
    let differs =
        |pair: &Pair<'_>| pair.old.zip(pair.new).is_none_or(|(old, new)| old.digest != new.digest);
    let is_changed = pairs.leading_to(pairs.all.iter().map(differs).collect());
    let moves = Moves::among(pairs);
    let events = |index: usize| {
        let pair = &pairs.all[index];
        let [before, after] = tags_of(pair);
        let is_changed = is_changed[index] || pair.is_moved || before != after;
        let kept = after.iter().filter_map(move |tag| match before.contains(tag) {
            true => is_changed.then_some((tag, TagEvent::Changed)),
            false => Some((tag, TagEvent::Added)),
        });
        let lost = before.iter().filter(move |tag| !after.contains(tag));
        let events = kept.chain(lost.map(|tag| (tag, TagEvent::Untagged)));
        events.filter_map(|(tag, event)| Some((tag, moves.settle(pair, tag, event)?)))
    };
    let uses = pairs.uses(|index| events(index).next().is_some()).into_iter();
    let changes = uses.flat_map(|(path, index)| {
        events(index).map(move |(tag, event)| TagChange {
            tag: tag.clone(),
            path: path.clone(),
            event,
        })
    });
    changes.collect()
}

/// A field that goes in one place, while one of its name comes in another, has moved.
#[derive(Default)]
struct Moves<'a> {
    /// A name and a tag.
    gone: HashSet<(&'a str, &'a str)>,
    /// How many come under a name, and how many of those with a tag.
    come: HashMap<(&'a str, Option<&'a str>), usize>,
}

impl<'a> Moves<'a> {
    fn among(pairs: &Pairs<'a>) -> Self {
        let mut moves = Self::default();
        for pair in &pairs.all {
            match (pair.old, pair.new) {
                (Some(old), None) if old.is_field() => {
                    moves.gone.extend(old.tags.iter().map(|tag| (&*old.name, &**tag)));
                }
                (None, Some(new)) if new.is_field() => {
                    for tag in new.tags.iter().map(|tag| Some(&**tag)).chain([None]) {
                        *moves.come.entry((&new.name, tag)).or_default() += 1;
                    }
                }
                _ => {}
            }
        }
        moves
    }

    /// What `event` amounts to for a field that only one version has. `None` if its new place
    /// reports it.
    fn settle(&self, pair: &Pair<'a>, tag: &'a str, event: TagEvent) -> Option<TagEvent> {
        match (pair.old, pair.new) {
            (None, Some(new)) if self.gone.contains(&(&*new.name, tag)) => Some(TagEvent::Changed),
            (Some(old), None) => {
                match [None, Some(tag)].map(|tag| self.come.get(&(&*old.name, tag))) {
                    [None, _] => Some(TagEvent::Removed),
                    [all, tagged] => (all != tagged).then_some(TagEvent::Untagged),
                }
            }
            _ => Some(event),
        }
    }
}
