//! The parts of a page that run in the browser. Each improves on something that works without it.

mod file_drop;
mod live_status;

pub use file_drop::FileDrop;
pub use live_status::LiveStatus;
