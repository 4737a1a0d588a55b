//! The settings with which Kafka clients reach an environment's gateway.

use countersign_workflow::catalog::Environment;
use leptos::prelude::*;

use crate::components::{Card, gateway_properties, link, rich, snippet};
use crate::web::{Visit, paths};

fn settings(url: &str) -> [(&'static str, String); 3] {
    let java = |start| gateway_properties(url, start);
    [
        ("Java and Kafka Streams", java("")),
        (
            "librdkafka: the registry client of confluent-kafka for Python",
            format!("{{\n  \"url\": \"{url}\",\n  \"basic.auth.user.info\": \"token:TOKEN\"\n}}"),
        ),
        ("Kafka Connect", java("key.converter.") + &java("value.converter.")),
    ]
}

/// Nothing for Pub/Sub, which has no gateway.
pub fn card(visit: &Visit, environment: &Environment) -> Option<AnyView> {
    let url = visit.workflow().link_to(&environment.gateway_path()?);

    let is_unwatched = environment.is_gateway_only && !environment.is_imported();
    let advice = is_unwatched.then(|| {
        view! {
            <p>
                {link(paths::sync(&environment.name), "Import this registry")}
                ". Until then, no sync looks for writes that go round the gateway."
            </p>
        }
    });
    let about = "Point clients at the gateway in place of the registry. They read as before, and \
        a schema that has not been approved becomes a request. For `TOKEN`, use a service token \
        of the client's team.";
    let card = view! {
        <Card title=format!("Client settings for {}", environment.name)>
            <div class="stack">
                <p>{rich(about)}</p>
                {advice}
                {settings(&url).map(|(client, text)| snippet(client, &text))}
            </div>
        </Card>
    };
    Some(card.into_any())
}
