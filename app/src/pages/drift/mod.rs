//! What changed in the registries without a request.

pub mod one;

use countersign_workflow::catalog::Environment;
use countersign_workflow::mirror::DriftFilter;
use countersign_workflow::mirror::drift::State;
use countersign_workflow::mirror::sync::Sync;
use countersign_workflow::{DriftId, Error};
use leptos::prelude::*;

use crate::components::{
    Button, Card, Field, Filters, Fold, Heading, Select, TextArea, ago, count, drift_table,
    environment_badge, hidden, labelled, link, note, pager, sync_badge, with_any,
};
use crate::web::{Reply, Visit, paths};

fn filter(visit: &Visit) -> Result<DriftFilter, Error> {
    let [environment, team, subject, prefix] =
        ["environment", "team", "subject", "prefix"].map(|name| visit.form.get(name).to_owned());
    let state =
        visit.form.filled("state").map_or(Ok(State::Open), |_| visit.form.choice("state"))?;
    Ok(DriftFilter { state, environment, team, subject, prefix, owner: None })
}

pub async fn list(visit: Visit) -> Reply {
    let filter = filter(&visit)?;
    let found = visit.workflow().drifts(&filter, &visit.paging()).await?;
    let mut answerable = None;
    if let [newest, _, ..] = &found.items[..]
        && filter.state == State::Open
    {
        let count =
            visit.workflow().count_drift_to_answer(&visit.actor, &filter, newest.id).await?;
        answerable = (count > 1).then_some((count, newest.id));
    }
    let syncs = visit.workflow().latest_syncs().await?;
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let states = labelled([("open", "Open"), ("acknowledged", "Acknowledged"), ("fixed", "Fixed")]);
    let subject = visit.form.filled("subject").map(str::to_owned);
    let title =
        subject.as_ref().map_or("Drift".to_owned(), |subject| format!("Drift of {subject}"));
    let oversees = visit.actor.must_be_admin_or_auditor().is_ok();
    visit
        .render("Drift", || {
            let list = drift_table(&found.items).unwrap_or_else(|| {
                visit.empty_list( "No drift here",
                    "Versions and compatibility levels that change in a registry without a \
                     request appear here.",
                )
            });
            let none = syncs
                .is_empty()
                .then(|| note("There are no environments. A superadmin adds them under Admin."));
            let health = syncs
                .iter()
                .map(|(environment, sync)| health(environment, sync, oversees))
                .collect_view();
            view! {
                <Heading title about="What changed in a registry without a request.".into_any() />
                <Filters>
                    {subject.map(|subject| hidden("subject", subject))}
                    <Field name="prefix" label="Subjects that start with" />
                    <Select name="state" label="State" choices=states />
                    <Select
                        name="environment"
                        label="Environment"
                        choices=with_any("Any", environments)
                    /> <Select name="team" label="Owners" choices=with_any("Any team", teams) />
                </Filters>
                {list}
                {pager(&visit, found.next.as_deref())}
                {answerable.map(|(count, newest)| bulk_form(count, newest, visit.form.refusal().is_some()))}
                <Card title="Registries" flush=true>
                    <ul class="rows">{health}</ul>
                    {none}
                </Card>
            }
        })
        .await
}

fn bulk_form(findings: usize, newest: DriftId, open: bool) -> AnyView {
    let hint = "This accepts every finding that the filters match and that you may answer, also \
        those on later pages. Their versions can then be promoted.";
    view! {
        <Fold title=format!("Acknowledge all {}", count(findings, "finding")) open>
            <form class="stack narrow" method="post">
                {hidden("newest", newest)} <TextArea name="note" label="Why you accept them" hint />
                <div class="actions">
                    <Button label="Acknowledge all" look="primary" />
                </div>
            </form>
        </Fold>
    }
    .into_any()
}

pub async fn acknowledge_all(visit: Visit) -> Reply {
    let (filter, newest) = (filter(&visit)?, DriftId(visit.form.choice("newest")?));
    let note = visit.form.get("note");
    match visit.workflow().acknowledge_matching_drift(&visit.actor, &filter, newest, note).await {
        Ok(closed) => {
            Ok(visit.done("/drift", &format!("You acknowledged {}.", count(closed, "finding"))))
        }
        Err(error) => visit.settle(Err(error), list).await,
    }
}

fn health(environment: &Environment, sync: &Sync, oversees: bool) -> AnyView {
    let words = match sync.succeeded_at {
        Some(at) => (
            "Last read in full ",
            ago(at),
            format!(", with {}.", count(sync.open_drift, "open finding")),
        )
            .into_any(),
        None => {
            "Only subjects that someone opens are read, until a superadmin imports it.".into_any()
        }
    };
    view! {
        <li>
            <div class="grow">
                <div class="inline">{environment_badge(&environment.name)} {sync_badge(sync)}</div>
                <p class="muted">{words}</p>
            </div>
            {oversees.then(|| link(paths::sync(&environment.name), "Details"))}
        </li>
    }
    .into_any()
}
