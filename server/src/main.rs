//! The `countersign` binary.

mod api;
mod commands;
mod demo;
mod exit;
mod explanation;
mod http;
mod remote;
mod storage;

use std::process::ExitCode;

use clap::Parser;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::commands::{admin, check, draft, import, sandbox, serve, validate};
use crate::exit::Exit;

/// Code review for event schemas.
#[derive(Parser)]
#[command(name = "countersign", version)]
enum Command {
    /// Try Countersign with example data and built-in registries
    Demo(demo::Options),
    /// Run Countersign
    Serve(serve::Options),
    /// Run a small schema registry for trials and tests
    SandboxRegistry(sandbox::Options),
    /// Manage users straight in the database
    Admin(admin::Options),
    /// Import registries, owners from a CSV file, or Klaw's export
    Import(import::Options),
    /// Check a schema, alone or against earlier versions, without a server
    Check(check::Options),
    /// Test a message against a schema, without a server
    Validate(validate::Options),
    /// Draft a schema from sample messages
    Draft(draft::Options),
}

#[tokio::main]
async fn main() -> ExitCode {
    let command = Command::parse();
    // PostgreSQL's notices, such as that a table exists already, are not the operator's concern.
    let wanted = Targets::new()
        .with_default(Level::INFO)
        .with_target("sqlx::postgres::notice", Level::ERROR);
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_target(false)
        .finish()
        .with(wanted)
        .init();
    run(command).await.unwrap_or_else(|error| exit::report(&error)).into()
}

async fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Demo(options) => demo::run(options).await?,
        Command::Serve(options) => serve::run(options).await?,
        Command::SandboxRegistry(options) => sandbox::run(options).await?,
        Command::Admin(options) => admin::run(options).await?,
        Command::Import(options) => return import::run(options).await,
        Command::Check(options) => return Ok(check::run(&options)),
        Command::Validate(options) => return Ok(validate::run(&options)),
        Command::Draft(options) => return Ok(draft::run(&options)),
    }
    Ok(Exit::Fine)
}
