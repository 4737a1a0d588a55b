//! The three ways to say what a team reads or writes.

use countersign_schema::Format;
use countersign_workflow::Error;
use countersign_workflow::catalog::{Contract, Link, LinkRole, value_subject};
use countersign_workflow::manage::NewContract;
use countersign_workflow::mirror::{Version, fields_of};
use leptos::prelude::*;

use crate::components::{
    Button, Card, Choices, Field, Select, TextArea, checkbox, field_marks, hidden, indent,
};
use crate::web::{Form, Visit};

const TICK: &str = "field:";

pub struct ContractForm {
    contract: Option<Contract>,
    revision: i64,
    is_protobuf: bool,
    role: LinkRole,
    fields: Vec<countersign_schema::Field>,
    versions: Choices,
    was_schema_sent: bool,
}

/// `None` takes the contract away.
pub fn sent(form: &Form) -> Option<NewContract<'_>> {
    match form.button() {
        "clear" => None,
        "fields" => Some(NewContract::Fields(form.ticked(TICK))),
        "version" => Some(NewContract::Version {
            number: form.number("version").unwrap_or_default(),
            message: form.filled("pinned_message"),
        }),
        _ => Some(NewContract::Schema {
            bytes: form.get("schema").as_bytes(),
            format: None,
            message: form.filled("message"),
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
            versions = workflow.versions_in(&subject, environment).await?.versions;
        }
        let latest =
            versions.last().filter(|_| link.role == LinkRole::Consumer).and_then(Version::source);
        Ok(Self {
            contract: link.contract.clone(),
            revision: link.revision,
            is_protobuf: (versions.last().and_then(Version::source))
                .is_none_or(|latest| latest.format == Format::Protobuf),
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
        let Self { contract, revision, is_protobuf, role, fields, versions, was_schema_sent } =
            self;
        let has_contract = contract.is_some();
        let message = contract.as_ref().and_then(Contract::message).unwrap_or_default().to_owned();
        let message_field = move |name| {
            let value = message.clone();
            is_protobuf.then(|| {
                view! { <Field name label="Protobuf message" value placeholder="All of them" /> }
            })
        };
        let (ticked, pinned, schema) = match contract {
            Some(Contract::Fields { paths }) => (paths, None, None),
            Some(Contract::Version { number, .. }) => (Vec::new(), Some(number.to_string()), None),
            Some(Contract::Schema { source, .. }) => (Vec::new(), None, Some(source.text)),
            None => (Vec::new(), None, None),
        };
        let opens_on_schema = was_schema_sent || schema.is_some() || versions.is_empty();
        let opens_on_version = !opens_on_schema && (pinned.is_some() || fields.is_empty());
        let tick = |field: countersign_schema::Field| {
            let marks = field_marks(&field);
            let countersign_schema::Field { path, name, depth, ty, .. } = field;
            let indent = indent(depth);
            let label = view! {
                <code>{name}</code>
                " "
                <span class="muted">{ty}</span>
                {marks}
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
                        {hidden("revision", revision)}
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
                        {message_field("pinned_message")}
                        {hidden("revision", revision)}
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
                        {hidden("revision", revision)}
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
                        <input type="file" name="file" multiple aria-label="Or a file" />
                        {message_field("message")}
                        {hidden("revision", revision)}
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
