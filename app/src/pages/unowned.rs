//! What an import found and nobody owns yet, and the two ways to assign much of it at once.

use countersign_workflow::Error;
use countersign_workflow::manage::assignments::{Apply, Report, RowError, Rules};
use countersign_workflow::manage::{Assignment, Unowned};
use leptos::prelude::*;

use super::teams::add_one_first;
use crate::components::{
    Button, Callout, Card, Choices, Field, Filters, Heading, Select, TextArea, Tone, checkbox,
    count, environment_badge, hidden, link, listed, pager, rich, table,
};
use crate::web::{Form, Reply, Visit, paths};

const ROWS_SHOWN: usize = 200;

pub async fn page(visit: Visit) -> Reply {
    render(visit, None).await
}

async fn render(visit: Visit, preview: Option<Report>) -> Reply {
    let found = visit.workflow().unowned(visit.form.get("q"), &visit.paging()).await?;
    let total = visit.workflow().count_unowned().await?;
    let teams = if visit.actor.is_superadmin() { Some(visit.team_choices().await?) } else { None };
    let about = match teams {
        _ if total == 0 => "A topic takes no requests until a team owns it.".to_owned(),
        Some(_) => format!("{total} left. A topic takes no requests until a team owns it."),
        None => {
            format!("{total} left. Claim a topic on its page, or ask a superadmin to assign it.")
        }
    };
    let manages = teams.is_some();
    let row = |Unowned { name, kind }: &Unowned| {
        let tick = manages.then(|| checkbox(format!("{kind}:{name}"), "Archive", false));
        let (href, kind) = if kind == "topic" {
            (paths::topic(name), "Topic")
        } else {
            (paths::shared(name), "Shared subject")
        };
        view! {
            <tr>
                <td class="wide strong">{link(href, name)}</td>
                <td class="muted">{kind}</td>
                <td>{tick}</td>
            </tr>
        }
    };
    visit
        .render("Without owners", || {
            let list =
                table(&["Name", "Kind", ""], found.items.iter().map(row)).unwrap_or_else(|| {
                    visit.empty_list("Everything has owners", "Imported topics appear here.")
                });
            view! {
                <Heading
                    title="Without owners"
                    above=("Topics".to_owned(), "/topics".to_owned())
                    about=about.into_any()
                />
                {preview.map(|report| previewed(&report, &visit.form))}
                {teams.map(|teams| forms(teams, visit.form.get("by") == "sheet"))}
                <Filters>
                    <Field name="q" label="Search" kind="search" />
                </Filters>
                <form class="stack" method="post">
                    {list}
                    {(manages && !found.items.is_empty())
                        .then(|| {
                            view! {
                                <div class="actions">
                                    <Button label="Archive what is ticked" does="archive" />
                                </div>
                            }
                        })}
                </form>
                {pager(&visit, found.next.as_deref())}
            }
        })
        .await
}

fn forms(teams: Choices, is_sheet_open: bool) -> AnyView {
    if teams.is_empty() {
        return add_one_first();
    }
    let hint = "A column `topic` or `subject`, and any of `owner`, `producers`, `consumers` and \
        `environment`. A name that ends in `*` is a prefix. Without an environment, a link is \
        made in all.";
    let aside =
        view! { <span class="muted">"An empty prefix stands for every name"</span> }.into_any();
    view! {
        <Card title="Assign by prefix" aside>
            <form class="filters" method="post">
                {hidden("by", "prefix")}
                <Field name="prefix" label="Names that start with" placeholder="orders." />
                <Select name="team" label="Assign to" choices=teams />
                <Button label="Preview" />
            </form>
        </Card>
        <details class="card" open=is_sheet_open>
            <summary>"Assign owners and links from a spreadsheet"</summary>
            <form class="body stack" method="post" enctype="multipart/form-data">
                {hidden("by", "sheet")}
                <div class="file-drop">
                    <label for="file">"CSV file"</label>
                    <input type="file" id="file" name="file" />
                </div>
                <TextArea
                    name="sheet"
                    label="Or paste its cells"
                    code=true
                    rows=6
                    hint
                    also_blamed_as=&["file"]
                />
                <div class="actions">
                    <Button label="Preview the sheet" />
                </div>
            </form>
        </details>
    }
    .into_any()
}

