//! Apache Avro, judged as its Java library judges it under Confluent's settings.

mod changes;
mod codes;
mod defaults;
mod model;
mod names;
mod notes;
mod parse;
mod resolve;
mod respell;

pub use changes::differences;
pub use codes::codes;
pub use model::Model;
pub use parse::parse;
pub use resolve::resolves;
pub use respell::respell;
