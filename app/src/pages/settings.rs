//! The settings that topics and shared subjects have in common.

use leptos::prelude::*;

use crate::components::{Button, Choices, Confirm, Select, TextArea};

pub fn description(text: &str) -> AnyView {
    view! {
        <form class="stack narrow" method="post">
            <TextArea name="description" label="Description" value=text.to_owned() />
            <div class="actions">
                <Button label="Save description" does="describe" />
            </div>
        </form>
    }
    .into_any()
}

pub fn owners(team: &str, choices: Choices, label: &'static str) -> AnyView {
    view! {
        <form class="stack narrow" method="post">
            <Select
                name="team"
                label="Owning team"
                choices
                value=team.to_owned()
                hint="Open requests move to the new owners."
            />
            <div class="actions">
                <Button label does="assign" />
            </div>
        </form>
    }
    .into_any()
}

pub fn archive(is_archived: bool) -> AnyView {
    let warning = "It leaves the lists and takes no more requests. Its history and the registries \
        stay as they are, and you can restore it.";
    match is_archived {
        true => view! {
            <form class="actions" method="post">
                <Button label="Restore from the archive" does="restore" />
            </form>
        }
        .into_any(),
        false => view! { <Confirm label="Archive it" does="archive" warning /> }.into_any(),
    }
}
