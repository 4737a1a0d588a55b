//! The audit log, and the report of published changes.

pub mod changes;

use axum::body::Body;
use axum::extract::Path;

use countersign_workflow::Page;
use countersign_workflow::queries::{AREAS, AuditFilter, ExportFormat};
use leptos::prelude::*;

use crate::components::{
    Field, Filters, Heading, Select, audit_table, choices, download_link, pager, tabs, with_any,
};
use crate::web::{Reply, Visit, download};

fn filter(visit: &Visit) -> AuditFilter {
    AuditFilter::named(|name| visit.form.get(name).to_owned())
}

fn sections(current: &str) -> AnyView {
    let all = [("All entries", "/audit"), ("Published changes", "/audit/changes")];
    tabs(all.map(|(label, href)| (label, href.to_owned())).into(), current)
}

/// Nothing while a filter is refused, since the file would be that refusal.
fn export_link(visit: &Visit, format: &str, label: &'static str) -> Option<AnyView> {
    visit.form.refusal().is_none().then(|| download_link(visit.as_file(format), label))
}

pub async fn page(mut visit: Visit) -> Reply {
    visit.actor.must_be_admin_or_auditor()?;
    let log = match visit.workflow().audit_log(&visit.actor, &filter(&visit), &visit.paging()).await
    {
        Ok(log) => log,
        Err(error) => visit.refuse(error).map(|()| Page { items: Vec::new(), next: None })?,
    };
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let exports = [("csv", "Export CSV"), ("jsonl", "Export JSON Lines")]
        .map(|(format, label)| export_link(&visit, format, label));
    visit
        .render("Audit log", || {
            let list = audit_table(&log.items)
                .unwrap_or_else(|| visit.empty_list("No entries", "Each change adds one."));
            view! {
                <Heading
                    title="Audit log"
                    about="Every change, newest first. Entries are never edited or removed."
                        .into_any()
                >
                    {exports}
                </Heading>
                {sections("All entries")}
                <Filters>
                    <Field
                        name="q"
                        label="Search"
                        kind="search"
                        placeholder="Topic, team or text"
                    />
                    <Field name="actor" label="Who" placeholder="User name" />
                    <Select name="team" label="Team" choices=with_any("Any", teams) />
                    <Field name="subject" label="Subject or topic" />
                    <Select
                        name="area"
                        label="About"
                        choices=with_any("Anything", choices(AREAS))
                    />
                    <Select
                        name="environment"
                        label="Environment"
                        choices=with_any("Any", environments)
                    />
                    <Field name="from" label="From (UTC)" kind="date" />
                    <Field name="to" label="To (UTC)" kind="date" />
                </Filters>
                {list}
                {pager(&visit, log.next.as_deref())}
            }
        })
        .await
}

/// Every entry that the filters match.
pub async fn export(Path(format): Path<ExportFormat>, visit: Visit) -> Reply {
    let file = visit.workflow().export_audit_log(&visit.actor, filter(&visit), format).await?;
    Ok(download(&format!("audit-log.{format}"), format.media_type(), Body::from_stream(file)))
}
