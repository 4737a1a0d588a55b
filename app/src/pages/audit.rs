use countersign_workflow::audit::{AREAS, AuditFilter};
use leptos::prelude::*;

use crate::components::{
    Field, Filters, Heading, Select, audit_table, choices, empty, link, pager, with_any,
};
use crate::web::{Reply, Visit};

pub async fn page(visit: Visit) -> Reply {
    let [actor, area, environment, search] =
        ["actor", "area", "environment", "q"].map(|name| visit.form.get(name).to_owned());
    let filter = AuditFilter { actor, area, environment, search };
    let log = visit.workflow().audit_log(&visit.actor, &filter, &visit.paging()).await?;
    let environments = visit.environment_choices().await?;
    visit
        .render("Audit log", || {
            let list = audit_table(&log.items)
                .unwrap_or_else(|| empty("No entry matches", link("/audit", "Clear the filters")));
            view! {
                <Heading
                    title="Audit log"
                    about="Every change, newest first. Entries are never edited or removed."
                        .into_any()
                />
                <Filters>
                    <Field
                        name="q"
                        label="Search"
                        kind="search"
                        placeholder="Topic, team or text"
                    />
                    <Field name="actor" label="Who" placeholder="User name" />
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
                </Filters>
                {list}
                {pager(&visit, log.next.as_deref())}
            }
        })
        .await
}
