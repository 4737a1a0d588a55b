//! Any revision against another, by default the one before, so that a second review need only
//! read what is new.

use axum::extract::Path;
use countersign_workflow::RequestId;
use countersign_workflow::requests::Revision;
use leptos::prelude::*;

use crate::components::{
    Callout, FieldTree, Heading, Tone, ago, change_card, data_contract_card, diff_against,
    reference_list,
};
use crate::web::{Reply, Visit};

pub async fn page(Path((id, number)): Path<(RequestId, i64)>, visit: Visit) -> Reply {
    let revision = visit.workflow().revision(id, number).await?;
    let before = match visit.form.number("against").unwrap_or(number - 1) {
        0 => None,
        other => Some(visit.workflow().revision(id, other).await?),
    };
    let environment = visit.workflow().request(id).await?.environment;
    let base = before
        .as_ref()
        .map(|before| (format!("revision {}", before.number), before.schema.clone()));
    let diff = diff_against(base, &revision.schema).await?;
    let changes = match &before {
        Some(before) => visit.workflow().data_contract_changes(id, before, &revision).await?,
        None => Vec::new(),
    };
    let tree = FieldTree::of(revision.source(), revision.masked_data_contract()).await?;
    let title = format!("Revision {number} of request #{id}");
    let about =
        view! { <span>{format!("By {}, ", revision.author)}{ago(revision.created_at)}</span> };
    visit
        .render(&title, || {
            view! {
                <Heading
                    title=title.clone()
                    above=(format!("Request #{id}"), format!("/requests/{id}"))
                    about=about.into_any()
                />
                {before.as_ref().and_then(|before| force_change(before, &revision))}
                {change_card(&changes)}
                {reference_list(
                    &environment,
                    &revision.references,
                    before.as_ref().map(|before| &before.references),
                )}
                {diff}
                {data_contract_card(&revision.masked_data_contract())}
                {tree.view()}
            }
        })
        .await
}

fn force_change(before: &Revision, now: &Revision) -> Option<AnyView> {
    let (tone, title) = match (&before.force_reason, &now.force_reason) {
        (before, now) if before == now => return None,
        (None, _) => (Tone::Bad, "This revision is forced"),
        (_, None) => (Tone::Info, "This revision is no longer forced"),
        _ => (Tone::Info, "The reason to force it has changed"),
    };
    let reason =
        now.force_reason.clone().map(|reason| view! { <p class="prose quote">{reason}</p> });
    Some(view! { <Callout tone title>{reason}</Callout> }.into_any())
}
