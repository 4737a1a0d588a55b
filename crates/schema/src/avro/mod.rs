//! Apache Avro, judged as its Java library judges it under Confluent's settings.

mod advice;
mod changes;
mod codes;
mod defaults;
mod graph;
pub mod idl;
mod meaning;
mod message;
mod model;
mod names;
mod notes;
mod parse;
mod resolve;
mod respell;
mod survey;
mod tree;

pub use advice::advice;
pub use changes::differences;
pub use codes::codes;
pub use graph::{graph, is_marked};
pub use meaning::meaning;
pub use message::binary::test_binary;
pub use message::json::test_json;
pub use model::Model;
pub use names::Name;
pub use parse::parse;
pub use resolve::resolves;
pub use respell::respell;
pub use survey::{Survey, survey};
