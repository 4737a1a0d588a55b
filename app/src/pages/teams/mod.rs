//! The list of teams, and a team's page.

mod reorganise;

use axum::extract::Path;
use countersign_workflow::Error;
use countersign_workflow::catalog::{Member, Role, Team};
use leptos::prelude::*;

use crate::components::{
    Button, Card, Choices, Field, Heading, Select, Tone, badge, button_link, choices, count, empty,
    hidden, labelled, link, table, with_any,
};
use crate::web::{Reply, Visit, paths};

const MAILBOX: &str = "Optional. A shared address that is told what the members are told.";

pub fn new_team_form() -> AnyView {
    view! {
        <form class="stack narrow" method="post">
            <Field name="name" label="Team name" required=true />
            <Field name="email" label="Team mailbox" kind="email" hint=MAILBOX />
            <div class="actions">
                <Button label="Add team" look="primary" />
            </div>
        </form>
    }
    .into_any()
}

/// Stands in for a form that has to name a team, while there is none.
pub fn add_one_first() -> AnyView {
    view! {
        <p class="muted">"There is no team to be the owners yet. "{link("/teams", "Add a team")}" first."</p>
    }
    .into_any()
}

pub async fn list(visit: Visit) -> Reply {
    let teams = visit.workflow().teams().await?;
    let may_add = visit.actor.is_superadmin();
    // After an invitation, the team's page is to have the new user chosen.
    let newcomer = visit.form.filled("user").map(|user| format!("?user={}", paths::encode(user)));
    let row = |team: Team| {
        view! {
            <tr>
                <td class="wide">
                    <a class="strong" href=paths::team(&team.name) + newcomer.as_deref().unwrap_or_default()>
                        {team.name.clone()}
                    </a>
                </td>
                <td class="muted">{team.email}</td>
                <td data-label="Members">{team.member_count}</td>
                <td data-label="Topics">{team.topic_count}</td>
            </tr>
        }
    };
    visit
        .render("Teams", || {
            let list = table(&["Team", "Mailbox", "Members", "Topics"], teams.into_iter().map(row))
                .unwrap_or_else(|| {
                    empty(
                        "No teams yet",
                        if visit.actor.is_superadmin() {
                            "Add the first below."
                        } else {
                            "Ask a superadmin to add yours."
                        },
                    )
                });
            view! {
                <Heading title="Teams" />
                {list}
                {may_add.then(|| view! { <Card title="Add a team">{new_team_form()}</Card> })}
            }
        })
        .await
}

pub async fn add(mut visit: Visit) -> Reply {
    match visit
        .workflow()
        .add_team(&visit.actor, visit.form.get("name"), visit.form.get("email"))
        .await
    {
        Ok(team) => {
            Ok(visit.done(&paths::team(&team.name), "The team is added. Now give it members."))
        }
        Err(error) => {
            visit.refuse(error)?;
            list(visit).await
        }
    }
}

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let team = visit.workflow().team(&name).await?;
    let members = visit.workflow().members(&team).await?;
    let candidates = match visit.actor.must_lead(team.id, &team.name) {
        Ok(()) => Some(visit.workflow().candidates(&visit.actor, &team).await?),
        Err(_) => None,
    };
    let manages = candidates.is_some();
    let mut others = visit.team_choices().await?;
    others.retain(|(other, _)| *other != team.name);
    let is_insider = visit
        .actor
        .must_be_admin_or_auditor()
        .or_else(|_| visit.actor.must_act_for(team.id, &team.name))
        .is_ok();
    let inside = [("webhooks", "Webhooks"), ("tokens", "Service tokens")].map(|(page, label)| {
        is_insider.then(|| button_link(format!("{}/{page}", paths::team(&team.name)), label))
    });
    let links = button_link(format!("/links?team={}", paths::encode(&team.name)), "Links");
    let topics = link(
        format!("/topics?team={}", paths::encode(&team.name)),
        format!("Owns {}", count(team.topic_count, "topic")),
    );
    visit
        .render(&team.name, || {
            let rows = members.into_iter().map(|member| member_row(member, manages));
            let list = table(&["Member", "Role"], rows).unwrap_or_else(|| {
                let advice = match manages {
                    true => "Add at least two below, since nobody approves their own request.",
                    false => "Ask a superadmin to add them.",
                };
                empty("No members yet", advice)
            });
            view! {
                <Heading
                    title=team.name.clone()
                    above=("Teams".to_owned(), "/teams".to_owned())
                    about=view! {
                        {topics}
                        {team
                            .fallback
                            .as_ref()
                            .map(|fallback| {
                                view! {
                                    <span>{format!("· {fallback} can review in its place")}</span>
                                }
                            })}
                    }
                        .into_any()
                >
                    {inside}
                    {links}
                </Heading>
                {list}
                {candidates.map(|candidates| management(&team, choices(candidates), others.clone()))}
                {visit.actor.is_superadmin().then(|| reorganise::forms(&team, others, &visit.form))}
            }
        })
        .await
}

