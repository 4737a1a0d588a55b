pub mod admin;
pub mod check;
pub mod sandbox;
pub mod serve;
