//! The log goes to standard error.

use anyhow::{Context, Result, bail};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub fn start() -> Result<()> {
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let level = setting("COUNTERSIGN_LOG").map_or(Ok(LevelFilter::INFO), |level| level.parse());
    let level = level.context("set COUNTERSIGN_LOG to error, warn, info, debug or trace")?;
    // Libraries may say what they send, secrets included, so they are heard only when they fail.
    let wanted = Targets::new()
        .with_default(level.min(LevelFilter::ERROR))
        .with_target("countersign", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let log = tracing_subscriber::registry().with(wanted);
    match setting("COUNTERSIGN_LOG_FORMAT").as_deref() {
        None | Some("text") => log.with(lines).init(),
        Some("json") => log.with(lines.json().flatten_event(true).with_span_list(false)).init(),
        Some(_) => bail!("set COUNTERSIGN_LOG_FORMAT to text or json"),
    }
    Ok(())
}
