//! JSON Schema, drafts 4 to 2020-12, judged as Confluent and Karapace judge it where they agree,
//! and by what is safe for the data where they do not.

mod addresses;
mod changes;
mod graph;
mod imports;
mod lower;
mod message;
mod model;
mod parse;
mod pattern;
mod places;
mod survey;
mod tree;
mod work;

pub use changes::differences;
pub use graph::{graph, is_marked};
pub use message::test;
pub use model::Model;
pub use parse::parse;
pub use survey::{Link, own_id, survey};

use self::model::Shape;
use crate::edit::Action;
use crate::{Advice, Edit};

/// For a first version only: closing an object later is itself a breaking change.
pub fn advice(model: &Model) -> Vec<Advice> {
    let root = model.resolve(model.root);
    let Shape::Rules(_, rules) = &model[root].shape else { return Vec::new() };
    if rules.properties.is_empty() || rules.others.is_some() || !rules.patterns.is_empty() {
        return Vec::new();
    }
    let text = "The object is open, so under BACKWARD registries will refuse every property that \
        you add later. Close it now, or evolve it under FORWARD.";
    let at = (root == model.root).then_some(model.start);
    let edit = Edit::new(at, Action::Set("additionalProperties", "false".to_owned()));
    vec![Advice { text: text.to_owned(), edit }]
}
