//! Apache Avro, judged as its Java library judges it under Confluent's settings.

mod codes;
mod defaults;
mod explain;
mod model;
mod names;
mod parse;
mod resolve;
mod respell;

pub use codes::codes;
pub use explain::conflicts;
pub use model::Model;
pub use parse::parse;
pub use respell::respell;
