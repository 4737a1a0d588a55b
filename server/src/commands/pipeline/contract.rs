//! `countersign contract push`: a team's own schema becomes its link's contract.

use std::path::PathBuf;

use anyhow::{Context, Result};
use countersign_workflow::in_url;
use reqwest::Method;
use serde_json::json;

use super::output::{Line, Tone};
use super::{Output, read_schema};
use crate::exit::Exit;
use crate::remote::{self, list, text};

#[derive(clap::Subcommand)]
pub enum Task {
    /// Say which schema your team reads a topic with, and link the team if need be
    Push(Push),
}

#[derive(clap::Args)]
pub struct Push {
    /// The schema, or - for standard input
    file: PathBuf,

    #[arg(long, short)]
    topic: String,

    #[arg(long, short)]
    environment: String,

    /// [default: the token's only team]
    #[arg(long)]
    team: Option<String>,

    /// On a consumer-centric topic, a producer pushes the schema that it writes
    #[arg(long, default_value = "consumer", value_parser = ["consumer", "producer"])]
    role: String,

    #[command(flatten)]
    remote: remote::Options,

    #[command(flatten)]
    pub output: Output,
}

pub async fn push(
    Push { file, topic, environment, team, role, remote, output }: &Push,
) -> Result<Exit> {
    let (remote, schema) = (remote.connect()?, read_schema(file)?);
    let me = remote.get("/me").await?;
    let only = match list(&me["teams"]) {
        [only] => only["team"].as_str(),
        _ => me["token"]["team"].as_str(),
    };
    let team = team.as_deref().or(only).context("say which team reads it, with --team")?;
    let path = format!("/topics/{}/links", in_url(topic));
    let links = remote.all(&format!("{path}?")).await?;
    let own = links.iter().find(|link| {
        let is = |key: &str, name: &str| text(&link[key]).to_lowercase() == name.to_lowercase();
        link["prefix"].is_null()
            && is("team", team)
            && is("environment", environment)
            && is("role", role)
    });
    let link = match own {
        Some(link) if link["contract"]["schema"] == schema => link.clone(),
        Some(link) => remote.call(Method::PUT, &format!("/links/{}/contract", link["id"]), Some(json!({ "schema": schema }))).await?,
        None => remote.post(&path, json!({ "team": team, "environment": environment, "role": role, "contract": schema })).await?,
    };
    let next = match link["accepted"] == true {
        true => "A change that breaks it waits for your sign-off.",
        false => "It holds changes up once the topic's owners accept the link.",
    };
    let title = Line::Title(
        Tone::Good,
        format!("The contract of {team} on `{topic}` in {environment} is up to date"),
    );
    let path = format!("/links/{}", link["id"]);
    let (link, mut lines) = (remote.get(&path).await?, vec![title, Line::Text(next.to_owned())]);
    if let Some(breach) = list(&link["breaches"]).first() {
        let (field, why) = (text(&breach["path"]), text(&breach["why"]));
        lines.push(Line::Title(
            Tone::Warning,
            "It does not hold against the latest version".to_owned(),
        ));
        lines.push(Line::Text(format!("`{field}`: {why}")));
    }
    lines.push(Line::Link(remote.page(&path)));
    output.print(&link, lines);
    Ok(Exit::Fine)
}
