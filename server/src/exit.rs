//! What a command prints, and how it ends. The codes are a promise to scripts.

use std::fmt;
use std::io::Write;
use std::process::ExitCode;

use countersign_workflow::{Code, Error, TooNew};

use crate::remote::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Fine = 0,
    /// Incompatible, or refused by a rule.
    Refused = 1,
    /// Invalid input, or over a limit.
    Invalid = 2,
    Unreachable = 3,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// The context that marks an error as [`Exit::Unreachable`].
#[derive(Debug)]
pub struct CannotOpenDatabase;

impl fmt::Display for CannotOpenDatabase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cannot open the database (--database-url or --data-dir)")
    }
}

pub fn report(error: &anyhow::Error) -> Exit {
    eprintln!("error: {error:#}");
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.exit();
    }
    match error.downcast_ref() {
        Some(Error::Refused(refusal)) if matches!(refusal.code, Code::Invalid | Code::NotFound) => {
            Exit::Invalid
        }
        Some(Error::Refused(_)) => Exit::Refused,
        Some(Error::Fault(_)) => Exit::Unreachable,
        None if error.is::<CannotOpenDatabase>() && !error.is::<TooNew>() => Exit::Unreachable,
        None => Exit::Invalid,
    }
}

/// Prints a line. Unlike `println!`, it does not panic when the reader has gone, as `head` does.
pub fn say(line: impl fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