/// Its form sends again what was previewed, whatever has been typed since.
fn previewed(
    Report { changes, namespaces, unchanged, errors, ignored_columns, .. }: &Report,
    form: &Form,
) -> AnyView {
    let error = |RowError { row, message }: &RowError| view! { <li>{format!("Row {row}: ")}{rich(message)}</li> };
    let advice = match form.button() {
        "apply" => "Nothing was applied. Correct these rows, or choose to skip them.",
        _ => "Correct these rows and preview the sheet again, or choose to skip them.",
    };
    let shown = errors.iter().take(ROWS_SHOWN).map(error).collect_view();
    let error = (!errors.is_empty()).then(|| {
        view! {
            <Callout tone=Tone::Bad title=count(errors.len(), "error")>
                <p>{advice}</p>
                <ul>{shown}</ul>
            </Callout>
        }
    });
    let change = |Assignment { name, team, role, environment, was, .. }: &Assignment| {
        view! {
            <tr>
                <td class="wide">{name.clone()}</td>
                <td>
                    {team.clone()}
                    {was
                        .as_ref()
                        .map(|was| {
                            view! { <div class="muted">{format!("Taken from {was}")}</div> }
                        })}
                </td>
                <td class="capital">{*role}</td>
                <td>{environment.as_deref().map(environment_badge)}</td>
            </tr>
        }
    };
    let list =
        table(&["Name", "Team", "As", "Environment"], changes.iter().take(ROWS_SHOWN).map(change));
    let mut words = "Nothing has changed yet.".to_owned();
    words.extend((*unchanged > 0).then(|| format!(" Already up to date: {unchanged}.")));
    words.extend(
        (changes.len() > ROWS_SHOWN).then(|| format!(" The first {ROWS_SHOWN} changes are shown.")),
    );
    words.extend(
        (!ignored_columns.is_empty())
            .then(|| format!(" Columns ignored: {}.", ignored_columns.join(", "))),
    );
    words.extend((!namespaces.is_empty()).then(|| {
        let names = listed(namespaces.iter().map(|each| &each.name));
        format!(" New namespaces, whose later topics get the same owners: {names}.")
    }));
    let apply = (changes.len() + namespaces.len() > 0).then(|| {
        view! {
            {["by", "prefix", "team", "sheet"].map(|name| hidden(name, form.get(name)))}
            {(!errors.is_empty()).then(|| checkbox("skip", "Skip rows with errors", false))}
            <div class="actions">
                <Button label="Apply" does="apply" look="primary" />
            </div>
        }
    });
    let title = format!("Preview: {}", count(changes.len(), "change"));
    view! {
        {error}
        <Card title flush=true>
            <form class="body stack" method="post" enctype="multipart/form-data">
                <p class="muted">{words}</p>
                {apply}
            </form>
            {list}
        </Card>
    }
    .into_any()
}

fn applied(Report { changes, namespaces, errors, .. }: &Report) -> String {
    let mut news = format!("You made {}", count(changes.len(), "change"));
    news.extend(
        (!namespaces.is_empty())
            .then(|| format!(" and added {}", count(namespaces.len(), "namespace"))),
    );
    news.push('.');
    news.extend((!errors.is_empty()).then_some(" The rows with errors were skipped."));
    news
}

pub async fn act(mut visit: Visit) -> Reply {
    let form = &visit.form;
    if form.button() == "archive" {
        let [topics, shared] = ["topic:", "shared_subject:"].map(|kind| form.ticked(kind));
        let outcome = visit.workflow().archive_several(&visit.actor, &topics, &shared).await;
        return visit.settle(outcome.map(|()| "What you ticked is archived."), page).await;
    }
    let file = form.file().map_or(form.get("sheet").as_bytes(), |file| file).to_vec();
    let rules = match form.get("by") {
        "sheet" => Rules::Sheet(&file),
        _ => Rules::Prefix { prefix: form.get("prefix"), team: form.get("team") },
    };
    let apply = match (form.button(), form.sent("skip")) {
        ("apply", Some(_)) => Apply::SkippingErrors,
        ("apply", None) => Apply::AllOrNothing,
        _ => Apply::Preview,
    };
    let outcome = visit.workflow().assign_in_bulk(&visit.actor, rules, apply).await;
    // A prefix has no rows, so its error belongs to its field.
    let outcome = outcome.and_then(|report| match (rules, report.errors.first()) {
        (Rules::Prefix { .. }, Some(error)) => Err(Error::invalid("prefix", &error.message)),
        _ => Ok(report),
    });
    match outcome {
        Ok(report) if report.is_applied => Ok(visit.done("/unowned", &applied(&report))),
        Ok(report) => {
            visit.form.set("sheet", countersign_schema::intake::text(&file).unwrap_or_default());
            render(visit, Some(report)).await
        }
        Err(error) => {
            visit.refuse(error)?;
            render(visit, None).await
        }
    }
}
