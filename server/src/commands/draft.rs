//! `countersign draft`: prints a schema that sample messages fit.

use std::path::PathBuf;

use countersign_schema::{Format, sample};

use super::files::read;
use crate::exit::{Exit, say};

#[derive(clap::Args)]
pub struct Options {
    /// One JSON message or several as JSON Lines, or - for standard input
    samples: PathBuf,

    /// avro or json
    #[arg(long, default_value = "avro", value_parser = Format::named)]
    format: Format,

    /// What to call the type
    #[arg(long, default_value = "Event")]
    name: String,
}

pub fn run(Options { samples, format, name }: &Options) -> Exit {
    match read(samples, |bytes| sample::draft(bytes, *format, name)) {
        Ok(draft) => {
            say(draft);
            Exit::Fine
        }
        Err(unreadable) => unreadable.report(None),
    }
}