fn member_row(member: Member, manages: bool) -> AnyView {
    let (role, other_role, switch) = match member.role {
        Role::Lead => ("Lead", Role::Member, "Make member"),
        Role::Member => ("Member", Role::Lead, "Make lead"),
    };
    let controls = manages.then(|| {
        view! {
            <form class="actions" method="post">
                {hidden("user", &member.name)}
                {hidden("role", other_role)}
                <Button label=switch does="member" look="quiet" />
                <Button label="Remove" does="remove" look="quiet danger" />
            </form>
        }
    });
    view! {
        <tr>
            <td class="wide">
                <span class="inline">
                    {member.name}{(!member.active).then(|| badge(Tone::Neutral, "Deactivated"))}
                </span>
            </td>
            <td>
                <div class="actions spread">{role}{controls}</div>
            </td>
        </tr>
    }
    .into_any()
}

fn management(team: &Team, candidates: Choices, others: Choices) -> AnyView {
    let fallback = team.fallback.clone().unwrap_or_default();
    let roles = labelled([("member", "Member"), ("lead", "Lead, who also manages the team")]);
    let add = match candidates.is_empty() {
        true => view! {
            <p class="muted">
                "Every user is a member already. A superadmin can "
                <a href="/admin/users">"invite more"</a>"."
            </p>
        }
        .into_any(),
        false => view! {
            <form class="filters" method="post">
                <Select name="user" label="User" choices=with_any("Choose a user", candidates) />
                <Select name="role" label="Role" choices=roles />
                <Button label="Add member" does="member" look="primary" />
            </form>
        }
        .into_any(),
    };
    let email = team.email.clone().unwrap_or_default();
    view! {
        <Card title="Add a member">{add}</Card>
        <Card title="Fallback">
            <form class="stack narrow" method="post">
                <Select
                    name="fallback"
                    label="Fallback team"
                    choices=with_any("None", others)
                    value=fallback
                    hint="Its members can review in this team's place, so that no request waits \
                    for one person."
                />
                <div class="actions">
                    <Button label="Save fallback" does="fallback" />
                </div>
            </form>
        </Card>
        <Card title="Mailbox">
            <form class="stack narrow" method="post">
                <Field name="email" label="Team mailbox" kind="email" value=email hint=MAILBOX />
                <div class="actions">
                    <Button label="Save mailbox" does="mailbox" />
                </div>
            </form>
        </Card>
    }
    .into_any()
}

pub async fn act(team: Path<String>, visit: Visit) -> Reply {
    if let Some(outcome) = reorganise::act(&team, &visit).await {
        return match outcome {
            Ok((path, news)) => Ok(visit.done(&path, news)),
            Err(error) => visit.settle(Err(error), |visit| page(team, visit)).await,
        };
    }
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let outcome = match form.button() {
        "fallback" => workflow
            .set_fallback(actor, &team, form.filled("fallback"))
            .await
            .map(|_| "The fallback is saved.".to_owned()),
        "mailbox" => workflow
            .change_team_mailbox(actor, &team, form.get("email"))
            .await
            .map(|()| "The mailbox is saved.".to_owned()),
        _ => change_member(&team, &visit).await,
    };
    match outcome {
        Ok(news) => Ok(visit.done(visit.path(), &news)),
        Err(error) => visit.settle(Err(error), |visit| page(team, visit)).await,
    }
}

async fn change_member(team: &str, visit: &Visit) -> Result<String, Error> {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let user = form.filled("user").ok_or_else(|| Error::invalid("user", "Choose a user."))?;
    if form.button() == "remove" {
        workflow.remove_member(actor, team, user).await?;
        return Ok(format!("{user} is no longer in the team."));
    }
    let role: Role = form.choice("role")?;
    workflow.set_member(actor, team, user, role).await?;
    Ok(format!("{user} is now a {role} of the team."))
}
