//! The three ways to say what a team reads or writes.

use countersign_schema::Field;
use countersign_workflow::Error;
use countersign_workflow::links::{Contract, Link, LinkRole, NewContract};
use countersign_workflow::subjects::value_subject;
use countersign_workflow::versions::{Version, fields_of};
use leptos::prelude::*;

use crate::components::{Button, Card, Choices, Select, TextArea, checkbox, indent};
use crate::web::{Form, Visit};

const TICK: &str = "field:";

pub struct ContractForm {
    contract: Option<Contract>,
    role: LinkRole,
    fields: Vec<Field>,
    versions: Choices,
    was_schema_sent: bool,
}

/// `None` takes the contract away.
pub fn sent(form: &Form) -> Option<NewContract<'_>> {
    match form.button() {
        "clear" => None,
        "fields" => Some(NewContract::Fields(form.ticked(TICK))),
        "version" => Some(NewContract::Version(form.number("version").unwrap_or_default())),
        _ => Some(NewContract::Schema {
            bytes: form.file().map_or(form.get("schema").as_bytes(), |file| file),
            format: None,
        }),
    }
}

impl ContractForm {
    pub async fn of(visit: &Visit, link: &Link) -> Result<Self, Error> {
        let (workflow, mut versions) = (visit.workflow(), Vec::new());
        if let Some(topic) = &link.topic {
            let (subject, environment) = (
                workflow.subject(&value_subject(topic)).await?,
                workflow.environment(&link.environment).await?,
            );
            versions = workflow.shelf(&subject, environment).await?.versions;
        }
        let latest =
            versions.last().filter(|_| link.role == LinkRole::Consumer).and_then(Version::source);
        Ok(Self {
            contract: link.contract.clone(),
            role: link.role,
            fields: fields_of(latest).await?,
            versions: versions
                .iter()
                .rev()
                .map(|each| (each.number.to_string(), format!("Version {}", each.number)))
                .collect(),
            was_schema_sent: visit.form.button() == "schema",
        })
    }

    pub fn view(self) -> AnyView {
        let Self { contract, role, fields, versions, was_schema_sent } = self;
        let has_contract = contract.is_some();
        let (ticked, pinned, schema) = match contract {
            Some(Contract::Fields { paths }) => (paths, None, None),
            Some(Contract::Version { number, .. }) => (Vec::new(), Some(number.to_string()), None),
            Some(Contract::Schema { source }) => (Vec::new(), None, Some(source.text)),
            None => (Vec::new(), None, None),
        };
        let opens_on_schema = was_schema_sent || schema.is_some() || versions.is_empty();
        let opens_on_version = !opens_on_schema && (pinned.is_some() || fields.is_empty());
        let tick = |Field { path, name, depth, ty, .. }| {
            let indent = indent(depth);
            let label = view! {
                <code>{name}</code>
                " "
                <span class="muted">{ty}</span>
            };
            view! {
                <div class="ticks">
                    {indent}{checkbox(format!("{TICK}{path}"), label, ticked.contains(&path))}
                </div>
            }
        };
        let ticks: Vec<_> = fields.into_iter().map(tick).collect();
        let by_fields = (!ticks.is_empty()).then(|| {
            view! {
                <details open=!(opens_on_schema || opens_on_version)>
                    <summary>"Tick the fields that you read"</summary>
                    <form class="body stack" method="post">
                        <div>{ticks}</div>
                        <div class="actions">
                            <Button label="Save fields" does="fields" look="primary" />
                        </div>
                    </form>
                </details>
            }
        });
        let by_version = (!versions.is_empty()).then(|| {
            view! {
                <details open=opens_on_version>
                    <summary>"Pin the version that you are built with"</summary>
                    <form class="body filters" method="post">
                        <Select
                            name="version"
                            label="Version"
                            choices=versions
                            value=pinned.unwrap_or_default()
                        />
                        <Button label="Pin version" does="version" look="primary" />
                    </form>
                </details>
            }
        });
        let verb = if role == LinkRole::Consumer { "read" } else { "write" };
        let aside = has_contract
            .then(|| {
                view! {
                    <form method="post">
                        <Button label="Remove contract" does="clear" look="quiet danger" />
                    </form>
                }
            })
            .into_any();
        view! {
            <Card title="Contract" aside flush=true>
                {by_fields}
                {by_version}
                <details open=opens_on_schema>
                    <summary>{format!("Give the schema that you {verb} with")}</summary>
                    <form class="body stack" method="post" enctype="multipart/form-data">
                        <TextArea
                            name="schema"
                            label="Schema"
                            code=true
                            value=schema.unwrap_or_default()
                        />
                        <input type="file" name="file" aria-label="Or a file" />
                        <div class="actions">
                            <Button label="Save schema" does="schema" look="primary" />
                        </div>
                    </form>
                </details>
            </Card>
        }
        .into_any()
    }
}
