use anyhow::Result;

use super::serve::{self, Options};
use crate::exit::say;
use crate::http;

pub async fn run(options: Options) -> Result<()> {
    let started = serve::start(options).await?;
    say(format_args!("Countersign's gateway is listening on {}", started.listener.url));
    http::run_gateway(started.listener, started.workflow, started.setup).await
}
