use axum::extract::Path;
use countersign_workflow::catalog::{LinkRole, Topic};
use countersign_workflow::impact::FieldUse;
use countersign_workflow::manage::Deprecation;
use countersign_workflow::queries::RequestFilter;
use countersign_workflow::{ClaimId, Paging};
use leptos::prelude::*;

use super::{centre, claims, clients, flow, latest_versions, lifecycle, render_tab};
use crate::components::{
    Button, Card, Choices, Confirm, REPLY, choices, link, note, request_table,
};
use crate::pages::settings;
use crate::web::{Reply, Visit, paths};

pub async fn page(Path(name): Path<String>, visit: Visit) -> Reply {
    let workflow = visit.workflow();
    let topic = workflow.topic(&name).await?;
    let links = workflow.links(&topic).await?;
    let seen = workflow.usage_of_topic(&topic).await?;
    let filter = RequestFilter { topic: topic.name.clone(), ..RequestFilter::default() };
    let requests = workflow.requests(&filter, &Paging::first(8)).await?.items;
    let all = workflow.environments().await?;
    let environments = choices(all.iter().map(|each| &each.name));
    let may_edit = visit.actor.must_act_for(topic.team_id, &topic.team).is_ok();
    let new_owners =
        if visit.actor.is_superadmin() { Some(visit.team_choices().await?) } else { None };

    let chosen = all.iter().find(|each| each.name == visit.form.get("environment")).or(all.first());
    let field_use = match chosen {
        Some(chosen) if topic.centre == LinkRole::Producer => {
            workflow.field_use(&topic, chosen).await?
        }
        _ => FieldUse::default(),
    };
    let chosen = chosen.map(|each| each.name.clone());
    let namespace = workflow.namespace_of(&topic.name).await?.map(|it| {
        let mode = if it.observes(topic.team_id) { ", observed" } else { ", reviewed" };
        view! {
            <dt>"Namespace"</dt>
            <dd>{link("/namespaces", format!("{}*", it.prefix))}{mode}</dd>
        }
    });
    let open_claims = workflow.claims(Some(&topic.name)).await?;
    let centre_change = workflow.centre_change(&topic).await?;
    let claimants = visit
        .actor
        .teams
        .iter()
        .filter(|each| each.team != topic.team && visit.actor.must_not_be_auditor().is_ok());
    let claimants = choices(claimants.map(|each| &each.team));
    let (watch_label, watch) = match workflow.is_watching(&visit.actor, &topic).await? {
        true => ("Stop watching", "unwatch"),
        false => ("Watch this topic", "watch"),
    };

    render_tab(&visit, &topic, "Overview", || {
        let flow = chosen.map(|chosen| {
            (
                flow::diagram(&topic, &links, &environments, &chosen),
                (flow::deprecated(&field_use, &chosen), flow::field_use(&field_use, &chosen)),
            )
        });
        let (diagram, field_use) = flow.unzip();
        let facts = view! {
            <dl class="facts">
                <dt>"Description"</dt>
                <dd class="prose">
                    {if topic.description.is_empty() {
                        "None".to_owned()
                    } else {
                        topic.description.clone()
                    }}
                </dd>
                <dt>"Latest versions"</dt>
                <dd>{latest_versions(&topic, &environments)}</dd>
                {namespace}
                <dt>"Kind"</dt>
                <dd>{centre::kind(topic.centre)}</dd>
                <dt>"Notifications"</dt>
                <dd>
                    <form method="post">
                        <Button label=watch_label does=watch look="small" />
                    </form>
                </dd>
            </dl>
        };
        let recent = request_table(&requests)
            .unwrap_or_else(|| note("None yet. Choose Request schema to propose one."));
        let all = link(format!("/requests?topic={}", paths::encode(&topic.name)), "See all");
        let unused = requests.is_empty() && topic.latest.is_empty();
        let settings = may_edit.then(|| {
            settings(
                &topic,
                new_owners,
                unused,
                matches!(visit.form.button(), "describe" | "centre" | "assign" | "remove"),
            )
        });
        view! {
            {open_claims.iter().map(|claim| claims::open(claim, &visit.actor)).collect_view()}
            {centre_change.map(|change| centre::waiting(&change, &topic, &visit.actor))}
            {clients::unlinked(&topic, &seen)}
            <Card title="About">{facts}</Card>
            {diagram}
            {field_use}
            <Card title="Requests" aside=all flush=true>
                {recent}
            </Card>
            {settings}
            {may_edit.then(|| lifecycle::forms(&topic, &visit.form))}
            {claims::form(claimants, visit.form.button() == "claim")}
        }
    })
    .await
}

