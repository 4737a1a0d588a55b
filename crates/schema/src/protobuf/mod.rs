//! Protocol Buffers in every syntax, judged as Confluent and Karapace judge them where they
//! agree, and by what is safe for the data where they do not.

mod adapt;
mod changes;
mod common_types;
mod descriptor;
mod descriptor_options;
mod features;
mod graph;
mod message;
mod model;
mod options;
mod parse;
mod places;
mod prepare;
mod survey;
pub mod text;
mod tree;
mod wire;

pub use changes::events::{differences_of_events, message_names};
pub use changes::{NewNumber, Reuse, differences};
pub use descriptor::{as_source, as_text, is_descriptor};
pub use graph::graph;
pub use message::{test_binary, test_json};
pub use model::Model;
pub use parse::parse;
pub use prepare::code;
pub use survey::{imported_paths, is_built_in};
pub use wire::{meaning, serialized};
