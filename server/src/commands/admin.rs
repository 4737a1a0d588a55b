use anyhow::{Context, Result};
use countersign_workflow::accounts::{Access, NewUser};
use secrecy::{ExposeSecret, SecretString};

use crate::exit::say;
use crate::storage::Storage;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    task: Task,

    #[command(flatten)]
    storage: Storage,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Add a user who can sign in at once
    CreateUser {
        name: String,
        #[arg(long, value_name = "ADDRESS")]
        email: String,
        /// Let them configure environments, teams and users
        #[arg(long)]
        superadmin: bool,
        /// Let them read everything and change nothing
        #[arg(long, conflicts_with = "superadmin")]
        auditor: bool,
        /// Read the password from the first line of standard input
        #[arg(long, required = true)]
        password_stdin: bool,
    },
    /// Replace a user's password and end their sessions
    SetPassword {
        name: String,
        /// Read the password from the first line of standard input
        #[arg(long, required = true)]
        password_stdin: bool,
    },
    /// Print a new API token that acts as a user
    CreateToken { name: String },
}

pub async fn run(options: Options) -> Result<()> {
    if !matches!(options.task, Task::CreateUser { .. }) {
        options.storage.must_exist()?;
    }
    let workflow = options.storage.open_as_operator().await?;
    match options.task {
        Task::CreateUser { name, email, superadmin, auditor, .. } => {
            let access = match (superadmin, auditor) {
                (true, _) => Access::Superadmin,
                (_, true) => Access::Auditor,
                _ => Access::Member,
            };
            workflow
                .operator_create_user(
                    &NewUser { name: &name, email: &email, access },
                    Some(&read_password()?),
                )
                .await?;
            say(format_args!("Created {name}."));
        }
        Task::SetPassword { name, .. } => {
            workflow.operator_set_password(&name, &read_password()?).await?;
            say(format_args!("Set the password of {name}."));
        }
        Task::CreateToken { name } => {
            say(workflow.operator_create_token(&name).await?.expose_secret())
        }
    }
    Ok(())
}

fn read_password() -> Result<SecretString> {
    let line = std::io::stdin().lines().next().context("no password arrived on standard input")?;
    Ok(line.context("cannot read the password")?.trim_start_matches('\u{feff}').into())
}
