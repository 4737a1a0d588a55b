use axum::body::Body;
use countersign_workflow::Page;
use countersign_workflow::queries::{CSV, PublishedChange, ReportFilter};
use leptos::prelude::*;

use super::{export_link, sections};
use crate::components::{
    Field, Filters, Heading, Select, environment_badge, link, moment, pager, table, with_any,
};
use crate::web::{Reply, Visit, download};

fn filter(visit: &Visit) -> ReportFilter {
    ReportFilter::named(|name| visit.form.get(name).to_owned())
}

pub async fn page(mut visit: Visit) -> Reply {
    visit.actor.must_be_admin_or_auditor()?;
    let found = match visit
        .workflow()
        .published_changes(&visit.actor, &filter(&visit), &visit.paging())
        .await
    {
        Ok(found) => found,
        Err(error) => visit.refuse(error).map(|()| Page { items: Vec::new(), next: None })?,
    };
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let export = export_link(&visit, "csv", "Export CSV");
    visit
        .render("Published changes", || {
            let columns = ["Change", "Environment", "Authors", "Approvers", "Sign-offs"];
            let list = table(&columns, found.items.iter().map(row))
                .unwrap_or_else(|| visit.empty_list("Nothing is published yet", "Each change appears here once a request has published it."));
            view! {
                <Heading
                    title="Audit log"
                    about="Each change that a request published, with everyone who let it through.".into_any()
                >
                    {export}
                </Heading>
                {sections("Published changes")}
                <Filters>
                    <Field name="subject" label="Subject or topic" />
                    <Select name="team" label="Owners" choices=with_any("Any team", teams) />
                    <Select name="environment" label="Environment" choices=with_any("Any", environments) />
                    <Field name="from" label="From (UTC)" kind="date" />
                    <Field name="to" label="To (UTC)" kind="date" />
                </Filters>
                {list}
                {pager(&visit, found.next.as_deref())}
            }
        })
        .await
}

fn people(label: &'static str, names: &[String], otherwise: &'static str) -> AnyView {
    let names = names.iter().map(|name| view! { <div class="named">{name.clone()}</div> });
    let names = Vec::from_iter(names);
    let none = names.is_empty().then(|| view! { <span class="muted">{otherwise}</span> });
    view! {
        <td class="fixed" data-label=label>
            {names}
            {none}
        </td>
    }
    .into_any()
}

fn row(change: &PublishedChange) -> AnyView {
    let version = change.version.map(|number| format!(" version {number}")).unwrap_or_default();
    let commit = change.commit_url.as_ref().map(|url| (" · ", link(url, "commit")));
    let overrides = change
        .overrides
        .iter()
        .map(|words| view! { <div class="prose quote">{words.clone()}</div> });
    view! {
        <tr>
            <td class="wide">
                <a class="strong" href=format!("/requests/{}", change.request)>
                    {format!("{}{version}", change.subject)}
                </a>
                <div class="muted">
                    {format!("#{} · {} · ", change.request, change.change)}
                    {moment(change.published_at)}
                    {commit}
                </div>
                {overrides.collect_view()}
            </td>
            <td>{environment_badge(&change.environment)}</td>
            {people("Authors", &change.authors, "Unknown")}
            {people("Approvers", &change.approvers, "None needed")}
            {people("Sign-offs", &change.sign_offs, "None")}
        </tr>
    }
    .into_any()
}

pub async fn export(visit: Visit) -> Reply {
    let file = visit.workflow().export_published_changes(&visit.actor, filter(&visit)).await?;
    Ok(download("published-changes.csv", CSV, Body::from_stream(file)))
}
