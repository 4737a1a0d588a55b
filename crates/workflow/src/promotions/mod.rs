//! What could be promoted where, and promoting much of it at once.

mod matrix;
mod needs;
mod several;

pub use matrix::{Cell, CellState, MatrixFilter, Row};
pub use several::{Outcome, Pick};

pub(crate) use several::resume;