fn settings(topic: &Topic, new_owners: Option<Choices>, unused: bool, open: bool) -> AnyView {
    let assign = new_owners.map(|teams| settings::owners(&topic.team, teams, "Assign topic"));
    view! {
        <details class="card" open=open>
            <summary>"Topic settings"</summary>
            <div class="body stack">
                {settings::description(&topic.description)} {centre::form(topic)} {assign}
                {unused
                    .then(|| {
                        view! {
                            <Confirm
                                label="Remove this topic"
                                does="remove"
                                warning="Your team's links to it go too."
                            />
                        }
                    })}
            </div>
        </details>
    }
    .into_any()
}

pub async fn act(topic: Path<String>, visit: Visit) -> Reply {
    let (workflow, actor, form) = (visit.workflow(), &visit.actor, &visit.form);
    let claim = ClaimId(form.number("claim").unwrap_or_default());
    let outcome = match form.button() {
        "watch" => workflow
            .watch(actor, &topic, true)
            .await
            .map(|()| "You will hear of each request here."),
        "unwatch" => {
            workflow.watch(actor, &topic, false).await.map(|()| "You no longer watch this topic.")
        }
        "centre" => {
            workflow.set_centre(actor, &topic, form.choice("centre")?).await.map(|is_set| {
                match is_set {
                    true => "The kind of topic is saved.",
                    false => "The linked teams are asked to sign off.",
                }
            })
        }
        "signed_off" | "objected" | "overridden" => {
            let (team, answer) = (form.get("team"), form.choice("do")?);
            let answered =
                workflow.answer_centre_change(actor, &topic, team, answer, form.get(REPLY));
            answered.await.map(|()| "Your answer is recorded.")
        }
        "claim" => workflow
            .claim_topic(actor, &topic, form.get("claimant"), form.get("reason"))
            .await
            .map(|_| "Your claim is sent to the owners."),
        "grant" => workflow.grant_claim(actor, claim).await.map(|()| "The topic is handed over."),
        "decline" => workflow
            .decline_claim(actor, claim, form.get(REPLY))
            .await
            .map(|()| "The claim is declined."),
        "withdraw" => {
            workflow.decline_claim(actor, claim, "").await.map(|()| "The claim is withdrawn.")
        }
        "deprecate" => {
            let deprecation =
                Deprecation { sunset: form.get("sunset"), successor: form.filled("successor") };
            workflow
                .deprecate_topic(actor, &topic, Some(deprecation))
                .await
                .map(|_| "The topic is deprecated, and its teams are told.")
        }
        "undeprecate" => {
            workflow.deprecate_topic(actor, &topic, None).await.map(|_| "The topic stays in use.")
        }
        "archive" => {
            workflow.archive_topic(actor, &topic, true).await.map(|()| "The topic is archived.")
        }
        "restore" => {
            workflow.archive_topic(actor, &topic, false).await.map(|()| "The topic is restored.")
        }
        "remove" => match workflow.remove_topic(actor, &topic).await {
            Ok(()) => return Ok(visit.done("/topics", "The topic is removed.")),
            Err(error) => Err(error),
        },
        "assign" => workflow
            .assign_topic(actor, &topic, form.get("team"))
            .await
            .map(|()| "The topic is assigned."),
        _ => workflow
            .describe_topic(actor, &topic, form.get("description"))
            .await
            .map(|()| "The description is saved."),
    };
    visit.settle(outcome, |visit| page(topic, visit)).await
}
