//! The `countersign` binary.

#![recursion_limit = "256"]

mod api;
mod commands;
mod demo;
mod exit;
mod explanation;
mod http;
mod logging;
mod remote;
mod secret;
mod storage;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::pipeline::{Output, contract, decide, promote, pull, status, submit};
use crate::commands::repository::init;
use crate::commands::{
    admin, backup, check, draft, gateway, import, sandbox, serve, setup_file, validate,
};
use crate::exit::{Exit, say};

/// Rendering a page is mostly small allocations, where the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Code review for event schemas.
#[derive(Parser)]
#[command(name = "countersign", version)]
enum Command {
    /// Try Countersign with example data and built-in registries
    Demo(demo::Options),
    /// Run Countersign
    Serve(Box<serve::Options>),
    /// Run only the registry gateway, beside a server that has the same database
    Gateway(Box<serve::Options>),
    /// Write countersign.toml for a folder of schemas
    Init(init::Options),
    /// Check a schema or a folder against earlier files, or against a server and its consumers
    Check(check::Options),
    /// Request a schema, or what changed in a folder. Running it again files nothing new
    Submit(submit::Options),
    /// Request the promotion of a version or a change set to the next environment
    Promote(promote::Options),
    /// Show a request or a change set, or what waits for you
    Status(status::Options),
    /// Approve a request or a change set
    Approve(decide::Approve),
    /// Decline a request or a change set
    Decline(decide::Decline),
    /// Print a published schema, or write it with its imports
    Pull(pull::Options),
    /// Keep your team's contracts up to date
    #[command(subcommand)]
    Contract(contract::Task),
    /// Test a message against a schema, without a server
    Validate(validate::Options),
    /// Draft a schema from sample messages
    Draft(draft::Options),
    /// Import registries, owners from a CSV file, or Klaw's export
    Import(import::Options),
    /// Print the environments, policies, teams, namespaces and rules as one file, without secrets
    Export(setup_file::Export),
    /// Make the set-up match such a file
    Apply(setup_file::Apply),
    /// Manage users and keys straight in the database
    Admin(admin::Options),
    /// Write the whole database to a file, also while it is served
    Backup(backup::Backup),
    /// Fill a database from a backup, on either engine
    Restore(backup::Restore),
    /// Move an installation to an empty database, such as from SQLite to PostgreSQL
    MoveDatabase(backup::Move),
    /// Run a small schema registry for trials and tests
    SandboxRegistry(sandbox::Options),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

#[tokio::main]
async fn main() -> ExitCode {
    let exit = run(Command::parse()).await.unwrap_or_else(|error| exit::report(&error));
    storage::close_databases().await.map_or_else(|error| exit::report(&error), |()| exit).into()
}

async fn run(command: Command) -> anyhow::Result<Exit> {
    logging::start()?;
    countersign_registry::tls_provider();
    let fine = |()| Exit::Fine;
    match command {
        Command::Demo(options) => demo::run(options).await.map(fine),
        Command::Serve(options) => serve::run(*options).await.map(fine),
        Command::Gateway(options) => gateway::run(*options).await.map(fine),
        Command::Init(options) => init::run(&options).await,
        Command::Check(options) => Ok(check::run(&options).await),
        Command::Submit(options) => Ok(options.filing.output.conclude(submit::run(&options).await)),
        Command::Promote(options) => {
            Ok(options.filing.output.conclude(promote::run(&options).await))
        }
        Command::Status(options) => Ok(options.output.conclude(status::run(&options).await)),
        Command::Approve(options) => {
            Ok(options.decision.output.conclude(decide::approve(&options).await))
        }
        Command::Decline(options) => {
            Ok(options.decision.output.conclude(decide::decline(&options).await))
        }
        Command::Pull(options) => {
            Ok(Output { json: options.json, markdown: false }.conclude(pull::run(&options).await))
        }
        Command::Contract(contract::Task::Push(options)) => {
            Ok(options.output.conclude(contract::push(&options).await))
        }
        Command::Validate(options) => Ok(validate::run(&options)),
        Command::Draft(options) => Ok(draft::run(&options)),
        Command::Import(options) => import::run(options).await,
        Command::Export(options) => setup_file::export(&options).await,
        Command::Apply(options) => Ok(options.output.conclude(setup_file::apply(&options).await)),
        Command::Admin(options) => admin::run(options).await.map(fine),
        Command::Backup(options) => backup::back_up(options).await.map(fine),
        Command::Restore(options) => backup::restore(options).await.map(fine),
        Command::MoveDatabase(options) => backup::move_database(options).await.map(fine),
        Command::SandboxRegistry(options) => sandbox::run(options).await.map(fine),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "countersign", &mut script);
            say(String::from_utf8_lossy(&script).trim_end());
            Ok(Exit::Fine)
        }
    }
}
