use countersign_schema::Format;
use countersign_workflow::catalog::SharedSubject;
use leptos::prelude::*;

use crate::components::{
    Field, Filters, Heading, Select, action_link, count, labelled, pager, table,
};
use crate::pages::topics;
use crate::web::{Reply, Visit};

pub async fn page(visit: Visit) -> Reply {
    let search = visit.form.get("q");
    let is_archive = visit.form.get("lifecycle") == "archived";
    let shared = match is_archive {
        true => visit.workflow().archived_shared_subjects(search, &visit.paging()).await?,
        false => visit.workflow().shared_subjects(search, &visit.paging()).await?,
    };
    let add = action_link(
        "Add shared subject",
        "/add-shared".to_owned(),
        topics::add::allowed(&visit.actor),
    );
    visit
        .render("Shared subjects", || {
            let row =
                |SharedSubject { subject, description, followers, format }: &SharedSubject| {
                    let format = format.as_deref().map_or("No schema yet", |format| {
                        format.parse().map_or("Unknown", Format::in_words)
                    });
                    view! {
                        <tr>
                            <td class="wide">
                                <a class="strong" href=subject.path()>
                                    {subject.name.clone()}
                                </a>
                                <div class="muted clamp">{description.clone()}</div>
                            </td>
                            <td>
                                <div class="named">{subject.team.clone()}</div>
                            </td>
                            <td class="fixed">{format}</td>
                            <td class="fixed">
                                {(*followers > 0).then(|| count(*followers, "topic"))}
                            </td>
                        </tr>
                    }
                };
            let list = table(
                &["Subject", "Owners", "Format", "Followed by"],
                shared.items.iter().map(row),
            )
            .unwrap_or_else(|| visit.empty_list("No shared subjects yet", "Add one for a type that several schemas need, such as an amount of money."));
            view! {
                <Heading
                    title="Shared subjects"
                    about="Subjects without a topic. Other schemas refer to them, or topics follow them."
                        .into_any()
                >
                    {add}
                </Heading>
                <Filters>
                    <Field
                        name="q"
                        label="Search"
                        kind="search"
                        placeholder="Name or description"
                    />
                    <Select name="lifecycle" label="State" choices=labelled([("", "In use"), ("archived", "Archived")]) />
                </Filters>
                {list}
                {pager(&visit, shared.next.as_deref())}
            }
        })
        .await
}
