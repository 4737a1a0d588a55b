pub mod admin;
pub mod check;
pub mod draft;
mod files;
pub mod import;
pub mod sandbox;
pub mod serve;
pub mod validate;
