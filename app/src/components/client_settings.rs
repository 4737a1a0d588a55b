//! Settings to paste into a Kafka client.

use leptos::prelude::*;

pub fn snippet(client: &'static str, text: &str) -> AnyView {
    view! {
        <div class="snippet">
            <h3>{client}</h3>
            <pre>{text.trim_end().to_owned()}</pre>
        </div>
    }
    .into_any()
}

/// The Java properties that reach a gateway, each starting with `start`.
pub fn gateway_properties(url: &str, start: &str) -> String {
    format!(
        "{start}schema.registry.url={url}\n{start}basic.auth.credentials.source=USER_INFO\n\
        {start}basic.auth.user.info=token:TOKEN\n"
    )
}
