use axum::body::Body;
use countersign_workflow::queries::{CSV, Tag, TagFilter, TaggedFields, Tags};
use leptos::prelude::*;

use super::header;
use crate::components::{
    Button, Card, Choices, Field, Filters, Select, choices, count, download_link,
    environment_badge, listed, pager, table, tag_badge, with_any,
};
use crate::web::{Reply, Visit, download};

const ABOUT: &str = "The tagged fields of each subject's latest version. A tag can name a team that \
    must approve when such a field is added, changed or removed, or loses the tag.";

fn filter(visit: &Visit) -> TagFilter {
    TagFilter::named(|name| visit.form.get(name).to_owned())
}

pub async fn page(mut visit: Visit) -> Reply {
    // A link from a field has the tag as its schema spells it.
    let tag = visit.form.get("tag").to_uppercase();
    visit.form.set("tag", tag);
    let Tags { tags, complete } = visit.workflow().tags().await?;
    let found = visit.workflow().tagged_fields(&filter(&visit), &visit.paging()).await?;
    let (teams, environments) = (visit.team_choices().await?, visit.environment_choices().await?);
    let names = with_any("Any", choices(tags.iter().map(|each| &each.tag)));
    let reviewers = visit.actor.is_superadmin().then(|| teams.clone());
    visit
        .render("Tags", || {
            let summary = table(&["Tag", "Must be approved by", "Used in"], tags.iter().map(tag_row));
            let columns = ["Subject and fields", "Tag", "Environment", "Owners", "Consumers"];
            let list = table(&columns, found.items.iter().map(row)).unwrap_or_else(|| {
                visit.empty_list("No field has a tag", "Tag one as Confluent does, such as with \"confluent:tags\": [\"PII\"] in Avro.")
            });
            let behind = (!complete).then_some("Some subjects are still being indexed. Reload in a moment.");
            view! {
                {header("Tags", ABOUT, Some(download_link(visit.as_file("csv"), "Export CSV")))}
                {summary}
                <Filters>
                    <Select name="tag" label="Tag" choices=names />
                    <Select name="environment" label="Environment" choices=with_any("Any", environments) />
                    <Select name="team" label="Owners" choices=with_any("Any team", teams) />
                </Filters>
                {behind.map(|text| view! { <p class="muted">{text}</p> })}
                {list}
                {pager(&visit, found.next.as_deref())}
                {reviewers.map(form)}
            }
        })
        .await
}

fn tag_row(Tag { tag, team, subjects }: &Tag) -> AnyView {
    view! {
        <tr>
            <td class="fixed">{tag_badge(tag)}</td>
            <td class="wide">{team.clone().unwrap_or_else(|| "Only the usual reviewers".to_owned())}</td>
            <td class="muted">{count(*subjects, "subject")}</td>
        </tr>
    }
    .into_any()
}

fn row(
    TaggedFields { tag, subject, environment, fields, consumers, .. }: &TaggedFields,
) -> AnyView {
    let consumers = if consumers.is_empty() { "None linked".to_owned() } else { listed(consumers) };
    view! {
        <tr>
            <td class="wide">
                <a class="strong" href=subject.path()>
                    {subject.name.clone()}
                </a>
                <div class="muted">{fields.join(", ")}</div>
            </td>
            <td>{tag_badge(tag)}</td>
            <td>{environment_badge(environment)}</td>
            <td class="fixed" data-label="Owners">
                <div class="named">{subject.team.clone()}</div>
            </td>
            <td class="fixed" data-label="Consumers">
                <div class="named">{consumers}</div>
            </td>
        </tr>
    }
    .into_any()
}

fn form(teams: Choices) -> AnyView {
    view! {
        <Card title="Name a team for a tag">
            <form class="filters" method="post">
                <Field name="name" label="Tag name" placeholder="PII" />
                <Select name="reviewers" label="Must be approved by" choices=with_any("No team", teams) />
                <Button label="Save tag" look="primary" />
            </form>
        </Card>
    }
    .into_any()
}

pub async fn act(visit: Visit) -> Reply {
    let form = &visit.form;
    let (tag, team, is_confirmed) =
        (form.get("name"), form.filled("reviewers"), form.edit().is_confirmed);
    let outcome = visit.workflow().set_tag_reviewer(&visit.actor, tag, team, is_confirmed).await;
    let news = match team {
        Some(team) => format!("{team} must now approve changes to fields with this tag."),
        None => "Only the usual reviewers approve changes to fields with this tag.".to_owned(),
    };
    visit.settle(outcome.map(|()| news.as_str()), page).await
}

pub async fn export(visit: Visit) -> Reply {
    let file = visit.workflow().export_tagged_fields(filter(&visit)).await?;
    Ok(download("tagged-fields.csv", CSV, Body::from_stream(file)))
}
