//! The buttons for a whole change set. Whether each is on is the workflow's answer.

use std::collections::BTreeSet;

use countersign_workflow::Actor;
use countersign_workflow::requests::{Action, ChangeSet, ChangeSetReview, Kind, Review, State};
use leptos::prelude::*;

use crate::components::{Button, Confirm, Field, button_link, hidden, listed};
use crate::pages::review::decision::{DecisionForm, WITHDRAWS_THE_SET, retry_button};
use crate::web::{Form, paths};

pub fn author_actions(whole: &ChangeSetReview, actor: &Actor) -> AnyView {
    let may = |action| whole.check(actor, action).is_ok();
    let may_upload =
        whole.open_to(actor, Action::Revise).any(|each| each.request.kind == Kind::Register);
    view! {
        {may(Action::Retry).then(retry_button)}
        {may_upload.then(|| button_link(paths::revise_change_set(whole.set.id), "Upload again"))}
        {may(Action::Withdraw)
            .then(|| view! { <Confirm label="Withdraw" does="withdraw" warning=WITHDRAWS_THE_SET /> })}
    }
    .into_any()
}

pub fn form(whole: &ChangeSetReview, actor: &Actor) -> Option<AnyView> {
    actor.must_not_be_auditor().ok()?;
    let may = |action| whole.check(actor, action).is_ok();
    let is_pending = whole.set.members().any(|each| each.state == State::Pending);
    let own: Vec<&Review> = whole.open_to(actor, Action::Approve).collect();
    let (label, note) = match (own.len(), whole.reviews.len()) {
        (0, _) => {
            let why_not = whole.check(actor, Action::Approve).err().filter(|_| is_pending);
            ("Approve".to_owned(), why_not.map(|why| why.to_string()))
        }
        (1, 1) => ("Approve".to_owned(), None),
        (some, all) if some == all => (format!("Approve all {all} subjects"), None),
        (some, all) => {
            let subjects = listed(own.iter().map(|each| &each.request.subject.name));
            let note = format!("Your approval covers {subjects}.");
            (format!("Approve {some} of {all} subjects"), Some(note))
        }
    };
    let unheard = own.iter().flat_map(|each| &each.approval_status.to_acknowledge);
    let form = DecisionForm {
        seen: hidden("revision", whole.set.revision()).into_any(),
        approve_label: is_pending.then_some(label),
        may_approve: !own.is_empty(),
        may_ask: may(Action::AskForChanges),
        may_decline: may(Action::Decline),
        to_acknowledge: Vec::from_iter(BTreeSet::from_iter(unheard.cloned())),
        hint: "Needed to decline or to ask for changes. Declining closes the whole change set.",
        notes: Vec::from_iter(note),
    };
    Some(form.view())
}

pub fn rename_form(set: &ChangeSet, actor: &Actor, sent: &Form) -> Option<AnyView> {
    set.must_be_renamable_by(actor).ok()?;
    let (value, is_open) = (set.title.clone(), sent.button() == "rename");
    let form = view! {
        <details class="card" open=is_open>
            <summary>"Rename the change set"</summary>
            <div class="body">
                <form class="stack narrow" method="post">
                    <Field name="title" label="Title" value required=true />
                    <div class="actions">
                        <Button label="Rename" does="rename" />
                    </div>
                </form>
            </div>
        </details>
    };
    Some(form.into_any())
}
