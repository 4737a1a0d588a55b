//! Which fields a tag counts for. One on a type counts for the fields that hold that type, and
//! for those that it declares.

use super::{Graph, Node, ROOT};
use crate::limits::Expansion;

/// The property that holds them in Avro and in JSON Schema.
pub const KEY: &str = "confluent:tags";

/// On one field. They are copied for each of its uses.
pub const MAX_TAGS: usize = 100;
const MAX_TAG_BYTES: usize = 4000;

/// What a string takes besides its text.
const OVERHEAD: usize = 32;

/// Whether the node lacked it.
pub fn add(node: &mut Node, tag: &str, total: &mut Expansion) -> Result<bool, String> {
    let Err(place) = node.tags.binary_search_by(|known| known.as_str().cmp(tag)) else {
        return Ok(false);
    };
    let bytes = tag.len() + node.tags.iter().map(String::len).sum::<usize>();
    if node.tags.len() == MAX_TAGS || bytes > MAX_TAG_BYTES {
        return Err(format!(
            "A field or a type is limited to {MAX_TAGS} tags, of {MAX_TAG_BYTES} bytes together. \
             Use fewer."
        ));
    }
    total.add(tag.len() + OVERHEAD)?;
    node.tags.insert(place, tag.to_owned());
    Ok(true)
}

/// A tag is stored and shown on one line.
pub fn tidy(tag: &str) -> Option<String> {
    Some(tag.replace(char::is_control, " ").trim().to_owned()).filter(|tag| !tag.is_empty())
}

impl Graph {
    pub(super) fn spread_tags(&mut self) -> Result<(), String> {
        let (mut total, mut rising) = (Expansion::default(), Vec::new());
        for (index, node) in self.nodes.iter_mut().enumerate() {
            for tag in std::mem::take(&mut node.tags).iter().filter_map(|tag| tidy(tag)) {
                if add(node, &tag, &mut total)? && !node.is_field() {
                    rising.push((index, tag));
                }
            }
        }
        for (index, tag) in &rising {
            for position in 0..self.nodes[*index].edges.len() {
                let member = self.nodes[*index].edges[position].to;
                if self.nodes[member].is_field() {
                    add(&mut self.nodes[member], tag, &mut total)?;
                }
            }
        }
        let holders = self.holders();
        while let Some((index, tag)) = rising.pop() {
            for &holder in &holders[index] {
                if add(&mut self.nodes[holder], &tag, &mut total)? {
                    rising.push((holder, tag.clone()));
                }
            }
        }
        // The root stands in for a field where there is none, as in a key that is one string.
        if self.records()[ROOT] {
            self.nodes[ROOT].tags.clear();
        }
        Ok(())
    }
}
