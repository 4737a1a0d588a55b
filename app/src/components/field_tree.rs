//! A schema as a tree of fields, and what it refers to.

use countersign_schema::{Field, Source};
use countersign_workflow::Error;
use countersign_workflow::mirror::{DataContract, PENDING_VERSION, References, fields_with_tags};
use leptos::prelude::*;

use super::{Card, Tone, badge, count, link, table, tag_badge};
use crate::web::paths;

pub fn indent(depth: usize) -> AnyView {
    (0..depth).map(|_| view! { <span class="indent"></span> }).collect_view().into_any()
}

/// Its tags, and whether it is deprecated.
pub fn field_marks(field: &Field) -> Option<AnyView> {
    let deprecated = field.is_deprecated.then(|| badge(Tone::Warning, "Deprecated"));
    let marks = Vec::from_iter(field.tags.iter().map(|tag| tag_badge(tag)).chain(deprecated));
    (!marks.is_empty()).then(|| view! { <span class="marks">{marks}</span> }.into_any())
}

pub struct FieldTree(Vec<Field>);

impl FieldTree {
    pub async fn of(source: Option<Source>, data_contract: DataContract) -> Result<Self, Error> {
        fields_with_tags(source, data_contract).await.map(Self)
    }

    pub fn view(self) -> Option<AnyView> {
        let aside = view! { <span class="muted">{count(self.0.len(), "field")}</span> }.into_any();
        let row = |field: Field| {
            let marks = field_marks(&field);
            let Field { name, depth, ty, doc, remark, is_cut, .. } = field;
            let indent = indent(depth);
            view! {
                <tr>
                    <td class="name">
                        <div>{indent}<span>{name}</span>{marks}</div>
                    </td>
                    <td class="type">
                        {ty}{is_cut.then_some(" (its fields are in the text)")}
                        {remark.map(|remark| view! { <span class="muted">" · "{remark}</span> })}
                    </td>
                    <td class="doc">{doc}</td>
                </tr>
            }
        };
        let rows = table(&["Field", "Type", "Doc"], self.0.into_iter().map(row))?;
        Some(
            view! {
                <Card title="Fields" aside flush=true>
                    <div class="tree" tabindex="0">
                        {rows}
                    </div>
                </Card>
            }
            .into_any(),
        )
    }
}

/// `before` are those of the version that it is compared with, if that is in the same environment.
pub fn reference_list(
    environment: &str,
    now: &References,
    before: Option<&References>,
) -> Option<AnyView> {
    let named = |references: &References, name: &str| {
        references.direct.iter().find(|each| each.name == name).cloned()
    };
    let removed = before
        .into_iter()
        .flat_map(|before| &before.direct)
        .filter(|each| named(now, &each.name).is_none());
    let rows = now.direct.iter().chain(removed).map(|each| {
        let change = match before.map(|before| named(before, &each.name)) {
            _ if named(now, &each.name).is_none() => "Removed".to_owned(),
            Some(None) => "Added".to_owned(),
            Some(Some(old)) if old != *each && old.version != PENDING_VERSION => {
                format!("Was {} version {}", old.subject, old.version)
            }
            Some(Some(old)) if old != *each => format!("Was {} as proposed", old.subject),
            _ => String::new(),
        };
        let target = match each.version {
            PENDING_VERSION => format!("{} as the change set proposes it", each.subject).into_any(),
            number => link(
                paths::version(&each.subject, environment, number),
                format!("{} version {number}", each.subject),
            ),
        };
        view! {
            <tr>
                <td>
                    <code>{each.name.clone()}</code>
                </td>
                <td class="wide">{target}</td>
                <td class="fixed strong">{change}</td>
            </tr>
        }
    });
    let rows = table(&["Name", "Refers to", if before.is_some() { "Change" } else { "" }], rows)?;
    Some(
        view! {
            <Card title=format!("References in {environment}") flush=true>
                {rows}
            </Card>
        }
        .into_any(),
    )
}
