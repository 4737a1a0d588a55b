//! The house rules, the namespaces and the tags. Everyone reads them, and superadmins set them.

pub mod house_rules;
pub mod namespaces;
pub mod tags;

use leptos::prelude::*;

use crate::components::{Heading, tabs};

fn header(current: &str, about: &'static str, action: Option<AnyView>) -> AnyView {
    let all = [("House rules", "/rules"), ("Namespaces", "/namespaces"), ("Tags", "/tags")];
    view! {
        <Heading title="Rules and tags">{action}</Heading>
        {tabs(all.map(|(label, href)| (label, href.to_owned())).into(), current)}
        <p class="muted">{about}</p>
    }
    .into_any()
}
