//! A file as a compiler would describe it, made from the model, which also takes what compilers
//! refuse and registries hold.

mod meaning;
mod options;
mod serialized;
mod short_names;

pub use meaning::meaning;
pub use options::is_understood;
pub use serialized::serialized;
pub use short_names::shorten_names;
