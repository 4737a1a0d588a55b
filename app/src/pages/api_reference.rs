//! The OpenAPI document, to read.

use leptos::prelude::*;
use serde_json::Value;

use crate::components::{Card, Heading, Tone, badge, rich, table};
use crate::web::{Reply, Visit};

const DEEPEST: usize = 3;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

struct Document(Value);

impl Document {
    /// Past a reference, and past the null of a value that may be null.
    fn resolve<'a>(&'a self, schema: &'a Value) -> &'a Value {
        match (schema["$ref"].as_str(), list(&schema["anyOf"])) {
            (Some(place), _) => self.0.pointer(place.trim_start_matches('#')).unwrap_or(schema),
            (_, [only, null]) if null["type"] == "null" => self.resolve(only),
            _ => schema,
        }
    }

    fn kind(&self, schema: &Value) -> String {
        let schema = self.resolve(schema);
        let choices = list(&schema["oneOf"]).iter().chain(list(&schema["anyOf"])).chain([schema]);
        let words = choices
            .flat_map(|each| list(&each["enum"]).iter().chain([&each["const"]]))
            .filter_map(Value::as_str);
        let (words, named) =
            (Vec::from_iter(words), list(&schema["type"]).first().unwrap_or(&schema["type"]));
        match text(named) {
            _ if !words.is_empty() => words.join(" | "),
            "array" => format!("list of {}", self.kind(&schema["items"])),
            "" => "object".to_owned(),
            named => named.to_owned(),
        }
    }

    fn fields(&self, schema: &Value, above: &str, depth: usize, rows: &mut Vec<AnyView>) {
        let schema = self.resolve(schema);
        if schema["items"].is_object() {
            return self.fields(
                &schema["items"],
                &format!("{}[].", above.trim_end_matches('.')),
                depth,
                rows,
            );
        }
        for variant in list(&schema["oneOf"]).iter().chain(list(&schema["anyOf"])) {
            self.fields(variant, above, depth, rows);
        }
        for (name, field) in entries(&schema["properties"]).filter(|_| depth < DEEPEST) {
            let is_required = list(&schema["required"]).iter().any(|each| each == name);
            let path = format!("{above}{name}");
            rows.push(row(
                &format!("{path}{}", if is_required { "" } else { "?" }),
                self.kind(field),
                text(&field["description"]),
            ));
            self.fields(field, &format!("{path}."), depth + 1, rows);
        }
    }

    fn body(&self, heading: &'static str, holder: &Value) -> Option<AnyView> {
        let mut rows = Vec::new();
        self.fields(&holder["content"]["application/json"]["schema"], "", 0, &mut rows);
        table(&[heading, "Type", "About"], rows)
    }

    fn operation(&self, path: &str, method: &str, operation: &Value) -> AnyView {
        let filters = list(&operation["parameters"]).iter().filter(|each| each["in"] == "query");
        let filters = table(
            &["Filter", "Type", "About"],
            filters.map(|each| {
                row(text(&each["name"]), self.kind(&each["schema"]), text(&each["description"]))
            }),
        );
        let answer = entries(&operation["responses"])
            .next()
            .and_then(|(_, answer)| self.body("Answer", answer));
        let tone = match method {
            "get" => Tone::Neutral,
            "delete" => Tone::Bad,
            _ => Tone::Info,
        };
        view! {
            <details class="operation">
                <summary>
                    {badge(tone, &method.to_uppercase())}" "<code>{path.to_owned()}</code>" "
                    {text(&operation["summary"]).to_owned()}
                </summary>
                <p class="body muted">{rich(text(&operation["description"]))}</p>
                {filters}
                {self.body("Body", &operation["requestBody"])}
                {answer}
            </details>
        }
        .into_any()
    }
}

fn row(name: &str, kind: String, about: &str) -> AnyView {
    view! {
        <tr>
            <td>
                <code>{name.to_owned()}</code>
            </td>
            <td class="kind">{kind}</td>
            <td class="wide muted">{rich(about)}</td>
        </tr>
    }
    .into_any()
}

pub async fn page(visit: Visit) -> Reply {
    let document = Document((visit.site.openapi)());
    let operations = || {
        entries(&document.0["paths"])
            .flat_map(|(path, methods)| entries(methods).map(move |each| (path, each)))
    };
    let group = |tag: &Value| {
        let own = operations().filter(|(_, (_, operation))| operation["tags"][0] == tag["name"]);
        let own = own
            .map(|(path, (method, operation))| document.operation(path, method, operation))
            .collect_view();
        let title = text(&tag["name"]).to_owned();
        view! {
            <Card title flush=true>
                {own}
            </Card>
        }
    };
    visit
        .render("API reference", || {
            let about = view! { <span>{rich(text(&document.0["info"]["description"]))}" A name with ? is optional."</span> };
            view! {
                <Heading title="API reference" about=about.into_any()>
                    <a class="button" href="/api/v1/openapi.json" download="">
                        "OpenAPI document"
                    </a>
                    <a class="button" href="/account/tokens">
                        "Your tokens"
                    </a>
                </Heading>
                {list(&document.0["tags"]).iter().map(group).collect_view()}
            }
        })
        .await
}
