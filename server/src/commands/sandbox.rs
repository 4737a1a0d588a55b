use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::exit::say;
use crate::http::Listener;

#[derive(clap::Args)]
pub struct Options {
    /// The address to listen on, such as 127.0.0.1:8081
    #[arg(long, env = "COUNTERSIGN_LISTEN", value_name = "ADDR")]
    listen: String,

    /// The folder to keep schemas in [default: none, so they go when it stops]
    #[arg(long, env = "COUNTERSIGN_DATA_DIR", value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

pub async fn run(options: Options) -> Result<()> {
    let router = countersign_registry::sandbox::router(options.data_dir.as_deref())
        .context("cannot use --data-dir")?;
    let listener = Listener::bind(&options.listen).await?;
    say(format_args!("The sandbox registry is listening on {}", listener.url));
    listener.serve_until_stopped(router).await;
    Ok(())
}
