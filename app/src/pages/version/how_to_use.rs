//! What a producer needs in order to write with one version.

use countersign_schema::Format;
use countersign_workflow::catalog::{Environment, Subject};
use countersign_workflow::mirror::Version;
use leptos::prelude::*;

use crate::components::{Card, gateway_properties, rich, snippet};
use crate::web::Visit;

/// Nothing for a deleted version, or for Pub/Sub, whose clients look nothing up.
pub fn card(
    visit: &Visit,
    subject: &Subject,
    environment: &Environment,
    version: &Version,
) -> Option<AnyView> {
    let gateway = visit
        .workflow()
        .link_to(&environment.gateway_path().filter(|_| version.gone_at.is_none())?);
    // With a prefix or a context, only the gateway has the subject under the name that serializers ask for.
    let registry = Some(&environment.registry_url)
        .filter(|_| !environment.is_gateway_only && environment.subject_prefix.is_empty());
    let (connection, advice) = match registry {
        Some(url) => (
            format!("schema.registry.url={url}\n"),
            "Add the credentials that your registry asks for.",
        ),
        None => {
            (gateway_properties(&gateway, ""), "For `TOKEN`, use a service token of your team.")
        }
    };
    let id = version.registry_id.to_string();
    let facts = [
        ("Registry", registry),
        ("Gateway", Some(&gateway)),
        ("Subject", Some(&subject.name)),
        ("Schema id", Some(&id)),
    ];
    let facts = facts.map(|(name, value)| {
        value.map(|value| {
            view! {
                <dt>{name}</dt>
                <dd class="prose">
                    <code>{value.clone()}</code>
                </dd>
            }
        })
    });
    let format = version.format.parse().ok().filter(|_| subject.topic.is_some());
    let settings = format.and_then(|format| serializer(subject, format, &id)).map(|serializer| {
        view! {
            {snippet("Java producer", &(connection + &serializer))}
            <p class="muted">
                {rich(advice)}
                " A consumer needs only the address and the credentials, since each message names its schema."
            </p>
        }
    });
    let card = view! {
        <Card title=format!("Use version {} in {}", version.number, environment.name)>
            <div class="stack">
                <dl class="facts">{facts}</dl>
                {settings}
            </div>
        </Card>
    };
    Some(card.into_any())
}

fn serializer(subject: &Subject, format: Format, id: &str) -> Option<String> {
    const PACKAGE: &str = "io.confluent.kafka.serializers";
    let class = match format {
        Format::Avro => "KafkaAvroSerializer",
        Format::Json => "json.KafkaJsonSchemaSerializer",
        Format::Protobuf => "protobuf.KafkaProtobufSerializer",
        _ => return None,
    };
    let part = if subject.is_key() { "key" } else { "value" };
    let schema = match subject.record() {
        // One id cannot stand for each of the topic's records.
        Some(_) => format!("value.subject.name.strategy={PACKAGE}.subject.TopicRecordNameStrategy"),
        None => format!("use.schema.id={id}"),
    };
    Some(format!("{part}.serializer={PACKAGE}.{class}\nauto.register.schemas=false\n{schema}"))
}
