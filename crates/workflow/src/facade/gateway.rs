//! The registry gateway.
