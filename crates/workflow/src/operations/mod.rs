//! Keeping an installation healthy.

mod metrics;
mod prune;
mod reseal;
