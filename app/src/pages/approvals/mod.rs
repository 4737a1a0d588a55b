//! What waits for the reader. It has no button to decide: that takes reading the change.

pub mod next;

use countersign_workflow::Error;
use countersign_workflow::queries::{ApprovalsFilter, Waiting};
use leptos::prelude::*;

use crate::components::{
    Field, Filters, Heading, Select, Tone, ago, badge, environment_badge, grade_badge, labelled,
    link, listed, pager, request_title, table, with_any,
};
use crate::web::{Form, Reply, Visit};

fn filter_in(form: &Form) -> Result<ApprovalsFilter, Error> {
    ApprovalsFilter::named(|name| form.get(name).to_owned())
}

pub async fn page(visit: Visit) -> Reply {
    let filter = filter_in(&visit.form)?;
    let waiting = visit.workflow().approvals(&visit.actor, &filter, &visit.paging()).await?;
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let verdicts = labelled([("safe", "Safe"), ("risky", "Risky"), ("breaking", "Breaking")]);
    let ages = labelled([("1", "A day or more"), ("3", "3 days or more"), ("7", "A week or more")]);
    let orders = labelled([
        ("", "Oldest first"),
        ("newest", "Newest first"),
        ("worst", "Worst verdict first"),
        ("safest", "Safest first"),
        ("teams_broken", "Most teams broken"),
        ("author", "Author"),
        ("commit", "Commit"),
    ]);
    let query = next::remembering(visit.query());
    visit
        .render("Approvals", || {
            let rows = waiting.items.iter().map(|each| row(each, &query));
            let columns = ["Request", "Verdict", "Environment", "Commit", "Opened"];
            let list = table(&columns, rows).unwrap_or_else(|| {
                let advice = "Other people's requests on your teams' topics appear here. ";
                visit.empty_list("Nothing waits for you", (advice, link("/requests?state=open", "See all open ones")))
            });
            let start = waiting.items.first().map(|first| next::button("Start reviewing", first.path() + &query));
            view! {
                <Heading title="Approvals" about="Requests that wait for your approval or sign-off.".into_any()>
                    {start}
                </Heading>
                <Filters>
                    <Field name="q" label="Subject, commit or remarks" kind="search" />
                    <Field name="author" label="Author" />
                    <Select name="verdict" label="Verdict" choices=with_any("Any", verdicts) />
                    <Select name="breaks" label="Breaks" choices=with_any("Anyone or nobody", teams) />
                    <Select name="environment" label="Environment" choices=with_any("Any", environments) />
                    <Select name="days" label="Age" choices=with_any("Any", ages) />
                    <Select name="sort" label="Order" choices=orders />
                </Filters>
                {list}
                {pager(&visit, waiting.next.as_deref())}
            }
        })
        .await
}

fn row(waiting: &Waiting, query: &str) -> AnyView {
    let Waiting { first, others, verdict, broken_teams, remarks, commit_url, needs_sign_off } =
        waiting;
    let members = Vec::from_iter(std::iter::once(first).chain(others));
    let remarks =
        (!remarks.is_empty()).then(|| view! { <div class="clamp remarks">{remarks.clone()}</div> });
    let about = match (broken_teams.is_empty(), verdict) {
        (false, _) => format!("Breaks {}", listed(broken_teams)),
        (_, Some(verdict)) => verdict.summary.replace('`', ""),
        _ => "It is being assessed.".to_owned(),
    };
    view! {
        <tr>
            <td class="wide">{request_title(first, &members, query)}{remarks}</td>
            <td class="verdict">
                <div class="inline">
                    {verdict.as_ref().map(|verdict| grade_badge(verdict.grade))}
                    {needs_sign_off.then(|| badge(Tone::Info, "Your sign-off"))}
                </div>
                <div class="muted clamp">{about}</div>
            </td>
            <td>{environment_badge(&first.environment)}</td>
            <td class="commit">{commit_url.as_deref().map(|url| link(url, short_commit(url)))}</td>
            <td class="muted">{ago(first.created_at)}</td>
        </tr>
    }
    .into_any()
}

/// Forges end a commit's address with its hash.
fn short_commit(url: &str) -> String {
    url.rsplit('/').find(|step| !step.is_empty()).unwrap_or_default().chars().take(7).collect()
}
