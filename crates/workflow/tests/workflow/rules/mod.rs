//! The ten rules of `docs/architecture.md`. Each test's name starts with its rule's number.

mod deciding;
mod filing;
mod recording;
