//! A user's API tokens, and a team's service tokens.

use axum::extract::Path;
use countersign_workflow::TokenId;
use countersign_workflow::catalog::{Team, Token};
use countersign_workflow::manage::NewToken;
use leptos::prelude::*;
use secrecy::{ExposeSecret, SecretString};

use crate::components::{
    Button, Callout, Card, Confirm, Field, Heading, Select, Tone, badge, button_link, checkbox,
    empty, hidden, labelled, moment, rich, table,
};
use crate::web::{Form, Reply, Visit, paths};

/// What the name of another team's checkbox starts with.
const OTHER_TEAM: &str = "team:";

async fn team_of(
    visit: &Visit,
    name: Option<Path<String>>,
) -> Result<Option<Team>, countersign_workflow::Error> {
    match name {
        Some(name) => visit.workflow().team(&name).await.map(Some),
        None => Ok(None),
    }
}

pub async fn page(team: Option<Path<String>>, visit: Visit) -> Reply {
    let team = team_of(&visit, team).await?;
    render(visit, team, None).await
}

async fn render(visit: Visit, team: Option<Team>, made: Option<SecretString>) -> Reply {
    let tokens = visit.workflow().tokens(&visit.actor, team.as_ref()).await?;
    let manages =
        team.as_ref().is_none_or(|team| visit.actor.must_lead(team.id, &team.name).is_ok());
    let barred = match &team {
        Some(team) => Some(visit.workflow().barred_by_service_token(&visit.actor, team).await?),
        None => None,
    };
    let mut other_teams = Vec::new();
    if let Some(team) = team.as_ref().filter(|_| visit.actor.is_superadmin()) {
        other_teams = visit.workflow().team_names().await?;
        other_teams.retain(|name| *name != team.name);
    }
    let (title, above, about) = match &team {
        Some(team) => (
            "Service tokens",
            (team.name.clone(), paths::team(&team.name)),
            "A service token lets a pipeline check and submit schemas in a member's name. It \
             cannot approve or sign off.",
        ),
        None => (
            "API tokens",
            ("Your account".to_owned(), "/account".to_owned()),
            "Calls with these tokens are made in your name.",
        ),
    };
    visit
        .render(title, || {
            let made = made.map(|secret| {
                let secret = secret.expose_secret().to_owned();
                view! {
                    <Callout tone=Tone::Good title="Copy the token now: it is not shown again">
                        <p>
                            <code>{secret}</code>
                        </p>
                        <p>
                            {rich(
                                "Send it to the API as a bearer token, or give it to the command \
                                 line in `COUNTERSIGN_TOKEN`.",
                            )}
                        </p>
                    </Callout>
                }
            });
            let rows = tokens.into_iter().map(|token| row(token, manages));
            let list = table(&["Name", "Rights", "Expires", "Action"], rows).unwrap_or_else(|| {
                empty(
                    "No tokens",
                    if manages { "Make one below." } else { "A lead of the team can make one." },
                )
            });
            view! {
                <Heading title above about=about.into_any()>
                    {button_link("/api", "API reference")}
                </Heading>
                {made}
                {list}
                {manages.then(|| form(barred, team_boxes(other_teams, &visit.form)))}
            }
        })
        .await
}

fn row(token: Token, manages: bool) -> AnyView {
    let expiry = match token.expires_at.is_past() {
        true => badge(Tone::Bad, "Expired"),
        false => moment(token.expires_at),
    };
    let id = token.id;
    let revoke = manages.then(|| {
        view! {
            <Confirm
                label="Revoke"
                does="revoke"
                warning="It stops working at once, and so does any token that was made with it."
            >
                {hidden("id", id)}
            </Confirm>
        }
    });
    view! {
        <tr>
            <td class="wide">
                <span class="strong">{token.name}</span>
                <div class="muted">
                    {format!("Made by {} on {}", token.creator, token.created_at.day())}
                    {(token.teams.len() > 1).then(|| format!(", for {}", token.teams.join(", ")))}
                </div>
            </td>
            <td>{if token.is_read_only { "Read-only" } else { "Read and write" }}</td>
            <td data-label="Expires">{expiry}</td>
            <td>{revoke}</td>
        </tr>
    }
    .into_any()
}

fn team_boxes(teams: Vec<String>, form: &Form) -> Option<AnyView> {
    let ticked = form.ticked(OTHER_TEAM);
    let tick = |team: String| {
        checkbox(format!("{OTHER_TEAM}{team}"), team.clone(), ticked.contains(&team))
    };
    let boxes: Vec<AnyView> = teams.into_iter().map(tick).collect();
    (!boxes.is_empty()).then(|| {
        view! {
            <details class="card" open=!ticked.is_empty()>
                <summary>"Use it for other teams too"</summary>
                <div class="body">
                    <p class="muted">
                        "For a repository that several teams share. The token can submit in the \
                         name of any of their members, and a lead of any of them can revoke it."
                    </p>
                    {boxes}
                </div>
            </details>
        }
        .into_any()
    })
}

/// For a service token, `barred` are the members who could not approve what it sends.
fn form(barred: Option<Vec<String>>, other_teams: Option<AnyView>) -> AnyView {
    let barred = barred.map(|names| {
        let text = match names.as_slice() {
            [] => "You will count as an author of all that it sends, and so will the member that \
                   each call names. The other members can approve."
                .to_owned(),
            names => format!(
                "You will count as an author of all that it sends, and so will the member that \
                 each call names. So {} will be unable to approve its requests. In a team of two, \
                 have a superadmin from outside the team make the token.",
                names.join(", ")
            ),
        };
        view! { <p class="muted">{text}</p> }
    });
    let lives =
        labelled([("7", "7 days"), ("30", "30 days"), ("90", "90 days"), ("365", "A year")]);
    view! {
        <Card title="Make a token">
            <form class="stack narrow" method="post">
                <Field name="name" label="What it is for" required=true />
                <Select
                    name="rights"
                    label="Rights"
                    choices=labelled([
                        ("write", "Read and write"),
                        ("read", "Read-only, with checks"),
                    ])
                />
                <Select name="days" label="Expires after" choices=lives value="90" />
                {other_teams}
                {barred}
                <div class="actions">
                    <Button label="Make token" look="primary" />
                </div>
            </form>
        </Card>
    }
    .into_any()
}

pub async fn act(team: Option<Path<String>>, mut visit: Visit) -> Reply {
    let team = team_of(&visit, team).await?;
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    if form.button() == "revoke" {
        let revoked =
            workflow.revoke_token(actor, TokenId(form.number("id").unwrap_or_default())).await;
        return visit
            .settle(revoked.map(|()| "The token is revoked."), |visit| render(visit, team, None))
            .await;
    }
    let others = form.ticked(OTHER_TEAM);
    let teams = team.iter().flat_map(|team| std::iter::once(&team.name).chain(&others));
    let new = NewToken {
        name: form.get("name"),
        is_read_only: form.get("rights") != "write",
        days: form.number("days").unwrap_or_default(),
        teams: &Vec::from_iter(teams.map(String::as_str)),
    };
    let made = match workflow.create_token(actor, new).await {
        Ok((_, secret)) => Some(secret),
        Err(error) => visit.refuse(error).map(|()| None)?,
    };
    if made.is_some() {
        visit.form.set("name", String::new());
    }
    render(visit, team, made).await
}
